"""Recording with uprof-real, and uprof-replay."""

import json
import shutil

import harness
from uprof_case import FIXTURES, Case

OF_THIS_RUN = ("result_id", "result_dir", "mode", "backend", "notes", "path", "output_tail")


def answer(reply):
    return {key: value for key, value in reply.items() if key not in OF_THIS_RUN}


class Replay(Case):
    def record(self, backend="uprof-real", **behaviour):
        self.install(**behaviour)
        self.set("core", backend=backend)
        self.set(backend, record_dir=self.dir / "recording")

    def replay(self):
        """As on another host: without the tool, and with the recording in another place."""
        shutil.rmtree(self.dir / "uprof")
        self.set("uprof-replay", source=(self.dir / "recording").rename(self.dir / "moved here"))
        self.set("core", backend="uprof-replay")

    def test_a_replay_gives_the_same_answers_and_launches_nothing(self):
        program = self.write("app", "#!/bin/sh\necho >>runs\nexit $1\n", 0o755)
        requests = [(4, "profile", "-g", "--top-n", 100, "--", program, 3), (0, "callers", "last", "step_3"),
                    (0, "summary", "last"), (0, "raw", "last"), (0, "raw", "last", "--extra-args=--detail"),
                    (0, "profile", "--config", "assess", "--", program, 0),
                    (0, "collect", "--system-wide", "--duration-sec", 1),
                    (0, "timechart", "--event", "core=0-1,power", "--", program, 0),
                    (0, "roofline", "--", program, 0), (0, "info"), (0, "info", "--list", "events")]
        self.record()
        recorded = [self.reply(*words, status=status) for status, *words in requests]
        checked = self.reply("check")
        self.assertEqual(list(self.dir.glob("recording/*/*.caperf")), [])
        self.replay()
        program.unlink()
        for (status, *words), original in zip(requests, recorded):
            reply = self.reply(*words, status=status)
            self.assertEqual(answer(reply), answer(original), words)
            self.assertEqual(reply.get("mode", "replay"), "replay")
        reply = self.reply("check")
        self.assertEqual([reply[key] for key in ("version", "available_analyses")],
                         [checked[key] for key in ("version", "available_analyses")])

    def test_a_request_that_was_not_recorded_lists_what_was(self):
        self.record()
        self.reply("collect", "--", "true", "a b")
        self.replay()
        for words in (["collect", "--", "true"], ["collect", "-g", "--", "true", "a b"],
                      ["timechart", "--", "true"], ["info"]):
            self.assertIn("collect --config tbp -- true 'a b'", self.error("not_found", *words)["message"])
        self.assertSays(self.reply("check")["notes"], "collect --config tbp")

    def test_a_failure_is_replayed(self):
        self.record(paranoid=3)
        original = self.error("permission_denied", "collect", "--", "true")
        self.replay()
        self.assertEqual(self.error("permission_denied", "collect", "--", "true"), original)

    def test_the_newest_request_wins_and_its_runs_come_in_order(self):
        self.record("uprof-mock")
        self.reply("collect", "--", "true")
        self.set("uprof-mock", profile="regressed")
        original = self.reply("profile", "--repeat", 2, "--", "true")
        self.replay()
        self.assertEqual(answer(self.reply("profile", "--repeat", 2, "--", "true")), answer(original))
        self.assertSays(self.reply("collect", "--repeat", 3, "--", "true")["warnings"], "no further run")

    def test_a_recording_of_the_mock_stays_synthetic(self):
        self.record("uprof-mock")
        requests = [["collect", "--", "true"], ["timechart", "--", "true"], ["roofline", "--", "true"],
                    ["info"]]
        for words in requests + [["check"]]:
            self.reply(*words)
        self.replay()
        self.assertEqual([self.reply(*words)["mode"] for words in requests], ["mock"] * len(requests))
        self.assertSays(self.reply("check")["notes"], "synthetic")

    def test_a_plain_report_or_session(self):
        self.set("core", backend="uprof-replay")
        self.error("unavailable", "collect", "--", "true")
        report = self.write("session/report.csv", (FIXTURES / "report.csv").read_bytes())
        for source in (report, report.parent):
            self.set("uprof-replay", source=source)
            reply = self.reply("profile", "--", "touch", "ran")
            self.assertEqual((reply["mode"], reply["analysis"], reply["rows"][0]["value"]), ("replay", "hotspots", 5.25))
            self.assertIn("HOTTEST", self.reply("raw", "last")["text"])
            self.assertIn("hotspots", self.error("not_found", "collect", "--config", "ibs", "--", "true")["message"])
            self.assertIn("one collect", self.error("not_found", "timechart", "--", "true")["message"])
        self.assertFalse((self.dir / "ran").exists())
        self.set("uprof-replay", source=FIXTURES / "timechart.csv")
        self.assertEqual(self.reply("timechart", "--duration-sec", 600)["samples"], 4)

    def test_a_damaged_recording_is_named(self):
        self.record("uprof-mock")
        self.reply("collect", "--", "true")
        self.replay()
        path, = self.dir.glob("moved here/*-collect.json")
        call = json.loads(path.read_text())
        for text in (path.read_text()[:60], json.dumps({**call, "uprof_recording": 2}),
                     json.dumps({**call, "answer": {"id": "../elsewhere"}})):
            path.write_text(text)
            self.assertIn(path.name, self.error("bad_input", "collect", "--", "true")["message"])

    def test_a_record_dir_that_cannot_be_written_loses_no_result(self):
        self.record()
        self.write("recording", "a file")
        self.assertSays(self.reply("collect", "--", "true")["warnings"], "not recorded")


harness.main()
