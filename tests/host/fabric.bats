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

KEY=DHHC-1:00:AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh+KfiaR:

# refuses STATUS 'ID [VALUES]' ARGUMENT...
refuses() {
	run --separate-stderr "$nvmescope" fabric "${@:3}" --dry-run --state-dir state
	assert_refused "$1" "$2"
	# shellcheck disable=SC2154 # bats sets it
	refute_regex "$stderr" AAEC
}

@test "a key goes from its file to the kernel, and into no command line, plan or error" {
	(umask 077 && echo "$KEY" >key)
	connect=(connect "$NQN" 192.0.2.1 --host-nqn "$NQN.host")
	run -0 "$nvmescope" fabric "${connect[@]}" --dhchap-key key --dry-run --json -- -i 2 -gG
	refute_output --partial AAEC
	assert_equal "$(jq -r '.findings[], (.steps[] | select(.id == "connect") | .path, (.value | split(",")[-3:][]))' <<<"$output" | xargs)" \
		'/dev/nvme-fabrics nr_io_queues=2 hdr_digest data_digest'
	for option in --dhchap-secret --tls-key; do
		run -0 "$nvmescope" fabric "${connect[@]}" --dry-run -- $option "$KEY"
		refute_output --partial AAEC
	done
	chmod 644 key
	run -0 "$nvmescope" fabric "${connect[@]}" --dhchap-key key --dry-run
	assert_line --partial 'warning: key-readable key'
	refuses 2 'bad-value --dhchap-key' "${connect[@]}" --dhchap-key "$KEY"
	refuses 1 'bad-key key:1:' "${connect[@]}" --tls-key key
	refuses 2 'missing-option --dhchap-key' "${connect[@]}" --dhchap-ctrl-key key

	export=(export /dev/md0 --nqn "$NQN" --listen 192.0.2.1)
	refuses 1 'key-missing key' "${export[@]}" --host "$NQN.1" --host "$NQN.2" --dhchap-key key
	refuses 1 'bad-key nqn.*1' "${export[@]}" --host "$NQN.1" --dhchap-key key --dhchap-ctrl-key key
	refuses 1 any-host-admitted "${export[@]}" --allow-any-host --dhchap-key key
}

@test "nvme-cli's options say who connects, however they are written, and the rest pass through" {
	run -0 "$nvmescope" fabric connect $NQN '[fe80::1%eth2]:4421' --dry-run -- -w192.0.2.2 -host-if eth2 --context x
	assert_output --partial "'--traddr=fe80::1%eth2' --trsvcid=4421"
	assert_output --partial '--host-traddr=192.0.2.2 --host-iface=eth2 --context x'
	refuses 2 "bad-address '192.0.2.1%eth2'" connect $NQN 192.0.2.1%eth2
	refuses 2 "bad-address 'fe80::1'" export /dev/md0 --nqn $NQN --listen fe80::1
	refuses 2 'missing-argument DEVICE' export --exact --nqn $NQN
	refuses 2 'conflicting-options --saved' connect --saved $NQN 192.0.2.1
	refuses 2 'conflicting-options --saved' connect --saved --persist
}

@test "a saved path is connected with all that it had, and disconnect forgets it" {
	install -D -m 600 "$ROOT/tests/stored/connections/v1.json" state/connections.json
	run -0 "$nvmescope" fabric connect --saved --dry-run --state-dir state
	assert_line --regexp 'hostnqn=nqn.2026-01.example:host1,.*ctrl_loss_tmo=3600,host_traddr=192.0.2.2,nr_io_queues=1$'
	assert_line --regexp 'traddr=fe80::1%h0,trsvcid=4421,.*-000000000001,queue_size=64,ctrl_loss_tmo=-1,host_iface=h0$'
	for changed in true false; do
		run -0 "$nvmescope" fabric disconnect nqn.2026-01.example:tls --state-dir state --json
		assert_equal "$(jq .changed <<<"$output")" $changed
	done
	assert_equal "$(jq -c .paths state/connections.json)" "$(jq -c '.paths[:1]' "$ROOT/tests/stored/connections/v1.json")"
}

@test "status says how each host authenticates, and warns of one without a key among those with one" {
	jq --arg key "$KEY" '.subsystems[0].allowed_hosts = ["a", "b"] | .hosts = [{nqn: "a", dhchap: {key: $key}}]' \
		"$ROOT/tests/stored/target/v1.json" >mixed.json
	run -3 "$nvmescope" fabric status --config mixed.json --check --json -o status.json
	assert_query status.json '.[0] | [.hosts[] | [.nqn, .authentication]] == [["a", "dhchap"], ["b", "none"]] and
		[.findings[] | [.id, .subject]] == [["unauthenticated", "b"]]'
	jq '.ports[0].addr += {tsas: "tls1.3", treq: "required"}' mixed.json >half.json
	run -3 "$nvmescope" fabric status --config half.json --check
	jq '.ports[].addr += {tsas: "tls1.3", treq: "required"}' mixed.json >tls.json
	run -0 "$nvmescope" fabric status --config tls.json --check
	assert_line --regexp ' b +tls$'
}
