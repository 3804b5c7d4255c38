"""The mcp-http frontend: who may talk to it, its sessions, its streams and its limits."""

import base64
import json
import stat
from pathlib import Path

import harness
import wire
from http_wire import Client, Server, events
from wire import MODERN, Gate

HELLO = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}}


class Starting(harness.Case):
    def test_it_listens_on_loopback_only_and_makes_a_private_token(self):
        server = Server(self)
        self.assertEqual(server.url, f"http://127.0.0.1:{server.port}/mcp")
        sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
        listening = [local for _, local, _, state, *_ in sockets
                     if state == "0A" and local.endswith(f":{server.port:04X}")]
        self.assertEqual(listening, [f"0100007F:{server.port:04X}"])
        self.assertEqual(stat.S_IMODE(server.token_file.stat().st_mode), 0o600)
        self.assertRegex(server.token, "^[0-9a-f]{32}$")
        self.assertEqual(Server(self).token, server.token)

    def test_a_token_file_from_any_editor_works(self):
        server = Server(self, "--token-file", self.write("token", " a-token-of-my-own \r\n", 0o600))
        self.assertEqual(server.ask(HELLO).status, 200)

    def test_what_cannot_work_stops_the_start_and_says_why(self):
        server = Server(self)
        for words, status, named in [
            ([], 2, "--port"), (["--port", 70000], 2, "65535"), (["--port", 0, "more"], 2, "more"),
            (["--port", server.port], 1, "in use"),
            (["--port", 0, "--token-file", self.write("open", "x" * 32, 0o640)], 1, "0640"),
            (["--port", 0, "--token-file", self.write("short", "x", 0o600)], 1, "16 or more"),
            (["--port", 0, "--token-file", self.write("marked", "\ufeff" + "x" * 32, 0o600)], 1, "order mark"),
            (["--port", 0, "--token-file", self.dir], 1, "not a plain file"),
        ]:
            done = self.profmux("mcp-http", *words)
            self.assertEqual((done.returncode, done.stdout), (status, ""), words)
            self.assertIn(named, done.stderr)
        self.assertIn("--token-file", self.profmux("mcp-http", "--help").stdout)

    def test_it_has_the_tools_and_the_policy_of_the_other_frontend(self):
        self.configure("[frontend.mcp]\ntools = collect\n[policy]\nread_only = true\n")
        client = Client(Server(self))
        self.assertEqual([tool["name"] for tool in client.result("tools/list")["tools"]], ["uprof_collect"])
        self.assertRegex(client.tool("collect", command=["true"])["content"][0]["text"], "^permission_denied")


class Requests(harness.Case):
    def setUp(self):
        super().setUp()
        self.server = Server(self)

    def test_the_token_the_host_and_the_origin_are_checked(self):
        token = self.server.token
        for status, headers in [
            (200, {}), (200, {"Host": "localhost:9", "Origin": "http://localhost:6274"}),
            (200, {"Authorization": f"bearer {token}"}),
            (401, {"Authorization": None}), (401, {"Authorization": token}),
            (401, {"Authorization": f"Bearer {token[:-1]}"}), (401, {"Authorization": f"Bearer {token[:-1]}g"}),
            (403, {"Host": "site.example"}), (403, {"Host": "localhost.site.example"}),
            (403, {"Origin": "http://127.0.0.1.site.example"}), (403, {"Origin": "null"}),
            (403, {"Origin": "http://localhost:1@site.example"}),
        ]:
            response = self.server.ask(HELLO, headers)
            self.assertEqual(response.status, status, headers)
            self.assertEqual("error" in json.load(response), status != 200)

    def test_other_paths_methods_and_bodies(self):
        self.assertEqual(self.server.ask(HELLO, path="/").status, 404)
        self.assertEqual(self.server.ask(method="GET").status, 405)
        for body in (b"", b"hello", b'{"id":7,"method":"\xff"}'):
            response = self.server.ask(body)
            self.assertEqual((response.status, json.load(response)["error"]["code"]), (400, -32700))

    def test_the_size_limit_is_exact(self):
        largest = json.dumps(HELLO).ljust(wire.MAX_LINE).encode()
        self.assertEqual(self.server.ask(largest).status, 200)
        for response in (self.server.ask(None, {"Content-Length": str(wire.MAX_LINE + 1)}),
                         self.server.ask(iter([largest, b" "]))):
            self.assertEqual(response.status, 413)
            self.assertIn(str(wire.MAX_LINE), json.load(response)["error"]["message"])

    def test_a_session_starts_with_initialize_and_ends_with_delete(self):
        client = Client(self.server)
        self.assertEqual(client.status("notifications/initialized", id=None), 202)
        self.assertEqual(client.result("ping"), {})
        self.assertEqual(client.status("nothing"), 200)
        self.assertEqual(client.status("ping", headers={"Mcp-Session-Id": None}), 400)
        self.assertEqual(client.status("ping", headers={"MCP-Protocol-Version": "1999-01-01"}), 400)
        self.assertEqual(self.server.ask(None, client.headers, method="DELETE").status, 204)
        self.assertEqual(client.status("ping"), 404)

    def test_each_session_has_its_own_version(self):
        old, new = Client(self.server, "2025-03-26"), Client(self.server)
        batch = [{"jsonrpc": "2.0", "id": n, "method": "ping"} for n in (1, 2)]
        self.assertEqual([answer["id"] for answer in json.load(self.server.ask(batch, old.headers))], [1, 2])
        self.assertEqual(self.server.ask(batch, new.headers).status, 400)

    def test_past_256_sessions_the_one_idle_longest_ends(self):
        active, idle = Client(self.server), Client(self.server)
        self.assertEqual(active.status("ping"), 200)
        for _ in range(255):
            connection = self.server.send(HELLO)
            self.assertEqual(connection.getresponse().status, 200)
            connection.close()
        self.assertEqual((active.status("ping"), idle.status("ping")), (200, 404))

    def test_modern_headers_must_mirror_the_body(self):
        client = Client(self.server, MODERN)
        encoded = "=?base64?" + base64.b64encode(b"find_hotspot").decode() + "?="
        self.assertEqual(client.status("prompts/get", name="find_hotspot", headers={"Mcp-Name": encoded}), 200)
        for headers in ({"Mcp-Name": "other"}, {"Mcp-Method": None}, {"MCP-Protocol-Version": None}):
            response = client.start("prompts/get", name="find_hotspot", headers=headers).getresponse()
            self.assertEqual((response.status, json.load(response)["error"]["code"]), (400, -32020))
        self.assertEqual(client.status("nothing"), 404)


class Work(wire.Case):
    def setUp(self):
        super().setUp()
        self.server, self.gate = Server(self), Gate(self)

    def start(self, client, **options):
        connection = client.start_tool("collect", command=self.gate.command, **options)
        self.gate.wait_for_start()
        return connection

    def test_progress_and_the_answer_come_as_events(self):
        response = self.start(Client(self.server), _meta={"progressToken": "p"}).getresponse()
        self.assertEqual(response.headers["Content-Type"], "text/event-stream")
        stream = events(response)
        self.assertEqual(next(stream)["params"]["progressToken"], "p")
        self.gate.open()
        self.assertEqual(list(stream)[-1]["result"]["structuredContent"]["app_exit_code"], 0)

    def test_a_client_cancels_only_its_own_request_of_that_id(self):
        owner, other = Client(self.server), Client(self.server)
        connection = self.start(owner)
        self.assertEqual(other.status("notifications/cancelled", id=None, requestId=1), 202)
        self.assertFalse(other.tool("list_results")["isError"])
        self.assertTrue(self.gate.running())
        owner.status("notifications/cancelled", id=None, requestId=1)
        self.gate.wait_for_end()
        self.assertEqual(connection.getresponse().read(), b"")

    def test_without_a_session_hanging_up_cancels(self):
        for meta in ({}, {"progressToken": 1}):
            self.gate = Gate(self, f"gate-{len(meta)}")
            connection = self.start(Client(self.server, MODERN), _meta=dict(meta))
            if meta:
                next(events(connection.getresponse()))
            connection.close()
            self.gate.wait_for_end()

    def test_in_a_session_work_outlives_its_connection_but_not_the_session(self):
        client = Client(self.server)
        self.start(client).close()
        self.assertFalse(client.tool("list_results")["isError"])
        self.assertTrue(self.gate.running())
        self.server.ask(None, client.headers, method="DELETE")
        self.gate.wait_for_end()

    def test_a_signal_ends_the_server_and_its_work(self):
        self.start(Client(self.server))
        self.server.stop()
        self.gate.wait_for_end()


harness.main()
