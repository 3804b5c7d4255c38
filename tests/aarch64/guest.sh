#!/bin/busybox sh
# shellcheck shell=sh
# The first process of the emulated machine. Prints replies for check_guest.py, and powers off.
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
chmod 1777 /tmp
echo 'nobody:x:65534:65534::/tmp:/bin/sh' >/etc/passwd
echo 2 >/proc/sys/kernel/perf_event_paranoid
export PATH=/bin:/usr/bin HOME=/tmp PROFMUX_BACKEND=native PROFMUX_RESULTS_DIR=/tmp/results
cd /tmp || exit

# tell NAME COMMAND...: one line with its JSON, and with what the profiled program printed
tell() {
    name=$1
    shift
    reply=$("$@" 2>printed)
    printf '@ %s {"reply": %s, "printed": [%s]}\n' "$name" "${reply:-null}" "$(grep '^[{0-9]' printed | paste -sd,)"
    grep -v '^[{0-9]' printed
}

profile='profmux --json profile --top-n 100'
tell info profmux --json info

# shellcheck disable=SC2086 # these are lists of words
for sampler in perf ptrace; do
    wrapper=
    [ $sampler = ptrace ] && wrapper=without-perf-events
    tell $sampler-shares $wrapper $profile -- split 15
    tell $sampler-annotate profmux --json annotate last heavy
    for shape in calls callback handler; do
        $wrapper profmux collect -g -- shapes $shape 0.1 >/dev/null 2>&1
        tell $sampler-$shape profmux --json callers last leaf
    done
    tell $sampler-threads $wrapper $profile --group-by thread -- shapes threads 0.2 3
    tell $sampler-waits $wrapper $profile --config wall --sort inclusive -- waiting mixed 25
    tell $sampler-calls-waited-in profmux --json hotspots last --group-by wait --metric wait_time
    tell $sampler-signalled $wrapper $profile -- waiting signalled 400
    tell $sampler-spawning $wrapper $profile -- waiting spawning 300
    tell $sampler-handled $wrapper $profile -- waiting handled 100
    tell $sampler-epoll $wrapper $profile -- shapes waits 0.1
    shapes server 60 >/dev/null &
    tell $sampler-attached $wrapper $profile -g --pid $! --duration-sec 0.3
    kill $!
done

# shellcheck disable=SC2086
{
    tell counters $profile --event instructions --event cycles --metric instructions -- counted
    # Seven more names of the event "instruction retired", for six counters.
    tell multiplexed $profile --event instructions --event r8 --event r08 --event r008 --event r0008 \
        --event r00008 --event r000008 --event r0000008 --metric instructions -- counted
    tell assess $profile --config assess -- shapes calls 0.05
}
export PROFMUX_RESULTS_DIR=/tmp/results-of-nobody
tell user-waits su nobody -c "mkdir own && cd own && $profile --config wall --sort inclusive -- waiting mixed 25"
poweroff -f
