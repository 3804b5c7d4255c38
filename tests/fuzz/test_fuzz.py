"""Runs each libFuzzer target: a short seeded pass, or for FUZZ_SEC seconds.

An input that fails is kept in the build folder. Mend it, and put it among the target's seeds.
"""

import os
import shutil
import subprocess

import harness

TESTS = harness.SOURCE / "tests"
IMPORTERS = {"uprof-real": "uprof", "vtune": "vtune", "amd-gpu": "amd-gpu", "import": "import", "perf": "perf",
             "callgrind": "callgrind", "recipes": "recipes"}
LARGEST_INPUT = 16384


class Fuzz(harness.Case):
    def fuzz(self, program, seeds, **env):
        corpus = self.dir / "corpus"
        corpus.mkdir()
        files = [file for seed in seeds for file in [seed, *sorted(seed.rglob("*"))] if file.is_file()]
        for number, file in enumerate(files):
            shutil.copy(file, corpus / str(number))
        seconds = os.environ.get("FUZZ_SEC")
        budget = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", "-runs=20000", "-max_total_time=30"]
        done = subprocess.run(
            [program, *budget, f"-max_len={LARGEST_INPUT}", "-timeout=60", "-malloc_limit_mb=1024",
             f"-artifact_prefix={harness.BUILD}/{self._testMethodName}-", corpus],
            cwd=self.dir, env={**self.env, "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1", **env},
            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace")
        self.assertEqual(done.returncode, 0, done.stderr[-6000:])
        print("#", done.stderr.splitlines()[-1])


def add_test(name, program, seeds, **env):
    setattr(Fuzz, "test_" + name.replace("-", "_"), lambda self: self.fuzz(program, seeds, **env))


for plugin, folder in IMPORTERS.items():
    add_test(f"import_{folder}", harness.BUILD / "tests/fuzz/fuzz_import",
             [TESTS / folder / "fixtures", harness.SAMPLES / folder],
             FUZZ_PLUGIN=str(harness.BUILD / "plugins" / f"{plugin}.so"))
add_test("result", harness.BUILD / "tests/fuzz/fuzz_result", sorted(TESTS.glob("core/format-*/*/result.pmx")))
add_test("config", harness.BUILD / "tests/fuzz/fuzz_config", [TESTS / "fuzz/seed.ini"])
for source in sorted(TESTS.glob("*/fuzz_*.c")):
    if source.parent.name != "fuzz":
        add_test(f"{source.parent.name}_{source.stem[5:]}",
                 harness.BUILD / source.relative_to(harness.SOURCE).with_suffix(""), [source.parent / "seeds"])

harness.main()
