"""What the tests of the self-test share."""

import os

import harness

ALL = ["backend", "collect", "shares", "cpu_time", "arguments", "environment", "exit_code",
       "timeout", "survivors", "removal"]
WITH_FUNCTIONS = [*ALL[:4], "stacks", "static", *ALL[4:]]


class Case(harness.Case):
    def setUp(self):
        super().setUp()
        harness.need_plugin("selftest", "cli")
        self.env["TMPDIR"] = str(self.dir)

    def add_plugin(self, source, name):
        plugin = harness.compiled(source, "-shared", "-fPIC", f"-I{harness.SOURCE}/plugin-api",
                                  name=f"{name}.so")
        self.env["PROFMUX_PLUGIN_PATH"] = os.path.dirname(plugin)

    def selftest(self, backend, failed=(), skipped=(), **options):
        """Runs it, expects exactly those verdicts, and gives each check's detail."""
        reply = self.reply("selftest", "--backend", backend, status=1 if failed else 0, **options)
        checks = reply["checks"]
        self.assertEqual(reply["passed"], not failed)
        self.assertEqual({c["name"] for c in checks if not c["passed"]}, set(failed), checks)
        self.assertEqual({c["name"] for c in checks if c["skipped"]}, set(skipped), checks)
        self.assertEqual(self.reply("list")["results"], [])
        return {check["name"]: check["detail"] for check in checks}
