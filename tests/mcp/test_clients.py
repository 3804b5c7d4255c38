"""The official TypeScript clients of both eras, against the real and the mock backend."""

import json
import subprocess

import harness
import official


class Clients(harness.Case):
    def drive(self, package, negotiation, era):
        harness.need_plugin("mcp", "native", "uprof-mock")
        script, split = official.script("client.mjs"), harness.compiled("workloads/split.c")
        for backend, mode in (("native", "real"), ("uprof-mock", "mock")):
            done = subprocess.run(
                [*script, package, negotiation, harness.PROFMUX, backend, split, "25"],
                env=self.env, cwd=self.dir, capture_output=True, text=True,
                timeout=harness.PATIENCE_SEC)
            self.assertEqual((done.returncode, done.stderr), (0, ""))
            seen = json.loads(done.stdout)
            self.assertEqual((seen["era"], seen["faults"]), (era, []))
            self.assertIn("uprof_compare", seen["tools"])
            self.assertEqual((seen["check"]["mode"], seen["collect"]["mode"]), (mode, mode))
            self.assertEqual(seen["collect"]["app_exit_code"], 0)
            hottest = seen["hotspots"]["rows"][0]["function"]
            self.assertEqual(seen["summary"]["top_hotspots"][0]["function"], hottest)
            if mode == "real":
                self.assertEqual(hottest, "heavy")
            else:
                self.assertIn("synthetic", " ".join(seen["hotspots"]["notes"]).lower())
            self.assertTrue(seen["compare"]["verdict"]["passed"])
            self.assertTrue(seen["error"]["isError"])
            self.assertEqual(seen["resource"], seen["summary"])
            self.assertEqual((seen["templates"], seen["prompts"]), (2, [1, 1]))
            self.assertEqual((seen["progressed"], seen["after"]["app_exit_code"]), (True, 0))

    def test_sdk_1(self):
        self.drive("sdk", "legacy", "legacy")

    def test_client_2_with_a_handshake(self):
        self.drive("client", "legacy", "legacy")

    def test_client_2_pinned_to_the_modern_era(self):
        self.drive("client", "2026-07-28", "modern")

    def test_client_2_finding_the_era_itself(self):
        self.drive("client", "auto", "modern")


harness.main()
