"""The layers of the configuration, and the policy."""

import os
import re
import shutil
import socket

import harness
from probing import ProbeCase


class Layers(ProbeCase):
    def setting(self, key, *words, section="core", **options):
        settings = self.reply(*words, "config", **options)["settings"]
        found = next(s for s in settings if (s["section"], s["key"]) == (section, key))
        return found["value"], found["origin"]

    def test_each_layer_beats_the_one_before(self):
        del self.env["PROFMUX_BACKEND"]
        self.assertEqual(self.setting("backend"), ("uprof-real, vtune, native", "default"))
        user = self.configure("\n[core]\nbackend = a\n")
        self.assertEqual(self.setting("backend"), ("a", f"{user}:3"))
        self.env["PROFMUX_INI"] = str(self.write("b.ini", "[core]\nbackend = b\n"))
        self.assertEqual(self.setting("backend")[0], "b")
        self.write("c.ini", "[core]\nbackend = c\n")
        self.assertEqual(self.setting("backend", "--ini", "c.ini"), ("c", "c.ini:2"))
        self.env["PROFILER_MCP_MODE"] = "mock"
        self.assertEqual(self.setting("backend"), ("uprof-mock", "environment PROFILER_MCP_MODE"))
        self.env["PROFMUX_BACKEND"] = "d"
        self.assertEqual(self.setting("backend")[0], "d")
        self.assertEqual(self.setting("backend", "--backend=e"), ("e", "flag --backend"))

    def test_the_current_folder_is_not_searched(self):
        self.write("profmux.ini", "[core]\nverbose = true\n")
        self.assertEqual(self.setting("verbose"), ("false", "default"))

    def test_host_and_cpu_sections_beat_core_in_a_later_file(self):
        self.configure(f"[host other {socket.gethostname()[:1].upper()}*]\nhang_timeout_sec = 71\n"
                       "[host no-such-host]\nhang_timeout_sec = 72\nresults_dir = ${NOT_SET_HERE}\n"
                       "[cpu amd intel arm ibm]\ntool_timeout_sec = 73\n[cpu hygongenuine]\ntool_timeout_sec = 74\n")
        self.env["PROFMUX_INI"] = str(self.write("b.ini", "[core]\nhang_timeout_sec=75\ntool_timeout_sec=76"))
        self.assertEqual(self.setting("hang_timeout_sec")[0], "71")
        self.assertEqual(self.setting("tool_timeout_sec")[0], "73")

    def test_any_section_can_be_limited_and_another_hosts_mistake_is_only_reported(self):
        path = self.configure("[backend.probe host *]\ndepth = 7\n[backend.probe]\ndepth = 1\n"
                              "[backend.probe host no-such-host]\ndepht = 9\nnonsense\n")
        self.assertEqual(self.reply("depth"), {"depth": 7})
        self.assertEqual([f"{path}:{line}" in note for line, note in zip((6, 7), self.reply("config")["notes"])],
                         [True, True])

    def test_a_users_plugin_path_adds_to_the_sites(self):
        self.configure(f"[core]\nplugin_path = {self.plugins}\n")
        self.env["PROFMUX_PLUGIN_PATH"] = str(self.dir / "mine")
        self.assertEqual(self.reply("collect", "true")["backend"], "probe")

    def test_an_untidy_file_reads_like_a_clean_one(self):
        del self.env["PROFMUX_RESULTS_DIR"]
        long = "/" + "x=y/" * 1000 + "end"
        cases = {
            "\ufeff[Core]\r\n  verbose = no\r\n  Results-Dir = /a b ; note\r\n": "/a b",
            "[ core ]\rresults_dir: '/a ;b' # note\r": "/a ;b",
            '[core] ; note\n\tRESULTS_DIR="/a#b"': "/a#b",
            f"; {long}\n[core]\nresults_dir = {long}\n": long,
            "[core]\nresults_dir = ~/${NOT_SET_HERE:-r}": f"{self.dir}/r",
            "[core]\nresults_dir = ${NOT_SET_HERE:-$HOME}/r": f"{self.dir}/r",
            "[core]\nresults_dir = $HOME/$$x": f"{self.dir}/$x",
            "[core]\nresults_dir = $NOT_SET_HERE\nresults_dir = /later": "/later",
            "[host [!.]*] ; note [x]\nresults_dir = /bracket": "/bracket",
            "[core]\n\xa0results_dir\xa0=\xa0/pasted": "/pasted",
            "[core]\nresults_dir = near": f"{self.dir}/.config/profmux/near",
            "[core]\nresults_dir = /a\nresults_dir =\n": f"{self.dir}/.local/share/profmux",
        }
        for text, value in cases.items():
            self.configure(text)
            self.assertEqual(self.setting("results_dir")[0], value, text[:60])

    def test_a_fault_names_file_line_and_fix(self):
        cases = {
            "[core]\nresult_dir = x\n": (2, "result_dir", "'results_dir'"),
            "[host *]\n\nbakend = x\n": (3, "bakend", "'backend'"),
            "[core]\nverbose = maybe\n": (2, "true or false", "true or false"),
            "[core]\nhang_timeout_sec = 1,5\n": (2, "a number", "a number"),
            "[coer]\nbackend = x\n": (2, "[coer]", "'core'"),
            "[cpu amdd]\nbackend = x\n": (2, "amdd", "'amd'"),
            "[core] junk\n": (1, "not understood", "[section]"),
            "backend = x\n": (1, "before any section", "[core]"),
            "[core]\nbackend\n": (2, "not understood", "key = value"),
            "[core]\nverbose = ${NOT_SET_HERE}\n": (2, "NOT_SET_HERE", "Set it"),
            "[backend.probe]\ndepht = 1\n": (2, "depht", "'depth'"),
            "[policy]\nread_onyl = true\n": (2, "read_onyl", "'read_only'"),
        }
        for text, (line, cause, fix) in cases.items():
            path = self.configure(text)
            for command in ["config"], ["collect", "true"]:
                error = self.error("bad_input", *command)
                self.assertIn(f"{path}:{line}: ", error["message"])
                self.assertIn(cause, error["message"])
                self.assertIn(fix, error["hint"])

    def test_backend_names(self):
        del self.env["PROFMUX_BACKEND"]
        self.configure("[core]\nbackend = 'elsewhere', \"Probe\"\n")
        self.assertEqual(self.reply("collect", "true")["backend"], "probe")
        path = self.configure("[core]\nbackend = prboe, probe\n")
        for command in ["check"], ["collect", "true"]:
            error = self.error("not_found", *command)
            self.assertIn(f"{path}:2", error["message"])
            self.assertIn("'probe'", error["hint"])
        self.assertIn("prboe", self.reply("config")["notes"][0])

    def test_files_that_cannot_be_used(self):
        self.assertIn("absent.ini", self.error("not_found", "--ini", "absent.ini", "list")["message"])
        self.configure("[core]\n".encode("utf-16"))
        self.assertIn("UTF-8", self.error("bad_input", "list")["hint"])

    def test_a_section_of_an_absent_plugin_is_noted(self):
        self.configure("[backend.prob]\ndepth = 1\n")
        self.assertIn("Did you mean [backend.probe]?", self.reply("config")["notes"][0])

    def test_every_example_in_the_default_file_is_valid_and_every_core_key_is_documented(self):
        default = (harness.SOURCE / "conf/profmux.ini").read_text()
        manual = (harness.SOURCE / "docs/configuration.md").read_text()
        self.configure(re.sub(r"^;(?=\S)", "", default, flags=re.M))
        for setting in self.reply("config")["settings"]:
            if setting["section"] in ("core", "policy"):
                self.assertIn(f";{setting['key']} =", default)
                self.assertIn(f"| `{setting['key']}` |", manual)


class Policy(ProbeCase):
    def refused(self, key, *words):
        self.assertIn(f"[policy] {key}", self.error("permission_denied", *words)["message"])

    def test_allowed_programs(self):
        (self.dir / "bin").mkdir()
        shutil.copy(shutil.which("true"), self.dir / "bin/real")
        (self.dir / "bin/link").symlink_to(shutil.which("env"))
        self.configure(f"[policy]\nallowed_programs = {self.dir}/bin/*, true\n")
        self.assertTrue(self.collect())
        self.assertEqual(self.reply("collect", "--working-dir", "bin", "--", "./real")["app_exit_code"], 0)
        for program in "env", "bin/link", f"{self.dir}/bin/../../../..{shutil.which('env')}":
            self.refused("allowed_programs", "collect", "--", program)
        self.refused("allowed_programs", "collect", "--env", "LD_PRELOAD=x.so", "true")
        self.refused("allowed_programs", "ab", "--baseline", "true", "--candidate", "env")

    def test_harmless_variables_and_options_can_be_allowed(self):
        self.configure("[policy]\nallowed_programs = true\nallowed_env = OMP_*\nallowed_options = hot\n")
        self.assertTrue(self.collect("--env", "OMP_NUM_THREADS=2", "--backend-options", "hot=1"))
        for words in ["--env", "LD_PRELOAD=x"], ["--backend-options", "tool=sh"], ["--stdin", "/dev/null"]:
            self.refused("allowed_programs", "collect", *words, "true")

    def test_allowed_backends(self):
        self.configure("[policy host *]\nallowed_backends = pro*\n")
        self.assertEqual(self.reply("collect", "--backend", "native,probe", "true")["backend"], "probe")
        self.refused("allowed_backends", "collect", "--backend", "native", "true")
        self.assertEqual(self.reply("check")["policy"], ["allowed_backends = pro*"])

    def test_max_request_sec_stops_all_runs_and_keeps_what_there_is(self):
        self.configure("[policy]\nmax_request_sec = 2\n")
        reply = self.reply("collect", "--repeat", 1000, "sleep", 600, status=4)
        self.assertIn("max_request_sec", reply["warnings"][-1])

    def test_no_request_writes_to_the_configuration_or_a_plugin_folder(self):
        ini = self.configure("; mine\n")
        for path in ini, self.plugins / "new.so":
            self.error("permission_denied", "collect", "--stdout", path, "true")
        self.assertEqual(ini.read_text(), "; mine\n")

    def test_an_empty_list_allows_nothing(self):
        self.configure("[policy]\nallowed_programs =\n")
        self.refused("allowed_programs", "collect", "true")

    def test_attach(self):
        self.configure("[policy]\nattach = off\n")
        self.refused("attach", "collect", "--pid", 1, "--duration-sec", 1)
        self.refused("attach", "profile", "--system-wide", "--duration-sec", 1)
        self.assertTrue(self.collect())

    def test_read_only(self):
        result = self.collect()
        self.configure("[policy]\nread_only = true\n")
        for words in (["collect", "true"], ["delete", result], ["import", "x"], ["wait", result, "--cancel"], ["raw", result, "--extra-args=-x"],
                      ["compare", result, result, "--format", "html"]):
            self.refused("read_only", *words)
        for words in ["hotspots", result], ["raw", result], ["compare", result, result]:
            self.assertTrue(self.reply(*words))

    def test_max_timeout(self):
        self.configure("[policy]\nmax_timeout_sec = 0.2\n")
        self.refused("max_timeout_sec", "collect", "--timeout-sec", 1, "true")
        self.refused("max_timeout_sec", "collect", "--pid", 1, "--duration-sec", 1)
        self.assertTrue(self.reply("collect", "sleep", 600, status=4)["timed_out"])

    def test_writable_dirs(self):
        (self.dir / "out").mkdir()
        (self.dir / "out/link").symlink_to(self.dir)
        (self.dir / "out/dangling").symlink_to(self.dir / "absent")
        self.configure(f"[policy]\nwritable_dirs = {self.dir}/out\n")
        self.assertTrue(self.collect("-o", "out/new/deeper"))
        for path in "outside", "out/../x", "out/link/x", "out/dangling", "out/absent/../../x":
            self.refused("writable_dirs", "collect", "-o", path, "true")

    def test_standard_output_is_no_folder(self):
        harness.need_plugin("export")
        self.configure(f"[policy]\nwritable_dirs = {self.dir}/out\n")
        self.assertIn("hot", self.profmux("export", self.collect(), "--format", "csv", "-o", "-").stdout)
        with open(os.memfd_create("ours")) as file:
            self.refused("writable_dirs", "export", "last", "-o", f"/proc/{os.getpid()}/fd/{file.fileno()}")

    def test_a_later_file_only_tightens(self):
        self.configure("[policy]\nattach = no\nmax_timeout_sec = 50\nallowed_programs = true, env\n")
        self.env["PROFMUX_INI"] = str(self.write(
            "loose.ini", "[policy]\nattach = yes\nmax_timeout_sec = 90\nallowed_programs = true, sh\n"))
        self.refused("attach", "collect", "--pid", 1, "--duration-sec", 1)
        self.refused("max_timeout_sec", "collect", "--timeout-sec", 60, "true")
        self.refused("allowed_programs", "collect", "sh")
        self.refused("allowed_programs", "collect", "env")
        self.assertTrue(self.collect())
        shown = [(s["key"], s["value"]) for s in self.reply("config")["settings"] if s["section"] == "policy"]
        self.assertEqual(shown[:5], [("allowed_programs", "true, env"), ("allowed_programs", "true, sh"),
                                     ("attach", "false"), ("read_only", "false"), ("max_timeout_sec", "50")])


harness.main()
