"""Replies against their tools' schemas, by an independent validator."""

import unittest

import harness
import wire
from wire import Mcp


def validator(schema):
    try:
        import jsonschema
    except ImportError:
        raise unittest.SkipTest("the Python module jsonschema is not installed") from None
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


class Replies(wire.Case):
    def test_every_default_tool_answers_within_its_schemas(self):
        harness.need_plugin("export", "uprof-mock")
        client = Mcp(self, wire.MODERN)
        tools = {tool["name"]: tool for tool in client.result("tools/list")["tools"]}
        unused = set(tools)

        def call(operation, **arguments):
            tool = tools[f"uprof_{operation}"]
            validator(tool["inputSchema"]).validate(arguments)
            reply = client.tool(operation, **arguments)
            validator(tool["outputSchema"]).validate(reply)
            self.assertLessEqual(wire.size(reply), 10000)
            unused.discard(tool["name"])
            return reply

        split = harness.compiled("workloads/split.c")
        self.assertEqual(call("check")["mode"], "real")
        real = call("profile", command=[split, "25"], call_graph=True, label="split")
        self.assertEqual(real["rows"][0]["function"], "heavy")
        real = real["result_id"]
        mock = call("collect", command=["true"], backend="uprof-mock", background=True)["result_id"]
        self.assertEqual(call("wait", result_id=mock)["mode"], "mock")
        self.assertEqual(len(call("list_results")["results"]), 2)
        for result in (real, mock):
            call("report_summary", result_id=result)
            call("report_hotspots", result_id=result)
            self.assertTrue(call("compare", baseline_id=result, candidate_id=result)["verdict"]["passed"])
        self.assertTrue(call("report_raw", result_id=mock)["text"])
        self.assertTrue(call("report_callers", result_id=real, function="heavy")["callers"])
        self.assertTrue(call("report_source", result_id=real, function="heavy")["lines"])
        self.assertTrue(call("report_annotate", result_id=real, function="heavy")["instructions"])
        self.assertTrue(call("report_timeline", result_id=real)["slices"])
        self.assertEqual(len(call("history", label="split")["points"]), 1)
        self.assertTrue(call("timechart", events=["utilization"], duration_sec=0.1)["counters"])
        self.assertTrue(call("system_info", list="events")["items"])
        self.assertTrue(call("ab", baseline=["true"], candidate=["true"], max_time_sec=0.3)["pairs"])
        self.assertIn("affinity", call("describe", tool="profile")["parameters"]["properties"])
        self.assertTrue(call("roofline", command=["true"], backend="uprof-mock")["ceilings"])
        call("import", path=call("export", result_id=real, format="result")["path"])
        self.assertEqual(unused, set())


harness.main()
