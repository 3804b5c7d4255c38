"""Tool calls: replies, errors, size limits, links and policy."""

import base64
import json
import re
import shutil
import subprocess

import harness
import wire
from wire import Mcp, size


def next_offset(reply):
    found = re.search(r"cut to fit.*offset=(\d+)", " ".join(reply.get("notes") or []))
    return found and int(found[1])


class Replies(wire.Case):
    def test_the_first_nine_tools_always_have_their_first_fields(self):
        harness.need_plugin("uprof-mock")
        client = Mcp(self)

        def call(operation, fields, **arguments):
            reply = client.tool(operation, **arguments)
            self.assertEqual(set(fields.split()) - set(reply), set(), (operation, arguments))
            return reply

        call("list_results", "results")
        profiles, charts = [self.folded("imported", [("hot", 1)])], []
        for backend in ("native", "uprof-mock", "uprof-replay"):
            call("check", "server mode binary binary_found version platform results_dir "
                 "available_analyses notes", backend=backend)
        for backend, event in (("native", "utilization"), ("uprof-mock", "power")):
            call("system_info", "mode fields notes", backend=backend)
            profiles.append(call("collect", "result_id result_dir analysis mode target app_exit_code "
                                 "elapsed_sec warnings", command=["true"], backend=backend)["result_id"])
            charts.append(call("timechart", "result_id result_dir mode duration_sec interval_ms samples "
                               "counters notes", events=[event], duration_sec=0.1,
                               backend=backend)["result_id"])
        for result in profiles + charts:
            call("report_summary", "result_id analysis elapsed_sec cpu_time_sec metrics top_hotspots "
                 "platform_info notes", result_id=result)
            call("report_raw", "result_id command text truncated total_bytes", result_id=result)
        for result in profiles:
            call("report_hotspots", "result_id metric total_value rows row_count_total truncated notes",
                 result_id=result)
            call("compare", "baseline_id candidate_id metric total_baseline total_candidate "
                 "total_delta_pct rows verdict notes", baseline_id=result, candidate_id=result)

    def test_clients_of_profiler_mcp_find_the_mock_and_the_duration(self):
        harness.need_plugin("uprof-mock")
        client = Mcp(self)
        self.assertTrue(client.tool("check", backend="uprof-mock")["binary_found"])
        stored = client.tool("collect", config="tbp", command=["sleep", "0.05"], backend="uprof-mock")
        summary = client.tool("report_summary", result_id=stored["result_id"])
        self.assertGreaterEqual(summary["metrics"]["duration_sec"], 0.05)
        self.assertEqual(summary["metrics"]["duration_sec"], summary["elapsed_sec"])

    def test_what_a_model_can_repair_is_a_tool_error_with_a_fix(self):
        client = Mcp(self)
        for operation, arguments, code, named in [
            ("report_summary", {"result_id": "nothing"}, "not_found", "nothing"),
            ("report_summary", {}, "invalid_argument", "result_id"),
            ("report_hotspots", {"result_id": "last", "top_n": "many"}, "invalid_argument", "top_n"),
            ("collect", {"comand": ["true"]}, "invalid_argument", "comand"),
            ("collect", {"command": "true"}, "invalid_argument", "command"),
            ("collect", {"command": ["./missing"]}, "not_found", "missing"),
            ("list_results", {"offset": -1}, "invalid_argument", "offset"),
            ("list_results", {"offset": "1"}, "invalid_argument", "offset"),
        ]:
            self.assertRegex(client.tool_error(operation, **arguments),
                             rf"(?s)^{code}: .*{named}.*\nFix: \S")

    def test_a_regression_is_an_error_only_on_request(self):
        client = Mcp(self)
        pair = {"baseline_id": self.folded("old", [("hot", 50000), ("cold", 50000)]),
                "candidate_id": self.folded("new", [("hot", 90000), ("cold", 50000)]),
                "method": "threshold"}
        verdict = client.tool("compare", **pair)["verdict"]
        self.assertFalse(verdict["passed"])
        text = client.tool_error("compare", fail_on_regression=True, **pair)
        self.assertRegex(text, "^regression: ")
        self.assertIn(verdict["reason"], text.split("\nFix: ")[0])
        self.assertEqual(json.loads(text.splitlines()[-1])["verdict"], verdict)

    def test_numbers_have_the_digits_that_they_deserve(self):
        path = self.folded("thirds", [("most", 2 * 123456789), ("rest", 123456789)])
        rows = Mcp(self).tool("report_hotspots", result_id=path)["rows"]
        self.assertEqual([(row["value"], row["percent"]) for row in rows[:2]],
                         [(246913578, 66.67), (123456789, 33.33)])

    def test_the_text_gives_a_path_once_and_no_empty_field(self):
        client, split = Mcp(self), harness.compiled("workloads/split.c")
        result = client.tool("collect", command=[split, "10"])["result_id"]
        rows = client.tool("report_hotspots", result_id=result, filter="split")["rows"]
        self.assertGreater(len(rows), 1)
        self.assertEqual({row["module_path"] for row in rows}, {split})
        self.assertEqual(client.text.count(f'"{split}"'), 1)
        self.assertEqual(client.text.count(f'"{rows[0]["file"]}"'), 1)
        for row in json.loads(client.text)["rows"]:
            self.assertEqual([key for key, value in row.items() if value in (None, "", {})], [])

    def test_only_the_text_shortens_a_long_name(self):
        client, name = Mcp(self), f"Table<{'std::string, ' * 30}int>::find"
        reply = client.tool("report_hotspots", result_id=self.folded("long", [(name, 5)]))
        self.assertEqual(reply["rows"][0]["function"], name)
        self.assertRegex(json.loads(client.text)["rows"][0]["function"], r"^Table<.{,60} \[\.\.\.\] .{,60}>::find$")

    def test_a_name_that_is_not_utf8_gives_valid_json(self):
        harness.need_program("objcopy")
        program = shutil.copy(harness.compiled("workloads/split.c"), self.dir)
        subprocess.run([b"objcopy", b"--strip-debug", b"--redefine-sym", b"heavy=h\xff\xfeavy",
                             program], check=True)
        rows = Mcp(self).tool("profile", command=[program, "15"])["rows"]
        self.assertRegex(rows[0]["function"], "^h\ufffd+avy$")


class Sizes(wire.Case):
    NAMES = [f"function_{n:03}_" + "x" * 150 for n in range(130)]

    def many(self, name="many", more=0):
        return self.folded(name, [(f, 5000 - n + more) for n, f in enumerate(self.NAMES)])

    def test_following_the_notes_gives_every_row(self):
        client = Mcp(self)
        result = client.tool("import", path=self.many())["result_id"]
        reply = client.tool("report_hotspots", result_id=result, top_n=100)
        rows = reply["rows"]
        self.assertTrue(reply["truncated"] and 10000 < size(reply) <= 22000)
        self.assertLess(len(client.line), 50000)
        self.assertIn("uprof_report_hotspots", reply["notes"][-1])
        while offset := next_offset(reply):
            reply = client.tool("report_hotspots", result_id=result, top_n=100, offset=offset)
            rows += reply["rows"]
        self.assertEqual([row["function"] for row in rows if row["value"]], self.NAMES)

    def test_a_cut_comparison_keeps_its_verdict(self):
        client = Mcp(self)
        pair = {"baseline_id": self.many("old"), "candidate_id": self.many("new", 3000),
                "method": "threshold"}
        whole = wire.JsonLines(self).result("compare", **pair)
        self.assertEqual(len(whole["rows"]), whole["row_count_total"])
        self.assertEqual(len(client.tool("compare", **pair)["rows"]), 8)
        pair["top_n"] = 1000
        reply = client.tool("compare", **pair)
        self.assertLessEqual(size(reply), 22000)
        self.assertEqual(set(reply["verdict"]), set(whole["verdict"]))
        self.assertLess(list(reply).index("verdict"), list(reply).index("rows"))
        self.assertRegex(reply["notes"][-1], "uprof_compare with this baseline_id, this candidate_id, ")
        rows = reply["rows"]
        while offset := next_offset(reply):
            reply = client.tool("compare", offset=offset, **pair)
            rows += reply["rows"]
        self.assertEqual([row["function"] for row in rows], [row["function"] for row in whole["rows"]])
        self.assertLessEqual(len(client.tool_error("compare", fail_on_regression=True, **pair)), 22000)

    def test_a_cut_list_keeps_the_newest_results(self):
        self.configure("[frontend.mcp]\nmax_reply_bytes = 4000\n")
        client = Mcp(self)
        path = self.folded("small", [("hot", 1)])
        ids = [client.tool("import", path=path)["result_id"] for _ in range(30)]
        reply = client.tool("list_results")
        results = reply["results"]
        self.assertTrue(size(reply) <= 4000 and len(results) < 30)
        while offset := next_offset(reply):
            reply = client.tool("list_results", offset=offset)
            results = reply["results"] + results
        self.assertEqual([result["result_id"] for result in results], ids)
        self.assertEqual(client.tool("list_results", offset=1e300)["results"], [])

    def test_one_huge_name_is_shortened(self):
        client = Mcp(self)
        path = self.folded("huge", [("start" + 'é"\\' * 8000 + "end", 9), ("small", 1)])
        for operation, key in (("report_hotspots", "rows"), ("report_summary", "top_hotspots")):
            reply = client.tool(operation, result_id=path)
            self.assertLessEqual(size(reply), 10000)
            self.assertRegex(reply[key][0]["function"], r'^start[é"\\]+ \[\.\.\.\] [é"\\]+end$')
            self.assertEqual(reply[key][0]["value"], 9)
            self.assertIn("cut to fit", reply["notes"][-1])

    def test_a_cut_call_path_keeps_its_inner_end(self):
        def stacks(count):
            return [(";".join(f"Tree{branch}<{'std::vector<int>, ' * 20}>::walk{depth}"
                              for depth in range(60)) + ";leaf", count) for branch in range(5)]

        client = Mcp(self)
        old, new = self.folded("old", stacks(5000)), self.folded("new", stacks(9000))
        reply = client.tool("report_callers", result_id=old, function="leaf")
        verdict = client.tool("compare", baseline_id=old, candidate_id=new)["verdict"]
        self.assertTrue(size(reply) <= 10000 and len(reply["paths"]) == 5)
        self.assertIn("uprof_export", reply["notes"][-1])
        for path in (reply["paths"][0]["functions"], verdict["call_path"]):
            self.assertEqual((path[0], path[-1]), ("[...]", "leaf"))
            self.assertRegex(path[-2], r"^Tree\d<.* \[\.\.\.\] .*>::walk59$")

    def test_a_cut_call_path_keeps_the_users_frames(self):
        library = ";".join(f"libstdc++.so.6`std::Sorter<{'int, ' * 40}int>::step{depth}" for depth in range(40))
        stacks = [(f"app`task{branch};{library};libc.so.6`memcmp", 10) for branch in range(5)]
        reply = Mcp(self).tool("report_callers", result_id=self.folded("deep", stacks), function="memcmp")
        self.assertTrue(reply["truncated"])
        self.assertEqual(len(reply["paths"]), 5)
        for path in reply["paths"]:
            self.assertRegex(" ".join(path["functions"]), r"^main task\d \[\.\.\.\] std::Sorter.* memcmp$")
            self.assertEqual(path["own_frames"], [0, 1])

    def test_a_cut_report_names_its_file(self):
        client = Mcp(self)
        result = client.tool("import", path=self.many())["result_id"]
        reply = client.tool("report_raw", result_id=result)
        self.assertTrue(reply["truncated"] and size(reply) <= 10000)
        with open(reply["path"]) as report:
            self.assertEqual(len(report.readlines()), len(self.NAMES))

    def test_the_limits_of_the_first_release_bind_the_protocols_only(self):
        self.configure("[frontend.mcp]\nmax_reply_bytes = 1000000\n")
        path = self.many()
        for ask in (Mcp(self).tool, wire.JsonLines(self).result):
            reply = ask("report_hotspots", result_id=path, top_n=500)
            self.assertEqual((len(reply["rows"]), reply["truncated"]), (100, True))
            reply = ask("report_raw", result_id=path)
            head, left_out, tail = re.split(r"\n\[(\d+) bytes left out\]\n", reply["text"])
            self.assertEqual((len(head), len(tail), reply["truncated"]), (14000, 4000, True))
            self.assertEqual(int(left_out) + 18000, reply["total_bytes"])
        self.assertGreaterEqual(len(self.reply("hotspots", path, "--top-n", 500)["rows"]), len(self.NAMES))
        self.assertIn(self.NAMES[90], self.profmux("raw", path).stdout)

    def test_an_error_does_not_echo_a_huge_argument(self):
        client = Mcp(self)
        self.assertLess(len(client.tool_error("report_summary", result_id="x" * 500000)), 10000)
        client.ask("x" * 500000)
        self.assertLess(len(client.line), 10000)


class Links(wire.Case):
    def export(self, client, name):
        arguments = {"result_id": self.folded("small", [("größe", 9)]), "output": str(self.dir / name)}
        return client.result("tools/call", name="uprof_export", arguments=arguments)["content"][1:]

    def test_an_export_can_be_read_through_its_link(self):
        client = Mcp(self)
        for name, mime_type in (("a page.html", "text/html"), ("profile.pb.gz", "application/gzip")):
            [link], written = self.export(client, name), (self.dir / name).read_bytes()
            self.assertEqual((link["type"], link["name"], link["mimeType"], link["size"]),
                             ("resource_link", name, mime_type, len(written)))
            [read] = client.result("resources/read", uri=link["uri"])["contents"]
            text = mime_type.startswith("text/")
            self.assertEqual(read["text"].encode() if text else base64.b64decode(read["blob"]), written)

    def test_a_link_gives_only_what_was_written(self):
        client = Mcp(self)
        [link] = self.export(client, "a.csv")
        self.assertEqual(Mcp(self).ask("resources/read", uri=link["uri"])["error"]["code"], -32002)
        (self.dir / "a.csv").write_text("something else")
        self.assertIn("changed", client.ask("resources/read", uri=link["uri"])["error"]["message"])

    def test_versions_without_links_get_none(self):
        self.assertEqual(self.export(Mcp(self, "2025-03-26"), "a.csv"), [])


class Policy(wire.Case):
    def test_the_instructions_state_it(self):
        self.assertNotIn("policy", Mcp(self).hello["instructions"])
        self.configure("[policy]\nattach = false\nmax_timeout_sec = 77\n")
        client = Mcp(self)
        rules = self.reply("check")["policy"]
        self.assertIn("77", " ".join(rules))
        for rule in rules:
            self.assertIn(rule, client.hello["instructions"])
        self.configure("[policy]\nallowed_programs = " + ", ".join(f"/opt/programs/{n}" for n in range(150)))
        self.assertLess(len(Mcp(self).hello["instructions"]), 2048)

    def test_no_schema_or_hint_offers_what_it_forbids(self):
        self.configure("[policy]\nattach = false\n")
        client = Mcp(self)
        for tool in client.result("tools/list")["tools"]:
            self.assertNotIn("pid", tool["inputSchema"]["properties"])
        refusal = client.result("tools/call", name="uprof_collect", arguments={})["content"][0]["text"]
        self.assertTrue(refusal.endswith("Fix: Give a command (`-- PROGRAM ARGS`)."), refusal)

    def test_a_site_can_limit_the_client(self):
        marker = self.dir / "marker"
        self.configure(f"[policy]\nallowed_programs = {shutil.which('true')}\nattach = false\n"
                       f"writable_dirs = {self.dir}/out\n")
        client = Mcp(self)
        self.assertEqual(client.tool("collect", command=["true"])["app_exit_code"], 0)
        for arguments in ({"command": ["touch", str(marker)]},
                          {"pid": client.process.pid, "duration_sec": 0.1},
                          {"command": ["true"], "output": str(marker)}):
            self.assertRegex(client.tool_error("collect", **arguments), "^permission_denied: ")
        self.assertFalse(marker.exists())

        self.configure("[policy]\nread_only = true\n")
        client = Mcp(self)
        self.assertRegex(client.tool_error("collect", command=["true"]), "^permission_denied: ")
        self.assertEqual(client.tool("report_summary", result_id="last")["mode"], "real")

    def test_the_longest_time_out_also_caps_the_default(self):
        self.configure("[policy]\nmax_timeout_sec = 0.3\n")
        self.assertTrue(Mcp(self).tool("collect", command=["sleep", "100"])["timed_out"])

    def test_the_default_time_out_ends_a_program_after_300_seconds(self):
        if harness.sanitized():
            self.skipTest("a sanitizer must be the first library")
        self.env["LD_PRELOAD"] = harness.compiled("mcp/leap.c", "-shared", "-fPIC", name="leap.so")
        gate, client = wire.Gate(self), Mcp(self)
        request = client.start_tool("timechart", command=gate.command, events=["utilization"])
        gate.wait_for_start()
        self.write("leap", "")
        reply = client.content(request)
        self.assertTrue(reply["timed_out"])
        self.assertRegex(" ".join(reply["warnings"]), r"\b300 s")
        gate.wait_for_end()


harness.main()
