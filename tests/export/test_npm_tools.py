"""Checks that need packages from npm: the schema of speedscope, and the page's types."""

import atexit
import functools
import json
import shutil
import subprocess
import unittest

import harness
import results

PACKAGES = ["speedscope@1.25.0", "typescript@5"]


@functools.lru_cache(maxsize=None)
def node_modules():
    harness.need_program("npm", "node")
    folder = harness.temporary_dir()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    done = subprocess.run(["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit",
                           "--no-fund", "--fetch-retries=0", *PACKAGES], capture_output=True)
    if done.returncode:
        raise unittest.SkipTest(f"npm could not install {' and '.join(PACKAGES)}")
    return folder / "node_modules"


class NpmTools(results.Case):
    def test_speedscope_schema(self):
        try:
            import jsonschema
        except ImportError:
            self.skipTest("Python's jsonschema is not installed")
        path = node_modules() / "speedscope/dist/release/file-format-schema.json"
        schema = json.loads(path.read_text())
        threads = results.Result().add(["a"], 1, "allocated", "bytes", tid=1)
        for result in (results.simple(mode="mock"), results.awkward(), results.Result().add(["a"], 0),
                       threads.add([], 2, "allocated", tid=2)):
            jsonschema.validate(json.loads(self.text(result, "speedscope")), schema)

    def test_types_of_the_page(self):
        scripts = sorted((harness.SOURCE / "plugins/export/page").glob("*.js"))
        done = subprocess.run([node_modules() / ".bin/tsc", "--allowJs", "--checkJs", "--noEmit",
                               "--strict", "--target", "es2020", *scripts],
                              cwd=self.dir, capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stdout), (0, ""))


harness.main()
