#!/usr/bin/env bats
# Cgroups that come and go, in a subtree that each test makes.
# shellcheck disable=SC2154 # loop.bash and scenario.bash set these
load ../lib/common
load ../lib/loop
load ../lib/exporter
load ../lib/cgroups

setup() {
	local top
	loop_setup
	top=$(findmnt --noheadings --first-only --output TARGET --types cgroup --options blkio) ||
		top=$(findmnt --noheadings --first-only --output TARGET --types cgroup2) || skip 'no cgroups are mounted'
	[[ -e $top/tasks ]] || grep -qw io "$top/cgroup.subtree_control" || skip 'the io controller is off'
	GROUP=/nvmescope-test-$SRANDOM
	tree=$top$GROUP
	mkdir "$tree" || skip 'cgroups cannot be made here'
	[[ -e $top/tasks ]] || echo +io >"$tree/cgroup.subtree_control"
	mkdir "$tree/home"
}

teardown() {
	[[ -z ${exporter:-} ]] || kill -KILL "$exporter" 2>/dev/null || true
	loop_teardown
	[[ ! -d ${tree:-} ]] || wait_for find "$tree" -depth -type d -delete
}

@test "short-lived cgroups go through one exporter: each is named, totals are exact, and memory is flat" {
	counts_exactly
	# The sanitizers hold on to freed memory.
	NVMESCOPE=build/nvmescope churn_cgroups "$tree" "$tree/home" "$loop" 3000
	assert_churn 3000
}

lines_after() {
	(($(wc -l <"$OUT/trace.json") > $1))
}

@test "a trace gives a cgroup that is made again under its name only its new I/O, however soon or late" {
	local lines
	counts_exactly
	trace_start -d "$loop" --by cgroup -i 0.5
	for lines in 0 1 10; do
		wait_for lines_after $((lines ? $(wc -l <"$OUT/trace.json") + lines - 1 : -1))
		run_jobs "$tree" "$tree/home" "$loop" 6 6
		run_jobs "$tree" "$tree/home" "$loop" 6 6
	done
	trace_stop
	assert_trace '([rows.cgroup] | unique) == [$name] and totals(rows) == {count: 6, bytes: (6 * 28672)} and is_consistent' \
		--arg name "$GROUP/job6"
}

@test "a cgroup that is deep or has long names is told from its neighbours" {
	local long deep
	counts_exactly
	long=$(printf 'x%.0s' {1..200})
	deep=$(printf '/d%.0s' {1..40})
	[[ -e $tree/tasks ]] || skip 'on version 2 each level would need the controller'
	mkdir -p "$tree/$long/$long/$long"/{a,b} "$tree$deep" "$tree/$long/c"
	trace_start -d "$loop" --by cgroup
	for group in "$tree/$long/$long/$long"/{a,b} "$tree$deep" "$tree/$long/c"; do
		(echo $BASHPID >"$group/cgroup.procs" && read_blocks "$loop" 1)
	done
	trace_stop
	assert_trace '[rows.cgroup] | length == 4 and index($deep) != null and index($long) != null' \
		--arg deep "$GROUP$deep" --arg long "$GROUP/$long/c"
}
