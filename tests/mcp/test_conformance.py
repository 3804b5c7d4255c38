"""The official conformance suite against mcp-http, and the Inspector's strict mode."""

import http.client
import http.server
import json
import os
import subprocess
import threading

import harness
import official
from http_wire import Server

# The suite's other scenarios need the prompts, resources and kinds of content of its own example
# server, or capabilities that we do not declare.
BOTH_ERAS = ["tools-list", "resources-list", "prompts-list", "dns-rebinding-protection",
             "server-sse-multiple-streams", "tools-call-with-progress"]
SCENARIOS = {
    "2025-11-25": ["server-initialize", "server-session-lifecycle", "ping", "tools-call-simple-text",
                   "tools-call-error", *BOTH_ERAS],
    "2026-07-28": ["server-stateless", "caching", "http-header-validation", "sep-2164-resource-not-found",
                   *BOTH_ERAS],
}


def is_fault(check):
    """A check of a capability that we lack fails with "Not testable", for want of a tool that uses it."""
    return check["status"] in ("FAILURE", "WARNING") and not check.get("errorMessage", "").startswith("Not testable")


class TokenRelay(http.server.BaseHTTPRequestHandler):
    """The suite cannot send a token. This adds it, and passes all else on as it is."""

    def relay(self):
        target = self.server.target
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        connection = http.client.HTTPConnection("127.0.0.1", target.port, timeout=harness.PATIENCE_SEC)
        connection.request(self.command, self.path, body,
                           {**self.headers, "Authorization": f"Bearer {target.token}"})
        response = connection.getresponse()
        self.send_response_only(response.status)
        for name, value in response.getheaders():
            if name.lower() not in ("transfer-encoding", "connection"):
                self.send_header(name, value)
        self.end_headers()
        while part := response.read1():
            self.wfile.write(part)
        connection.close()

    do_POST = do_GET = do_DELETE = relay


class Official(harness.Case):
    def run_program(self, *command):
        return subprocess.run(command, env=self.env, cwd=self.dir, capture_output=True, text=True,
                              timeout=harness.PATIENCE_SEC)

    def relay_url(self):
        relay = http.server.ThreadingHTTPServer(("127.0.0.1", 0), TokenRelay)
        relay.target = Server(self)
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        self.addCleanup(relay.server_close)
        self.addCleanup(relay.shutdown)
        return f"http://127.0.0.1:{relay.server_port}/mcp"

    def test_the_scenarios_that_apply_pass(self):
        tools = harness.compiled("mcp/example_tools.c", "-shared", "-fPIC", f"-I{harness.SOURCE}/plugin-api",
                                 name="example-tools.so")
        self.env["PROFMUX_PLUGIN_PATH"] = os.path.dirname(tools)
        self.configure("[frontend.mcp]\ntools = all\ntool_prefix = none\n")
        suite, url = official.program("conformance"), self.relay_url()
        self.reply("import", self.write("one.folded", "main 1\n"))
        for version, scenarios in SCENARIOS.items():
            for scenario in scenarios:
                with self.subTest(version=version, scenario=scenario):
                    folder = self.dir / version / scenario
                    done = self.run_program(*suite, "server", "--url", url, "--scenario", scenario,
                                            "--spec-version", version, "--output-dir", folder,
                                            "--timeout", str(harness.PATIENCE_SEC * 1000))
                    reports = list(folder.rglob("checks.json"))
                    self.assertEqual(len(reports), 1, done.stdout + done.stderr)
                    checks = json.loads(reports[0].read_text())
                    self.assertIn("SUCCESS", {check["status"] for check in checks})
                    self.assertEqual([check for check in checks if is_fault(check)], [])

    def test_the_inspector_has_no_warning(self):
        harness.need_plugin("mcp")
        self.configure("[frontend.mcp]\ntools = all\n")
        done = self.run_program(*official.program("mcp-inspector"), "--cli", harness.PROFMUX, "mcp",
                                "--method", "tools/list", "--strict")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertIn("uprof_delete", [tool["name"] for tool in json.loads(done.stdout)["tools"]])


harness.main()
