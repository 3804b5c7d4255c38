"""Loading plugins, and surviving them."""

import json
import os
import subprocess
import unittest

import harness
from probing import ProbeCase


class Loading(ProbeCase):
    def plugin(self, file):
        return next(p for p in self.reply("plugins")["plugins"] if p["path"] == str(self.plugins / file))

    def test_a_bad_plugin_is_skipped_with_its_reason_and_the_others_work(self):
        self.write("plugins/text.so", "no ELF file, " * 20)
        self.write("gone.c", "int gone(void) { return 1; }")
        subprocess.run(["cc", "-shared", "gone.c", "-o", "libgone.so"], cwd=self.dir, check=True)
        (self.plugins / "nosymbol.so").write_bytes((self.dir / "libgone.so").read_bytes())
        self.install("nolibrary.so", "-Wl,--no-as-needed", f"-L{self.dir}", "-lgone")
        self.install("major.so", "-DMAJOR=2")
        self.install("minor.so", "-DMINOR=9")
        self.install("crash.so", "-DON_LOAD=raise(SIGILL)")
        self.install("exit.so", "-DON_LOAD=_exit(0)")
        self.install("manifest.so", '-DMANIFEST="{"')
        self.install("tiny.so", "-DSIZE=8")
        self.install("double.so")
        self.write("plugins/cut.so", (self.plugins / "probe.so").read_bytes()[:6000])
        reasons = {"text": "ELF", "nosymbol": "profmux_plugin", "nolibrary": "libgone.so",
                   "major": "ABI 2.1, and this profmux has ABI 1.1", "minor": "ABI 1.9",
                   "crash": "crashes", "exit": "exits", "manifest": "manifest", "tiny": "kind and name",
                   "double": "hidden by", "cut": "cut short"}
        errors = {os.path.basename(p["path"]): p["error"] for p in self.reply("plugins")["plugins"]}
        for name, reason in reasons.items():
            self.assertIn(reason, errors[f"{name}.so"])
        self.assertIsNone(errors["probe.so"])
        self.assertTrue(self.collect("--backend", "cut,probe"))
        self.assertIn("ABI 2.1", self.error("unavailable", "--backend", "major", "collect", "true")["message"])

    def test_a_plugin_that_hangs_on_loading_is_skipped(self):
        self.configure("[core]\nhang_timeout_sec = 3\n")
        self.install("hang.so", "-DON_LOAD=for(;;)pause()")
        self.assertIn("hangs", self.plugin("hang.so")["error"])

    def test_shorter_and_longer_tables_work(self):
        self.install("short.so", '-DNAME="short"', "-DSIZE=offsetof(struct pmx_plugin, timechart)",
                     '-DMANIFEST="{\\"options\\": [{\\"name\\": \\"hot\\"}]}"')
        self.install("long.so", '-DNAME="long"', "-DSIZE=sizeof(struct pmx_plugin)+64")
        for name in "short", "long":
            self.assertEqual(self.reply("--backend", name, "collect", "true")["backend"], name)

    def test_a_plugin_is_found_under_another_file_name(self):
        self.install("whatever.so", '-DNAME="other"')
        self.assertEqual(self.reply("--backend", "other", "collect", "true")["backend"], "other")

    def test_a_mistyped_backend_gets_the_nearest(self):
        self.assertIn("'probe'", self.error("not_found", "--backend", "prboe", "collect", "true")["hint"])

    def test_the_first_backend_that_can_is_used(self):
        self.assertEqual(self.reply("--backend", "absent,probe", "collect", "true")["backend"], "probe")
        self.assertIn("cannot do roofline", self.error("unavailable", "roofline", "true")["message"])

    def test_a_plugins_operation_becomes_a_command_and_gets_its_settings(self):
        self.assertEqual(self.reply("depth"), {"depth": 3})
        self.configure("[backend.probe]\ndepth = 8\n")
        self.assertEqual(self.reply("depth"), {"depth": 8})

    def test_a_taken_name_is_reported_and_a_sites_command_beats_a_new_one_of_ours(self):
        operations = '[{"name": "collect"}, {"name": "site_timeline", "command": "timeline"}]'
        self.install("site.so", '-DNAME="site"', "-DMANIFEST=" + json.dumps(f'{{"operations": {operations}}}'))
        self.assertIn("'collect' of", " ".join(self.reply("plugins")["notes"]))
        self.assertEqual(self.reply("timeline"), {})
        self.error("not_found", "report_timeline", "last")

    def test_a_new_parameter_is_refused_by_a_backend_that_does_not_declare_it(self):
        self.assertIn("does not take", self.error("invalid_argument", "collect", "--tool-args=-x", "true")["message"])

    def test_a_bad_option_is_blamed_on_the_backend_that_is_here(self):
        harness.need_plugin("vtune")
        error = self.error("invalid_argument", "--backend", "probe,vtune", "collect", "--backend-options", "hto=1", "true")
        self.assertIn("probe has no option", error["message"])

    def test_what_a_stranger_could_overwrite_is_refused(self):
        (self.plugins / "probe.so").chmod(0o757)
        self.assertIn("writable by everyone", self.plugin("probe.so")["error"])
        (self.plugins / "probe.so").chmod(0o755)
        self.plugins.chmod(0o777)
        self.assertIn(f"{self.plugins} is writable by everyone", self.plugin("probe.so")["error"])
        self.plugins.chmod(0o1777)
        self.assertIsNone(self.plugin("probe.so")["error"])
        self.configure("[core]\n").chmod(0o666)
        self.assertIn("profmux.ini is refused", self.error("permission_denied", "list")["message"])

    @unittest.skipIf(os.geteuid(), "only root can give a file away")
    def test_another_users_or_groups_file_is_refused(self):
        os.chown(self.plugins / "probe.so", 54321, 54321)
        self.assertIn("belongs to another user", self.plugin("probe.so")["error"])
        os.chown(self.plugins / "probe.so", 0, 54321)
        (self.plugins / "probe.so").chmod(0o775)
        self.assertIn("writable by its group", self.plugin("probe.so")["error"])


class Faults(ProbeCase):
    def fail_with(self, code, fault):
        error = self.error(code, "collect", "--backend-options", f"fault={fault}", "--", "sh", "-c",
                           "sleep 600 & echo $$ $! >pids; mv pids started; wait")
        self.assertIn("the plugin probe", error["message"])
        self.assert_gone(self.started())
        self.assertEqual(self.listed(), [])
        self.assertEqual(list((self.results / "pending").iterdir()), [])
        return error["message"]

    def test_a_crash_fails_its_request_and_leaves_nothing(self):
        self.assertIn("crashed", self.fail_with("backend_failed", "crash"))

    def test_so_does_an_exit(self):
        self.assertIn("exited", self.fail_with("backend_failed", "exit"))

    def test_so_does_a_hang(self):
        self.configure("[core]\nhang_timeout_sec = 2\n")
        self.assertIn("hung", self.fail_with("timeout", "hang"))

    def test_so_does_taking_too_much_memory(self):
        self.configure("[core]\nmax_memory_mb = 100\n")
        self.assertIn("more than 100 MB", self.fail_with("io", "swell"))

    def test_so_does_a_failure_without_a_reason(self):
        self.assertIn("without a reason", self.fail_with("io", "silent"))

    def test_a_profile_with_unknown_ids_is_not_stored(self):
        error = self.error("backend_failed", "collect", "--backend-options", "fault=misuse", "true")
        self.assertIn("unknown parent or frame", error["message"])

    def test_a_plugin_cannot_spoil_the_json_output(self):
        self.assertEqual(self.reply("collect", "--backend-options", "fault=chatter", "true")["app_exit_code"], 0)

    def test_backend_options_are_checked(self):
        self.assertIn("'fault'", self.error("invalid_argument", "collect", "--backend-options", "falt=1", "true")["hint"])
        self.assertIn("must be a number", self.error("invalid_argument", "collect", "--backend-options", "hot=x", "true")["message"])


harness.main()
