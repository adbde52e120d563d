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
	GROUP=/nvmescope-test-$SRANDOM.slice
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

@test "short-lived cgroups go through one exporter: each is named, and totals are exact" {
	NVMESCOPE=build/nvmescope churn_cgroups "$tree" "$tree/home" "$loop" 3000
	assert_churn 3000
}

# bats test_tags=long
@test "short-lived cgroups leave an exporter's memory flat" {
	# The sanitizers hold on to freed memory.
	NVMESCOPE=build/nvmescope churn_cgroups "$tree" "$tree/home" "$loop" 15000
	assert_churn 15000
	assert_flat_memory
}

lines_after() {
	(($(wc -l <"$OUT/trace.json") > $1))
}

@test "a trace gives a cgroup that is made again under its name only its new I/O, however soon or late" {
	local lines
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

POD_UID=1544eb37-e4f7-49eb-8cc4-3d01c41be77b
CONTAINER_ID=8618d3540ce713dd59ed0549719643a71dd482c40c21685773e7ac1291b004f5
POD=kubepods-pod${POD_UID//-/_}.slice
CONTAINER=$POD/cri-containerd-$CONTAINER_ID.scope

# make_pod [COMMAND]: a pod and a service. $NVMESCOPE gets a /var/log of its own, and runs COMMAND there first.
make_pod() {
	mkdir -p "$tree/$POD" "$tree/db.service" "$OUT/log/pods/prod_db-0_$POD_UID" "$OUT/log/containers"
	[[ -e $tree/tasks ]] || echo +io >"$tree/$POD/cgroup.subtree_control"
	mkdir "$tree/$CONTAINER"
	ln -s /nowhere "$OUT/log/containers/db-0_prod_<b>\"-$CONTAINER_ID.log"
	cat >"$OUT/nvmescope" <<-END
		#!/bin/sh
		exec unshare --mount sh -c 'mount --bind "$OUT/log" /var/log && ${1:-true} && exec "\$@"' sh "$PWD/$NVMESCOPE" "\$@"
	END
	chmod +x "$OUT/nvmescope"
	ELSEWHERE=$NVMESCOPE NVMESCOPE=$OUT/nvmescope NAME='prod/db-0:<b>"'
}

# read_in CGROUP COUNT
read_in() {
	(echo $BASHPID >"$tree/$1/cgroup.procs" && read_blocks "$loop" "$2")
}

limit_container() {
	local device
	device=$(<"/sys/block/$LOOP/dev")
	if [[ -e $tree/tasks ]]; then
		echo "$device 4" >"$tree/$CONTAINER/blkio.throttle.read_iops_device"
	else
		echo "$device riops=4" >"$tree/$CONTAINER/io.max"
	fi
}

@test "a pod and a service have their names in the metrics, and in the history once their files have gone" {
	local since=@$EPOCHREALTIME command
	make_pod
	exporter_start -d "$loop" --by cgroup --with why --history "$OUT/history" --history-over 1us
	read_in "$CONTAINER" 1
	read_in db.service 1
	read_in home 1
	wait_for scrape_shows 'cgroup_info.*pod="db-0"' 1
	rm -r "$OUT"/log/*
	limit_container
	read_in "$CONTAINER" 4
	scrape
	exporter_stop

	run -0 grep '^nvmescope_cgroup_info' "$OUT/metrics"
	assert_line "nvmescope_cgroup_info{cgroup=\"$GROUP/$CONTAINER\",name=\"prod/db-0:<b>\\\"\",unit=\"${CONTAINER#*/}\",namespace=\"prod\",pod=\"db-0\",pod_uid=\"$POD_UID\",container=\"<b>\\\"\",container_id=\"$CONTAINER_ID\"} 1"
	assert_line "nvmescope_cgroup_info{cgroup=\"$GROUP/db.service\",name=\"db.service\",unit=\"db.service\"} 1"
	assert_line "nvmescope_cgroup_info{cgroup=\"$GROUP/home\"} 1"
	assert_equal "$(cut -d '"' -f 2 <<<"$output" | sort | uniq -d)" ''

	past() { "$ELSEWHERE" "$@" --history "$OUT/history" --since "$since"; }
	for command in slow why report; do
		run past $command
		assert_output --partial "$NAME"
	done
	assert_output --regexp "$LOOP +db.service +read"
	past history save "$OUT/saved.json"
	run "$ELSEWHERE" report "$OUT/saved.json" --html "$OUT/report.html"
	grep -qF 'prod/db-0:&#60;b&#62;' "$OUT/report.html"
	run -1 grep -F 'db-0:<b>' "$OUT/report.html"
}

@test "a recording keeps the path in cgroup, and has the name on another machine" {
	make_pod
	trace_start -d "$loop" --by cgroup -i 0.2
	wait_for pod_is_recorded
	trace_stop
	assert_trace '[rows.cgroup] | unique == [$path]' --arg path "$GROUP/$CONTAINER"
	run "$ELSEWHERE" report "$OUT/trace.json"
	assert_output --regexp "$LOOP +$NAME +read"
}

pod_is_recorded() {
	read_in "$CONTAINER" 1
	grep -q '"cgroup_name":"prod/db-0:' "$OUT/trace.json"
}

@test "the exporter answers and stops while kubelet's directory is on a hung file system" {
	local fuse readers
	[[ -c /dev/fuse ]] || skip 'there is no FUSE'
	# A FUSE mount whose server, this test, never answers.
	exec {fuse}<>/dev/fuse
	make_pod "mount -i -t fuse -o fd=$fuse,rootmode=40000,user_id=0,group_id=0 hung /var/log/pods"
	exporter_start -d "$loop" --by cgroup
	read_in "$CONTAINER" 1
	read_in db.service 1
	wait_for scrape_shows "cgroup_info.*pod_uid=\"$POD_UID\"" 1
	sleep 1.5
	scrape_shows 'cgroup_info.*pod=' 0
	scrape_shows 'cgroup_info.*name="db.service"' 1
	readers=$(pgrep -P "$exporter" | xargs -I{} grep -l fuse /proc/{}/stack | wc -l)
	assert_equal "$readers" 1
	exporter_stop
}
