#!/usr/bin/env bats
# The lab and the demo, as a user runs them. These tests boot guests of their own.
# kernels: 6.12
load ../lib/common

setup() {
	cd "$ROOT" || return
	terminal=(tmux -S "$BATS_TEST_TMPDIR/tmux")
}

teardown() {
	"${terminal[@]}" kill-server 2>/dev/null || true
}

screen_shows() {
	local deadline=$((SECONDS + 180))
	until "${terminal[@]}" capture-pane -p | grep -qE "$1"; do
		((SECONDS < deadline)) || fail "never saw '$1' in: $("${terminal[@]}" capture-pane -p)" || return
		sleep 0.2
	done
}

# bats test_tags=long
@test "an interactive shell on a kernel folder has its size, Ctrl-C and its exit status" {
	local kernel
	kernel=$(tools/lab/kernel "${LAB_KERNEL:-6.12}")
	"${terminal[@]}" new-session -d -x 90 -y 30 "tools/lab/vm -d 1 -k '$kernel/tree'; echo status \$?; sleep 600" 3>&-
	screen_shows '^lab:.*#'
	"${terminal[@]}" send-keys 'uname -r; stty size; build/nvmescope trace -i 1h' Enter
	screen_shows 'nvmescope: tracing nvme0n1'
	screen_shows "^$(sed 's/[.+]/\\&/g' "$kernel/release")"
	screen_shows '^30 90'
	"${terminal[@]}" send-keys C-c
	screen_shows '== summary of'
	"${terminal[@]}" send-keys 'exit 7' Enter
	screen_shows 'status 7'
}

@test "the demo's slow drive has the highest write latency by far, its filter refuses only the stranger, and diagnose names the drive" {
	local slow
	run -0 tools/demo
	slow=$(sed -n 's/^Slowed down \(nvme[0-9]n1\).*/\1/p' <<<"$output")
	assert_line --regexp '^md0 +write '
	assert_line --regexp "^$slow +1 +default +[01] +[0-9]+ +write "
	# P50 is the eighth column of a drive's row.
	assert_equal "$(awk '/^nvme/ && $2 == "write" && $8 ~ /ms$/ && $8 + 0 >= 20 { print $1 }' <<<"$output")" "$slow"
	assert_line --regexp '^  io +write 256, read '
	assert_equal "$(awk '/^[A-Z]/ { table = $1 } table == "REFUSED" && /^192/ { print $1 }' <<<"$output")" 192.0.2.66
	assert_line "1. warning: slow-drive $slow"
	assert_line --regexp "^   md0 write p99 is [0-9.]+m?s because of $slow "
}
