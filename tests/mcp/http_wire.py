"""An mcp-http server on a free loopback port, and clients for it."""

import http.client
import json
import signal
from urllib.parse import urlsplit

import harness
from wire import CAPABILITIES_KEY, LEGACY, MODERN, VERSION_KEY


class Server:
    def __init__(self, case, *words):
        harness.need_plugin("mcp", "mcp-http")
        self.case = case
        self.process = case.popen("mcp-http", "--port", 0, *words)
        case.addCleanup(self.stop)
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.process.stderr.read()
        self.port = urlsplit(self.url).port
        self.token_file = case.dir / ".config/profmux/mcp-token" if not words else words[-1]
        self.token = self.token_file.read_text().strip()

    def stop(self):
        if self.process.returncode is None:
            self.process.send_signal(signal.SIGTERM)
            _, errors = self.process.communicate(timeout=harness.PATIENCE_SEC)
            assert self.process.returncode == 0 and "Sanitizer" not in errors, errors

    def send(self, body=None, headers=None, method="POST", path="/mcp"):
        """Gives the connection. A header whose value is None is left out."""
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json",
                   "Accept": "application/json, text/event-stream", **(headers or {})}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=harness.PATIENCE_SEC)
        self.case.addCleanup(connection.close)
        connection.request(method, path, json.dumps(body) if isinstance(body, (dict, list)) else body,
                           {name: value for name, value in headers.items() if value is not None})
        return connection

    def ask(self, *request, **options):
        return self.send(*request, **options).getresponse()


def events(response):
    for line in response:
        if line.startswith(b"data: "):
            yield json.loads(line.removeprefix(b"data: "))


class Client:
    def __init__(self, server, version=LEGACY[-1]):
        self.server, self.modern = server, version == MODERN
        self.headers = {"MCP-Protocol-Version": version}
        if not self.modern:
            response = self.start("initialize", protocolVersion=version).getresponse()
            self.hello = json.load(response)["result"]
            self.headers["Mcp-Session-Id"] = response.headers["Mcp-Session-Id"]

    def start(self, method, id=1, _meta=None, headers=None, **params):
        params["_meta"], mirrored = _meta or {}, {}
        if self.modern:
            params["_meta"].update({VERSION_KEY: MODERN, CAPABILITIES_KEY: {}})
            mirrored = {"Mcp-Method": method, "Mcp-Name": params.get("name", params.get("uri"))}
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        if id is not None:
            message["id"] = id
        return self.server.send(message, {**self.headers, **mirrored, **(headers or {})})

    def status(self, method, **params):
        return self.start(method, **params).getresponse().status

    def result(self, method, **params):
        return json.load(self.start(method, **params).getresponse())["result"]

    def start_tool(self, operation, _meta=None, **arguments):
        return self.start("tools/call", _meta=_meta, name=f"uprof_{operation}", arguments=arguments)

    def tool(self, operation, **arguments):
        return json.load(self.start_tool(operation, **arguments).getresponse())["result"]
