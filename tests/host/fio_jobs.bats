#!/usr/bin/env bats
# fio's job files in --workload-file: what they become, and that they cannot reach past the target.
# shellcheck disable=SC2016,SC2154 # jq's and fio's variables; bats sets stderr
load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	nvmescope=$ROOT/build/sanitized/nvmescope
	brief=(--runtime 200ms --ramp 0 --repeats 1 --stages none --no-precondition --results results --json -o out.json)
	mkdir data
}

# list FILE: its workloads are in list.json.
list() {
	run --separate-stderr "$nvmescope" bench list --workload-file "$1" --category custom --json -o list.json
}

# measure TARGET OPTION...: of job.fio. The machine is busy, so a result may be invalid.
measure() {
	run --separate-stderr "$nvmescope" bench run "$@" --workload-file job.fio "${brief[@]}"
	((status == 0 || status == 3)) || fail "$stderr"
}

@test "[global], stonewall, comments and aliases mean what they do to fio, and what is overridden is said" {
	list "$ROOT/tests/stored/fio-jobs/database.fio"
	assert_success
	assert_query list.json '.[0].workloads | map([.name, .jobs, .runtime_s, [.streams[] | [.rw, .block_bytes, .depth]]])
		== [["lookups", 4, 20, [["randrw", 65536, 16], ["write", 4096, 1]]], ["scan", 1, 20, [["read", 1048576, 8]]]]
		and (.[0].streams | .[0].read_percent == 70 and .[1].fdatasync == 1)'
	assert_regex "$stderr" 'overridden: filename '
	assert_regex "$stderr" 'lookups.*log.* at once'
}

@test "variables and includes are read, and a later [global] applies only to later jobs" {
	echo 'iodepth=${DEPTH}' >part.fio
	printf '\xef\xbb\xbf[global]\r\nbs=${SIZE}k;why not\r\n[a]\r\ninclude part.fio\r\n[global]\r\nbs=1M\r\n[b]\r\nstonewall' >job.fio
	DEPTH=7 SIZE=16 list job.fio
	assert_query list.json '.[0].workloads | map([.name, (.streams[] | .block_bytes, .depth)]) == [["a", 16384, 7], ["b", 1048576, 1]]'
	SIZE=16 list job.fio
	assert_refused 1 'missing-value part.fio:1:.*DEPTH'
}

@test "options that run programs, write other files or trim are refused by name, however they are given" {
	local text complaint
	echo 'exec_postrun=touch ran' >part.fio
	while IFS='|' read -r text complaint; do
		printf '[global]\n[a]\n%b\n' "$text" >job.fio
		TWO_LINES=$'1\nexec_prerun=touch ran' ENGINE=exec \
			run --separate-stderr "$nvmescope" bench run data --size 4M --workload-file job.fio "${brief[@]}"
		assert_refused 1 "$complaint"
	done <<-'CASES'
		exec_prerun=touch ran|refused-option job.fio:3: exec_prerun
		Exec-Prerun = touch ran|refused-option exec_prerun
		include part.fio|refused-option part.fio:1: exec_postrun
		ioengine=${ENGINE}|refused-option ioengine=exec
		ioengine=external:./engine.so|refused-option ioengine=external
		write_lat_log=ran|refused-option write_lat_log
		write_iolog=ran|refused-option write_iolog
		read_iolog=trace|refused-option read_iolog
		verify_dump|refused-option verify_dump
		iomem=mmap:ran|refused-option mem=mmap:ran
		rw=trimwrite|refused-option rw=trimwrite
		thinktime=${TWO_LINES}|bad-value thinktime
		exec_pre=touch ran|unknown-key 'exec_pre'
		include job.fio|bad-line sections
		include /dev/null|not-a-plain-file /dev/null
		bs=4KiB|bad-value job.fio:3: bs: '4KiB'
		numjobs=2000|bad-value numjobs.*1024
	CASES
	assert_equal "$(ls -A data; echo ran* results*)" 'ran* results*'
}

@test "a job file past its limits is refused" {
	{ echo '[global]' && yes 'direct=1' | head -n 120000; } >job.fio
	list job.fio
	assert_refused 1 'file-too-large job.fio.* 1 MiB'
	{ echo '[global]' && seq -f '[j%g]' 65; } >job.fio
	list job.fio
	assert_refused 1 'bad-workload 65 .*64'
	echo 'include loop.fio' >loop.fio
	printf '[a]\ninclude loop.fio\n' >job.fio
	list job.fio
	assert_refused 1 'bad-line 8'
}

@test "a file's filename and directory take no I/O outside the target, and its other options reach fio" {
	mkdir other
	echo precious >other/file
	cat >job.fio <<-END
		[global]
		directory=$PWD/other
		size=2m
		unlink=1
		[global/../../x: y]
		ioengine=libaio
		[first]
		filename=file:$PWD/other/second
		rw=randwrite
		bssplit=8k/100
		iodepth=4
		[../second]
		opendir=$PWD/other
		rw=write
		numjobs=2
		rate_iops=100
	END
	measure data
	assert_equal "$(find data other -mindepth 1; cat other/file)" $'other/file\nprecious'
	assert_query out.json '.[0] | any(.runs[0].notes[]; test("overridden: directory, filename, opendir")) and .runs[0].preparation.region_bytes == 4194304
		and (.results[0] | .finished and .load.jobs == 3 and .load.engine == "libaio"
			and [.streams[] | [.name, .write.bytes / .write.ios]] == [["first", 8192], ["second", 4096]])'
}

@test "a value that fio refuses stops the run before the fill" {
	printf '[a]\nrw=randread\nrandom_distribution=nonsense\n' >job.fio
	run --separate-stderr "$nvmescope" bench run data --size 4M --workload-file job.fio "${brief[@]}"
	assert_failure 1
	assert_error 'bad-workload a: .*random_distribution'
	assert [ ! -e results/raw/fill.fio ]
}
