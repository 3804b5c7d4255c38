"""The first release, built from git's history: its plugin binaries run on today's core, and the
results that it stores give today's reports the same answers."""

import atexit
import functools
import json
import os
import shutil
import subprocess
import unittest

import harness

RELEASE = "76a3a86"


@functools.lru_cache(maxsize=None)
def release():
    harness.need_program("git", "autoreconf")
    archive = subprocess.run(["git", "-C", harness.SOURCE, "archive", RELEASE], capture_output=True)
    if archive.returncode:
        raise unittest.SkipTest(f"this is no git clone with the commit {RELEASE}")
    source = harness.temporary_dir()
    atexit.register(shutil.rmtree, source, ignore_errors=True)
    build = source / "build"
    build.mkdir()
    env = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}
    run = functools.partial(subprocess.run, check=True, capture_output=True, env=env)
    run(["tar", "-x"], input=archive.stdout, cwd=source)
    run(["./autogen.sh"], cwd=source)
    run(["../configure", "CFLAGS=-O0"], cwd=build)
    run(["make", "-j2"], cwd=build)
    for kind in "backend", "frontend":
        run(["cc", "-shared", "-fPIC", "-Iplugin-api", f"plugin-api/examples/{kind}.c", "-o",
             build / f"plugins/example-{kind}.so"], cwd=source)
    return build


class OldPlugins(harness.Case):
    def setUp(self):
        super().setUp()
        self.env["PROFMUX_PLUGIN_PATH"] = str(release() / "plugins")
        self.program = [harness.compiled("workloads/split.c"), 30]

    def test_all_load_in_place_of_todays(self):
        old = [plugin for plugin in self.reply("plugins")["plugins"] if plugin["path"].startswith(str(release()))]
        self.assertGreaterEqual(len(old), 14)
        self.assertEqual({(plugin["abi"], plugin["error"]) for plugin in old}, {("1.0", None)})

    def test_the_sampler_the_exports_and_the_command_line(self):
        self.assertRegex(self.profmux("profile", "-g", "--", *self.program).stdout, r"Module\n.* heavy ")
        for ending in "html", "svg", "folded", "pb.gz":
            self.assertGreater(self.reply("export", "last", "-o", f"out.{ending}")["bytes"], 0)
        self.assertEqual(self.reply("hotspots", "out.pb.gz")["rows"][0]["function"], "heavy")
        self.assertEqual(self.reply("compare", "last", "last")["verdict"]["outcome"], "unchanged")

    def test_backends_pass_the_old_self_test(self):
        for backend in "native", "uprof-mock", "example-backend":
            self.assertTrue(self.reply("selftest", "--backend", backend)["passed"], backend)

    def test_importers(self):
        for vendor in "uprof", "vtune", "amd-gpu", "perf":
            accepted = 0
            for file in sorted((release().parent / "tests" / vendor / "fixtures").iterdir()):
                old = subprocess.run([release() / "profmux", "--json", "summary", file], env=self.env, capture_output=True)
                if not old.returncode:
                    self.assertEqual([row["value"] for row in self.reply("summary", file)["top_hotspots"]],
                                     [row["value"] for row in json.loads(old.stdout)["top_hotspots"]], file)
                    accepted += 1
            self.assertGreater(accepted, 0, vendor)

    def test_the_serving_frontends(self):
        request = {"id": 1, "op": "profile", "params": {"command": ["true"], "backend": "uprof-mock"}}
        self.assertIn('"rows"', self.profmux("json-lines", input=json.dumps(request) + "\n").stdout)
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        calls = [("initialize", hello), ("tools/call", {"name": "uprof_list_results", "arguments": {}})]
        with self.popen("mcp", stdin=subprocess.PIPE) as server:
            for number, (method, params) in enumerate(calls):
                print(json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}),
                      file=server.stdin, flush=True)
                answer = json.loads(server.stdout.readline())["result"]
        self.assertEqual(len(answer["structuredContent"]["results"]), 1)
        self.assertEqual(self.profmux("example-frontend", "list_results", "{}").returncode, 0)

    def test_a_new_parameter_is_refused(self):
        error = self.error("invalid_argument", "collect", "--backend", "perf", "--tool-args=-x", "true")
        self.assertIn("does not take", error["message"])


class OldResults(harness.Case):
    def old(self, *words):
        done = subprocess.run([release() / "profmux", "--json", *map(str, words)], env=self.env, capture_output=True)
        return json.loads(done.stdout)

    def test_a_stored_profile_gives_the_same_rows(self):
        self.old("collect", "-g", "--repeat", 2, "--label", "old", "--", harness.compiled("workloads/split.c"), 20)
        for words, key in ((["hotspots", "old"], "rows"), (["hotspots", "old", "--group-by", "line"], "rows"),
                           (["callers", "old", "heavy"], "callers"), (["source", "old", "heavy"], "lines")):
            then, now = self.old(*words)[key], self.reply(*words)[key]
            self.assertTrue(then)
            self.assertEqual([{name: row[name] for name in old_row} for row, old_row in zip(now, then)], then)


harness.main()
