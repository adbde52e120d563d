#!/usr/bin/env bats
# `top` in tmux, by keys and screen captures. Recordings give it fixed figures and need no privilege.
# shellcheck disable=SC2154 # screen_shows sets screen
load ../lib/common

setup() {
	cd "$ROOT" || return
	NVMESCOPE=$ROOT/build/sanitized/nvmescope
	# shellcheck source=tests/lib/scenario.bash
	. tests/lib/scenario.bash
	# shellcheck source=tests/lib/screen.bash
	. tests/lib/screen.bash
	unset NO_COLOR
	SLOW=tests/recordings/slow-drive.jsonl
	FULL=tests/recordings/full-node.jsonl.gz
	TROUBLES=tests/recordings/troubles.jsonl
	started=()
}

teardown() {
	screen_close
	((${#started[@]} == 0)) || kill "${started[@]}" 2>/dev/null || true
	[[ -z ${loop:-} ]] || losetup --detach "$loop"
	rm -f "${image:-}"
}

# replay COLUMNS LINES RECORDING [VARIABLE=VALUE]...: stays on the first interval.
replay() {
	screen_open "$1" "$2" "${@:4}" "$NVMESCOPE" top --from "$3" -i 1h
	screen_shows '(REPLAY|END) '
}

# The sanitizers' verdict is in the status.
quit() {
	screen_keys q
	screen_shows '^ended with '
	screen_matches '^ended with 0$' || fail "$(screen_text -S -)"
}

names() {
	sed -nE 's/^[ >] *((md|nvme)[0-9a-z/]+) .*/\1/p' <<<"$screen" | xargs
}

@test "the table has the recording's figures, with an array's members below it" {
	replay 80 24 "$SLOW"
	screen_keys n
	screen_shows 'PAUSED 2.00s to 10:38:00Z' '4 drives  544 IOPS' \
		'^ DEVICE +IOPS +B/s +DEPTH +P50 +P99 +P99.9 +OLDEST +HISTORY +STATE$' \
		'^>md0 +414 1.62M +3.88 +214us 65.3ms 65.3ms +- +▇▇$' \
		'^   nvme2n1 +59.6 +238K +3.74 65.3ms 65.3ms 65.3ms 47.9ms +▇▇ slow-[a-z]+$' \
		'^ warning.*: .*nvme2n1'
	assert_equal "$(names)" 'md0 nvme0n1 nvme1n1 nvme2n1 nvme3n1'
	assert_query "$SLOW" '.[1] | [.rows[] | select(.stage == "array").count] as $counts | total($counts[]) / .interval_s | round == 414'

	screen_keys o o
	screen_shows 'op:write' '^   nvme3n1 +60.1 +240K +0.01 +117us 2.43ms 3.15ms'
	screen_keys 3
	screen_shows '^1\. warning: slow-[a-z]+ nvme2n1' 'next: '
	screen_keys 4
	screen_shows 'A recording does not include the filter'
	screen_keys '?'
	screen_shows '^Keys' '^STATE '
	screen_keys Escape
	screen_shows 'A recording does not include the filter'
	quit
}

@test "sorting keeps members below their array, and a search keeps the array of a match" {
	replay 80 24 "$SLOW"
	screen_keys n s
	screen_shows 'sort:IOPS'
	assert_equal "$(names)" 'md0 nvme0n1 nvme3n1 nvme1n1 nvme2n1'
	screen_keys r
	screen_shows 'sort:-IOPS'
	assert_equal "$(names)" 'md0 nvme2n1 nvme1n1 nvme3n1 nvme0n1'
	screen_keys r S S S S
	screen_shows 'sort:P99( |$)'
	assert_equal "$(names)" 'md0 nvme2n1 nvme0n1 nvme3n1 nvme1n1'

	screen_keys / lab3q BSpace Enter
	screen_shows ' /lab3 '
	assert_equal "$(names)" 'md0 nvme3n1'
	screen_keys / '%s%n' Enter
	screen_shows "Nothing matches '%s%n'"
	screen_keys Enter Down Escape
	screen_shows '^>md0' nvme0n1
	quit
}

@test "Enter opens a drive's stages, histogram and queues, and an array's members" {
	replay 100 70 "$TROUBLES"
	screen_shows '^>md0 .* degraded, recover 0%$' 'nvme1n1 .* rebuild 0%$' 'nvme4n1 .* 1 error$' \
		'nvme5n1 .* 1.51s .* STUCK$' '^ nvme6n1/nvme6c6n1 ' '2 things are not measured; press 3'
	screen_keys Enter
	screen_shows '^md0  raid1' '^md_wait +write ' '^Members: 2 slots, 1 missing' '^nvme1n1 +1  rebuilding'
	screen_keys Right
	screen_shows '^nvme0n1  in md0 .* serial LAB0' '^queue +write ' '^submit +write ' '^device +write ' '^complete +write ' \
		'^Histogram of all ops in stage device' '100.00%  \|' '^QUEUE  TYPE +CPUS  IRQ' '^ +[01]  default '
	screen_keys Escape
	screen_shows '^>  nvme0n1'
	screen_keys / LAB4 Enter Enter
	screen_shows '^nvme4n1: 6 x status 0x281 \(Unrecovered Read Error\)'
	screen_keys / Enter 2
	screen_shows '^ nvme5n1 .* !!! +q1 +STUCK$'
	quit
}

@test "24 drives at 80x24: the slow one is named though it is below the edge, and resizes are followed" {
	replay 80 24 "$FULL" COLUMNS=80 LINES=24
	screen_shows '^ warning.*nvme22n1' '^ 7 more, the slowest nvme22n1 at p99 ' '!^   nvme22n1'
	screen_keys End
	screen_shows '^>  nvme23n1' '^   nvme22n1 .* slow-drive$'
	screen_keys 2
	screen_shows '^ QUEUE +0 +16 +32 .* 112 +MAX$' '^ nvme22n1 +[▇█]·{63} q1$' 'a cell is the max of 2 queues'

	screen_tmux resize-window -x 170 -y 40
	screen_shows '^ nvme22n1 +.[▇█]·{126} q1 +[0-9.]+ms$' '^ nvme0n1 ' '! more' '!a cell is'
	screen_keys m
	screen_shows '^ IOPS ·idle'
	screen_keys 1
	screen_shows ' P99 HISTORY +SERIAL +STATE$' '^   nvme22n1 .* LAB22 '
	assert_equal "$(names)" "md0 $(echo nvme{0..11}n1) md1 $(echo nvme{12..23}n1)"
	screen_tmux resize-window -x 20 -y 5
	screen_shows '^top needs 40x8$'
	screen_tmux resize-window -x 40 -y 8
	screen_shows '^ DEVICE +IOPS +P99 STATE$' '^>  nvme23n1'
	screen_keys Enter End 2 3 4 '?' End
	screen_shows 'lines [0-9]+-[0-9]+ of'
	quit
}

@test "colour goes with NO_COLOR, and blocks with a locale that is not UTF-8" {
	local colour=$'\e\\[([0-9]+;)*[349][0-8][;m]'
	replay 80 24 "$SLOW" NO_COLOR=
	assert_regex "$(screen_text -e)" "$colour"
	screen_close
	replay 80 24 "$SLOW" NO_COLOR=1 LC_ALL=C
	screen_keys 2
	screen_shows '^ nvme2n1 +### ### ' ' p99 \.idle _<100us'
	refute_regex "$(screen_text -e)" "$colour"
	screen_keys 1
	screen_shows '^   nvme2n1 .* #$'
	assert_equal "$(LC_ALL=C tr -d ' -~\n' <<<"$screen")" ''
	quit
}

@test "a pause holds the picture, and a recording that is cut off plays up to the cut" {
	head -c -100 "$SLOW" >"$OUT/cut"
	mkfifo "$OUT/pipe"
	screen_open 80 24 "$NVMESCOPE" top --from "$OUT/pipe" -i 10ms
	exec {pipe}>"$OUT/pipe"
	# The key is waiting before there is a picture.
	screen_keys p
	screen_shows '^p$'
	cat "$OUT/cut" >&"$pipe"
	exec {pipe}>&-
	screen_shows 'PAUSED .* to 10:37:58Z'
	screen_keys '?'
	screen_shows '^Keys' 'PAUSED .* to 10:37:58Z'
	screen_keys Space 3
	screen_shows 'END .* to 10:38:02Z'
	screen_keys End
	screen_shows 'cut off in line 4; read the 3 intervals'
	quit
}

@test "findings cover ten seconds and then stay, but a drive that hangs is judged at once" {
	# shellcheck disable=SC2016 # jq's
	# The same two seconds again and again: from the sixth without writes, and the seventh with a hang.
	jq -c --slurp '.[0].topology as $topology | .[1] | range(1; 9) as $i | del(.mirrors) | .topology = $topology
		| .time = "2026-01-01T00:00:\(10 + 2 * $i)Z" | .in_flight = []
		| if $i > 5 then .rows |= map(select(.op == "read")) else . end
		| if $i == 7 then .in_flight = [$topology.drives[0] | {device, diskseq, count: 1, oldest_ns: 3e9, oldest_queue: 1}] else . end' \
		"$SLOW" >"$OUT/long"
	replay 100 24 "$OUT/long"
	screen_keys 3 n n n n
	screen_shows 'to 00:00:20Z' '^1 problem: .* in 9.99s' '^1\. warning: slow-drive nvme2n1'
	screen_keys n
	screen_shows 'to 00:00:22Z' '^1 problem: .* in 9.99s'
	screen_keys n
	screen_shows 'to 00:00:24Z' ' in 4.0[0-9]s' '^1\. critical: stuck-io nvme0n1' '!slow-drive nvme2n1'
	screen_keys n
	screen_shows 'to 00:00:26Z' '^nothing wrong'
	quit
}

@test "the recording of a diagnose gives its findings, also one that needs the queues" {
	replay 160 50 tests/recordings/drill/fault_tag_wait.jsonl.gz
	screen_shows 'is out of tags'
	quit
}

@test "a finding shows a pod by its name" {
	zcat tests/recordings/drill/fault_noisy_cgroup.jsonl.gz |
		sed 's#"cgroup":"/web"#&,"cgroup_name":"prod/web-0"#g' >"$BATS_TEST_TMPDIR/recording"
	replay 160 50 "$BATS_TEST_TMPDIR/recording"
	screen_shows 'The cgroup prod/web-0 '
	quit
}

@test "names in a recording stay text" {
	jq -c '.topology.hostname = "\u001b[2J%s" | .topology.drives[0].serial = "\u001b]2;owned\u0007é"' <(head -n 1 "$SLOW") >"$OUT/odd"
	replay 100 24 "$OUT/odd"
	screen_keys Down Enter
	screen_shows '^ \\x1b\[2J%s ' 'serial \\x1b\]2;owned\\x07\\xc3\\xa9'
	refute_regex "$(screen_fact pane_title)" owned
	quit
}

# restores STATUS COMMAND...: after the command, the shell that ran top has its terminal as it was.
restores() {
	rm -f "$OUT"/{before,after}
	# shellcheck disable=SC2016 # for the inner shell
	screen_open 200 24 bash -c 'trap : INT QUIT; ulimit -c 0; echo earlier text; stty -g >"$0/before"; "$@"; echo "status $?"; stty -g >"$0/after"; echo left; sleep 600' \
		"$OUT" build/nvmescope top --from "${RECORDING:-$SLOW}" -i 1h
	screen_shows REPLAY
	assert_equal "$(screen_fact alternate_on)$(screen_fact cursor_flag)$(screen_fact keypad_cursor_flag)" 101
	"${@:2}"
	screen_shows '^earlier text$' "^status $1\$" '^left$'
	assert_equal "$(screen_fact alternate_on)$(screen_fact cursor_flag)$(screen_fact keypad_cursor_flag)" 010
	assert_equal "$(<"$OUT/after")" "$(<"$OUT/before")"
	screen_close
}

signal_top() {
	kill "-$1" "$(pgrep -P "$(screen_process)")"
}

@test "the terminal is restored after q, Ctrl-C, a signal, a crash and an error" {
	restores 0 screen_keys q
	restores 0 screen_keys C-c
	restores 131 screen_keys "C-\\"
	restores 143 signal_top TERM
	restores 129 signal_top HUP
	restores 139 signal_top SEGV
	{ head -n 2 "$SLOW" && echo oops && cat "$SLOW"; } >"$OUT/broken"
	RECORDING=$OUT/broken restores 1 screen_keys n
	assert_regex "$screen" 'broken:3: not a JSON object'
}

is_gone() {
	[[ ! -e /proc/$1 || $(<"/proc/$1/stat") == *') Z '* ]]
}

@test "it ends when its terminal does, even if SIGHUP is ignored" {
	local pid
	# The sanitized binary can hang in its leak check when a hang-up meets its exit.
	NVMESCOPE=build/nvmescope replay 80 24 "$SLOW" env --ignore-signal=HUP
	pid=$(screen_process)
	started+=("$pid")
	screen_close
	wait_for is_gone "$pid"
}

@test "without a terminal it points to trace, and bad usage is named" {
	run --separate-stderr "$NVMESCOPE" top
	assert_refused 1 "no-terminal 'nvmescope trace'"
	run --separate-stderr "$NVMESCOPE" top --json
	assert_refused 2 'conflicting-options --json'
	run --separate-stderr "$NVMESCOPE" top --from "$SLOW" -d md0
	assert_refused 2 'conflicting-options --from'
	run --separate-stderr "$NVMESCOPE" top --from -
	assert_refused 2 'conflicting-options --from'

	# shellcheck disable=SC2016 # for the inner shell
	screen_open 200 24 bash -c 'for TERM in dumb unheard-of; do "$@"; echo $?; done; TERM=xterm; "$@" </dev/null; "$@" --from /nowhere; sleep 600' - "$NVMESCOPE" top
	screen_shows "'dumb' cannot move its cursor; 'nvmescope trace'" "'unheard-of' is not known" '^1$' \
		'standard input is not one' 'cannot read /nowhere'
}

step_shows() {
	screen_keys n && screen=$(screen_text) && screen_matches "$@"
}

@test "live: I/O during a pause is all in the next interval, and the open drive gets its other stages" {
	((EUID == 0)) || skip "tracing this machine's kernel needs root"
	image=$(mktemp -p /dev/shm)
	truncate -s 16M "$image"
	loop=$(losetup --find --show "$image")
	! command -v udevadm >/dev/null || udevadm settle || true
	screen_open 100 50 "$NVMESCOPE" top -d "$loop" -i 1h --stages queue
	screen_keys n
	screen_shows PAUSED "^>${loop#/dev/} "
	# The first interval is the start for the stages that the table does not need.
	screen_keys Enter
	top_step
	screen_shows "^${loop#/dev/} " 'No I/O completed'
	read_blocks "$loop" 250
	screen_keys n
	# Linux 7.3 skips a few probes in a million, which the screen then owns up to.
	screen_shows '^device +read +250 |[0-9] I/Os?(, .*)? not measured' '^queue +read +2[45][0-9] ' '^ +0  default '
	read_blocks "$loop" 30
	screen_keys n
	screen_shows '^device +read +30 |[0-9] I/Os?(, .*)? not measured' '^queue +read +[23][0-9] '

	losetup --detach "$loop"
	loop=''
	wait_for step_shows '^gone$'
	quit
}

@test "live: the filter's pane has its mode, its rates and who is refused" {
	((EUID == 0)) || skip "attaching XDP needs root"
	local inside
	unshare --net --mount sleep 600 3>&- &
	started+=($!)
	wait_for grep -qx sleep "/proc/${started[0]}/comm"
	inside=(nsenter --target "${started[0]}" --net --mount --wdns="$PWD")
	unshare --net sleep 600 3>&- &
	started+=($!)
	wait_for grep -qx sleep "/proc/${started[1]}/comm"
	"${inside[@]}" sh -ec "mount -t bpf bpf /sys/fs/bpf
		ip link add name t0 up type veth peer name h0 netns ${started[1]}; ip addr add 192.0.2.1/24 dev t0"
	nsenter --target "${started[1]}" --net sh -ec 'ip addr add 192.0.2.2/24 dev h0; ip link set h0 up'

	screen_open 100 40 "${inside[@]}" "$NVMESCOPE" top -i 200ms --stages device --state-dir "$OUT/state"
	screen_keys 4
	screen_shows 'The filter is not attached'
	"${inside[@]}" build/nvmescope filter attach t0 --port tcp/4420 --allow 192.0.2.9 --enforce --state-dir "$OUT/state"
	nsenter --target "${started[1]}" --net sh -c 'while :; do timeout 0.05 busybox nc 192.0.2.1 4420; done' </dev/null &>/dev/null 3>&- &
	started+=($!)
	screen_shows '^Frames/s .* dropped [1-9]' '^Mode +enforce' '^Interface +t0' '^192\.0\.2\.2 +[0-9]+ '
	"${inside[@]}" build/nvmescope filter detach t0 --state-dir "$OUT/state"
	screen_shows 'The filter is not attached' '!Frames/s'
	quit
}
