"""Each way to get profmux: a clone, the tarball, .deb and RPM. All is built from a copy of the
source that is gone before the result is used, and put under a temporary root."""

import atexit
import functools
import os
import shutil
import unittest

import harness
import installing
from installing import only, run

WORK = harness.temporary_dir()
atexit.register(shutil.rmtree, WORK, ignore_errors=True)
JOBS = f"-j{os.cpu_count()}"
# Without optimisation, and through one compiler cache, as five builds are needed.
ENV = {**os.environ, "HOME": str(WORK), "CFLAGS": "-O0", "CCACHE_DIR": str(WORK / "ccache"),
       "CC": "ccache cc" if shutil.which("ccache") else "cc"}
for inherited in ("LDFLAGS", "CPPFLAGS", "PYTHONPATH", "PROFMUX_BUILD", "TESTS", "TEST_LOGS"):
    ENV.pop(inherited, None)


def make(folder, *words, **variables):
    return run("make", "-s", JOBS, *words, cwd=folder, env={**ENV, **variables})


def publish(origin):
    """A repository of the source as it is now, with what is not yet committed."""
    harness.need_program("git", "autoreconf")
    if not (harness.SOURCE / ".git").exists():
        raise unittest.SkipTest("the source is not a git checkout")
    run("git", "init", "-q", origin)
    git = ("git", f"--git-dir={origin}/.git", f"--work-tree={harness.SOURCE}", "-c", "user.name=test",
           "-c", "user.email=test@profmux.invalid", "-c", "commit.gpgsign=false")
    run(*git, "add", "--all", cwd=harness.SOURCE)
    run(*git, "commit", "-qm", "Snapshot", cwd=harness.SOURCE)


@functools.lru_cache(maxsize=None)
def from_clone():
    """Gives what quickstart.sh printed. Leaves the tree `from-clone` and the tarball in WORK."""
    clone = WORK / "clone"
    if clone.exists():
        raise AssertionError("the build from a clone has failed: see the first test")
    publish(WORK / "origin")
    run("git", "clone", "-q", (WORK / "origin").as_uri(), clone)
    printed = run(clone / "quickstart.sh", "--no-install", cwd=WORK, env=ENV)
    make(clone / "build", "install", f"DESTDIR={WORK}/from-clone")
    make(clone / "build", "distcheck", "TESTS=tests/packaging/test_sdk.py")
    shutil.move(next((clone / "build").glob("profmux-*.tar.gz")), WORK / "profmux.tar.gz")
    untracked = run("git", "status", "--porcelain", cwd=clone)
    shutil.rmtree(clone)
    shutil.rmtree(WORK / "origin")
    return printed, untracked


class Packages(installing.Case):
    def configured_tarball(self, *options, **variables):
        from_clone()
        source = self.dir / "source"
        source.mkdir()
        run("tar", "-xzf", WORK / "profmux.tar.gz", "--strip-components=1", "-C", source)
        self.summary = run("./configure", *options, cwd=source, env={**ENV, **variables})
        return source

    def test_a_clone_gives_a_profile_an_installation_and_a_checked_tarball(self):
        printed, untracked = from_clone()
        self.assertRegex(printed, r"Function +Module\n.* heavy +split\n")
        self.assertEqual(untracked, "")
        self.assert_profiles(WORK / "from-clone")

    def test_the_tarball_builds_without_autotools_and_without_a_disabled_plugin(self):
        absent = {name: "false" for name in ("ACLOCAL", "AUTOCONF", "AUTOHEADER", "AUTOMAKE")}
        source = self.configured_tarball(f"--prefix={self.dir}/prefix", "--disable-vtune", **absent)
        self.assertRegex(self.summary, r"(?s)native +yes\n.*vtune +no \(disabled\)\n")
        make(source)
        make(source, "install")
        shutil.rmtree(source)
        self.assertEqual(list((self.dir / "prefix").rglob("vtune.so")), [])
        self.assert_profiles((self.dir / "prefix").rename(self.dir / "moved prefix"))

    def test_the_debian_packages_are_clean_and_work(self):
        harness.need_program("dpkg-buildpackage", "dh", "lintian")
        source = self.configured_tarball()
        make(source, "deb", DEB_BUILD_OPTIONS="noopt nocheck noautodbgsym")
        packages = shutil.move(source / "packages" / "deb", self.dir / "deb")
        shutil.rmtree(source)
        self.assertEqual(run("lintian", "--fail-on", "error,warning", only(packages, "*.changes")), "")
        base = only(packages, "profmux_*.deb")
        self.assertEqual({need.split()[0] for need in run("dpkg-deb", "-f", base, "Depends").split(",")},
                         {"libc6", "libcjson1", "libinih1"})
        self.install_and_purge(sorted(packages.glob("*.deb")))

    def install_and_purge(self, packages):
        root, database = self.dir / "root", self.write("database/status", "").parent
        root.mkdir()
        dpkg = ("dpkg", f"--instdir={root}", f"--admindir={database}", f"--log={database}/log",
                "--force-depends,not-root,bad-path")
        run(*dpkg, "--install", *packages)
        self.assert_profiles(root)
        run(*dpkg, "--purge", *(package.name.split("_")[0] for package in packages))
        self.assertEqual(list(root.rglob("*profmux*")), [])

    def test_the_rpm_packages_build_and_work(self):
        harness.need_program("rpmbuild", "rpm2archive")
        source = self.configured_tarball()
        make(source, "rpm", "RPMFLAGS=--nodeps")
        (self.dir / "root").mkdir()
        for package in (source / "packages" / "rpm" / "RPMS").rglob("*.rpm"):
            run("sh", "-c", 'rpm2archive - <"$0" | tar -xz', package, cwd=self.dir / "root")
        shutil.rmtree(source)
        self.assert_profiles(self.dir / "root")


harness.main()
