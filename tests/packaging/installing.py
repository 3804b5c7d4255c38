"""What the tests of installed trees share."""

import json
import os
import subprocess

import harness

NOBODY = 65534


def run(*command, env=None, **options):
    """The output of a command that must succeed, away from the make that runs the tests."""
    env = {k: v for k, v in (env or os.environ).items() if not k.startswith(("MAKE", "MFLAGS"))}
    done = subprocess.run(list(map(str, command)), env=env, stdin=subprocess.DEVNULL, text=True,
                          capture_output=True, **options)
    if done.returncode:
        raise AssertionError(f"{command}: exit {done.returncode}\n"
                             f"{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
    return done.stdout


def only(root, pattern):
    [path] = [path for path in root.rglob(pattern) if path.is_file()]
    return path


class Case(harness.Case):
    def as_ordinary_user(self, *command):
        home = self.dir / "home"
        home.mkdir(exist_ok=True)
        user = {}
        if os.geteuid() == 0:
            os.chown(home, NOBODY, NOBODY)
            user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        return run(*command, env={"HOME": str(home), "PATH": os.defpath}, cwd=home, **user)

    def assert_profiles(self, root):
        """An ordinary user gets a true profile from the tree under `root`, and from it alone."""
        profmux = only(root, "bin/profmux")
        plugins = json.loads(self.as_ordinary_user(profmux, "--json", "plugins"))["plugins"]
        self.assertEqual([p for p in plugins if p.get("error") or not p["path"].startswith(str(root))],
                         [])
        harness.need_plugin("native")
        text = self.as_ordinary_user(profmux, "profile", "--", harness.compiled("workloads/split.c"), 20)
        self.assertRegex(text, r"Function +Module\n.* heavy +split\n.* medium +split\n")
