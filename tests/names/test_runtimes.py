"""Runtimes that compile code while they run."""

import json
import os
from pathlib import Path

import harness
from names_case import WORKLOADS, Case, remarks, row_of

ATTACH = ["--duration-sec", 1, "--pid"]
WITHOUT_JIT = ["--backend-options", "jit=false"]


class Runtime(Case):
    def launch(self, *words, **options):
        """Profiles with stacks, and checks that no map of the process is left."""
        harness.need_program(str(words[0]))
        reply = self.profile("-g", "--", "sh", "-c", 'echo $$ >pid; exec "$@"', "sh", *words, **options)
        pid = (self.dir / "pid").read_text().strip()
        self.assertEqual(list(Path("/tmp").glob(f"p*-{pid}.map")), [])
        return reply

    def serve(self, *command, **options):
        """Starts a program to attach to, whose map is removed after the test."""
        pid = self.start(*command, **options).pid
        for name in "perf", "perfinfo":
            self.addCleanup(Path(f"/tmp/{name}-{pid}.map").unlink, missing_ok=True)
        return pid

    def assert_no_lines(self, function, reason):
        said = remarks(self.reply("source", "last", function))
        self.assertIn(reason, said)
        self.assertNotIn("with -g", said)


class Java(Runtime):
    SCRAMBLE = "long Spin.scramble(long)"

    def setUp(self):
        super().setUp()
        self.run_tool("javac", "-d", ".", WORKLOADS / "Spin.java")

    def test_launched(self):
        self.assertNotIn("stacks are cut", remarks(self.launch("java", "Spin")))
        self.assert_path(self.SCRAMBLE, "JavaMain")
        self.assert_no_lines(self.SCRAMBLE, "Java's compiled methods")

    def test_a_jvm_that_is_killed_keeps_its_names(self):
        self.profile("--", "sh", "-c", "mkfifo out; java Spin forever >out & read line <out; kill -9 $!; wait")
        self.assertTrue(row_of(self.hotspots(), self.SCRAMBLE))

    def test_a_wrong_flag_is_still_refused(self):
        reply = json.loads(self.profmux("--json", "collect", "--", "java", "-XX:+NoSuchFlag", "-version").stdout)
        self.assertIn("NoSuchFlag", str(reply))
        self.assertRegex(str(reply), "'app_exit_code': 1\\b")

    def test_attached_the_remedies_work(self):
        pid = self.serve("java", "Spin", "forever")
        said = remarks(self.profile("-g", *ATTACH, pid))
        self.assertIn("jcmd PID Compiler.perfmap", said)
        self.assertIn("-XX:+PreserveFramePointer", said)
        pid = self.serve("java", "-XX:+PreserveFramePointer", "Spin", "forever")
        self.run_tool("jcmd", pid, "Compiler.perfmap")
        self.assertNotRegex(remarks(self.profile("-g", *ATTACH, pid)), "jcmd|PreserveFramePointer")
        self.assertIn("JavaMain", self.stacks()[0])
        self.assertRegex(self.stacks()[0][-1], r"Spin\.(scramble|main)")


class Node(Runtime):
    def test_launched(self):
        reply = self.launch("node", WORKLOADS / "spin.js")
        self.assertEqual(row_of(reply, "scramble")["file"], f"{WORKLOADS}/spin.js")
        self.assert_path("scramble", "_start")
        self.assert_no_lines("scramble", "Node gives no lines inside a function")

    def test_node_22_whose_interpreter_builds_its_frame_late(self):
        self.launch(harness.tool("node22", "bin/node"), WORKLOADS / "spin.js")
        self.assert_path("scramble", "_start")

    def test_a_worker_thread(self):
        reply = self.launch("node", "-e", f"new (require('worker_threads').Worker)('{WORKLOADS}/spin.js')")
        self.assertTrue(row_of(reply, "scramble"), reply)

    def test_it_prints_and_writes_what_it_would_alone(self):
        harness.need_program("node")
        script = "mkdir empty; cd empty; node -p 'fs.readdirSync(`.`).length' >../out; cd /proc; node -p 6*7 >>$HOME/out"
        self.profile("--", "sh", "-c", script)
        self.assertEqual((self.dir / "out").read_text(), "0\n42\n")
        self.profile("--", "node", "--prof", "-e", "1")
        self.assertEqual(len(list(self.dir.glob("isolate-*-v8.log"))), 1)

    def test_the_users_options_are_kept(self):
        self.profile("--env", "NODE_OPTIONS=--no-warnings", "--", "sh", "-c", "echo $NODE_OPTIONS >seen")
        self.assertRegex((self.dir / "seen").read_text(), r"^--require .* --no-warnings\n")

    def test_code_without_names_is_explained(self):
        harness.need_program("node")
        said = remarks(self.profile(*WITHOUT_JIT, "--", "node", WORKLOADS / "spin.js"))
        self.assertRegex(said, "JIT code that has no names.*option jit on")

    def test_attached_the_remedy_works(self):
        endless = [WORKLOADS / "spin.js", "forever"]
        self.assertIn("--perf-basic-prof", remarks(self.profile(*ATTACH, self.serve("node", *endless))))
        reply = self.profile(*ATTACH, self.serve("node", "--perf-basic-prof", *endless))
        self.assertTrue(reply["rows"][0]["file"].endswith("spin.js"), reply)


class CSharp(Runtime):
    SCRAMBLE = "uint64 [spin] Spin::Scramble(uint64)"

    def dotnet(self):
        """The command that runs Spin.cs. The compiler is called by itself, so that nothing is fetched."""
        dotnet = Path(harness.tool("dotnet", "lib/dotnet/dotnet"))
        self.env.update(DOTNET_SYSTEM_GLOBALIZATION_INVARIANT="1", DOTNET_EnableDiagnostics_IPC="0",
                        DOTNET_EnableDiagnostics_Debugger="0")
        compiler, = dotnet.parent.glob("sdk/*/Roslyn/bincore/csc.dll")
        framework, = dotnet.parent.glob("shared/Microsoft.NETCore.App/*")
        libraries = [f"-r:{framework}/System.{name}.dll" for name in ("Private.CoreLib", "Runtime", "Console")]
        self.run_tool(dotnet, compiler, "-nologo", "-optimize", *libraries, "-out:spin.dll", WORKLOADS / "Spin.cs",
                      env=self.env)
        options = {"framework": {"name": framework.parent.name, "version": framework.name}}
        self.write("spin.runtimeconfig.json", json.dumps({"runtimeOptions": options}))
        return [dotnet, "spin.dll"]

    def test_dotnet_has_one_row_for_all_tiers(self):
        command = self.dotnet()
        rows = self.launch(*command)["rows"]
        self.assertEqual([row["function"] for row in rows if "Scramble" in row["function"]], [self.SCRAMBLE])
        self.env["DOTNET_TC_OnStackReplacement"] = "0"  # which hides a caller: see docs/names.md
        self.launch(*command)
        self.assert_path(self.SCRAMBLE, "coreclr_execute_assembly", "void [spin] Spin::Main(string[])")
        self.assert_no_lines(self.SCRAMBLE, ".NET lists")

    def test_dotnet_attached_the_remedy_works(self):
        endless = [*self.dotnet(), "forever"]
        self.assertIn("DOTNET_PerfMapEnabled=3", remarks(self.profile(*ATTACH, self.serve(*endless, env=self.env))))
        pid = self.serve(*endless, env={**self.env, "DOTNET_PerfMapEnabled": "3"})
        self.assert_hot(self.profile(*ATTACH, pid), self.SCRAMBLE, 50)

    def test_mono(self):
        self.run_tool("mcs", "-out:spin.exe", WORKLOADS / "Spin.cs")
        self.assertTrue(row_of(self.launch("mono", "spin.exe"), "Spin:Scramble (ulong)"))
        self.assert_path("Spin:Scramble (ulong)", "mono_main", "Spin:Main (string[])")


class Python(Runtime):
    def test_stacks_pass_through_the_trampolines_of_x_perf(self):
        python = harness.tool("python3.12", "bin/python3")
        self.write("p.py", "def crunch():\n    for i in range(4000000): i * i\ndef outer(): crunch()\nouter()\n")
        self.profile("-g", "--", "sh", "-c", f"echo $$ >pid; exec {python} -X perf p.py")
        os.remove(f"/tmp/perf-{(self.dir / 'pid').read_text().strip()}.map")  # the user's own, so it is left
        self.assert_path("crunch", "<module>", "outer")


harness.main()
