"""The reply of `profile`: the user's own code beside the libraries', the next call, and `report`."""

import harness
import known


class FirstAnswer(harness.Case):
    def setUp(self):
        super().setUp()
        harness.need_plugin("native", "cli", "export")

    def test_time_in_a_library_leads_to_the_line_that_calls_it(self):
        program = harness.compiled("reports/copies.c")
        reply = self.reply("profile", "--", program)
        self.assertNotIn("own_lines", reply)
        self.assertRegex(reply["notes"][-1], "^Next: .*call_graph")

        reply = self.reply("profile", "-g", "--", program)
        self.assertNotEqual(reply["rows"][0]["module"], "copies")
        self.assertEqual(reply["own_functions"][0]["function"], "search")
        self.assertRegex(reply["own_lines"][0]["text"], "^return memchr.*the caller")
        self.assertRegex(reply["notes"][-1], "^Next: .*report_source.* search ")
        self.assertEqual(self.reply("hotspots", "last")["rows"], reply["rows"])

    def test_own_code_needs_no_stacks_and_no_second_table(self):
        reply = self.reply("profile", "--", harness.compiled("reports/matrices.c"), 20)
        self.assertEqual(reply["own_lines"][0]["function"], "dot")
        self.assertNotIn("own_functions", reply)

    def test_waiting_leads_to_the_line_that_waits(self):
        command = "--", harness.compiled("reports/phased.c"), 0, 0, 0.5
        reply = self.reply("profile", *command)
        self.assertIn("blocked", reply["accounting"])
        self.assertIn("config=wall", known.notes(reply))
        lines = self.reply("profile", "--config", "wall", *command)["own_lines"]
        self.assertIn(("rest", "clock_nanosleep"), [(line["function"], line.get("wait")) for line in lines])


class Report(harness.Case):
    def setUp(self):
        super().setUp()
        harness.need_plugin("uprof-mock", "cli", "export")
        self.env["PROFMUX_BACKEND"] = "uprof-mock"

    def test_the_ending_chooses_the_format(self):
        for command, name, start in ("profile", "p.html", "<!"), ("profile", "p.md", "##"), ("roofline", "r.svg", "<?xml"):
            reply = self.reply(command, "--report", name, "--", "true")
            self.assertEqual(reply["path"], str(self.dir / name))
            self.assertTrue((self.dir / name).read_text().startswith(start))
        self.assertIn("No format", self.reply("profile", "--report", "p.txt", "--", "true")["warnings"][-1])

    def test_the_terminal_names_the_report(self):
        harness.need_plugin("export")
        self.assertIn(f"Wrote {self.dir}/p.html", self.profmux("profile", "--report", "p.html", "--", "true").stdout)

    def test_a_report_that_cannot_be_written_loses_no_result(self):
        self.write("file", "")
        error = self.reply("profile", "--report", "file/p.html", "--", "true", status=1)["error"]
        self.assertIn(self.reply("list")["results"][0]["result_id"], error["message"])

    def test_output_points_to_report(self):
        self.assertIn("report", self.reply("profile", "-o", "p.html", "--", "true")["warnings"][-1])


harness.main()
