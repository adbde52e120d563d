#!/usr/bin/env bats
# The whole output of the commands that run from stored inputs. GOLDEN=update writes what they print now.
load ../lib/common
load ../lib/scenario
load ../lib/screen

GOLDEN_FOLDER=$ROOT/tests/golden

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	nvmescope=$ROOT/build/sanitized/nvmescope
	export TZ=UTC
	cp "$ROOT"/tests/recordings/*.json* "$GOLDEN_FOLDER/inputs/connect.pcap" .
	ln -s "$ROOT/tests/stored" stored
	mkdir history
	zcat stored/history/v1.db.gz >history/history.db
	tar -xf "$GOLDEN_FOLDER/inputs/capture.tar.gz" --no-same-owner
}

teardown() {
	screen_close
}

# assert_golden NAME: the file NAME is as expected/NAME.
assert_golden() {
	[[ ${GOLDEN:-} != update ]] || cp "$1" "$GOLDEN_FOLDER/expected/$1"
	diff --unified=1 "$GOLDEN_FOLDER/expected/$1" "$1"
}

# check_commands GREP_OPTION...: those lines of the list.
check_commands() {
	local words status failures=0
	while read -ra words; do
		status=0
		"$nvmescope" "${words[@]:1}" </dev/null >printed 2>messages || status=$?
		# A line for each value, so that a difference is easy to read.
		if [[ ${words[0]} == *.json ]]; then jq . printed; else cat printed; fi >"${words[0]}"
		echo "exit status $status" | cat messages - >>"${words[0]}"
		assert_golden "${words[0]}" || failures=$((failures + 1))
	done < <(grep -v '^#' "$GOLDEN_FOLDER/commands" | grep "$@")
	assert_equal "$failures" 0
}

@test "recordings, captures, results and policies give their stored text, JSON, CSV and HTML" {
	check_commands -v 'filter replay'
}

@test "a pcap gives its stored counts" {
	((EUID == 0)) || skip "loading the filter needs root"
	check_commands 'filter replay'
}

@test "top shows its stored screens of a recording" {
	screen_open 120 40 "$nvmescope" top --from troubles.jsonl -i 1h
	screen_shows '(REPLAY|END) ' ' DEVICE '
	# shellcheck disable=SC2154 # screen_shows sets it
	echo "$screen" >top.txt
	screen_keys Enter
	screen_shows '! DEVICE .*STATE'
	echo "$screen" >>top.txt
	assert_golden top.txt
}

@test "top steps through a stored history, and from one incident to the next" {
	screen_open 120 40 "$nvmescope" top --history history --since 2025-01-31 --until 2025-02-01 -i 1h
	screen_shows 'HISTORY .* to 2025-01-31T03:0' 'not recorded: 2025-01-31T00:00:00Z'
	screen_keys i
	screen_shows PAUSED 'critical: nvme0n1' STUCK
	echo "$screen" >top-history.txt
	screen_keys ']' 3
	screen_shows 'END ' drive-failing network-loss
	screen_keys 7
	screen_shows 'nvme4 .*192.0.2.1'
	screen_keys 1 '['
	screen_shows PAUSED '!drive-failing'
	assert_golden top-history.txt
}
