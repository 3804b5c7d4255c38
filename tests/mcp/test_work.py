"""Long work: progress, the queue, cancellation, the background, and a client that leaves."""

import json
import os
import signal
import subprocess
from pathlib import Path

import harness
import wire
from wire import Gate, Mcp


def is_progress(message):
    return message.get("method") == "notifications/progress"


class Running(wire.Case):
    def setUp(self):
        super().setUp()
        self.client, self.gate = Mcp(self), Gate(self)

    def start(self, **arguments):
        request = self.client.start_tool("collect", command=self.gate.command, **arguments)
        self.gate.wait_for_start()
        return request

    def test_progress_rises_and_stops_at_the_reply(self):
        token = 2**60 + 1
        request = self.start(_meta={"progressToken": token})
        notes = [self.client.expect(is_progress)["params"] for _ in range(2)]
        self.assertEqual({note["progressToken"] for note in notes}, {token})
        self.assertLess(notes[0]["progress"], notes[1]["progress"])
        self.assertTrue(notes[1]["message"])
        self.gate.open()
        self.client.content(request)
        self.client.unclaimed.clear()
        self.client.finish()
        self.assertEqual(self.client.unclaimed, [])

    def test_pings_and_reports_are_answered_meanwhile(self):
        earlier = self.client.tool("collect", command=["true"])["result_id"]
        request = self.start()
        self.assertEqual(self.client.result("ping"), {})
        self.assertEqual(self.client.tool("report_summary", result_id=earlier)["result_id"], earlier)
        self.assertTrue(self.gate.running())
        self.gate.open()
        self.assertEqual(self.client.content(request)["app_exit_code"], 0)
        self.assertEqual(self.client.unclaimed, [], "progress without a token")

    def test_collections_queue_and_a_queued_one_can_be_cancelled(self):
        first = self.start()
        dropped, second = Gate(self, "dropped"), Gate(self, "second")
        second.open()
        doomed = self.client.start_tool("collect", command=dropped.command)
        queued = self.client.start_tool("collect", {"progressToken": "q"}, command=second.command)
        for _ in range(2):
            self.client.expect(is_progress)
        self.assertFalse(dropped.started() or second.started())
        self.client.notify("notifications/cancelled", requestId=doomed)
        self.client.result("ping")
        self.gate.open()
        self.client.content(first)
        self.client.content(queued)
        self.assertEqual((dropped.started(), second.started()), (False, True))

    def test_cancelling_ends_the_group_and_gets_no_answer(self):
        request = self.start()
        self.client.notify("notifications/cancelled", requestId=str(request))
        self.client.tool("list_results")
        self.assertTrue(self.gate.running(), '"2" is not the id 2')
        self.client.notify("notifications/cancelled", requestId=request)
        self.gate.wait_for_end()
        self.assertEqual(self.client.tool("collect", command=["true"])["app_exit_code"], 0)
        self.client.finish()
        self.assertEqual(self.client.unclaimed, [])

    def test_background_and_wait(self):
        started = self.client.content(self.start(background=True))
        result = started["result_id"]
        self.assertEqual(started["state"], "running")
        self.assertEqual(self.client.tool("wait", result_id=result, max_wait_sec=0)["state"], "running")
        abandoned = self.client.start_tool("wait", result_id=result)
        self.client.notify("notifications/cancelled", requestId=abandoned)
        waiting = self.client.start_tool("wait", {"progressToken": 0}, result_id=result,
                                         max_wait_sec=170)
        self.assertEqual(self.client.expect(is_progress)["params"]["progressToken"], 0)
        self.assertTrue(self.gate.running(), "cancelling a wait leaves the work alone")
        self.gate.open()
        done = self.client.content(waiting)
        self.assertEqual((done["state"], done["result_id"], done["app_exit_code"]),
                         ("done", result, 0))
        self.assertEqual(Mcp(self).tool("wait", result_id=result), done)

    def test_wait_can_cancel_and_the_profile_is_kept(self):
        result = self.client.content(self.start(background=True))["result_id"]
        done = self.client.tool("wait", result_id=result, cancel=True)
        self.assertEqual((done["state"], done["cancelled"]), ("done", True))
        self.gate.wait_for_end()
        self.assertEqual(self.client.tool("report_summary", result_id=result)["result_id"], result)

    def test_failed_background_work_is_a_tool_error(self):
        result = self.client.tool("collect", command=["./missing"], background=True)["result_id"]
        self.assertRegex(self.client.tool_error("wait", result_id=result),
                         r"(?s)^not_found: .*missing.*\nFix: ")


class Leaving(wire.Case):
    def test_nothing_outlives_the_client_or_the_server(self):
        for background in (False, True):
            for ending in (None, signal.SIGTERM, signal.SIGKILL):
                with self.subTest(background=background, ending=ending):
                    client, gate = Mcp(self), Gate(self, f"gate-{background}-{ending}")
                    queued = Gate(self, "queued")
                    client.start_tool("collect", command=gate.command, background=background)
                    client.tool("collect", command=queued.command, background=True)
                    gate.wait_for_start()
                    if ending:
                        client.process.send_signal(ending)
                        client.process.wait(harness.PATIENCE_SEC)
                    self.assertEqual(client.finish(), -ending if ending == signal.SIGKILL else 0)
                    gate.wait_for_end()
                    self.assertFalse(queued.started())

    def test_a_closed_output_ends_the_work(self):
        harness.need_plugin("mcp")
        gate = Gate(self)
        call = {"name": "uprof_collect", "arguments": {"command": gate.command}}
        with self.popen("mcp", stdin=subprocess.PIPE) as server:
            for method, params in (("initialize", {}), ("tools/call", call)):
                request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
                print(json.dumps(request), file=server.stdin, flush=True)
            gate.wait_for_start()
            server.stdout.close()
            self.assertEqual(server.wait(harness.PATIENCE_SEC), 0)
        gate.wait_for_end()


class Streams(wire.Case):
    def test_the_program_cannot_touch_the_protocol(self):
        client = Mcp(self)
        forged = '{"jsonrpc":"2.0","id":2,"result":{}}'
        script = f"cat; echo '{forged}'; echo complaint >&2; ls -l /proc/$$/fd /proc/$PPID/fd >fds; exit 3"
        request = client.start_tool("collect", command=["sh", "-c", script])
        self.assertEqual(client.result("ping"), {})
        reply = client.content(request)
        self.assertEqual(reply["app_exit_code"], 3)
        self.assertIn(forged, reply["output_tail"])
        self.assertIn("complaint", reply["output_tail"])
        self.assertTrue(any(forged.encode() in path.read_bytes()
                            for path in Path(reply["result_dir"]).rglob("*") if path.is_file()))
        for stream in (client.process.stdin, client.process.stdout):
            self.assertNotIn(f"[{os.fstat(stream.fileno()).st_ino}]", (self.dir / "fds").read_text())
        client.finish()
        self.assertEqual(client.unclaimed, [])

    def test_a_flood_of_output_comes_back_as_a_tail(self):
        script = r"head -c 3000000 /dev/zero | tr '\0' '\377'; echo last words; exit 1"
        reply = Mcp(self).tool("collect", command=["sh", "-c", script])
        self.assertTrue(reply["output_tail"].rstrip().endswith("last words"))
        self.assertLess(len(reply["output_tail"].encode()), 10000)


harness.main()
