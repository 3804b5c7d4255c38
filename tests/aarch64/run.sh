#!/bin/bash
# Cross-builds profmux for AArch64, and checks it under QEMU with Debian's kernel and its real
# counter driver. It needs a Debian host, on which it installs the cross compiler and the emulator.
# The arm64 packages are only unpacked into the work folder.
#
#   tests/aarch64/run.sh [WORK_FOLDER]      prints TAP, and fails if a check does
set -euo pipefail

source_dir=$(realpath "$(dirname "$0")/../..")
work=$(realpath -m "${1:-$source_dir/build-aarch64}")
sysroot=$work/sysroot guest=$work/guest triple=aarch64-linux-gnu
host_packages=(cpio gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-system-arm)
packages=(busybox-static libc6-dev libcapstone-dev libcjson-dev libdw-dev libelf-dev libiberty-dev
    libinih-dev libpfm4-dev libuchardet-dev zlib1g-dev)

install_host_packages() {
    local as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get -qq update
    "${as_root[@]}" apt-get -qq install -y --no-install-recommends "${host_packages[@]}"
}

# Runs an apt program with lists and a cache of its own, as for an empty arm64 machine.
arm64() {
    "$1" -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
        -o Dir::State="$work/apt" -o Dir::State::Status="$work/apt/status" -o Dir::Cache="$work/apt" \
        -o Debug::NoLocking=true "${@:2}"
}

unpack_sysroot() {
    local kernel package link
    mkdir -p "$work"/apt/{lists,archives}/partial "$sysroot"
    touch "$work/apt/status"
    arm64 apt-get update
    arm64 apt-get install -y --download-only --no-install-recommends "${packages[@]}"
    kernel=$(arm64 apt-cache depends linux-image-cloud-arm64 | awk '/Depends:/ { print $2; exit }')
    (cd "$work/apt/archives" && arm64 apt-get download "$kernel")
    for package in "$work"/apt/archives/*.deb; do dpkg-deb -x "$package" "$sysroot"; done
    find "$sysroot" -type l -lname '/*' | while read -r link; do
        ln -sfnr "$sysroot$(readlink "$link")" "$link"
    done
    rm -rf "$work/apt" "$sysroot/lib/modules"
    touch "$sysroot/unpacked"
}

build() {
    [ -x "$source_dir/configure" ] || "$source_dir/autogen.sh"
    mkdir -p "$work/build"
    cd "$work/build"
    [ -f Makefile ] ||
        PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_LIBDIR=$sysroot/usr/lib/$triple/pkgconfig \
            "$source_dir/configure" -q --host=$triple --prefix=/usr CC="$triple-gcc --sysroot=$sysroot" \
            CFLAGS=-O1 LDFLAGS="-L$sysroot/usr/lib/$triple" --disable-{selftest,mcp,json-lines,perf}
    make -s -j"$(nproc)" WERROR=-Werror >/dev/null
}

assemble_guest() {
    local workload
    rm -rf "$guest"
    make -s install DESTDIR="$guest" PYTHON=false >/dev/null # no man pages
    mkdir -p "$guest"/{bin,dev,etc,proc,sys,tmp,lib/$triple}
    find "$sysroot"/{,usr/}lib/$triple -maxdepth 1 \( -name '*.so.*' -o -name '*-*.so' \) \
        -exec cp -a {} "$guest/lib/$triple" \;
    cp -L "$sysroot/lib/ld-linux-aarch64.so.1" "$guest/lib"
    cp "$(find "$sysroot" -path '*bin/busybox' -type f)" "$guest/bin"
    cp "$source_dir/tests/aarch64/guest.sh" "$guest/init"
    for workload in "$source_dir"/tests/{workloads/{shapes,split,waiting,without-perf-events},aarch64/counted}.c; do
        $triple-gcc -O2 -g -pthread "$workload" -o "$guest/bin/$(basename "$workload" .c)"
    done
    (cd "$guest" && find . | cpio --quiet -o -H newc -R 0:0) >"$work/initrd"
}

# With -icount, every instruction takes one nanosecond and is counted exactly.
boot() {
    timeout 1800 qemu-system-aarch64 -M virt -cpu cortex-a57 -icount shift=0,sleep=off -m 512 -nic none \
        -display none -monitor none -no-reboot -serial "file:$work/console" \
        -kernel "$sysroot"/boot/vmlinuz-* -initrd "$work/initrd" -append 'console=ttyAMA0 quiet panic=-1'
}

{
    dpkg -s "${host_packages[@]}" &>/dev/null || install_host_packages
    [ -f "$sysroot/unpacked" ] || unpack_sysroot
    build
    assemble_guest
    boot
} >&2
PROFMUX_GUEST_CONSOLE=$work/console PYTHONPATH=$source_dir/tests:$source_dir/tests/native \
    python3 -B "$source_dir/tests/aarch64/check_guest.py" | tee "$work/checks.tap"
grep -q '^ok' "$work/checks.tap" && ! grep -q '^not ok' "$work/checks.tap"
