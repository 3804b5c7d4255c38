"""Talks to a frontend over its pipes, line by line, and holds every line to strict JSON."""

import json
import queue
import subprocess
import threading

import harness

MODERN = "2026-07-28"
LEGACY = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
MAX_LINE = 1 << 20


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


def is_concise_copy(copy, original):
    """It may lack empty members, give a path by its last part or not at all, and a name by its ends."""
    if isinstance(original, list):
        return len(copy) == len(original) and all(map(is_concise_copy, copy, original))
    if not isinstance(original, dict):
        if copy == original:
            return True
        head, gap, tail = copy.partition(" [...] ")
        return original.endswith(f"/{copy}") or (gap and original.startswith(head) and original.endswith(tail))
    return set(copy) <= set(original) and all(
        is_concise_copy(copy[key], value) if key in copy else value in (None, "", [], {}) or "/" in value
        for key, value in original.items())


class Wire:
    def __init__(self, case, frontend, **options):
        harness.need_plugin(frontend)
        self.errors = case.dir / f"stderr-{id(self)}"
        with open(self.errors, "wb") as errors:
            self.process = case.popen(frontend, stdin=subprocess.PIPE, stderr=errors,
                                      encoding=None, errors=None, **options)
        self.lines = queue.Queue()
        self.unclaimed = []  # messages that came while another was awaited
        self.count = 0
        self.reader = threading.Thread(target=self.pump, daemon=True)
        self.reader.start()
        case.addCleanup(self.finish)

    def pump(self):
        with self.process.stdout:
            for line in self.process.stdout:
                self.lines.put(line)
        self.lines.put(None)

    def write(self, data):
        self.process.stdin.write(data.encode() if isinstance(data, str) else data)
        self.process.stdin.flush()

    def send(self, message):
        self.write(json.dumps(message) + "\n")

    def read(self):
        """The next message, or None at the end. Its text stays in `line`."""
        self.line = self.lines.get(timeout=harness.PATIENCE_SEC)
        return self.line and json.loads(self.line.decode(), parse_constant=refuse_constant)

    def exchange(self, line):
        self.write(line)
        self.write("\n")
        return self.read()

    def expect(self, matches):
        for message in self.unclaimed:
            if matches(message):
                self.unclaimed.remove(message)
                return message
        while (message := self.read()) is not None:
            if matches(message):
                return message
            self.unclaimed.append(message)
        raise AssertionError(f"the server ended: {self.errors.read_text()}")

    def answer(self, request_id):
        return self.expect(lambda m: m.get("id") == request_id and "progress" not in m)

    def next_id(self):
        self.count += 1
        return self.count

    def finish(self):
        """Ends the input, and gives the exit status. What was still sent is in `unclaimed`."""
        try:
            self.process.stdin.close()
            self.process.wait(harness.PATIENCE_SEC)
        finally:
            self.process.kill()
        self.reader.join(harness.PATIENCE_SEC)
        while not self.lines.empty() and (message := self.read()) is not None:
            self.unclaimed.append(message)
        errors = self.errors.read_text(errors="replace")
        assert "Sanitizer" not in errors and "runtime error:" not in errors, errors
        return self.process.returncode


class JsonLines(Wire):
    def __init__(self, case, **options):
        super().__init__(case, "json-lines", **options)

    def start(self, op, /, **params):
        self.send({"id": self.next_id(), "op": op, "params": params})
        return self.count

    def ask(self, op, /, **params):
        return self.answer(self.start(op, **params))

    def result(self, op, /, **params):
        answer = self.ask(op, **params)
        assert answer["ok"], answer
        return answer["result"]


class Mcp(Wire):
    def __init__(self, case, version=LEGACY[-1], **options):
        super().__init__(case, "mcp", **options)
        self.meta = {VERSION_KEY: version, CAPABILITIES_KEY: {}} if version == MODERN else {}
        if version not in (MODERN, None):
            self.hello = self.result("initialize", protocolVersion=version, capabilities={},
                                     clientInfo={"name": "test", "version": "1"})
            self.notify("notifications/initialized")

    def notify(self, method, **params):
        self.send({"jsonrpc": "2.0", "method": method, "params": params})

    def start(self, method, _meta=None, **params):
        if meta := {**self.meta, **(_meta or {})}:
            params["_meta"] = meta
        self.send({"jsonrpc": "2.0", "id": self.next_id(), "method": method, "params": params})
        return self.count

    def ask(self, method, **params):
        return self.answer(self.start(method, **params))

    def result(self, method, **params):
        answer = self.ask(method, **params)
        assert "result" in answer, answer
        return answer["result"]

    def start_tool(self, operation, _meta=None, **arguments):
        return self.start("tools/call", _meta, name=f"uprof_{operation}", arguments=arguments)

    def content(self, request_id):
        """The structured content of a call that must succeed, whose text must be its copy."""
        result = self.answer(request_id)["result"]
        assert not result["isError"], result
        self.text = result["content"][0]["text"]
        assert is_concise_copy(json.loads(self.text), result["structuredContent"]), result
        return result["structuredContent"]

    def tool(self, operation, **arguments):
        return self.content(self.start_tool(operation, **arguments))

    def tool_error(self, operation, **arguments):
        result = self.answer(self.start_tool(operation, **arguments))["result"]
        assert result["isError"] and "structuredContent" not in result, result
        return result["content"][0]["text"]


class Gate:
    """A program that runs, with a child, until the test lets it go."""

    def __init__(self, case, name="gate"):
        self.pids, self.release = case.dir / f"{name}.pids", case.dir / f"{name}.go"
        script = ('hold() { while [ -d "$3" ] && [ ! -e "$2" ]; do sleep 0.05; done; }; hold "$@" &'
                  ' echo $$ $! >"$1.new"; mv "$1.new" "$1"; wait')
        self.command = ["sh", "-c", script, "gate", *map(str, (self.pids, self.release, case.dir))]

    def started(self):
        return self.pids.exists()

    def running(self):
        return any(harness.alive(int(pid)) for pid in self.pids.read_text().split())

    def wait_for_start(self):
        harness.wait_until(self.started, "the program to start")

    def wait_for_end(self):
        harness.wait_until(lambda: not self.running(), "the program and its child to end")

    def open(self):
        self.release.touch()


class Case(harness.Case):
    """Collects through `native`, which really profiles on any host."""

    def setUp(self):
        super().setUp()
        harness.need_plugin("native")
        self.env["PROFMUX_BACKEND"] = "native"

    def folded(self, name, rows):
        """A profile to import, from (function, samples)."""
        harness.need_plugin("import")
        lines = [(f if isinstance(f, bytes) else f.encode()) + b" %d\n" % n for f, n in rows]
        return str(self.write(f"{name}.folded", b"".join(b"main;" + line for line in lines)))


def size(reply):
    return len(json.dumps(reply, separators=(",", ":"), ensure_ascii=False).encode())


def faulty_lines(request):
    """(what, line, whether its id can be read). `request` has id 7, and %s where a value goes."""
    request = request.encode()
    return [
        ("not JSON", b"hello", False),
        ("cut short", request.split(b"%s")[0], True),
        ("trailing text", request % b"1" + b" junk", True),
        ("invalid UTF-8", request % b'"\xff\xfe"', True),
        ("an escaped NUL", request % b'"a\\u0000b"', True),
        ("a raw NUL", request % b'"a\0b"', True),
        ("a bad escape", request % b'"\\uZZZZ"', True),
        ("a repeated key", request % b'{"a":1,"a":2}', True),
        ("deep nesting", request % (b"[" * 100000 + b"]" * 100000), True),
        ("too long", request % (b'"' + b"x" * 3 * MAX_LINE + b'"'), True),
        ("too long, without an id", b"\xff" * (MAX_LINE + 1), False),
    ]


EXACT_IDS = ["0", "-1", "9007199254740991", "9007199254740993", "4510000000000001",
             "1000000000000000", "123456789012345678901234567890", "1.0", "1e2", '""', '"1"',
             '"a\\"b,}"', '"\\u00e9"', '"é"']
