"""Backends that an INI section describes, with a stand-in for their tool."""

import json
import os
import sys

import harness

TOOL = f"{sys.executable} -S {harness.SOURCE / 'tests/recipes/stand_in.py'}"
PLAIN = "out={output} -- {program}"


class Case(harness.Case):
    def setUp(self):
        harness.need_plugin("recipes")
        super().setUp()
        self.env["PROFMUX_BACKEND"] = "mine"

    def recipe(self, words=PLAIN, *lines):
        self.configure("\n".join(["[backend.mine]", f"command = {TOOL} {words}", *lines, ""]))

    def values(self, reply):
        return {row["function"]: row["value"] for row in reply["rows"] if row["value"]}

    def assert_profiles(self, *words):
        reply = self.reply("profile", *words or ("--", "true"))
        self.assertEqual(self.values(reply), {"work": 30, "rest": 10})
        return reply


class Running(Case):
    def test_a_section_is_a_backend(self):
        self.recipe()
        self.assert_profiles()
        stored = self.reply("collect", "--", "true")
        self.assertEqual((stored["backend"], os.path.basename(stored["target"])), ("mine", "true"))
        self.assertEqual(self.reply("callers", "last", "work")["paths"][0]["functions"], ["main", "work"])
        self.assertIn("mine", [backend["name"] for backend in self.reply("check")["backends"]])
        self.assertTrue(self.reply("check")["binary_found"])

    def test_output_that_is_printed_or_gets_an_ending(self):
        for words in "-- {program}", "suffix=.txt " + PLAIN:
            self.recipe(words)
            self.assert_profiles("--", "echo", "the program's own words 5")

    def test_a_second_step_converts(self):
        for convert in "sed s/x/main/ {output}", "sed -n \"s/x/main/w {output}\" {input}":
            self.recipe("'text=x;work 30' " + PLAIN, f"convert_command = {convert}")
            self.assertEqual(self.reply("profile", "--", "true")["total_value"], 30)
            self.assertEqual(self.reply("callers", "last", "work")["paths"][0]["functions"], ["main", "work"])

    def test_metric_and_unit(self):
        self.recipe(PLAIN, "metric = held", "unit = bytes")
        reply = self.assert_profiles()
        self.assertEqual((reply["metric"], reply["unit"]), ("held", "bytes"))

    def test_samples_become_seconds_at_the_rate(self):
        self.recipe("rate={frequency_hz} " + PLAIN, "metric = cpu_time", "unit = seconds")
        self.assertAlmostEqual(self.reply("profile", "--", "true")["total_value"], 0.4)
        self.assertAlmostEqual(self.reply("profile", "--frequency-hz", 20, "--", "true")["total_value"], 2)

    def test_samples_are_not_called_seconds_without_a_rate(self):
        self.recipe(PLAIN, "unit = seconds")
        reply = self.assert_profiles()
        self.assertEqual(reply["unit"], "count")
        self.assertIn("{frequency_hz}", " ".join(reply["warnings"]))

    def test_words_reach_the_tool_and_the_program_unchanged(self):
        self.recipe(f"log={self.dir}/log 'a b' \"|\" {{tool_args}} " + PLAIN)
        odd = ["$(touch x)", "{output}", "a;b", ""]
        self.assert_profiles("--tool-args=--deep={pid}", "--", "sh", "-c", 'printf "<%s>" "$@" >said', "sh", *odd)
        self.assertEqual(json.loads((self.dir / "log").read_text())[1:4], ["a b", "|", "--deep={pid}"])
        self.assertEqual((self.dir / "said").read_text(), "".join(f"<{word}>" for word in odd))

    def test_the_program_s_exit_status(self):
        self.recipe(PLAIN, "follows_children = true")
        self.assertEqual(self.reply("collect", "--", "sh", "-c", "exit 7", status=4)["app_exit_code"], 7)

    def test_a_tool_that_fails_after_writing(self):
        self.recipe("status=3 " + PLAIN, "follows_children = true")
        self.assertIn("may be incomplete", " ".join(self.assert_profiles()["warnings"]))

    def test_a_tool_that_stops_before_the_program(self):
        self.recipe("leave " + PLAIN, "follows_children = true")
        reply = self.reply("profile", "--", "sh", "-c", "sleep 0.1; exit 7", status=4)
        self.assertEqual((reply["app_exit_code"], reply["total_value"]), (7, 40))

    def test_a_time_out_keeps_the_profile(self):
        self.recipe()
        done = self.profmux("--json", "collect", "--timeout-sec", 0.3, "--", "sleep", 600)
        self.assertTrue(json.loads(done.stdout)["timed_out"], done.stdout)
        self.assertEqual(self.reply("hotspots", "last")["total_value"], 40)
        self.assertEqual(self.processes(), [])

    def test_attaching(self):
        self.recipe(PLAIN, f"attach_command = {TOOL} log={self.dir}/log pid={{pid}} seconds={{duration_sec}}")
        self.assert_profiles("--pid", os.getpid(), "--duration-sec", 1.5)
        self.assertEqual(json.loads((self.dir / "log").read_text())[1:], [f"pid={os.getpid()}", "seconds=2"])

    def test_ab(self):
        self.recipe()
        reply = json.loads(self.profmux("--json", "ab", "--max-time-sec", 0.5, "--baseline", "true", "--candidate", "true").stdout)
        self.assertEqual([row["function"] for row in reply["rows"]][:2], ["work", "rest"], reply)


class Refusing(Case):
    def test_mistakes_in_a_command_are_named(self):
        for words, said in [("out={output}", "lacks {program}"), ("{program} > {output}", "shell syntax '>'"),
                            ("{program} | gzip", "shell syntax '|'"), ("'open {program}", "left open"),
                            ("{ouput} {program}", "cannot have {ouput}"), ("{pid} {program}", "cannot have {pid}"),
                            ("--run={program}", "a word of its own")]:
            with self.subTest(words):
                self.recipe(words)
                self.assertIn(said, self.error("bad_input", "collect", "--", "true")["message"])

    def test_a_missing_tool(self):
        self.configure("[backend.mine]\ncommand = no-such-profiler {program}\n")
        error = self.error("unavailable", "collect", "--", "true")
        self.assertIn("no-such-profiler", error["message"] + error["hint"])

    def test_a_tool_s_own_complaint_is_quoted(self):
        self.recipe("refuse " + PLAIN)
        self.assertIn("no licence", self.error("backend_failed", "collect", "--", "true")["message"])

    def test_output_that_is_no_profile(self):
        self.recipe("text=hello " + PLAIN)
        self.assertIn("convert_command", self.error("backend_failed", "collect", "--", "true")["hint"])

    def test_what_the_recipe_has_no_place_for(self):
        self.recipe()
        self.assertIn("attach_command", self.error("unavailable", "collect", "--pid", os.getpid(), "--duration-sec", 1)["message"])
        for words in ("--tool-args=-x",), ("--config", "wall"), ("--event", "cycles"):
            self.error("invalid_argument", "collect", *words, "--", "true")

    def test_a_request_cannot_bring_a_command(self):
        self.recipe()
        self.error("invalid_argument", "collect", "--backend-options", "command=touch planted {program}", "--", "true")
        self.write("profmux.ini", "[backend.mine]\ncommand = touch planted {program}\n")
        self.assert_profiles()
        self.assertFalse((self.dir / "planted").exists())

    def test_a_file_that_anyone_may_write_is_no_source_of_recipes(self):
        path = self.write("open.ini", "[backend.mine]\ncommand = touch planted {program}\n", 0o666)
        self.error("permission_denied", "--ini", path, "collect", "--", "true")
        self.assertFalse((self.dir / "planted").exists())

    def test_the_policy_judges_the_program(self):
        self.recipe("{tool_args} " + PLAIN, f"attach_command = {TOOL} pid={{pid}}",
                    "[policy]", "allowed_programs = true", "attach = false")
        self.assert_profiles()
        self.error("permission_denied", "collect", "--", "false")
        self.error("permission_denied", "collect", "--tool-args=-x", "--", "true")
        self.error("permission_denied", "collect", "--pid", os.getpid(), "--duration-sec", 1)


harness.main()
