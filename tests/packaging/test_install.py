"""`make install` of this build, after the tree has moved; and the manual's commands on it."""

import atexit
import functools
import json
import os
import re
import shutil
from pathlib import Path

import harness
import installing
from installing import only, run


def make(target, root):
    run("make", "-s", target, f"DESTDIR={root}", cwd=harness.BUILD)


@functools.lru_cache(maxsize=None)
def installed():
    folder = harness.temporary_dir()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    make("install", folder / "staged")
    return (folder / "staged").rename(folder / "moved")


def code_blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (harness.SOURCE / "docs" / page).read_text())


class Tree(installing.Case):
    def setUp(self):
        super().setUp()
        self.root = installed()
        self.profmux_path = only(self.root, "bin/profmux")
        self.pkgconfig = only(self.root, "profmux-plugin.pc").parent

    def follow(self, page):
        """Runs the page's shell commands as written, and gives their output."""
        env = {**self.env, "PKG_CONFIG_PATH": str(self.pkgconfig),
               "PATH": f"{self.profmux_path.parent}{os.pathsep}{self.env['PATH']}"}
        return run("sh", "-ec", "".join(code_blocks(page, "sh")), env=env, cwd=self.dir)

    def manual(self, name):
        harness.need_program("groff")
        page = only(self.root, name)
        self.assertEqual(run("sh", "-c", 'groff -man -ww -z "$0" 2>&1', page), "")
        return run("groff", "-man", "-Tascii", "-P-cbou", "-rLL=500n", page)

    def test_an_ordinary_user_profiles(self):
        self.assert_profiles(self.root)

    def test_the_moved_tree_reads_its_own_ini_file(self):
        ini = only(self.root, "profmux.ini")
        self.addCleanup(ini.write_text, ini.read_text())
        ini.write_text("[core]\nbackend = of-the-site\n")
        settings = json.loads(run(self.profmux_path, "--json", "config", env=self.env))["settings"]
        self.assertIn("of-the-site", [setting.get("value") for setting in settings])

    def test_pkg_config_names_the_moved_plugin_folder(self):
        harness.need_program("pkg-config")
        folder = run("pkg-config", "--variable=plugindir", "profmux-plugin",
                     env={**self.env, "PKG_CONFIG_PATH": str(self.pkgconfig)})
        self.assertEqual(Path(folder.strip()).resolve(), only(self.root, "cli.so").parent)

    def test_the_plugin_guide_works_as_written(self):
        harness.need_program("pkg-config", "cc")
        harness.need_plugin("native", "selftest")
        self.write("frames.c", code_blocks("plugins.md", "c")[0])
        self.assertRegex(self.follow("plugins.md"), r"(?s)^frames +\d+\n.*\"rows\".*self-test passed")

    def test_a_plugin_on_the_installed_sdk_selects_and_adds_up(self):
        harness.need_program("pkg-config", "cc")
        harness.need_plugin("uprof-mock")
        flags = run("pkg-config", "--cflags", "--libs", "profmux-plugin",
                    env={**self.env, "PKG_CONFIG_PATH": str(self.pkgconfig)}).split()
        includes = [word for header in sorted(only(self.root, "rollup.h").parent.iterdir())
                    for word in ("-include", header)]
        run("cc", "-shared", "-fPIC", "-Wall", "-Werror", *includes, harness.SOURCE / "tests/packaging/on_sdk.c",
            *flags, "-o", self.dir / "on-sdk.so")
        self.env["PROFMUX_PLUGIN_PATH"] = str(self.dir)
        self.reply("collect", "--backend", "uprof-mock", "-g", "true")
        hottest = self.reply("hotspots", "last")["rows"][0]
        self.assertAlmostEqual(self.reply("total", "last", "--focus", hottest["function"])["total_value"],
                               self.reply("hotspots", "last", "--focus", hottest["function"])["total_value"])

    def test_the_usage_guide_works_as_written(self):
        harness.need_program("jq")
        harness.need_plugin("native", "export")
        for name in ("app", "app.old"):
            self.write(name, f"#!/bin/sh\nexec {harness.compiled('workloads/split.c')} 10\n", 0o755)
        self.assertTrue(self.follow("usage.md").endswith("\nheavy\n"))

    def test_the_module_loads_and_unloads_also_through_a_link(self):
        harness.need_program("modulecmd", "pkg-config")
        modulefile = only(self.root, "modulefiles/profmux/*")
        (self.dir / "site" / "profmux").mkdir(parents=True)
        (self.dir / "site" / "profmux" / "site").symlink_to(modulefile)
        script = """eval "$(modulecmd sh load profmux)"
                    command -v profmux; pkg-config --variable=pcfiledir profmux-plugin; echo "$MANPATH"
                    eval "$(modulecmd sh unload profmux)"; echo "$PATH" """
        for modules in (modulefile.parent.parent, self.dir / "site"):
            env = {"PATH": os.defpath, "MODULEPATH": str(modules), "MANPATH": "/usr/share/man"}
            self.assertEqual(run("sh", "-ec", script, env=env).splitlines(), [
                str(self.profmux_path), str(self.pkgconfig),
                f"{only(self.root, 'profmux.1').parent.parent}:/usr/share/man", os.defpath])

    def test_the_man_pages_cover_every_command_option_and_setting(self):
        page = self.manual("profmux.1")
        self.assertIn("EXIT STATUS", page)
        for operation in self.reply("--help")["operations"]:
            command = operation.get("command", operation["name"])
            section = page.split(f"profmux {command} [OPTIONS]")[1].split("[OPTIONS]")[0]
            for param in operation["params"]:
                if not param.get("positional") and param["name"] not in ("command", "backend"):
                    self.assertIn("--" + param["name"].replace("_", "-"), section)
        page = self.manual("profmux.ini.5")
        for setting in self.reply("config")["settings"]:
            self.assertIn(setting["key"], page.split(f"[{setting['section']}]")[-1])
        self.assertRegex(self.manual("profmux-plugin.3"), r"(?s)PMX_PLUGIN\(plugin\).*THE MANIFEST")


class Reinstalling(harness.Case):
    def test_a_sites_ini_file_outlives_install_and_uninstall(self):
        root = self.dir / "root"
        ini = self.write(root / only(installed(), "profmux.ini").relative_to(installed()), "; ours\n")
        make("install", root)
        make("uninstall", root)
        self.assertEqual([path for path in root.rglob("*") if path.is_file()], [ini])
        self.assertEqual(ini.read_text(), "; ours\n")

    def test_the_packages_carry_the_projects_version(self):
        version, conf = self.reply("--version")["version"], harness.SOURCE / "conf"
        self.assertTrue((conf / "debian" / "changelog").read_text().startswith(f"profmux ({version})"))
        self.assertIn(["Version:", version], map(str.split, (conf / "profmux.spec").open()))


harness.main()
