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
	local name input='is an input of this command, and is left untouched'
	printf '[w]\nrw=read\nbs=4k\n' >workloads
	echo 'read_ahead = 4M' >profile
	echo '{"hosts":[],"ports":[],"subsystems":[]}' >target
	printf 'port=4420\nallow=192.0.2.7\n' >policy
	cp "$recording" recording
	ln workloads hard
	ln -s workloads soft
	ln -s . folder
	for name in workloads ./workloads hard soft folder/workloads; do
		refuses "$name $input" bench list --workload-file workloads -o $name
	done
	refuses "$input" bench run . --workload-file workloads --dry-run -o workloads
	refuses "$input" tune plan --profile profile -o profile
	refuses "$input" fabric status --config target -o target
	refuses "$input" filter explain 192.0.2.7 192.0.2.1:4420 --policy policy -o policy
	refuses "$input" diagnose --from recording -o ./recording
	# shellcheck disable=SC2094 # that is the mistake
	{
		refuses "$input" diagnose --from - -o recording <recording
		refuses "$input" bench list --workload-file workloads -o /dev/fd/7 7>>workloads
	}
	refuses "$input" trace -o workloads -- fio workloads
	refuses "$input" slow -o workloads -- fio --read_iolog=./workloads
}

@test "an input is not replaced as FILE.old either" {
	printf '[w]\nrw=read\nbs=4k\n' >list.old
	echo earlier >list
	refuses 'list cannot be kept as list.old \(an input of this command\)' bench list --workload-file list.old -o list
}

@test "a file of a capture is an input, and a new file beside them is none" {
	mkdir -p copy/proc
	echo 'Personalities :' >copy/proc/mdstat
	echo 1 >copy/proc/interrupts
	refuses 'is an input' array status --root copy -o copy/proc/mdstat
	refuses 'is an input' array status --root copy -o copy/proc/interrupts
	"$nvmescope" array status --root copy -o copy/status
	"$nvmescope" array status --root copy -o copy/status
}

@test "two outputs never share a file, whether it exists or not" {
	ln -s page link
	refuses 'page is another output' report "$recording" --html page -o ./page
	refuses 'page is another output' report "$recording" --html page -o link
	refuses 'is another output' array plan /dev/null /dev/null --inventory a --file-sd ./a
	echo earlier >page
	refuses 'page is another output' report "$recording" --html page -o link
	refuses 'cannot be kept as page.old \(another output' report "$recording" --html page -o page.old
	run -1 sh -c "$nvmescope bench list -o log 2>log"
	assert_regex "$(<log)" '^nvmescope: log is another output'
}

@test "nvmescope's state and the kernel's settings are no outputs" {
	local name own="is one of nvmescope's own files"
	mkdir -p state/wiped
	chmod 700 state
	for name in tuning.json fabric.json filter.state drives.json inventory.json tune.conf fabric.lock; do
		refuses "$own" tune plan --state-dir state -o state/$name
	done
	echo signatures >state/wiped/drive
	echo saved >state/fabric.json
	ln state/fabric.json hard
	refuses "$own" tune plan --state-dir state -o state/wiped/drive
	refuses "$own" tune plan --state-dir state -o hard
	refuses "$own" array plan /dev/null /dev/null --state-dir state --inventory state/drives.json
	refuses 'null is not' array plan /dev/null /dev/null --state-dir state --inventory state/inventory.json
	refuses "$own" bench run . --results state -o state/results.json
	refuses 'belongs to the kernel' bench list -o /proc/self/comm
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
	assert_output 'nvmescope: the earlier link is kept as page.html.old, where the link leads'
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
	refuses 'list cannot be kept as list.old \(a folder has that name\)' bench list -o list
	long=$(printf 'x%.0s' {1..255})
	echo earlier >"$long"
	refuses 'cannot be kept as' bench list -o "$long"
	exec 7>>log
	refuses 'log is being written by another process or a device' bench list -o log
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
	refuses 'cannot read absent' diagnose --from absent -o result
	refuses "no device or path 'nvme99n1'" trace -d nvme99n1 -o result
	refuses '' filter confirm --pin-dir absent --state-dir state -o result
	refuses '' filter confirm --pin-dir absent --state-dir state -o new
}

@test "a benchmark learns that it cannot write its report before it writes anything" {
	refuses 'cannot write to absent/page' bench run . --quick --size 16M --html absent/page
	assert_equal "$(ls -A)" ''
}
