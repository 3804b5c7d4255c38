#!/bin/sh
# From a fresh clone to a profile: installs what is missing, builds into build/, and runs.
set -eu

usage() {
    cat <<END
Usage: ./quickstart.sh [--no-install]                     profile a sample program
       ./quickstart.sh [--no-install] -- PROGRAM [ARG...] profile your program
       ./quickstart.sh [--no-install] --test              run the tests
       ./quickstart.sh --install-test-deps                only install what any test, benchmark
                                                          or linter needs

It installs missing Debian packages (see conf/packages.txt), through sudo unless you are root.
With --no-install it only names them.
END
}

say() { printf 'quickstart: %s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null 2>&1; }
# An autogen.sh that failed half-way leaves only the first of these.
is_generated() { [ -x "$top/configure" ] && [ -f "$top/Makefile.in" ]; }

# The rows of the package list for the purposes in $1, less those whose program is there.
needed_rows() {
    while read -r purpose debian fedora program; do
        case " $1 " in
        *" $purpose "*) [ "$program" != - ] && have "$program" || echo "$debian $fedora" ;;
        esac
    done <"$top/conf/packages.txt"
}

missing_debian_packages() {
    needed_rows "$1" | while read -r package _; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            printf ' %s' "$package"
    done
}

suggest_packages() {
    say "on Fedora or RHEL, install:$(needed_rows "$1" | awk '$2 != "-" { printf " %s", $2 }')"
    say "elsewhere, the counterparts of:$(needed_rows "$1" | awk '{ printf " %s", $1 }')"
}

# Fails where packages stay missing.
install_packages() {
    if ! have apt-get || ! have dpkg-query; then
        say "this system has no apt-get, so nothing is installed"
        suggest_packages "$1"
        return 1
    fi
    missing=$(missing_debian_packages "$1")
    [ -n "$missing" ] || return 0
    sudo=
    [ "$(id -u)" = 0 ] || sudo=sudo
    if [ "$install" = no ] || { [ -n "$sudo" ] && ! have sudo; }; then
        say "packages are missing; as root, run: apt-get install$missing"
        return 1
    fi
    say "installing${sudo:+, with sudo}:$missing"
    $sudo apt-get update -qq >&2 || say "apt-get update failed; trying with the old lists"
    # shellcheck disable=SC2086 # one word for each package
    $sudo env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends $missing </dev/null >&2 || return 1
    # Configure again, to find the new libraries.
    [ ! -f "$build/config.status" ] || reconfigure=yes
}

# Runs a step of the build in build/, and shows its output only if it fails.
step() {
    (cd "$build" && "$@") >"$build/quickstart.log" 2>&1 </dev/null && return 0
    tail -n 30 "$build/quickstart.log" >&2
    say "'$*' failed; its whole output is in $build/quickstart.log"
    exit 1
}

build_profmux() {
    mkdir -p "$build"
    say "building in $build"
    is_generated || step ../autogen.sh
    if [ ! -f "$build/Makefile" ]; then
        step ../configure
    elif [ "$reconfigure" = yes ]; then
        step ./config.status --recheck
    fi
    step make -j"$jobs"
}

run_tests() {
    report=$build/test-suite.log
    rm -f "$report"
    status=0
    make -s -C "$build" -j"$jobs" check || status=1
    if [ ! -f "$report" ]; then
        say "the tests could not be built"
        echo "0 passed, 1 failed, 0 skipped"
        exit 1
    fi
    # Only the report's head: the logs of tests follow it.
    awk '/^# (PASS|XFAIL):/ { passed += $3 }
         /^# (FAIL|XPASS|ERROR):/ { failed += $3 }
         /^# SKIP:/ { skipped += $3 }
         /^# ERROR:/ { exit }
         END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }' "$report"
    exit "$status"
}

profile_sample() {
    step cc -O2 -g ../tests/workloads/split.c -o split
    say "profiling tests/workloads/split.c, which prints the CPU seconds that it measures itself"
    "$build/profmux" profile -- "$build/split"
    echo
    echo "Next: export PATH=\"$build:\$PATH\""
    echo "      profmux source last heavy"
    echo "      profmux profile -- YOUR-PROGRAM"
    echo "      profmux --help"
}

top=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
build=$top/build
jobs=$(nproc 2>/dev/null || echo 2)
task=sample install=yes reconfigure=no
while [ $# -gt 0 ]; do
    case $1,$task in
    --no-install,*) install=no ;;
    --test,sample) task=tests ;;
    --install-test-deps,sample) task=packages ;;
    --,sample) task=program && shift && break ;;
    -h,* | --help,*) usage && exit 0 ;;
    *) say "unexpected argument '$1'" && usage >&2 && exit 2 ;;
    esac
    shift
done
if [ "$task" = program ] && [ $# = 0 ]; then
    say "name a program after --"
    exit 2
fi

if [ "$task" = packages ]; then
    install_packages "checkout build test full"
    exit
fi
purposes=build
is_generated || purposes="checkout $purposes"
[ "$task" != tests ] || purposes="$purposes test"
install_packages "$purposes" || say "going on with what is there"
build_profmux
case $task in
tests) run_tests ;;
program) exec "$build/profmux" profile -- "$@" ;;
sample) profile_sample ;;
esac
