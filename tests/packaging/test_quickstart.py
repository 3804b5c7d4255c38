"""The decisions of quickstart.sh, in a tiny project with stand-ins for the package manager.
test_packages.py runs it on a real clone."""

import os
import shutil
import subprocess

import harness

PACKAGES = """# a comment
checkout autoconf  autoconf  -
build    libhere   here      -
build    libgone   gone      -
build    a-shell   shell     sh
test     tester    tester    -
full     linter    -         -
"""
MAKEFILE = """all:
\t@printf '#!/bin/sh\\npwd; printf "<%%s>" "$$@"; exit 4' >profmux; chmod +x profmux
check:
\t@cp ../report test-suite.log; ! grep -q '^. FAIL: *1$$' test-suite.log
"""
REPORT = ("# TOTAL: 9\n# PASS:  7\n# SKIP:  2\n# XFAIL: 0\n# FAIL:  {0}\n# XPASS: 0\n# ERROR: {0}\n"
          "\n# FAIL: 5 in the log of a test\n")


class Quickstart(harness.Case):
    def setUp(self):
        super().setUp()
        harness.need_program("make", "awk")
        self.script = self.write("my project/quickstart.sh",
                                 (harness.SOURCE / "quickstart.sh").read_text(), 0o755)
        self.write("my project/conf/packages.txt", PACKAGES)
        self.write("my project/Makefile.in", MAKEFILE)
        self.write("my project/configure", "#!/bin/sh\ncp ../Makefile.in Makefile\n", 0o755)
        self.stand_in("apt-get", f'echo "apt-get $*" >>"{self.dir}/calls"')
        self.stand_in("sudo", f'printf "sudo " >>"{self.dir}/calls"; exec "$@"')
        self.stand_in("dpkg-query", 'case $* in *libhere) echo installed ;; *) exit 1 ;; esac')
        self.stand_in("id", "echo 0")
        for name in ("sh", "env", "awk", "grep", "make", "mkdir", "dirname", "cp", "rm", "cat", "tail",
                     "chmod", "printf"):
            (self.dir / "bin" / name).symlink_to(shutil.which(name, path=os.defpath))

    def stand_in(self, name, script):
        self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n", 0o755)

    def quickstart(self, *words):
        calls = self.write("calls", "")
        done = subprocess.run([self.script, *words], env={"PATH": str(self.dir / "bin")}, cwd=self.dir,
                              capture_output=True, text=True)
        self.calls = calls.read_text().splitlines()
        return done

    def test_it_installs_only_what_is_missing_and_runs_the_program_from_here(self):
        done = self.quickstart("--", "./app", "a b", "--test")
        self.assertEqual((done.returncode, done.stdout),
                         (4, f"{self.dir}\n<profile><--><./app><a b><--test>"))
        self.assertIn("installing: libgone\n", done.stderr)
        self.assertRegex(self.calls[-1], r"^apt-get install .*recommends libgone$")

    def test_sudo_is_announced_and_only_for_missing_packages(self):
        self.stand_in("id", "echo 1000")
        self.assertIn("installing, with sudo: libgone", self.quickstart("--", "app").stderr)
        self.assertTrue(self.calls[-1].startswith("sudo apt-get install"))
        self.stand_in("dpkg-query", "echo installed")
        self.quickstart("--", "app")
        self.assertEqual(self.calls, [])

    def test_it_names_the_packages_where_it_cannot_or_may_not_install(self):
        self.assertIn("apt-get install libgone", self.quickstart("--no-install", "--", "app").stderr)
        self.assertEqual(self.calls, [])
        (self.dir / "bin" / "apt-get").unlink()
        done = self.quickstart("--", "app")
        self.assertIn("on Fedora or RHEL, install: here gone\n", done.stderr)
        self.assertIn("<app>", done.stdout)

    def test_the_test_dependencies_are_all_of_the_list(self):
        self.assertEqual(self.quickstart("--install-test-deps").returncode, 0)
        self.assertTrue(self.calls[-1].endswith(" autoconf libgone tester linter"))
        self.assertFalse((self.script.parent / "build").exists())

    def test_the_tests_end_with_their_count(self):
        for failures, status in ((0, 0), (1, 1)):
            self.write("my project/report", REPORT.format(failures))
            done = self.quickstart("--test")
            self.assertEqual((done.returncode, done.stdout.splitlines()[-1]),
                             (status, f"7 passed, {2 * failures} failed, 2 skipped"))
        self.assertTrue(self.calls[-1].endswith(" libgone tester"))

    def test_a_failed_build_shows_why(self):
        self.write("my project/configure", "#!/bin/sh\necho inih is missing; exit 1\n", 0o755)
        done = self.quickstart()
        self.assertEqual(done.returncode, 1)
        self.assertIn("inih is missing", done.stderr)

    def test_a_half_generated_build_is_generated_again(self):
        (self.script.parent / "Makefile.in").rename(self.script.parent / "template")
        self.write("my project/autogen.sh", "#!/bin/sh\ncp ../template ../Makefile.in\n", 0o755)
        self.assertIn("<app>", self.quickstart("--", "app").stdout)
        self.assertTrue(self.calls[-1].endswith(" autoconf libgone"))

    def test_wrong_usage_does_nothing(self):
        for words in (["--tset"], ["--"], ["--test", "--", "app"]):
            self.assertEqual((self.quickstart(*words).returncode, self.calls), (2, []))


harness.main()
