#!/usr/bin/env bats
# What `fabric` does with its options and files before it needs a target.
load ../lib/common

NQN=nqn.2026-01.example:a

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	nvmescope=$ROOT/build/sanitized/nvmescope
}

@test "connect asks for an hour of retries, or for what is given, and names a bad time" {
	run -0 "$nvmescope" fabric connect $NQN 192.0.2.1 --dry-run
	assert_output --partial ' --ctrl-loss-tmo=3600'
	run -0 "$nvmescope" fabric connect $NQN 192.0.2.1 --dry-run --ctrl-loss-tmo -1
	assert_output --partial ' --ctrl-loss-tmo=-1'
	for time in -2 1.5 soon '' 4294967296; do
		run --separate-stderr "$nvmescope" fabric connect $NQN 192.0.2.1 --dry-run --ctrl-loss-tmo "$time"
		assert_refused 2 "bad-value --ctrl-loss-tmo:.*'$time'"
	done
}

@test "a file's keys are not shown, even when they are wrong" {
	file=$ROOT/tests/stored/target/v1-keys.json
	run -0 "$nvmescope" fabric status --config "$file" --check --json
	refute_output --regexp 'DHHC|0a0b0c'
	jq '.subsystems[0].nvmescope_tls_keys[0] |= "x" + .' "$file" >tls.json
	jq '.hosts[0].dhchap.key += "\n"' "$file" >dhchap.json
	jq '.subsystems[0].nvmescope_tls_keys |= .[0]' "$file" >no-list.json
	jq '.hosts[0].dhchap.key |= [.]' "$file" >list.json
	for wrong in 'tls.json: .*nvmescope_tls_keys\[0\] is not a key' 'dhchap.json: .*dhchap.key is' \
		'no-list.json: .*nvmescope_tls_keys is a JSON string, and not a list' \
		'list.json: .*dhchap.key is a JSON array, and not text'; do
		run -1 "$nvmescope" fabric status --config "${wrong%%:*}"
		assert_output --regexp "$wrong"
		refute_output --regexp 'DHHC|0a0b0c'
	done
}
