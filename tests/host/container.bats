#!/usr/bin/env bats
# The exporter in namespaces of its own, on this machine's kernel. tests/package runs the image.
# shellcheck disable=SC2154 # loop.bash and exporter.bash set these
load ../lib/common
load ../lib/loop

setup() {
	loop_setup
	# shellcheck source=tests/lib/exporter.bash
	. tests/lib/exporter.bash
	mkdir -p "$OUT"/root/{sys,proc}
}

teardown() {
	[[ -z ${exporter:-} ]] || kill -KILL "$exporter"
	loop_teardown
}

# contained 'DIRECTORY...' OPTION...: replaces the shell with an exporter that has those below $OUT/root.
# shellcheck disable=SC2016 # for the inner shells
contained() {
	exec unshare --mount --uts sh -ec 'for dir in $1; do mount --rbind "/$dir" "$0/$dir"; done; shift; hostname the-pod
		exec unshare --pid --fork --mount-proc --kill-child "$@"' "$OUT/root" "$1" \
		"$NVMESCOPE" export --config /dev/null --pin-dir "$OUT/pins" --listen 0 -d "$LOOP" "${@:2}"
}

start_contained() {
	: >"$OUT/export.err"
	contained "$@" --history "$OUT/history" 2>"$OUT/export.err" 3>&- {udev_lock}<&- &
	exporter=$!
	wait_for exporter_is_serving
	# shellcheck disable=SC2034 # exporter.bash reads it
	exporter_url=$(sed -n 's/^nvmescope: serving //p' "$OUT/export.err")
}

stop_contained() {
	kill "$(pgrep --parent "$exporter")"
	wait "$exporter"
	exporter=''
}

recorded_hostname() {
	"$NVMESCOPE" history list --history "$OUT/history" --json | jq -r .hostname
}

@test "a host root is refused unless the node's /sys and /proc are mounted below it" {
	run --separate-stderr contained '' --host-root "$OUT/nowhere"
	assert_refused 1 'bad-host-root nowhere'
	run --separate-stderr contained proc --host-root "$OUT/root"
	assert_refused 1 "bad-host-root $OUT/root/sys"
	run --separate-stderr contained sys --host-root "$OUT/root/"
	assert_refused 1 "bad-host-root $OUT/root/proc"
}

@test "with a host root, the counts, the processes and the hostname are the node's" {
	[[ $(</proc/2/comm) == kthreadd ]] || skip "this is a container already"
	start_contained 'sys proc' --host-root "$OUT/root"
	read_blocks "$loop" 25
	scrape_shows 'io_latency_seconds_count.*"read"' 25
	stop_contained
	assert_equal "$(recorded_hostname)" "$(hostname)"
	refute_regex "$(<"$OUT/export.err")" 'processes are hidden'
}

@test "without one, it says that the node's processes and state are hidden, and still has its hostname" {
	[[ $(</proc/2/comm) == kthreadd ]] || skip "this is a container already"
	start_contained ''
	scrape
	stop_contained
	assert_equal "$(recorded_hostname)" "$(hostname)"
	assert_regex "$(<"$OUT/export.err")" 'blocked threads are not looked for'
	refute grep -q '^nvmescope_filter_drifted' "$OUT/metrics"
}
