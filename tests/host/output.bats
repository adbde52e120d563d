#!/usr/bin/env bats
# The files that options name: what they may not be, the earlier file, and a full disk.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/common

setup() {
	mkdir "$BATS_TEST_TMPDIR/here" && cd "$BATS_TEST_TMPDIR/here" || return
	nvmescope=$ROOT/build/sanitized/nvmescope
	recording=$ROOT/tests/recordings/slow-drive.jsonl
	umask 022
}

contents() {
	find . -type f -exec md5sum {} + | sort -k 2
}

# refuses PATTERN ARGUMENT...: and every file stays as it was.
refuses() {
	local before
	before=$(contents)
	run --separate-stderr "$nvmescope" "${@:2}"
	assert_refused 1 "$1"
	assert_equal "$(contents)" "$before"
}

@test "no command writes over its own input, under any name" {
	local name
	printf '[w]\nrw=read\nbs=4k\n' >workloads
	echo 'read_ahead = 4M' >profile
	echo '{"hosts":[],"ports":[],"subsystems":[]}' >target
	printf 'port=4420\nallow=192.0.2.7\n' >policy
	cp "$recording" recording
	ln workloads hard
	ln -s workloads soft
	ln -s . folder
	for name in workloads ./workloads hard soft folder/workloads; do
		refuses "output-in-use $name" bench list --workload-file workloads -o $name
	done
	refuses output-in-use bench run . --workload-file workloads --dry-run -o workloads
	refuses output-in-use tune plan --profile profile -o profile
	refuses output-in-use fabric status --config target -o target
	refuses output-in-use filter explain 192.0.2.7 192.0.2.1:4420 --policy policy -o policy
	refuses output-in-use diagnose --from recording -o ./recording
	# shellcheck disable=SC2094 # that is the mistake
	{
		refuses output-in-use diagnose --from - -o recording <recording
		refuses output-in-use bench list --workload-file workloads -o /dev/fd/7 7>>workloads
	}
	refuses output-in-use trace -o workloads -- fio workloads
	refuses output-in-use slow -o workloads -- fio --read_iolog=./workloads
}

@test "an input is not replaced as FILE.old either" {
	printf '[w]\nrw=read\nbs=4k\n' >list.old
	echo earlier >list
	refuses 'cannot-keep-old-output list.old' bench list --workload-file list.old -o list
}

@test "a file of a capture is an input, and a new file beside them is none" {
	mkdir -p copy/proc
	echo 'Personalities :' >copy/proc/mdstat
	echo 1 >copy/proc/interrupts
	refuses 'output-in-use copy/proc' array status --root copy -o copy/proc/mdstat
	refuses 'output-in-use copy/proc' array status --root copy -o copy/proc/interrupts
	"$nvmescope" array status --root copy -o copy/status
	"$nvmescope" array status --root copy -o copy/status
}

@test "two outputs never share a file, whether it exists or not" {
	ln -s page link
	refuses 'output-in-use page' report "$recording" --html page -o ./page
	refuses 'output-in-use page' report "$recording" --html page -o link
	refuses 'output-in-use a' array plan /dev/null /dev/null --inventory a --file-sd ./a
	echo earlier >page
	refuses 'output-in-use page' report "$recording" --html page -o link
	refuses 'cannot-keep-old-output page.old' report "$recording" --html page -o page.old
	run -1 sh -c "$nvmescope bench list -o log 2>log"
	assert_regex "$(<log)" '^nvmescope: log is another output'
}

@test "nvmescope's state and the kernel's settings are no outputs" {
	local name
	mkdir -p state/wiped
	chmod 700 state
	for name in tuning.json fabric.json filter.state drives.json inventory.json tune.conf fabric.lock; do
		refuses output-in-use tune plan --state-dir state -o state/$name
	done
	echo signatures >state/wiped/drive
	echo saved >state/fabric.json
	ln state/fabric.json hard
	refuses output-in-use tune plan --state-dir state -o state/wiped/drive
	refuses output-in-use tune plan --state-dir state -o hard
	refuses output-in-use array plan /dev/null /dev/null --state-dir state --inventory state/drives.json
	refuses 'not-a-block-device /dev/null' array plan /dev/null /dev/null --state-dir state --inventory state/inventory.json
	refuses output-in-use bench run . --results state -o state/results.json
	refuses output-is-device bench list -o /proc/self/comm
	rm state/fabric.json
	"$nvmescope" tune plan --state-dir state -o state/list.json
}

@test "the earlier file becomes FILE.old, that is said, and the new one has its mode" {
	"$nvmescope" bench list >expected
	echo first >list
	chmod 640 list
	ln list second-name
	run -0 "$nvmescope" bench list -o list
	assert_output 'nvmescope: the earlier list is kept as list.old'
	cmp list expected
	assert_equal "$(cat list.old second-name | xargs) $(stat -c %a list)" 'first first 640'

	mkdir real
	echo page >real/page.html
	ln -s real/page.html link
	run -3 "$nvmescope" report "$recording" --html link
	assert_output 'nvmescope: the earlier link is kept as page.html.old, next to the link'\''s target'
	assert_equal "$(<real/page.html.old) $(readlink link)" 'page real/page.html'
	assert_equal "$(find . -name '.?*')" ''
}

@test "an empty file is written in place, and does not take the place of FILE.old" {
	echo precious >list.old
	exec 7<>list
	run -0 "$nvmescope" bench list -o list
	assert_output ''
	assert_equal "$(cat <&7)" "$("$nvmescope" bench list)"
	assert_equal "$(<list.old)" precious
}

@test "a file that cannot be kept, or that something has open for writing, is refused" {
	local long
	echo earlier | tee list >log
	mkdir list.old
	refuses 'cannot-keep-old-output list.old' bench list -o list
	long=$(printf 'x%.0s' {1..255})
	echo earlier >"$long"
	refuses cannot-keep-old-output bench list -o "$long"
	exec 7>>log
	refuses 'output-being-written log' bench list -o log
}

@test "descriptors are added to, and pipes and devices are written as they are" {
	"$nvmescope" bench list >expected
	echo earlier >log
	"$nvmescope" bench list -o /dev/stdout >>log
	"$nvmescope" bench list -o /dev/fd/7 7>>log
	assert_equal "$(<log)" "$(echo earlier && cat expected expected)"
	mkfifo pipe
	cat pipe >piped 3>&- &
	run -3 "$nvmescope" report "$recording" -o pipe
	wait $!
	assert_equal "$(<piped)" "$("$nvmescope" report "$recording")"
	run -3 "$nvmescope" report "$recording" -o /dev/null --html /dev/./null
	assert_equal "$(find . -mindepth 1 -printf '%P\n' | sort | xargs)" 'expected log pipe piped'
}

@test "a command that fails before it has a result touches nothing" {
	echo earlier >result
	refuses 'cannot-read absent' diagnose --from absent -o result
	refuses "no-such-device 'nvme99n1'" trace -d nvme99n1 -o result
	refuses '[a-z-]+' filter confirm --pin-dir absent --state-dir state -o result
	refuses '[a-z-]+' filter confirm --pin-dir absent --state-dir state -o new
}

@test "a benchmark learns that it cannot write its report before it writes anything" {
	refuses 'cannot-write absent/page' bench run . --quick --size 16M --html absent/page
	assert_equal "$(ls -A)" ''
}
