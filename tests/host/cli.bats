#!/usr/bin/env bats
# Usage, help and installation. None of this needs privilege.
load ../lib/common
load ../lib/contract

setup() {
	cd "$ROOT" || return
	nvmescope=build/sanitized/nvmescope
}

# refuses STATUS 'ID [VALUES]' ARGUMENT...
refuses() {
	run --separate-stderr "$nvmescope" "${@:3}"
	assert_refused "$1" "$2"
}

@test "--version and --help succeed, and every command's help has an example" {
	local command
	run -0 "$nvmescope" --version
	assert_output --regexp '^nvmescope [0-9]+\.[0-9]+\.[0-9]+$'
	run -0 "$nvmescope" --help
	assert_line --regexp '^  trace '
	for command in $("$nvmescope" --list-options | awk '{ print $1 }' | uniq); do
		run -0 "$nvmescope" help "$command"
		assert_line 'Examples:'
	done
}

@test "each verb's help fits 80 columns and has its options, and so has a man page" {
	local command words page option help
	"$nvmescope" --list-options >"$BATS_TEST_TMPDIR/options"
	while read -r command; do
		read -ra words <<<"$command"
		help=$("$nvmescope" "${words[@]}" --help)
		assert_regex "$help" "^Usage: nvmescope $command "
		assert_equal "$(grep -E '.{81}' <<<"$help")" ''
		case ${words[0]} in
		array | fabric | tune) page=provision ;;
		*) page=${words[0]} ;;
		esac
		while read -r option; do
			assert_regex "$help" " ${option}[ "$'\n'"]"
			grep -qsE -- "[* ]$option\*" docs/nvmescope{,-"$page"}.8.scd || fail "$command $option is not in a man page"
		done < <(awk -F '\t' -v command="$command" '$1 == command && $4 != "" { print $2 }' "$BATS_TEST_TMPDIR/options")
	done < <(cut -f 1 "$BATS_TEST_TMPDIR/options" | uniq)
}

@test "completion offers commands, verbs, and only the options of that verb" {
	# shellcheck source=/dev/null
	. tools/completion.bash
	offers() {
		COMP_WORDS=("$nvmescope" "$@") COMP_CWORD=$#
		_nvmescope "$nvmescope" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
		echo "${COMPREPLY[*]}"
	}
	assert_equal "$(offers t)" 'top trace tune'
	assert_equal "$(offers array re)" 'replace rebuild'
	assert_equal "$(offers array rebuild --w)" --wait
	assert_equal "$(offers array plan --w)" --wipe
	assert_equal "$(offers trace -d md0 --le)" --lean
}

@test "no command, an unknown command and an abbreviation are usage errors" {
	run -2 "$nvmescope"
	assert_line --partial 'Usage: nvmescope'
	refuses 2 "unknown-command 'tra'" tra
	refuses 2 "unknown-option '--dur'" trace --dur 1
	refuses 2 "unknown-option '-x'" trace -x
	refuses 2 'unexpected-value --json' trace --json=1
	refuses 2 'missing-value -d' trace -d
	refuses 2 "unexpected-argument 'sda':.*-d" trace sda
	refuses 2 'missing-argument --' trace --
	refuses 2 "unexpected-argument 'x'" check x
	refuses 2 "unknown-option '--token'; create " array plan --token 0
	refuses 2 'missing-value -o' audit -o ''
}

@test "a bad number is named, with what would do" {
	local bad
	for bad in abc '' -1 1,5 1e3 nan '1 ' 0x10; do
		refuses 2 "bad-value -i:.*'$bad'.*5.*0.25" trace -i "$bad"
	done
	for bad in 0 1ms 99999999999999999999 9000h; do
		refuses 2 "out-of-range --duration:.*'$bad'" trace --duration "$bad"
	done
	refuses 2 "bad-value --rows:.*'1'.*'all'.*2" trace --rows 1
	refuses 2 "missing-unit --over:.*'5'" slow --over 5
	refuses 2 "bad-value --rate:.*'0'.*1.*10000" slow --rate 0
}

@test "a bad list is named, with the choices" {
	refuses 2 "bad-value --by:.*'cpu'.*device, queue, op" trace --by op,cpu
	refuses 2 "bad-value --stages:.*'disk'.*target, file, volume, array, queue, submit, device, complete.*, all" trace --stages disk
	refuses 2 "bad-value --with:.*'disk'.*mirror, background, errors, cpu, tcp, why, all" trace --with disk
	refuses 2 'conflicting-options --lean' trace --lean --stages all
	refuses 2 'conflicting-options --lean' trace --lean --with cpu
}

@test "a bad span of the history is named, and so is a history that is not there" {
	refuses 2 "missing-unit --since:.*'10'" diagnose --since 10
	refuses 2 "bad-value --until:.*'noon'" slow --since 1h --until noon
	refuses 2 'out-of-range --since' report --since 1h --until 2h
	refuses 2 'missing-option --until' top --until 1h
	refuses 2 'conflicting-options --from' why --since 1h --from file
	refuses 2 'missing-option --since' history save file
	refuses 2 "out-of-range --history-size:.*'1M'" export --history-size 1M
	refuses 1 "no-history $BATS_TEST_TMPDIR" history list --history "$BATS_TEST_TMPDIR"
	echo text >"$BATS_TEST_TMPDIR/history.db"
	refuses 1 'history-damaged history.db' diagnose --since 1h --history "$BATS_TEST_TMPDIR"
}

@test "an unknown device is one line, whatever its name holds" {
	refuses 1 "no-such-device 'nvme99n1'" trace -d nvme99n1
	refuses 1 "no-such-device '/dev/nvme99n1'" trace -d /dev/nvme99n1
	refuses 1 "no-such-device ''" trace -d ''
	refuses 1 'no-such-device .a\\x0ab' trace -d $'a\nb'
	refuses 1 no-such-device trace -d "$(printf 'x%.0s' {1..5000})"
	refuses 1 "no-such-device 'sda,sdb'.*-d" trace -d sda,sdb
	refuses 1 'not-a-block-device /dev/null' trace -d /dev/null
	refuses 1 'not-a-block-device /proc' trace -d /proc
}

@test "without privilege: one line, no command run, and an earlier recording kept" {
	local drop=()
	((EUID != 0)) || drop=(setpriv --bounding-set -all --inh-caps -all)
	echo earlier >"$BATS_TEST_TMPDIR/recording"
	run --separate-stderr "${drop[@]}" build/nvmescope trace -o "$BATS_TEST_TMPDIR/recording" -- echo ran
	assert_refused 1 needs-root
	assert_equal "$(<"$BATS_TEST_TMPDIR/recording")" earlier
	run --separate-stderr "${drop[@]}" build/nvmescope check
	assert_refused 1 needs-root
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

@test "every command, option, metric name and error id of a release is still there" {
	"$nvmescope" --list-options |
		awk -F '\t' '{ print $1, $2; sub(/ .*/, "", $1); print $1, $2 }' | assert_contract options
	grep -ohE 'nvmescope_[a-z_]+", TYPE_[A-Z]+' user/export/families.c user/model/device_fields.c | sed 's/", TYPE_/ /' | tr '[:upper:]' '[:lower:]' |
		assert_contract families
	# The argument before a call's format.
	cat user/*/*.[ch] | tr '\n\t' '  ' |
		grep -oE '(error_set|_refuse|_refuse_usage|_scan_report|_fail_as)\([^";]*"[a-z0-9]+(-[a-z0-9]+)*",' |
		cut -d '"' -f 2 | assert_contract errors
}
