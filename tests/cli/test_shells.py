"""The completion scripts, typed into real shells."""


import os
from pathlib import Path

import clitest
import harness

SCRIPTS = harness.SOURCE / "conf" / "completion"
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")


class Shells(clitest.Case):
    def type_into(self, shell, setup):
        """A function named profmux shows the words that completion has left on the line."""
        result = self.stacks("main 1\n", label="a:b $(touch x) c")
        self.write("some-report.csv", "")
        self.write("bin/some-program", "", 0o755)
        self.write("setup", setup + """
            profmux() {
                if [ "$1" = --complete ]; then command profmux "$@"; else printf '<%s>' "$@"; fi
            }
            echo READY""")
        path = os.pathsep.join([str(harness.BUILD), str(self.dir / "bin"), self.env["PATH"]])
        terminal = self.terminal(*shell[1:], program=shell[0], env={"PATH": path}, columns=200)
        terminal.type("source ./setup\n")
        terminal.expect("READY")
        for keys, words in [
            (f"hots\t{result[:-2]}\t--sort=i\t", ["hotspots", result, "--sort=inclusive"]),
            ("summary a:\t", ["summary", "a:b $(touch x) c"]),
            ("import some-r\t", ["import", "some-report.csv"]),
            ("collect --env A=1 -- some-pro\t./some-r\t",
             ["collect", "--env", "A=1", "--", "some-program", "./some-report.csv"]),
        ]:
            terminal.type(f"profmux {keys}\n")
            terminal.expect(f"<{words[0]}>")
            terminal.type(f"echo {words[0]}-$((6 * 7))\n")
            terminal.expect(f"{words[0]}-42")
            self.assertIn("".join(f"<{word}>" for word in words), terminal.text)
        self.assertFalse((self.dir / "x").exists())

    def test_bash(self):
        harness.need_program("bash")
        self.type_into(["bash", "--norc"], f"source '{SCRIPTS}/profmux.bash'")

    def test_bash_with_its_completion_package(self):
        if not BASH_COMPLETION.exists():
            self.skipTest("bash-completion is not installed")
        self.type_into(["bash", "--norc"], f"source {BASH_COMPLETION}; source '{SCRIPTS}/profmux.bash'")

    def test_zsh(self):
        harness.need_program("zsh")
        self.type_into(["zsh", "-f"], f"fpath+=('{SCRIPTS}'); autoload -U compinit; compinit -u -D")


harness.main()
