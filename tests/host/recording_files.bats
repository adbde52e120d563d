#!/usr/bin/env bats
# A recording's file while it is written: signals, a second writer, rotation, a frozen file system.
# shellcheck disable=SC2154 # loop.bash and scenario.bash set these
load ../lib/common
load ../lib/loop

setup() {
	loop_setup
	NVMESCOPE=$ROOT/$NVMESCOPE
	cd "$OUT" || return
}

teardown() {
	if mountpoint -q "$OUT/mnt"; then
		fsfreeze --unfreeze "$OUT/mnt" 2>/dev/null || true
		wait_for umount "$OUT/mnt" 2>/dev/null
	fi
	[[ ! -s $OUT/command.pid ]] || kill -KILL "$(<"$OUT/command.pid")" 2>/dev/null || true
	loop_teardown
}

# start COMMAND ARGUMENT...: as trace_start_text, for any command that traces.
start() {
	rm -f trace.err
	"$NVMESCOPE" "$1" -d "$loop" "${@:2}" >trace.txt 2>trace.err 3>&- &
	tracer=$!
	wait_for trace_is_attached
}

# ends_with STATUS
ends_with() {
	local status=0
	wait "$tracer" || status=$?
	tracer=''
	assert_equal $status "$1"
}

# reads_in FILE...: as `report` counts them when the files are joined. It must have nothing to note.
reads_in() {
	cat "$@" | "$NVMESCOPE" report - --json 2>&1 | jq '[.recordings[0].total.rows[] | select(.op == "read").count] | add // 0'
}

# holds COUNT FILE
holds() {
	[[ $(query "$2" 'totals(rows).count' 2>/dev/null) == "$1" ]]
}

# A command that outlives any signal but SIGKILL.
STUBBORN=(sh -c 'trap "" TERM INT; echo $$ >command.pid; exec sleep 600')

second_signal() {
	wait_for test -s command.pid
	trace_signal TERM
	sleep 1.5 # two signals within a second are one request
	trace_signal TERM
	ends_with 143
	kill -KILL "$(<command.pid)"
	rm command.pid
}

mount_small() {
	truncate -s 16M small.img
	mkfs.ext4 -q small.img
	mkdir mnt
	mount -o loop small.img mnt
}

@test "an earlier recording stays if the command cannot start, and is otherwise kept as FILE.old" {
	local command
	"$NVMESCOPE" trace -d "$loop" --json --duration 20ms -o first
	for command in trace slow diagnose; do
		cp first rec
		rm -f rec.old
		run -127 "$NVMESCOPE" $command -d "$loop" -o rec -- no-such-command
		cmp first rec
		assert_equal "$(find . -name '*rec*')" ./rec
		run -0 "$NVMESCOPE" $command -d "$loop" --duration 20ms -o rec
		assert_line 'nvmescope: the earlier rec is kept as rec.old'
		cmp first rec.old
	done
}

@test "a second trace, and any other command, is refused the file of one that runs" {
	start trace --json -i 1h -o rec
	run --separate-stderr "$NVMESCOPE" trace -d "$loop" --duration 20ms -o rec
	assert_refused 1 'output-being-written rec'
	trace_stop
	start diagnose --duration 1h -o new
	run --separate-stderr "$NVMESCOPE" bench list -o new
	assert_refused 1 'output-being-written new'
	trace_stop
	run --separate-stderr "$NVMESCOPE" bench list -o "$image"
	assert_refused 1 output-being-written
}

@test "a command's recording is on disk as it goes, survives SIGKILL, and ends as one line" {
	start trace --json -o rec -- "${STUBBORN[@]}"
	read_blocks "$loop" 7
	wait_for holds 7 rec
	trace_signal KILL
	ends_with 137
	kill -KILL "$(<command.pid)"
	assert_equal "$(reads_in rec)" 7

	rm command.pid
	start trace --json -o whole -- "${STUBBORN[@]}"
	read_blocks "$loop" 5
	wait_for holds 5 whole
	read_blocks "$loop" 3
	kill -KILL "$(<command.pid)"
	ends_with 137
	assert_query whole 'length == 1 and .[0].interval_s > 1 and totals(rows).count == 8 and (.[0] | has("topology"))'
}

@test "after a second signal, trace and diagnose still write what they have measured" {
	start trace -o summary -- "${STUBBORN[@]}"
	read_blocks "$loop" 9
	second_signal
	assert_regex "$(<summary)" "^== summary of .*$LOOP +read +9 "
	start diagnose --json -o diagnosis -- "${STUBBORN[@]}"
	read_blocks "$loop" 4
	second_signal
	assert_query diagnosis '.[0].ios == 4'
}

# rotates FILE: a trace that writes it is rotated in each way. The parts are FILE.1 to FILE.3, and FILE.
rotates() {
	read_blocks "$loop" 1
	wait_for holds 1 "$1"
	cp "$1" "$1.1" && : >"$1"
	read_blocks "$loop" 2
	wait_for holds 2 "$1"
	mv "$1" "$1.2"
	wait_for test -e "$1"
	read_blocks "$loop" 4
	wait_for holds 4 "$1"
	touch created && ln "$1" "$1.3" && mv created "$1"
	wait_for test -s "$1"
	read_blocks "$loop" 8
	wait_for holds 8 "$1"
}

assert_parts() {
	assert_equal "$(for part in "$1".{1,2,3} "$1"; do reads_in "$part"; done | xargs) $(reads_in "$1".{1,2,3} "$1")" '1 2 4 8 15'
}

@test "after copytruncate, a rename, or a rename and a new file, each part is a recording, and so are all joined" {
	start trace --json -i 50ms -o rec
	rotates rec
	trace_stop
	assert_parts rec
}

@test "a command's recording that was rotated keeps its lines, so that nothing is counted twice" {
	start trace --json -o rec -- "${STUBBORN[@]}"
	rotates rec
	kill -KILL "$(<command.pid)"
	ends_with 137
	assert_parts rec
}

@test "standard output and slow's list get no hole from copytruncate" {
	start trace --json -i 50ms
	wait_for test -s trace.txt
	: >trace.txt
	read_blocks "$loop" 3
	trace_stop
	assert_equal "$(reads_in trace.txt)" 3

	start slow --over 0 -o list
	read_blocks "$loop" 1
	wait_for grep -q ' read ' list
	cp list list.1 && : >list
	read_blocks "$loop" 2
	trace_stop
	assert_equal "$(head -n 1 list) $(grep -c ' read ' list)" "$(head -n 1 list.1) 2"
}

@test "on a full disk the trace fails, and leaves whole lines" {
	mkdir mnt
	mount -t tmpfs -o size=8k tmpfs mnt
	run -1 "$NVMESCOPE" trace -d "$loop" --json -i 10ms -o mnt/rec
	assert_line --regexp 'mnt/rec: No space left on device \[cannot-write\]$'
	assert_equal "$(reads_in mnt/rec)" 0
}

@test "while its file system is frozen, a trace says so and goes on, and after Ctrl-C nothing is lost" {
	mount_small
	start trace --json -i 100ms -o mnt/rec
	wait_for test -s mnt/rec
	fsfreeze --freeze mnt
	wait_for grep -q 'waiting for the file system of mnt/rec' trace.err
	read_blocks "$loop" 6
	trace_signal INT
	ends_with 1
	assert_regex "$(<trace.err)" 'mnt/rec is not on disk yet: process [0-9]+ will finish it'
	fsfreeze --unfreeze mnt
	wait_for holds 6 mnt/rec
	assert_query mnt/rec 'length > 10'
}

@test "with a frozen file system, a report is shown, a change is not begun, and each can be killed" {
	local lister reverter saver auditor status=0
	mount_small
	fsfreeze --freeze mnt
	"$NVMESCOPE" bench list -o mnt/list 2>list.err 3>&- &
	lister=$!
	"$NVMESCOPE" tune revert --state-dir "$OUT/state" -o mnt/result 2>revert.err 3>&- &
	reverter=$!
	"$NVMESCOPE" tune revert --state-dir "$OUT/mnt/state" 2>state.err 3>&- &
	saver=$!
	"$NVMESCOPE" audit --json --capture mnt/capture >audit.json 2>audit.err 3>&- &
	auditor=$!
	wait_for grep -q '"findings"' audit.json
	wait_for grep -q gen-seqread-1m list.err
	wait_for grep -q 'waiting for the file system of .*/mnt/state' state.err
	kill $lister $saver $auditor
	wait $lister || status=$?
	wait $saver || status+=" $?"
	wait $auditor || status+=" $?"
	wait $reverter || status+=" $?"
	assert_equal "$status" '143 143 143 1'
	assert_regex "$(<revert.err)" 'gave up on mnt/result: its file system does not answer'
	fsfreeze --unfreeze mnt
	wait_for grep -qs gen-seqread-1m mnt/list
	assert [ ! -e mnt/result ]
}
