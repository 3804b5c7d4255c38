"""The tracer under ThreadSanitizer. It is linked into the workload, in place of being preloaded."""

import subprocess

import harness
import pocl


class Races(harness.Case):
    def test_threads_callbacks_and_a_shared_queue(self):
        pocl.workload()
        harness.need_program("setarch")
        tracer = sorted(map(str, (harness.SOURCE / "plugins/opencl/tracer").glob("*.c")))
        try:
            workload = pocl.workload("-fsanitize=thread", "-D_GNU_SOURCE", f"-I{harness.SOURCE}",
                                     *tracer, "-ldl", "-Wl,--no-as-needed")
        except subprocess.CalledProcessError:
            self.skipTest("the compiler has no ThreadSanitizer")
        # PoCL is not instrumented, so only what the tracer and the workload do is judged.
        options = "TSAN_OPTIONS=ignore_noninstrumented_modules=1:report_thread_leaks=0:detect_deadlocks=0"
        self.env.update(pocl.environment(), PROFMUX_BACKEND="opencl")
        for cap in (1000000, 1000000, 1000000, 5000):
            done = self.profmux("--json", "collect", "--backend-options", f"max_calls={cap}", "--",
                                "env", "-u", "LD_PRELOAD", "-u", "OPENCL_LAYERS", options,
                                "setarch", "-R", workload, "threads", "polls", "threads")
            self.assertEqual(done.returncode, 0, done.stderr)
            made = sum(pocl.parse(done.stderr)[0].values())
            self.assertGreater(made, 20000)
            self.assertEqual(self.reply("summary", "last")["metrics"]["api_calls"], min(made, cap))


harness.main()
