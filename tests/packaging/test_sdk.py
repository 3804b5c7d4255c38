"""The plugin ABI: headers that stand alone, one exported symbol, and version 1 kept for good."""

import json
import re
import subprocess
from pathlib import Path

import harness

CURRENT = harness.SOURCE / "plugin-api"
FROZEN = harness.SOURCE / "tests" / "packaging" / "abi-v1"
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic-errors"]


def output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        raise AssertionError(f"{command}: {done.stderr}")
    return done.stdout


def frozen_declarations(frozen):
    """The (struct, member, declaration) triples and the constants of the frozen header."""
    text = re.sub(r"(?s)/\*.*?\*/", "", (frozen / "profmux" / "plugin.h").read_text())
    members = []
    for struct, body in re.findall(r"(?s)struct (\w+) \{(.*?)\};", text):
        for declaration in re.sub(r"PMX_PRINTF\(.*?\)", "", body).split(";")[:-1]:
            function = re.search(r"\(\*(\w+)\)", declaration)
            names = [function[1]] if function else re.findall(r"(\w+)\s*(?:,|$)", declaration)
            members += [(struct, name, declaration) for name in names]
    constants = re.findall(r"\bPMX_\w+", "".join(re.findall(r"(?s)enum \w+ \{.*?\}", text)))
    return members, constants + re.findall(r"#define (PMX_\w+) \d+u", text) + ["PMX_ABI_MAJOR"]


class Headers(harness.Case):
    def test_each_compiles_alone_as_c99_and_as_cxx(self):
        harness.need_program("cc", "c++")
        for header in (CURRENT / "profmux").glob("*.h"):
            for compiler in (["cc", "-xc", "-std=c99"], ["c++", "-xc++", "-std=c++11"]):
                with self.subTest(f"{header.name} {compiler[-1]}"):
                    output_of(*compiler, *STRICT, f"-I{CURRENT}", "-fsyntax-only", "-",
                              input=f"#include <profmux/{header.name}>\n")

    def test_a_plugin_in_cxx_loads(self):
        harness.need_program("c++")
        output_of("c++", "-xc++", "-shared", "-fPIC", f"-I{CURRENT}", "-", "-o", self.dir / "cxx.so",
                  input="""#include <profmux/value.h>
                      static const pmx_plugin plugin = {PMX_PLUGIN_HEAD, PMX_EXTENSION, 0, "cxx", "7"};
                      PMX_PLUGIN(plugin)""")
        plugins = self.reply("plugins", env={"PROFMUX_PLUGIN_PATH": str(self.dir)})["plugins"]
        self.assertEqual([(p["version"], p.get("error")) for p in plugins if p["name"] == "cxx"],
                         [("7", None)])

    def test_every_plugin_exports_one_symbol(self):
        harness.need_program("nm")
        plugins = list((harness.BUILD / "plugins").glob("*.so"))
        self.assertTrue(plugins)
        for plugin in plugins:
            symbols = output_of("nm", "-D", "--defined-only", "--format=posix", plugin).splitlines()
            self.assertEqual([line.split()[0] for line in symbols], ["profmux_plugin"], plugin)


class Version1(harness.Case):
    def test_no_field_has_moved_or_changed_its_type_and_no_constant_its_value(self):
        harness.need_program("cc")
        for frozen in FROZEN, FROZEN.with_name("abi-v1.1"):
            self.assert_layout_holds(frozen)

    def test_the_sdk_still_declares_and_defines_its_functions(self):
        harness.need_plugin("vtune")  # which needs every library that the SDK can use
        released = set(FROZEN.with_name("sdk-1.txt").read_text().split())
        lists = "".join(file.read_text() for file in CURRENT.glob("sdk/*/module.am"))
        headers = "".join((harness.SOURCE / path).read_text() for path in re.findall(r"\S+\.h\b", lists))
        symbols = output_of("nm", "--defined-only", "--extern-only", harness.BUILD / "plugin-api/libprofmux-sdk.a")
        self.assertEqual(released - (set(re.findall(r"(\w+)\(", headers)) & set(symbols.split())), set())

    def assert_layout_holds(self, frozen):
        members, constants = frozen_declarations(frozen)
        self.assertIn(("pmx_host", "step"), [member[:2] for member in members])
        lines = ["#include <profmux/plugin.h>", "#include <stdio.h>", "int main(void) {"]
        for struct, name, declaration in members:
            lines += [f"{{ typedef {declaration}; _Static_assert(__builtin_types_compatible_p("
                      f'{name}, __typeof__(((struct {struct} *)0)->{name})), "{struct}.{name}"); }}',
                      f'printf("{struct}.{name} %zu\\n", offsetof(struct {struct}, {name}));']
        lines += [f'printf("{name} %d\\n", (int){name});' for name in constants]
        layouts = []
        for headers in (frozen, CURRENT):
            output_of("cc", "-xc", f"-I{headers}", "-", "-o", self.dir / "layout",
                      input="\n".join([*lines, "}"]))
            layouts.append(output_of(self.dir / "layout").splitlines())
        self.assertEqual(layouts[1], layouts[0])

    def use_example(self, kind):
        plugin = harness.compiled(f"../plugin-api/examples/{kind}.c", "-shared", "-fPIC", "-std=c99",
                                  *STRICT, "-Wno-missing-field-initializers", f"-I{FROZEN}",
                                  name=f"example-{kind}.so")
        self.env["PROFMUX_PLUGIN_PATH"] = str(Path(plugin).parent)

    def test_the_example_backend_measures_on_todays_core(self):
        self.use_example("backend")
        done = self.profmux("--json", "--backend", "example-backend", "profile", "--",
                            harness.compiled("workloads/split.c"), 30)
        top = json.loads(done.stdout)["rows"][0]
        self.assertEqual(top["function"], "[user]")
        self.assertAlmostEqual(top["value"] / sum(json.loads(done.stderr).values()), 1, delta=0.5)

    def test_the_example_backend_conforms(self):
        harness.need_plugin("selftest")
        self.use_example("backend")
        self.assertTrue(self.reply("selftest", "--backend", "example-backend")["passed"])

    def test_the_example_frontend_serves_on_todays_core(self):
        self.use_example("frontend")
        self.assertIn("report_hotspots: result_id [top_n]", self.profmux("example-frontend").stdout)
        done = self.profmux("serve", "example-frontend", "list_results", '{"limit": 1}')
        self.assertEqual((done.returncode, json.loads(done.stdout)["results"]), (0, []))
        done = self.profmux("example-frontend", "list_results", '{"limit": 0}')
        self.assertEqual((done.returncode, json.loads(done.stderr)["code"]), (1, "invalid_argument"))


harness.main()
