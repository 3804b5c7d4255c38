"""Framing, ids, both eras, and the lists of tools, prompts and resources."""

import json

import harness
import wire
from wire import CAPABILITIES_KEY, LEGACY, MODERN, VERSION_KEY, Mcp

DEFAULT_TOOLS = ["check", "collect", "list_results", "report_summary", "report_hotspots",
                 "report_raw", "compare", "timechart", "system_info", "profile", "wait", "import",
                 "report_callers", "report_source", "ab", "export", "roofline", "describe",
                 "report_annotate", "report_timeline", "history"]


def ping(request_id):
    return {"jsonrpc": "2.0", "id": request_id, "method": "ping"}


class Eras(harness.Case):
    def test_a_legacy_version_is_echoed(self):
        for version in LEGACY:
            client = Mcp(self, version)
            self.assertEqual(client.hello["protocolVersion"], version)
            self.assertEqual(set(client.hello["capabilities"]), {"tools", "resources", "prompts"})
            self.assertEqual(client.hello["serverInfo"]["name"], "profmux")
            self.assertLess(len(client.hello["instructions"]), 2048)
            self.assertEqual(client.result("ping"), {})

    def test_another_version_gets_the_newest_legacy_one(self):
        for version in ("1999-01-01", MODERN, 5):
            hello = Mcp(self, None).result("initialize", protocolVersion=version)
            self.assertEqual(hello["protocolVersion"], LEGACY[-1])

    def test_modern_results_need_no_handshake(self):
        client = Mcp(self, MODERN)
        for method in ("tools/list", "prompts/list", "resources/list", "resources/templates/list",
                       "server/discover"):
            result = client.result(method)
            self.assertEqual((result["resultType"], result["ttlMs"], result["cacheScope"]),
                             ("complete", 0, "private"))
            self.assertIn("io.modelcontextprotocol/serverInfo", result["_meta"])
        self.assertEqual(sorted(result["supportedVersions"]), LEGACY + [MODERN])
        called = client.result("tools/call", name="uprof_list_results")
        self.assertEqual(called["resultType"], "complete")
        self.assertNotIn("ttlMs", called)
        self.assertEqual(client.ask("ping")["error"]["code"], -32601)

    def test_a_modern_request_stands_alone(self):
        client = Mcp(self, None)
        client.result("tools/list", _meta={VERSION_KEY: MODERN, CAPABILITIES_KEY: {}})
        for meta in ({}, {VERSION_KEY: MODERN}, {CAPABILITIES_KEY: {}},
                     {VERSION_KEY: 1, CAPABILITIES_KEY: {}}):
            for method in ("tools/list", "server/discover"):
                self.assertEqual(client.ask(method, _meta=meta)["error"]["code"], -32602)
        self.assertEqual(client.result("ping"), {})

    def test_an_unknown_modern_version_lists_the_known_ones(self):
        error = Mcp(self, MODERN).ask("tools/list", _meta={VERSION_KEY: "2099-01-01"})["error"]
        self.assertEqual((error["code"], error["data"]["requested"]), (-32022, "2099-01-01"))
        self.assertIn(MODERN, error["data"]["supported"])

    def test_a_subscription_is_granted_nothing_and_ended(self):
        client = Mcp(self, wire.MODERN)
        request = client.start("subscriptions/listen", notifications={"toolsListChanged": True})
        meta = {"io.modelcontextprotocol/subscriptionId": request}
        self.assertEqual(client.read(), {
            "jsonrpc": "2.0", "method": "notifications/subscriptions/acknowledged",
            "params": {"_meta": meta, "notifications": {}}})
        result = client.answer(request)["result"]
        self.assertEqual(result["resultType"], "complete")
        self.assertLess(meta.items(), result["_meta"].items())
        self.assertEqual(client.ask("subscriptions/listen")["error"]["code"], -32602)

    def test_a_progress_token_does_not_make_a_request_modern(self):
        self.assertNotIn("resultType", Mcp(self).result("tools/list", _meta={"progressToken": 1}))

    def test_a_batch_gets_one_answer(self):
        client = Mcp(self, "2025-03-26")
        note = {"jsonrpc": "2.0", "method": "notifications/unknown"}
        call = {**ping("b"), "method": "tools/call", "params": {"name": "uprof_list_results"}}
        client.send([note])
        answers = client.exchange(json.dumps([call, note, ping(2**60 + 1), 5]))
        self.assertEqual({a.get("id"): "result" in a for a in answers},
                         {"b": True, 2**60 + 1: True, None: False})
        for batch in ([], [ping(n) for n in range(101)]):
            self.assertEqual(client.exchange(json.dumps(batch))["error"]["code"], -32600)

    def test_other_versions_have_no_batches(self):
        self.assertEqual(Mcp(self).exchange(json.dumps([ping(1)]))["error"]["code"], -32600)


class Framing(harness.Case):
    def test_ids_come_back_as_sent(self):
        client = Mcp(self)
        for text in wire.EXACT_IDS:
            client.exchange(f'{{"params":{{"id":5}},"jsonrpc":"2.0", "id" : {text} ,"method":"ping"}}')
            self.assertEqual(client.line.decode(), f'{{"jsonrpc":"2.0","id":{text},"result":{{}}}}\n')
        self.assertEqual(client.exchange('{"jsonrpc":"2.0","\\u0069d":3,"method":"ping"}')["id"], 3)

    def test_an_invalid_id_is_left_out(self):
        client = Mcp(self)
        for request_id in (None, 1.5, True, [1], {}, "x" * 2000):
            answer = client.exchange(json.dumps(ping(request_id)))
            self.assertEqual(answer["error"]["code"], -32600)
            self.assertNotIn("id", answer)

    def test_a_faulty_line_costs_one_error(self):
        client = Mcp(self)
        request = '{"jsonrpc":"2.0","id":7,"method":"ping","params":{"x":%s}}'
        for what, line, has_id in wire.faulty_lines(request):
            with self.subTest(what):
                answer = client.exchange(line)
                self.assertEqual(answer["error"]["code"], -32700)
                self.assertEqual(answer.get("id", "absent"), 7 if has_id else "absent")
                self.assertEqual(client.exchange(json.dumps(ping(8)))["result"], {})

    def test_malformed_requests(self):
        client = Mcp(self)
        call = {**ping(1), "method": "tools/call"}
        for code, message in [
            (-32600, 5), (-32600, {}), (-32600, {**ping(1), "jsonrpc": "1.0"}),
            (-32600, {**ping(1), "method": 5}), (-32601, {**ping(1), "method": "nothing"}),
            (-32602, {**ping(1), "params": []}), (-32602, call),
            (-32602, {**call, "params": {"name": "uprof_check", "arguments": []}}),
            (-32602, {**call, "params": {"name": "check"}}),
            (-32602, {**call, "params": {"name": "uprof_delete"}}),
            (-32602, {**ping(1), "method": "tools/list", "params": {"cursor": "x"}}),
        ]:
            self.assertEqual(client.exchange(json.dumps(message))["error"]["code"], code, message)

    def test_notifications_responses_and_blank_lines_get_nothing(self):
        client = Mcp(self)
        client.notify("notifications/unknown")
        client.notify("tools/list")
        client.notify("notifications/cancelled", requestId=999)
        client.notify("notifications/cancelled")
        client.send({"jsonrpc": "2.0", "id": 1, "result": {}})
        client.write("\n \r\n")
        self.assertEqual(client.exchange(json.dumps(ping("next")))["id"], "next")

    def test_a_plain_pipe_gets_its_answers(self):
        harness.need_plugin("mcp")
        lines = [{**ping(1), "method": "initialize"}, {**ping(2), "method": "tools/list"}]
        done = self.profmux("mcp", input="\r\n".join(map(json.dumps, lines)))
        self.assertEqual([json.loads(line)["id"] for line in done.stdout.splitlines()], [1, 2])
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertFalse(self.results.exists())

    def test_arguments(self):
        harness.need_plugin("mcp")
        self.assertIn("mcpServers", self.profmux("mcp", "--help").stdout)
        self.assertEqual(self.profmux("mcp", "--port").returncode, 2)


class ToolList(harness.Case):
    def tools(self):
        return {tool["name"]: tool for tool in Mcp(self).result("tools/list")["tools"]}

    def test_the_default_list_is_compact(self):
        harness.need_plugin("export")
        client = Mcp(self, MODERN)
        names = [tool["name"] for tool in client.result("tools/list")["tools"]]
        self.assertCountEqual(names, [f"uprof_{name}" for name in DEFAULT_TOOLS])
        self.assertLess(len(client.line), 24000)

    def test_schemas_are_portable_and_describe_gives_the_whole_table(self):
        self.configure("[frontend.mcp]\ntools = all\n")
        client, tools = Mcp(self), self.tools()
        table = wire.JsonLines(self).result("describe")["operations"]
        self.assertEqual(set(tools) - {"uprof_describe"}, {f"uprof_{op['name']}" for op in table})
        for operation in table:
            tool = tools[f"uprof_{operation['name']}"]
            whole = client.tool("describe", tool=tool["name"])
            self.assertNotIn("truncated", whole)
            inputs, outputs = tool["inputSchema"], tool["outputSchema"]
            self.assertEqual((inputs["type"], outputs["type"]), ("object", "object"))
            self.assertTrue(40 < len(tool["description"]) < 2048)
            self.assertEqual(set(whole["parameters"]["properties"]) - {"offset"},
                             {p["name"] for p in operation["params"]} - {"offset"})
            self.assertEqual(set(whole["fields"]), {f["name"] for f in operation["fields"]})
            required = [p["name"] for p in operation["params"] if p.get("required")]
            self.assertEqual(inputs.get("required", []), required)
            self.assertLessEqual(set(required), set(inputs["properties"]))
            for name, schema in inputs["properties"].items():
                self.assertLessEqual(set(schema), {"type", "description", "enum", "items"})
                self.assertEqual(schema["type"] == "array", "items" in schema)
                self.assertTrue(schema["description"], (tool["name"], name))
        self.assertIn("uprof_profile", client.tool_error("describe", tool="nothing"))

    def test_a_parameter_that_is_not_listed_is_accepted(self):
        harness.need_plugin("uprof-mock")
        self.assertNotIn("repeat", self.tools()["uprof_collect"]["inputSchema"]["properties"])
        reply = Mcp(self).tool("collect", command=["sh", "-c", "echo >>runs"], repeat=2, backend="uprof-mock")
        self.assertEqual((reply["app_exit_code"], (self.dir / "runs").read_text()), (0, "\n\n"))

    def test_annotations_are_true(self):
        self.configure("[frontend.mcp]\ntools = all\n")
        tools = self.tools()
        hints = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
        for name, expected in {"report_hotspots": (1, 0, 1, 0), "collect": (0, 1, 0, 1),
                               "ab": (0, 1, 0, 1), "import": (0, 0, 0, 0), "wait": (0, 0, 1, 0),
                               "compare": (0, 1, 0, 0), "delete": (0, 1, 0, 0)}.items():
            self.assertEqual(tools[f"uprof_{name}"]["annotations"], dict(zip(hints, expected)), name)

    def test_settings_narrow_widen_and_rename(self):
        self.configure("[frontend.mcp]\ntools = default, delete, check\n")
        self.assertEqual(list(self.tools())[-1], "uprof_delete")
        self.configure("[frontend.mcp]\ntools = check\ntool_prefix = none\n")
        self.assertEqual(list(self.tools()), ["check"])
        self.configure("[frontend.mcp]\ntools = p_profile, list\ntool_prefix = p_\n")
        tools = self.tools()
        self.assertEqual(list(tools), ["p_profile", "p_list_results"])
        self.assertIn("affinity", tools["p_profile"]["inputSchema"]["properties"], "nothing else tells it")
        client = Mcp(self)
        self.assertIn("p_profile", client.hello["instructions"])
        self.assertFalse(client.result("tools/call", name="p_list_results")["isError"])
        self.assertIn("p_profile", client.ask("tools/call", name="p_check")["error"]["message"])

    def test_a_bad_setting_stops_the_start(self):
        harness.need_plugin("mcp")
        for setting, named in (("tools = colect", "collect"), ("tool_prefix = a b", "tool_prefix"),
                               ("max_reply_bytes = 5", "max_reply_bytes")):
            self.configure(f"[frontend.mcp]\n{setting}\n")
            done = self.profmux("mcp")
            self.assertNotEqual(done.returncode, 0)
            self.assertEqual(done.stdout, "")
            self.assertIn(named, done.stderr)


class Prompts(harness.Case):
    def test_prompts_teach_with_real_tools(self):
        client = Mcp(self)
        names = [prompt["name"] for prompt in client.result("prompts/list")["prompts"]]
        self.assertEqual(names, ["find_hotspot", "optimise_loop"])
        tools = {f"uprof_{name}" for name in DEFAULT_TOOLS}
        for name in names:
            prompt = client.result("prompts/get", name=name, arguments={"command": "./a @b %s"})
            text = prompt["messages"][0]["content"]["text"]
            self.assertIn("./a @b %s", text)
            self.assertLessEqual({w.strip(".,") for w in text.split() if "uprof_" in w}, tools)
        self.assertIn("uprof_ab", text)
        self.assertTrue(client.result("prompts/get", name=names[0])["messages"])

    def test_bad_requests(self):
        client = Mcp(self)
        for params in ({}, {"name": "other"},
                       *({"name": "find_hotspot", "arguments": arguments} for arguments in
                         (5, {"command": 5}, {"x": "y"}, {"command": "x" * 5000}))):
            self.assertEqual(client.ask("prompts/get", **params)["error"]["code"], -32602)


class Resources(wire.Case):
    def test_results_are_listed_newest_first_and_read(self):
        client = Mcp(self)
        path = self.folded("small", [("hot", 90), ("cold", 10)])
        ids = [client.tool("import", path=path)["result_id"] for _ in range(27)]
        first = client.result("resources/list")
        second = client.result("resources/list", cursor=first["nextCursor"])
        self.assertNotIn("nextCursor", second)
        listed = first["resources"] + second["resources"]
        self.assertEqual([resource["name"] for resource in listed], ids[::-1])

        def read(uri):
            return json.loads(client.result("resources/read", uri=uri)["contents"][0]["text"])

        self.assertEqual(read(listed[-1]["uri"]), client.tool("report_summary", result_id=ids[0]))
        templates = client.result("resources/templates/list")["resourceTemplates"]
        hotspots = read(templates[1]["uriTemplate"].format(result_id="last"))
        self.assertEqual((hotspots["result_id"], hotspots["rows"][0]["function"]), (ids[-1], "hot"))
        self.assertEqual(client.ask("resources/list", cursor="-1")["error"]["code"], -32602)

    def test_a_uri_reaches_no_file(self):
        path = self.folded("secret", [("hot", 90)])
        for version, code in ((LEGACY[-1], -32002), (MODERN, -32602)):
            client = Mcp(self, version)
            for name in ("nothing", "", "..", "../secret.folded", "%2e%2e", path, "secret.folded",
                         "last/other"):
                answer = client.ask("resources/read", uri=f"profmux://results/{name}")
                self.assertEqual(answer["error"]["code"], code, name)
            self.assertEqual(client.ask("resources/read", uri=f"file://{path}")["error"]["code"], code)
            self.assertEqual(client.tool("list_results")["results"], [])


harness.main()
