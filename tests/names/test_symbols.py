"""Where names come from, and what happens without them."""

import functools
import http.server
import shutil
import subprocess
import threading
from pathlib import Path

import harness
from names_case import Case, remarks, row_of, shapes
from native_case import WHILE_ATTACHED


class Symbols(Case):
    def stripped_library(self, *flags):
        """Makes lib.so and lib.debug, and gives the build id."""
        self.library, self.debug = self.dir / "lib.so", self.dir / "lib.debug"
        shutil.copy(harness.compiled("workloads/library.c", "-shared", "-fPIC", *flags), self.library)
        self.run_tool("objcopy", "--only-keep-debug", self.library, self.debug)
        self.run_tool("strip", self.library)
        notes = subprocess.check_output(["readelf", "-n", self.library], text=True)
        return notes.partition("Build ID: ")[2].partition("\n")[0]

    def run_library(self, **options):
        return self.profile("--", shapes(), "libraries", 0.16, self.library, **options)

    def assert_named(self, **options):
        reply = self.run_library(**options)
        self.assert_hot(reply, "hidden_major", 50)
        self.assertTrue(row_of(reply, "hidden_major")["file"].endswith("library.c"))
        self.assertNotIn("no symbols", remarks(reply))

    def assert_unnamed(self, **options):
        reply = self.run_library(**options)
        names = [row["function"] for row in reply["rows"] if row["module"] == "lib.so"]
        self.assertRegex(" ".join(names), r"^\[sub_[0-9a-f]+\] \[sub_[0-9a-f]+\]")
        self.assertRegex(remarks(reply), r"\d+% of samples are in lib.so, which has no symbols")

    def test_stripped_functions_stay_apart(self):
        self.stripped_library("-fno-toplevel-reorder")
        self.assert_unnamed()

    def test_debug_link(self):
        for flags in (["-Wl,--build-id"], ["-Wl,--build-id=none"]):
            self.stripped_library(*flags)
            self.run_tool("objcopy", f"--add-gnu-debuglink={self.debug}", self.library)
            self.assert_named()
            other = harness.compiled("workloads/library.c", "-shared", "-fPIC", "-O1", *flags)
            shutil.copy(other, self.debug)
            self.assert_unnamed()

    def test_build_id(self):
        build_id = self.stripped_library("-Wl,--build-id")
        self.write(f"debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug", self.debug.read_bytes())
        self.configure(f"[backend.native]\ndebug_dirs = {self.dir}/none, {self.dir}/debug\n")
        self.assert_named()

    def test_debuginfod_only_when_configured(self):
        if "libdebuginfod" not in subprocess.check_output(["/sbin/ldconfig", "-p"], text=True):
            self.skipTest("libdebuginfod is not installed")
        build_id = self.stripped_library("-Wl,--build-id")
        self.write(f"served/buildid/{build_id}/debuginfo", self.debug.read_bytes())
        asked = []

        class Handler(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *_):
                asked.append(self.path)

        handler = functools.partial(Handler, directory=self.dir / "served")
        with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
            try:
                url = f"http://127.0.0.1:{server.server_port}"
                self.assert_unnamed(env={"DEBUGINFOD_URLS": url})
                self.assertEqual(asked, [])
                self.configure(f"[backend.native]\ndebuginfod_urls = {url}\n")
                self.assert_named(env={"no_proxy": "127.0.0.1"})
            finally:
                server.shutdown()

    def test_a_rebuilt_program_changes_no_result(self):
        program = shutil.copy(shapes(), self.dir / "a prögram")
        self.assert_hot(self.profile("--", program, "calls", 0.1), "leaf")
        before = self.hotspots()
        shutil.copy(harness.compiled("workloads/split.c"), program)
        self.assertEqual(self.hotspots(), before)

    def test_a_program_replaced_between_two_starts(self):
        split = harness.compiled("workloads/split.c")
        script = f"""cp {shapes()} p; ./p calls 0.2; rm p
            cp {split} p; ./p 20 >/dev/null; rm p"""
        reply = self.profile("--", "sh", "-c", script)
        self.assert_hot(reply, "leaf", 15)
        self.assert_hot(reply, "heavy", 10)

    def test_a_program_written_over_gets_no_wrong_names(self):
        script = f"cp {shapes()} p; ./p calls 0.05; : >p"
        reply = self.profile("-g", "--", "sh", "-c", script)
        self.assertIn(reply["rows"][0]["function"], ("leaf", "[unknown]", "[kernel]"))

    def test_a_program_emptied_and_removed_before_it_is_named(self):
        script = f"cp {shapes()} p; ./p calls 0.005; sleep 0.1; : >p; rm p"
        self.assertNotRegex(str(self.names("--", "sh", "-c", script, module="p")), r"''|sub_")

    def test_a_debug_file_emptied_while_it_is_in_use(self):
        program = shutil.copy(shapes(), self.dir / "p")
        self.run_tool("objcopy", "--only-keep-debug", program, self.dir / "p.debug")
        self.run_tool("objcopy", "--strip-all", f"--add-gnu-debuglink={self.dir}/p.debug", program)
        script = """./p calls 0.05; until grep -q p.debug /proc/$PPID/maps; do ./p calls 0.02; done
            sleep 0.1; : >p.debug; ./p inlines 0.05"""
        reply = self.profile("--", "sh", "-c", script)
        self.assertIn("samples are in p, which has no symbols", remarks(reply))

    def test_code_that_was_copied_to_its_own_address(self):
        program = self.build("remapped.c", "-D_GNU_SOURCE")
        for way in "fixed", "moved":
            self.assertIn("grind", self.names("--", program, way, **self.as_ordinary_user()), way)

    def test_a_library_deleted_after_loading_keeps_its_names(self):
        shutil.copy(harness.compiled("workloads/library.c", "-shared", "-fPIC", "-Dstatic="), self.dir / "lib.so")
        user = self.as_ordinary_user()
        command = [*user["wrapper"], shapes(), "libraries", "600", self.dir / "lib.so"]
        with subprocess.Popen(command) as target:
            try:
                harness.wait_until(lambda: "lib.so" in Path(f"/proc/{target.pid}/maps").read_text(), "the library")
                (self.dir / "lib.so").unlink()
                names = self.names("--pid", target.pid, *WHILE_ATTACHED, module="lib.so", **user)
            finally:
                target.kill()
        self.assertIn("hidden_major", names)

    def test_a_program_in_a_container(self):
        script = f"""mkdir in && mount -t tmpfs none in && cp {shapes()} in/p &&
            in/p calls 0.3"""
        self.assert_hot(self.profile("--", *self.container(), "sh", "-c", script), "leaf", 50)

    def test_attach_to_a_deleted_program(self):
        program = shutil.copy(shapes(), self.dir / "gone")
        with subprocess.Popen([program, "calls", "100"]) as target:
            try:
                program.unlink()
                reply = self.profile("--pid", target.pid, *WHILE_ATTACHED)
            finally:
                target.kill()
        self.assertEqual(row_of(reply, "leaf")["module"], "gone")

    def test_attach_to_a_deleted_program_whose_first_thread_has_ended(self):
        program = shutil.copy(shapes(), self.dir / "gone")
        with subprocess.Popen([program, "headless", "600"]) as target:
            try:
                harness.wait_until(lambda: not harness.alive(target.pid), "the first thread's end")
                program.unlink()
                reply = self.profile("--pid", target.pid, *WHILE_ATTACHED)
            finally:
                target.kill()
        self.assert_hot(reply, "old_thread", 50)


harness.main()
