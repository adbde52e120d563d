#!/usr/bin/env bats
# Usage, help and installation. None of this needs privilege.
load ../lib/common
load ../lib/contract

setup() {
	cd "$ROOT" || return
	nvmescope=build/sanitized/nvmescope
}

# refuses STATUS PATTERN ARGUMENT...
refuses() {
	run --separate-stderr "$nvmescope" "${@:3}"
	assert_refused "$1" "$2"
}

@test "--version and --help succeed, and every command's help has an example" {
	local command commands
	run -0 "$nvmescope" --version
	assert_output --regexp '^nvmescope [0-9]+\.[0-9]+\.[0-9]+$'
	run -0 "$nvmescope" --help
	assert_line --regexp '^  trace '
	mapfile -t commands < <(sed -n '/^Shows/,/^Examples/s/^  \([a-z]\+\) .*/\1/p' <<<"$output")
	for command in "${commands[@]}"; do
		run -0 "$nvmescope" "$command" --help
		assert_line --regexp '^Examples?:'
	done
}

@test "the man pages have every option that the help of tune, array and fabric has" {
	local option
	run -0 sh -c "$nvmescope tune --help && $nvmescope array --help && $nvmescope fabric --help"
	while read -r option; do
		grep -qE -- "[* ]$option\*" docs/nvmescope{,-provision}.8.scd || fail "$option is not in a man page"
	done < <(grep -v '^  nvmescope filter' <<<"$output" | grep -oE -- '--[a-z][a-z0-9-]*')
}

@test "the man page has every option that the help of trace, slow, top and report has" {
	local option
	run -0 sh -c "$nvmescope trace --help && $nvmescope slow --help && $nvmescope top --help && $nvmescope report --help"
	while read -r option; do
		grep -qF -- "*$option*" docs/nvmescope.8.scd || fail "$option is not in the man page"
	done < <(grep -oE -- '--[a-z][a-z-]*' <<<"$output")
}

@test "no command, an unknown command and an abbreviation are usage errors" {
	run -2 "$nvmescope"
	assert_line --partial 'Usage: nvmescope'
	refuses 2 "unknown command 'tra'" tra
	refuses 2 "unknown option '--dur'" trace --dur 1
	refuses 2 "unknown option '-x'" trace -x
	refuses 2 '--json takes no value' trace --json=1
	refuses 2 '-d needs a value' trace -d
	refuses 2 "unexpected argument 'sda': put -d before a device" trace sda
	refuses 2 'no command after --' trace --
	refuses 2 "unexpected argument 'x'" check x
}

@test "a bad number is named, with what would do" {
	local bad
	for bad in abc '' -1 1,5 1e3 nan '1 ' 0x10; do
		refuses 2 "-i: '$bad' is not a time: write 5, 0.25" trace -i "$bad"
	done
	for bad in 0 1ms 99999999999999999999 9000h; do
		refuses 2 "--duration: '$bad' is out of range" trace --duration "$bad"
	done
	refuses 2 "--rows: '1' is not 'all' or a whole number from 2" trace --rows 1
	refuses 2 "--over: '5' needs a unit" slow --over 5
	refuses 2 "--rate: '0' is not a whole number from 1 to 10000" slow --rate 0
}

@test "a bad list is named, with the choices" {
	refuses 2 "--by: 'cpu' is not one of device, queue, op" trace --by op,cpu
	refuses 2 "--stages: 'disk' is not one of target, array, queue, submit, device, complete.*, all" trace --stages disk
	refuses 2 "--with: 'disk' is not one of mirror, background, errors, cpu, all" trace --with disk
	refuses 2 '--lean has only the device stage' trace --lean --stages all
	refuses 2 '--lean has only the device stage' trace --lean --with cpu
}

@test "an unknown device is one line, whatever its name holds" {
	refuses 1 "no device or path 'nvme99n1'" trace -d nvme99n1
	refuses 1 "no device or path '/dev/nvme99n1'" trace -d /dev/nvme99n1
	refuses 1 "no device or path ''" trace -d ''
	refuses 1 'no device or path .a\\x0ab' trace -d $'a\nb'
	refuses 1 'no device or path' trace -d "$(printf 'x%.0s' {1..5000})"
	refuses 1 'give -d once per device' trace -d sda,sdb
	refuses 1 '/dev/null is not a block device' trace -d /dev/null
	refuses 1 '/proc is on proc, which has no block device' trace -d /proc
}

@test "without privilege: one line, no command run, and an earlier recording kept" {
	local drop=()
	((EUID != 0)) || drop=(setpriv --bounding-set -all --inh-caps -all)
	echo earlier >"$BATS_TEST_TMPDIR/recording"
	run --separate-stderr "${drop[@]}" build/nvmescope trace -o "$BATS_TEST_TMPDIR/recording" -- echo ran
	assert_refused 1 'no privilege to trace: run it as root'
	assert_equal "$(<"$BATS_TEST_TMPDIR/recording")" earlier
	run --separate-stderr "${drop[@]}" build/nvmescope check
	assert_refused 1 'no privilege'
}

@test "make install and uninstall honour DESTDIR and PREFIX" {
	local stage="$BATS_TEST_TMPDIR/with space"
	make -s install DESTDIR="$stage" PREFIX=/usr
	run -0 "$stage/usr/bin/nvmescope" --version
	assert [ -s "$stage/usr/share/man/man8/nvmescope.8" ]
	make -s uninstall DESTDIR="$stage" PREFIX=/usr
	run -0 find "$stage" -type f
	assert_output ''
}

@test "the lab refuses bad settings before it boots" {
	run -2 tools/lab/vm -d many -- true
	assert_output --partial "-d takes a whole number, not 'many'"
	LAB_SLOW=9:100 run -2 tools/lab/vm -- true
	assert_output --partial 'LAB_SLOW must be DRIVE:NUMBER with DRIVE below 4'
	run -125 tools/lab/vm -k 2.6 -- true
	assert_output --partial "unknown kernel '2.6'"
}

@test "every command, option and metric name of a release is still there" {
	local command
	for command in $("$nvmescope" --help | sed -n '/^Shows/,/^Examples/s/^  \([a-z]\+\) .*/\1/p'); do
		"$nvmescope" "$command" --help | sed '/^Example/,$d' | grep -oE -- '--[a-z][a-z0-9-]*' | sed "s/^/$command /"
	done | assert_contract options
	grep -oE 'nvmescope_[a-z_]+", TYPE_[A-Z]+' user/export/families.c | sed 's/", TYPE_/ /' | tr '[:upper:]' '[:lower:]' |
		assert_contract families
}
