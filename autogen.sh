#!/bin/sh
# Makes ./configure in a checkout. A release tarball already has it.
set -eu
cd "$(dirname "$0")"
exec autoreconf --install
