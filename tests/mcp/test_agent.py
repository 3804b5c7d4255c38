"""A client that knows no manual finds a planted fault and proves its fix, within a small budget.

It reads only the text of replies, and gives no option that a reply has not named.
"""

import json
import subprocess
import sys

import harness
import wire

MOST_CALLS = 4
MOST_TEXT_BYTES = 8000
HERE = harness.SOURCE / "tests" / "mcp"


class Agent(wire.Case):
    def call(self, operation, **arguments):
        self.client.tool(operation, **arguments)
        self.texts.append(self.client.text)
        return json.loads(self.client.text)

    def hottest_line(self, command):
        reply = self.call("profile", command=command)
        if not reply.get("own_lines") and "call_graph" in " ".join(reply["notes"]):
            reply = self.call("profile", command=command, call_graph=True)
        if reply.get("own_lines"):
            return reply["own_lines"][0]
        self.assertIn("uprof_report_source", " ".join(reply["notes"]))
        lines = self.call("report_source", result_id=reply["result_id"],
                          function=reply["rows"][0]["function"])["lines"]
        return max(lines, key=lambda line: line.get("percent", 0))

    def optimise(self, name, build, edits):
        self.client, self.texts = wire.Mcp(self), []
        source = (HERE / name).read_text()
        before = build(self.write(f"before/{name}", source))
        self.assertIn("the fault", self.hottest_line(before)["text"])

        for old, new in edits:
            self.assertIn(old, source)
            source = source.replace(old, new)
        reply = self.call("ab", baseline=before, candidate=build(self.write(f"after/{name}", source)))
        self.assertEqual((reply["verdict"]["outcome"], reply["outputs_match"]), ("improvement", True))
        self.assertLessEqual(len(self.texts), MOST_CALLS)
        sizes = [len(text.encode()) for text in self.texts]
        print(f"# {name}: replies of {sizes} bytes")
        self.assertLessEqual(sum(sizes), MOST_TEXT_BYTES, self.texts)

    def test_cpp(self):
        def build(source):
            subprocess.run(["c++", "-O2", "-g", source, "-o", source.with_suffix("")], check=True)
            return [str(source.with_suffix(""))]

        harness.need_program("c++")
        self.optimise("planted.cpp", build, [
            ("std::vector<std::string> seen", "std::unordered_set<std::string> seen"),
            ("std::find(seen.begin(), seen.end(), word)", "seen.find(word)")])

    def test_python(self):
        self.optimise("planted.py", lambda source: [sys.executable, str(source)],
                      [("seen = []", "seen = set()"), ("seen.append", "seen.add")])


harness.main()
