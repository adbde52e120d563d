#!/usr/bin/env bats
# From Linux 7.0 a task can be preempted inside a tracing program, which the kernel then skips for
# the other tasks on that CPU. Five jobs on two CPUs make that happen many times a second. Older kernels
# must give the same counts with no spares.
load ../lib/guest

setup_file() {
	guest_start
	guest make_array md0 10 /dev/lab/{0..3}
}

teardown_file() {
	guest_stop
}

# lab_five_jobs PATTERN IOS_PER_JOB: leaves the members' counters from before and after.
lab_five_jobs() {
	local drive
	for drive in 0 1 2 3; do disk_stats "$(drive $drive)"; done >"$OUT/stats.json"
	fio_job /dev/md0 --rw="$1" --ioengine=libaio --iodepth=16 --numjobs=5 --number_ios="$2"
	for drive in 0 1 2 3; do disk_stats "$(drive $drive)"; done >>"$OUT/stats.json"
	bpf_objects prog >"$OUT/programs.json"
}

lab_trace_five_jobs() {
	echo 2 | tee /sys/block/nvme*n1/queue/nomerges >/dev/null
	trace_start -i 0.5 "${@:3}"
	lab_five_jobs "$1" "$2"
	trace_stop
}

# assert_counts FILTER: it can use $requests, the drives' own count, and $bios, fio's. An emulated run
# has so few I/Os that 0.02% is one or two, so are_nearly takes the stages' losses together.
assert_counts() {
	assert_trace 'def count($stage): totals(rows | select(.stage == $stage and .op != "flush")).count;
		def are_nearly($all): max <= $all and add > 0.9998 * $all * length;
		(total($stats[4:][] | (.read, .write).count) - total($stats[:4][] | (.read, .write).count)) as $requests
		| total($fio | fio_totals("read", "write").count) as $bios | '"$1" \
		--slurpfile stats "$OUT/stats.json" --slurpfile fio "$OUT/fio.json"
}

kernel_preempts_programs() {
	[[ $(guest uname -r) != [56].* ]]
}

assert_the_kernel_skipped_runs() {
	kernel_preempts_programs || return 0
	assert_query "$OUT/programs.json" 'total(.[0][].recursion_misses // 0) > 0'
}

@test "five jobs on two CPUs lose under 0.02% of their I/O, declare that, and count none twice" {
	guest lab_trace_five_jobs randread 3000
	assert_the_kernel_skipped_runs
	assert_counts '$requests == $bios and ([count("device", "array")] | are_nearly($bios))
		and $requests + $bios - count("device") - count("array") == (lost.recursion // 0)'
}

# bats test_tags=long
@test "the same holds in every stage and collector" {
	guest lab_trace_five_jobs randread 1200 --stages all --with all
	assert_the_kernel_skipped_runs
	assert_counts '$requests == $bios
		and ([count("queue", "submit", "device", "complete", "array", "md_wait"), total(members[].reads), total(.[].cpu.ios)]
			| are_nearly($bios)) and (lost.recursion // 0) < 0.0002 * 8 * $bios'
}

lab_link_count_is() {
	[[ $(bpf_objects link | grep -o '"prog_id"' | wc -l) == "$1" ]]
}

# A load without misses takes minutes here to earn the spares' removal, so its count is written in.
lab_lose_and_regain_spares() {
	local map group
	wait_for no_disk_maps
	trace_start -i 0.5 --stages device
	wait_for lab_link_count_is 9
	map=$(bpftool map show name marked_events | sed -n 's/:.*array.*//p')
	for group in {1..31}; do
		bpftool map update id "$map" key "$group" 0 0 0 value 0 0 0 1 0 0 0 0
	done
	wait_for lab_link_count_is 3
	lab_five_jobs randread 2000
	wait_for lab_link_count_is 9
	trace_stop
}

lab_count_links() {
	wait_for no_disk_maps
	trace_start --stages device
	bpf_objects link | jq length
	trace_stop
}

# bats test_tags=long
@test "spares go after many events without a miss and return at the first, whose loss is declared; an older kernel has none" {
	if ! kernel_preempts_programs; then
		run -0 guest lab_count_links
		assert_output 3
		return
	fi
	guest lab_lose_and_regain_spares
	assert_counts 'lost.recursion > 0 and count("device") + lost.no_start == $requests and lost.recursion == lost.no_start'
}
