"""A client that knows no manual finds a planted fault and proves its fix, within a small budget.

It reads only the text of replies, and gives no option that the server has not named.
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

    def optimise(self, name, build, edits):
        self.client, self.texts = wire.Mcp(self), []
        source = (HERE / name).read_text()
        before = build(self.write(f"before/{name}", source))
        self.assertIn("call_graph=true", self.client.hello["instructions"])
        reply = self.call("profile", command=before, call_graph=True)
        self.assertIn("the fault", reply["own_lines"][0]["text"])
        self.assertIn("uprof_ab", reply["notes"][-1])

        for old, new in edits:
            self.assertIn(old, source)
            source = source.replace(old, new)
        reply = self.call("ab", baseline=before, candidate=build(self.write(f"after/{name}", source)))
        self.assertEqual((reply["verdict"]["outcome"], reply["outputs_match"]), ("improvement", True))
        self.assertLessEqual(len(self.texts), MOST_CALLS)
        sizes = [len(text.encode()) for text in self.texts]
        print(f"# {name}: replies of {sizes} bytes")
        self.assertLessEqual(sum(sizes), MOST_TEXT_BYTES, "\n".join(self.texts))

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
