"""The core's folders are layers, and each uses only those below it. The linker's symbols tell."""

import re
import subprocess

import harness

CORE = harness.SOURCE / "core"
MAKEFILE = (CORE / "module.am").read_text()
LAYERS = re.search(r"CORE_LAYERS = (.*)", MAKEFILE)[1].split()


def symbols(source, which):
    folder, name = re.fullmatch(r"(.*)/(.*)\.c", source).groups()
    listing = subprocess.check_output(["nm", "--extern-only", which, "--format=posix",
                                       harness.BUILD / folder / f"libcore_a-{name}.o"], text=True)
    return {line.split()[0] for line in listing.splitlines()}


class Layers(harness.Case):
    def test_no_file_uses_a_layer_above_its_own(self):
        sources = re.findall(r"core/\w+/\w+\.c", MAKEFILE)
        floor = {source: LAYERS.index(source.split("/")[1]) for source in sources}
        home = {symbol: source for source in sources for symbol in symbols(source, "--defined-only")}
        uses = [(source, symbol, home[symbol]) for source in sources
                for symbol in symbols(source, "--undefined-only") if symbol in home]
        self.assertGreater(len(uses), len(sources))
        self.assertEqual([use for use in uses if floor[use[2]] > floor[use[0]]], [])

    def test_the_core_stays_small(self):
        self.assertLess(sum(len(file.read_bytes().splitlines()) for file in CORE.rglob("*.[ch]")), 8000)

    def test_plugins_include_nothing_of_the_core(self):
        files = [file for folder in ("plugins", "frontends", "plugin-api")
                 for file in (harness.SOURCE / folder).rglob("*.[ch]")]
        self.assertEqual([file for file in files if b'#include "core/' in file.read_bytes()], [])


harness.main()
