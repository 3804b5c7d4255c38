"""The promises of a release: its results open, and its names stay.

`test_compatibility.py --names` prints today's names, to keep as a further interface-N.txt at a release.
"""

import json
import shutil
import sys

import harness

HERE = harness.SOURCE / "tests/core"


def declared(prefix, items):
    for item in items:
        name = f"{prefix}{item['name']}"
        yield f"{name} {item.get('type', 'string')}{'[]' if item.get('list') else ''}"
        yield from (f"{name} -{flag}" for flag in item.get("short", ""))
        yield from (f"{name} --{flag}" for flag in item.get("aliases", []))
        yield from (f"{name} may be {choice}" for choice in item.get("choices", []))
        yield from declared(f"{name}.", item.get("fields", []))


def names(box):
    described = json.loads(box.profmux("json-lines", input='{"id": 1, "op": "describe"}\n').stdout)
    for operation in described["result"]["operations"]:
        yield f"operation {operation['name']} is the command {operation['command']}"
        yield from declared(f"parameter {operation['name']}.", operation["params"])
        yield from declared(f"field {operation['name']}.", operation["fields"])
    for setting in box.reply("config")["settings"]:
        yield f"key [{setting['section']}] {setting['key']}"
    for plugin in box.reply("plugins")["plugins"]:
        if plugin["kind"] == "backend":
            options = box.reply("info", "--backend", plugin["name"], "--list", "options")["items"]
            yield from (f"option {plugin['name']}.{option['name']}" for option in options)


class Compatibility(harness.Case):
    def assert_holds(self, now, then, where):
        """Later releases may add fields."""
        if isinstance(then, dict):
            for key, value in then.items():
                self.assert_holds(now[key], value, f"{where}.{key}")
        elif isinstance(then, list):
            self.assertEqual(len(now), len(then), where)
            for index, value in enumerate(then):
                self.assert_holds(now[index], value, f"{where}[{index}]")
        elif isinstance(then, float):
            self.assertAlmostEqual(now, then, delta=abs(then) * 1e-9, msg=where)
        else:
            self.assertEqual(now, then, where)

    def assert_same_answers(self, folder):
        harness.need_plugin("cli")
        shutil.copytree(HERE / folder, self.results, copy_function=shutil.copyfile)
        self.addCleanup(lambda: [folder.chmod(0o755) for folder in [self.results, *self.results.iterdir()]])
        self.assertEqual(self.reply("list")["notes"], [])
        for line in (HERE / folder / "replies.jsonl").read_text().splitlines():
            known = json.loads(line)
            self.assert_holds(self.reply(*known["command"]), known["reply"], " ".join(known["command"]))

    def test_results_of_format_1_give_the_same_answers(self):
        self.assert_same_answers("format-1")

    def test_results_of_format_2_give_the_same_answers(self):
        harness.need_plugin("annotate")
        self.assert_same_answers("format-2")

    def test_no_name_has_gone(self):
        harness.need_plugin("cli", "json-lines", "mcp", "native", "uprof-real", "uprof-mock", "uprof-replay",
                            "vtune", "perf", "amd-gpu", "opencl", "export", "selftest", "annotate", "callgrind", "recipes",
                            "mcp-http")
        released = {line for file in HERE.glob("interface-*.txt") for line in file.read_text().splitlines()}
        self.assertEqual(released - set(names(self)), set())


if sys.argv[1:] == ["--names"]:
    sandbox = harness.Sandbox()
    sandbox.open_sandbox()
    print("\n".join(names(sandbox)))
    sandbox.close_sandbox()
else:
    harness.main()
