"""Storing, naming, listing and deleting results, and background work."""

import json
import os
import signal
import stat
import struct
import unittest

import harness
from probing import ProbeCase


class Store(ProbeCase):
    def file(self, result):
        return self.results / result / "result.pmx"

    def test_ids_are_short_and_listed_oldest_first(self):
        ids = [self.collect("--label", label) for label in "aba"]
        self.assertRegex(ids[0], "^[0-9a-z]{12}$")
        self.assertEqual(self.listed(), ids)
        self.assertEqual(sorted(ids), ids)
        self.assertEqual(self.listed("--limit", 2), ids[1:])
        self.assertEqual(self.listed("--label", "a"), ids[::2])

    def test_names_in_their_order(self):
        labelled = [self.collect("--label", "x") for _ in range(2)]
        self.assertEqual(self.reply("summary", "x")["result_id"], labelled[1])
        self.assertEqual(self.reply("summary", "last")["result_id"], labelled[1])
        self.assertEqual(self.reply("summary", self.file(labelled[0]))["cpu_time_sec"], 4)
        self.collect("--group", "x", "--backend-options", "hot=9")
        self.collect("--label", "x")
        self.assertEqual(self.reply("summary", "x")["cpu_time_sec"], 10)
        self.collect("--label", "nightly")
        self.assertIn("'nightly'", self.error("not_found", "summary", "nigthly")["hint"])

    def test_last_is_of_this_job_first(self):
        ours = self.collect(env={"SLURM_JOB_ID": "7"})
        newest = self.collect(env={"SLURM_JOB_ID": "8"})
        self.assertEqual(self.reply("summary", "last", env={"SLURM_JOB_ID": "7"})["result_id"], ours)
        self.assertEqual(self.reply("summary", "last", env={"SLURM_JOB_ID": "9"})["result_id"], newest)

    def test_odd_labels_and_paths_stay_text(self):
        self.env["PROFMUX_RESULTS_DIR"] = str(self.dir / "ré sults\n'$(x)")
        for label in "../../x", "two\nlines", "é \"q\" \\", "x" * 5000:
            result = self.collect("--label", label)
            self.assertEqual(self.reply("summary", label)["result_id"], result)
            self.assertEqual(self.reply("list", "--limit", 1)["results"][0]["label"], label)
        self.error("not_found", "delete", "..")
        for label in "last", "\udcff":
            self.error("invalid_argument", "collect", "--label", label, "true")

    def test_results_are_private_unless_shared(self):
        self.assertEqual(stat.S_IMODE((self.results / self.collect()).stat().st_mode), 0o700)
        self.configure("[core]\nprivate_results = false\n")
        self.assertEqual(stat.S_IMODE((self.results / self.collect()).stat().st_mode), 0o755)

    @unittest.skipIf(os.geteuid(), "only root can give a folder away")
    def test_users_who_share_a_folder_do_not_lock_each_other_out(self):
        self.env["PROFMUX_RESULTS_DIR"] = str(self.dir / "site/me")
        self.collect()
        self.assertEqual(stat.S_IMODE((self.dir / "site").stat().st_mode), 0o755)
        os.chown(self.dir / "site/me", 54321, 54321)
        self.collect()
        self.assertTrue((self.dir / "site/me/pending-0").is_dir())

    @unittest.skipIf(os.geteuid(), "only root can give a result away")
    def test_deleting_by_age_spares_the_results_of_others(self):
        theirs, mine = self.collect(), self.collect()
        os.chown(self.results / theirs / "result.pmx", 54321, 54321)
        reply = self.reply("delete", "--older-than-days", 0)
        self.assertEqual((reply["deleted"], self.listed()), ([mine], [theirs]))
        self.assertIn("other users were kept: 1", reply["notes"][0])
        self.assertEqual(self.reply("delete", theirs)["deleted"], [theirs])

    def test_many_writers_lose_nothing(self):
        writers = [self.popen("--json", "collect", "true") for _ in range(16)]
        ids = [json.loads(writer.communicate()[0])["result_id"] for writer in writers]
        self.assertEqual(self.listed(), sorted(set(ids)))

    def test_raw_reports_that_are_asked_for_at_once_do_not_mix(self):
        self.collect()
        words = ["-a", "-b", "-c", "-a", "-b"]
        readers = [self.popen("--json", "raw", "last", f"--extra-args={word}") for word in words]
        replies = [json.loads(reader.communicate()[0]) for reader in readers]
        self.assertEqual([(reply["text"], reply["command"]) for reply in replies], [(word, [word]) for word in words])

    def test_delete_takes_all_or_nothing(self):
        ids = [self.collect() for _ in range(3)]
        self.error("not_found", "delete", ids[0], "absent")
        self.error("invalid_argument", "delete")
        self.assertEqual(self.reply("delete", ids[0], ids[0], "last")["deleted"], [ids[0], ids[2]])
        (self.results / ids[1]).rename(self.results / "000000000001")
        kept = self.collect()
        self.assertEqual(self.reply("delete", "--older-than-days", 1)["deleted"], ["000000000001"])
        self.assertEqual(self.listed(), [kept])

    def test_a_damaged_result_is_named_and_the_others_still_list(self):
        good, bad = self.collect(), self.collect()
        whole = self.file(bad).read_bytes()
        for damaged in whole[:-1], b"", whole[:50] + b"?" + whole[51:], whole[:-9] + b"?" + whole[-8:]:
            self.file(bad).write_bytes(damaged)
            for name in bad, "last":
                self.assertIn(f"{bad}: it is damaged", self.error("bad_input", "hotspots", name)["message"])
        self.file(bad).unlink()
        reply = self.reply("list")
        self.assertEqual([entry["result_id"] for entry in reply["results"]], [good])
        self.assertIn(bad, reply["notes"][0])
        self.assertIn("not provably", self.error("bad_input", "delete", bad)["message"])
        self.file(bad).write_bytes(b"")
        self.assertEqual(self.reply("delete", bad)["deleted"], [bad])

    def test_a_damaged_result_is_not_passed_over_for_an_older_one(self):
        self.collect("--label", "baseline")
        other, newer = self.collect("--label", "other"), self.collect("--label", "baseline")
        os.truncate(self.file(newer), self.file(newer).stat().st_size - 5)
        self.assertIn(newer, self.error("bad_input", "summary", "baseline")["message"])
        self.assertEqual(self.reply("summary", "other")["result_id"], other)
        self.file(newer).write_bytes(b"")
        for command in "summary", "delete":
            self.assertIn(f"profmux delete {newer}", self.error("bad_input", command, "baseline")["hint"])
        self.assertEqual(len(self.listed()), 2)

    def test_the_users_own_jobs_and_pending_folders_are_left_alone(self):
        names = ("jobs/train.sbatch", "jobs/202401011200", "jobs/202401011200.cancel", "pending/paper@v2/draft.tex",
                 "pending/me@example.org/letter")
        kept = [self.write(f"results/{name}", "mine") for name in names]
        for file in kept:
            os.utime(file, (0, 0)), os.utime(file.parent, (0, 0))
        self.reply("wait", self.reply("collect", "--background", "true")["result_id"])
        self.reply("delete", "--older-than-days", 0)
        self.assertEqual([file.read_text() for file in kept], ["mine"] * len(kept))

    def test_a_users_folder_that_is_named_like_a_result_is_left_alone(self):
        kept = [self.write(f"results/{name}/notes.txt", "mine") for name in ("010120261200", "202612241200")]
        result = self.collect()
        self.assertEqual(self.reply("summary", "last")["result_id"], result)
        self.assertEqual(self.reply("delete", "--older-than-days", 0)["deleted"], [result])
        self.assertTrue(all(file.exists() for file in kept))

    def test_a_newer_format_is_refused_and_kept(self):
        path = self.file(self.collect())
        whole = path.read_bytes()
        path.write_bytes(whole[:8] + struct.pack("<I", 99) + whole[12:])
        self.assertIn("format 99", self.error("unavailable", "summary", path.parent.name)["message"])
        self.assertIn("newer", self.reply("list")["notes"][0])

    def test_output_gets_a_copy_that_opens_elsewhere(self):
        result = self.collect("-o", "copy here", "--label", "kept")
        self.env["PROFMUX_RESULTS_DIR"] = str(self.dir / "other")
        (self.plugins / "probe.so").unlink()
        imported = self.reply("import", "copy here")
        self.assertNotEqual(imported["result_id"], result)
        self.assertEqual(self.reply("hotspots", "kept")["rows"][0]["value"], 3)

    def test_clean_up_spares_another_hosts_live_run(self):
        foreign = self.results / "pending" / "000000000001@other-12345678.1.1"
        ancient = self.results / "pending" / "000000000002@other-12345678.1.1"
        foreign.mkdir(parents=True), ancient.mkdir()
        os.utime(ancient, (0, 0))
        self.collect()
        self.assertEqual(list(foreign.parent.iterdir()), [foreign])

    def test_a_missing_or_unusable_results_folder(self):
        self.assertEqual(self.listed(), [])
        self.error("not_found", "hotspots", "last")
        self.env["PROFMUX_RESULTS_DIR"] = str(self.write("file", "") / "results")
        self.assertIn("PROFMUX_RESULTS_DIR", self.error("io", "collect", "--", "touch", "ran")["hint"])
        self.assertFalse((self.dir / "ran").exists())


class Background(ProbeCase):
    def start(self):
        job = self.reply("collect", "--background", *self.family())
        self.assertEqual(job["state"], "running")
        return job["result_id"], self.started()

    def test_wait_and_cancel(self):
        job, pids = self.start()
        self.assertEqual(self.reply("wait", "last", "--max-wait-sec", 0)["state"], "running")
        self.assertEqual(self.listed(), [])
        self.assertIn("still running", self.error("not_found", "hotspots", job)["message"])
        reply = self.reply("wait", job, "--cancel", status=4)
        self.assertEqual((reply["state"], reply["cancelled"]), ("done", True))
        self.assertFalse(any(map(harness.alive, pids)))
        self.assertEqual(self.listed(), [job])

    def test_a_label_and_last_name_the_right_work(self):
        self.collect("--label", "x")
        theirs = self.collect(env={"SLURM_JOB_ID": "2"})
        job = self.reply("collect", "--background", "--label", "x", "sleep", 600, env={"SLURM_JOB_ID": "1"})
        self.assertEqual(self.reply("wait", "last", "--cancel", env={"SLURM_JOB_ID": "2"})["result_id"], theirs)
        self.assertEqual(self.reply("wait", "x", "--max-wait-sec", 0.5)["state"], "running")
        self.assertEqual(self.reply("wait", "x", "--cancel", status=4)["result_id"], job["result_id"])

    def test_a_label_of_running_work_is_no_unknown_name(self):
        self.reply("collect", "--background", "--label", "x", "sleep", 600)
        self.addCleanup(self.profmux, "wait", "x", "--cancel")
        self.assertIn("still running", self.error("not_found", "hotspots", "x")["message"])

    def kill(self, job, *roles):
        record = json.loads((self.results / "jobs" / job).read_text())
        pids = [int(record[role].split(".")[1]) for role in roles]
        for number in signal.SIGSTOP, signal.SIGKILL:
            for pid in pids:
                os.kill(pid, number)

    def test_work_that_outlives_its_host_is_reported_as_stored(self):
        job, pids = self.start()
        self.kill(job, "owner")
        reply = self.reply("wait", job, status=4)
        self.assertEqual((reply["state"], reply["cancelled"], self.listed()), ("done", True, [job]))
        self.assert_gone(pids)

    def test_work_that_died_with_its_host_is_reported_as_failed(self):
        self.collect()
        job = self.reply("collect", "--background", "--", "sh", "-c", "echo $$ >pid; mv pid started; exec sleep 600")
        pids = self.started()
        self.kill(job["result_id"], "worker", "owner")
        self.assertIn("died", self.reply("wait", "last", status=1)["error"]["message"])
        self.assert_gone(pids)

    def test_a_failure_comes_through_wait(self):
        job = self.reply("collect", "--background", "no-such-program")["result_id"]
        self.assertEqual(self.reply("wait", job, status=1)["error"]["code"], "not_found")

    def test_work_that_is_refused_leaves_no_process(self):
        self.error("invalid_argument", "collect", "--background", "--repeat", 0, "true")
        harness.wait_until(lambda: not self.processes(), "the background process to end")

    def test_a_plain_result_is_done(self):
        self.assertEqual(self.reply("wait", self.collect())["state"], "done")


harness.main()
