"""The json-lines frontend, and the channel that it shares with mcp."""

import json
import os
import select
import subprocess
import sys

import harness

sys.path.insert(0, str(harness.SOURCE / "tests" / "mcp"))
import wire  # noqa: E402
from wire import Gate, JsonLines  # noqa: E402


def lines(*requests):
    return "".join(json.dumps(request) + "\n" for request in requests)


def answers(text):
    return {m["id"]: m for m in map(json.loads, text.splitlines()) if "progress" not in m}


class Requests(harness.Case):
    def test_describe_gives_the_table(self):
        client = JsonLines(self)
        table = {op["name"]: op for op in client.result("describe")["operations"]}
        self.assertLessEqual({"check", "collect", "compare", "wait", "delete"}, set(table))
        self.assertIn("top_n", [param["name"] for param in table["report_hotspots"]["params"]])
        self.assertEqual(client.result("describe", operation="wait")["operations"], [table["wait"]])

    def test_a_result_is_that_of_the_command_line(self):
        harness.need_plugin("cli")
        self.assertEqual(JsonLines(self).ask("plugins"),
                         {"id": 1, "ok": True, "result": self.reply("plugins")})

    def test_ids_come_back_as_sent(self):
        client = JsonLines(self)
        for text in (*wire.EXACT_IDS, "0.1", "null"):
            client.exchange(f'{{"params":{{"limit":1}},"id":{text},"op":"list_results"}}')
            self.assertTrue(client.line.decode().startswith(f'{{"id":{text},"ok":true,'), client.line)
        self.assertIsNone(client.exchange('{"op":"list_results"}')["id"])

    def test_a_faulty_line_costs_one_error(self):
        client = JsonLines(self)
        for what, line, has_id in wire.faulty_lines('{"id":7,"op":"check","params":{"x":%s}}'):
            with self.subTest(what):
                answer = client.exchange(line)
                self.assertEqual((answer["id"], answer["ok"], answer["error"]["code"]),
                                 (7 if has_id else None, False, "bad_input"))
                self.assertTrue(answer["error"]["message"] and answer["error"]["hint"])
                self.assertTrue(client.exchange('{"id":8,"op":"list_results"}')["ok"])

    def test_the_line_limit_is_exact(self):
        client = JsonLines(self)
        line = '{"id":1,"op":"list_results"}'
        self.assertTrue(client.exchange(line.ljust(wire.MAX_LINE))["ok"])
        error = client.exchange(line.ljust(wire.MAX_LINE + 1))["error"]
        self.assertIn(str(wire.MAX_LINE), error["message"])

    def test_a_wrong_request_names_its_fault(self):
        client = JsonLines(self)
        for named, request in [
            ("object", [1]), ("op", {"id": 1}), ("op", {"op": 5}), ("id", {"id": [1], "op": "check"}),
            ("params", {"op": "check", "params": []}), ("limit", {"op": "list_results", "limit": 1}),
            ("chekc", {"op": "chekc"}), ("limt", {"op": "list_results", "params": {"limt": 1}}),
            ("limit", {"op": "list_results", "params": {"limit": "1"}}), ("id", {"op": "cancel"}),
            ("operation", {"op": "describe", "params": {"operation": "nothing"}}),
            ("other", {"op": "describe", "params": {"other": 1}}),
        ]:
            error = client.exchange(json.dumps(request))["error"]
            self.assertEqual(error["code"], "invalid_argument", request)
            self.assertIn(named, error["message"])
            self.assertTrue(error["hint"])

    def test_files_from_any_editor_work(self):
        harness.need_plugin("json-lines")
        text = '\ufeff{"id":1,"op":"list_results"}\r\n\r\n{"id":2,"op":"list_results"}'
        with open(self.write("in", text)) as requests, open(self.dir / "out", "w") as out:
            self.assertEqual(self.profmux("json-lines", stdin=requests, stdout=out).returncode, 0)
        self.assertEqual({n: a["ok"] for n, a in answers((self.dir / "out").read_text()).items()},
                         {1: True, 2: True})

    def test_a_long_pipeline_loses_nothing(self):
        harness.need_plugin("json-lines")
        count = 100 if harness.sanitized() else 1500
        text = lines(*({"id": n, "op": "list_results"} for n in range(count)))
        done = self.profmux("json-lines", input=text, wrapper=["sh", "-c", 'ulimit -n 128; "$@"', "sh"])
        self.assertEqual({n: a["ok"] for n, a in answers(done.stdout).items()},
                         dict.fromkeys(range(count), True))


class Work(wire.Case):
    def test_answers_overtake_a_collection_that_sends_progress(self):
        client, gate = JsonLines(self), Gate(self)
        slow = client.start("collect", command=gate.command)
        self.assertEqual(client.result("list_results")["results"], [])
        note = client.expect(lambda message: "progress" in message)
        self.assertEqual(note["id"], slow)
        self.assertLessEqual({"message", "elapsed_sec"}, set(note["progress"]))
        gate.open()
        self.assertEqual(client.answer(slow)["result"]["app_exit_code"], 0)

    def test_cancel_ends_the_program_and_keeps_the_profile(self):
        client, gate = JsonLines(self), Gate(self)
        client.send({"id": "é", "op": "collect", "params": {"command": gate.command}})
        gate.wait_for_start()
        queued = client.start("collect", command=["true"])
        self.assertEqual(client.result("cancel", id=queued), {"cancelled": True})
        self.assertEqual(client.answer(queued)["error"]["code"], "cancelled")
        client.write('{"id":"stop","op":"cancel","params":{"id":"é"}}\n')
        self.assertEqual(client.answer("stop")["result"], {"cancelled": True})
        self.assertTrue(client.answer("é")["result"]["cancelled"])
        gate.wait_for_end()
        self.assertEqual(client.result("cancel", id="é"), {"cancelled": False})

    def test_the_end_of_input_lets_all_work_finish(self):
        harness.need_plugin("json-lines")
        work = [{"id": n, "op": "collect",
                 "params": {"command": ["sh", "-c", f"echo {n} >>log; sleep 0.1; echo {n} >>log"],
                            "background": n == 2}} for n in range(3)]
        done = self.profmux("json-lines", input=lines(*work))
        self.assertEqual((done.returncode, set(answers(done.stdout))), (0, {0, 1, 2}))
        self.assertEqual((self.dir / "log").read_text().split(), list("001122"))
        self.assertEqual(len(JsonLines(self).result("list_results")["results"]), 3)

    def test_a_regression_comes_with_its_comparison(self):
        answer = JsonLines(self).ask(
            "compare", baseline_id=self.folded("old", [("hot", 50000)]), method="threshold",
            candidate_id=self.folded("new", [("hot", 90000)]), fail_on_regression=True)
        self.assertEqual((answer["ok"], answer["error"]["code"]), (False, "regression"))
        self.assertFalse(answer["result"]["verdict"]["passed"])

    def test_a_client_that_does_not_read_can_still_cancel(self):
        harness.need_plugin("json-lines")
        gate = Gate(self)
        with self.popen("json-lines", stdin=subprocess.PIPE) as server:
            server.stdin.write(lines({"id": "slow", "op": "collect", "params": {"command": gate.command}},
                                     *({"id": n, "op": "describe"} for n in range(20))))
            server.stdin.flush()
            gate.wait_for_start()
            select.select([server.stdout], [], [], harness.PATIENCE_SEC)
            server.stdin.write(lines({"id": "stop", "op": "cancel", "params": {"id": "slow"}}))
            server.stdin.flush()
            gate.wait_for_end()
            out, _ = server.communicate(timeout=harness.PATIENCE_SEC)
        self.assertEqual(set(answers(out)), {"slow", "stop", *range(20)})

    def test_a_closed_output_ends_the_work_with_a_failure(self):
        harness.need_plugin("json-lines")
        gate = Gate(self)
        reader, writer = os.pipe()
        with self.popen("json-lines", stdin=subprocess.PIPE, stdout=writer) as server:
            server.stdin.write(lines({"id": 1, "op": "collect", "params": {"command": gate.command}}))
            server.stdin.close()
            gate.wait_for_start()
            self.assertTrue(os.get_blocking(writer), "the shared stream was left as it was")
            os.close(reader)
            os.close(writer)
            self.assertEqual(server.wait(harness.PATIENCE_SEC), 1)
        gate.wait_for_end()


harness.main()
