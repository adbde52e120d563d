#!/usr/bin/env bats
# DH-HMAC-CHAP and TLS, through the enforcing filter. Debian's 6.1 has neither, and must refuse both.
# shellcheck disable=SC2016 # the guest expands these
load ../lib/guest
load ../lib/access_suite
load ../lib/hosts_suite

KEYS=$OUT/keys
exact=(fabric export --exact --nqn "$NQN" /dev/lab/0 --listen 192.0.2.1 --allow 192.0.2.0/29 --host "$HOST_NQN")

setup_file() {
	guest_start -d 1 -s 16
	make_keys
	fleet lab_prepare "$DEBIAN13"
}

teardown_file() {
	guest_stop
}

teardown() {
	lab dmesg >"$OUT/dmesg"
	target forget_exports
	assert_no_key_in "$OUT/dmesg"
}

lab_prepare() {
	mount -t tmpfs -o mode=755 tmpfs /var/lib
	fabric_link 1500
	add_hosts
	write_tlshd_conf
	cp tools/systemd/nvmescope-connect.service /etc/systemd/system
	setsid -f "$1/tlshd" --stderr &>>"$OUT/tlshd.log"
	on_host setsid -f "$1/tlshd" --stderr &>>"$OUT/tlshd.log"
}

# key_list FILE KEY...: for host1, host2...
key_list() {
	local n=0 key
	for key in "${@:2}"; do
		echo "nqn.2026-01.example:host$((++n)) $(cat "$KEYS/$key" 2>/dev/null || echo "$key")"
	done >"$KEYS/$1.list"
	chmod 600 "$KEYS/$1.list"
}

enforce() {
	lab nvmescope filter attach t0 --policy /var/lib/nvmescope/fabric-policy.ini --enforce
}

assert_authentication() {
	lab nvmescope fabric status --json -o "$OUT/status.json"
	assert_equal "$(query "$OUT/status.json" '[.[0].hosts[].authentication] | join(" ")')" "$1"
}

assert_old_key() {
	lab nvmescope fabric status --json -o "$OUT/status.json"
	assert_equal "$(query "$OUT/status.json" 'any(.[0].findings[]; .id == "old-key-connected")')" "$1"
}

# assert_cuts_later OPTION KEY: the host is connected with its old key, and the target has the new one.
assert_cuts_later() {
	assert_not_equal "$(target peers)" ''
	assert_old_key true
	assert_equal "$(fleet changed "${exact[@]}" "$1" "$KEYS/$2" --cut)" true
	assert_equal "$(target peers)" ''
	lab test ! -e /var/lib/nvmescope/fabric-old-keys.json
}

# assert_kernel_refuses OPTION KEY
assert_kernel_refuses() {
	run -1 lab nvmescope "${exact[@]}" "$1" "$KEYS/$2"
	assert_output --partial '[kernel-feature-missing]'
	assert_equal "$(target listeners)" ''
	lab nvmescope "${exact[@]}"
	run -1 fleet as_host 1 connect "$NQN" 192.0.2.1 "$1" "$KEYS/$2"
	assert_output --partial '[kernel-feature-missing]'
	assert_equal "$(fleet live_hosts)" ''
}

@test "only the right DH-HMAC-CHAP key connects, both ways, and no key is shown" {
	[[ $LAB_KERNEL != 6.1 ]] || { assert_kernel_refuses --dhchap-key dhchap1 && return; }
	key_list dhchap dhchap1 dhchap2 none
	key_list ctrl ctrl1 none none
	export=("${exact[@]}" --host "$OTHER_HOST" --host nqn.2026-01.example:host3 --dhchap-key "$KEYS/dhchap.list" --dhchap-ctrl-key "$KEYS/ctrl.list")
	lab nvmescope "${export[@]}" --json >"$OUT/export.txt"
	assert_equal "$(fleet changed "${export[@]}")" false
	enforce
	assert_authentication 'dhchap-mutual dhchap none'
	assert_findings 'unauthenticated nqn.2026-01.example:host3'

	run -1 fleet as_host 1 connect "$NQN" 192.0.2.1
	run -1 fleet as_host 1 connect "$NQN" 192.0.2.1 --dhchap-key "$KEYS/dhchap2"
	echo "$output" >"$OUT/refused.txt"
	run -1 fleet as_host 1 connect "$NQN" 192.0.2.1 --dhchap-key "$KEYS/dhchap1" --dhchap-ctrl-key "$KEYS/ctrl2"
	assert_equal "$(fleet live_hosts)" ''
	fleet as_host 1 connect "$NQN" 192.0.2.1 --dhchap-key "$KEYS/dhchap.list" --dhchap-ctrl-key "$KEYS/ctrl1" --json >"$OUT/connect.txt"
	target write_to "$NQN"
	assert_no_key_in "$OUT"/{export,refused,connect,status}.txt
	run -0 target eval 'stat -c %a $NVMET/hosts/$HOST_NQN/*_key /sys/class/nvme-fabrics/ctl/nvme*/dhchap*secret | sort -u'
	assert_output 600
	fleet_refuses 'would-drop-protection dhchap_key' nvmescope "${exact[@]}"
}

@test "a connected host's key changes only with --rekey or --cut, and a live path takes no other" {
	[[ $LAB_KERNEL != 6.1 ]] || { assert_kernel_refuses --dhchap-key dhchap1 && return; }
	lab nvmescope "${exact[@]}"
	fleet as_host 1 connect "$NQN" 192.0.2.1
	fleet_refuses 'would-lock-out-host --rekey' nvmescope fabric export --nqn "$NQN" --dhchap-key "$KEYS/dhchap1"
	fleet_refuses 'path-differs without' as_host 1 connect "$NQN" 192.0.2.1 --dhchap-key "$KEYS/dhchap1"
	fleet_refuses 'path-differs without.TLS' as_host 1 connect "$NQN" 192.0.2.1 --tls-key "$KEYS/tls1" --persist
	lab nvmescope fabric export --nqn "$NQN" --dhchap-key "$KEYS/dhchap1" --cut
	assert_equal "$(target peers)" ''
	lab nvmescope fabric disconnect "$NQN"

	fleet as_host 1 connect "$NQN" 192.0.2.1 --dhchap-key "$KEYS/dhchap1"
	kept=$(target peers)
	fleet_refuses 'path-differs another' as_host 1 connect "$NQN" 192.0.2.1 --dhchap-key "$KEYS/dhchap3"
	assert_equal "$(lab eval 'cat /sys/class/nvme-fabrics/ctl/nvme*/dhchap_secret')" "$(<"$KEYS/dhchap1")"
	lab nvmescope "${exact[@]}" --dhchap-key "$KEYS/dhchap3" --rekey
	target write_to "$NQN"
	assert_equal "$(target peers)" "$kept"
	assert_old_key true
	lab nvmescope fabric disconnect "$NQN"
	fleet as_host 1 connect "$NQN" 192.0.2.1 --dhchap-key "$KEYS/dhchap3"
	assert_old_key false
	assert_equal "$(fleet changed "${exact[@]}" --dhchap-key "$KEYS/dhchap3" --cut)" false
	lab eval 'nvmescope fabric disconnect $NQN; clear_target; nvmescope fabric restore'
	run -1 fleet as_host 1 connect "$NQN" 192.0.2.1 --dhchap-key "$KEYS/dhchap1"
	fleet as_host 1 connect "$NQN" 192.0.2.1 --dhchap-key "$KEYS/dhchap3"
}

# assert_saved_as_connected OPTION KEY [OPTION KEY]: host 1 is connected with these, and not saved.
assert_saved_as_connected() {
	local path=(as_host 1 connect "$NQN" 192.0.2.1)
	fleet_refuses 'path-differs not.given' "${path[@]}"
	fleet_refuses 'path-differs not.given' "${path[@]}" "${@:3}" --persist
	lab test ! -e /var/lib/nvmescope/connections.json
	fleet "${path[@]}" "$@" --persist
	run -0 fleet "${path[@]}" --persist
	assert_output --partial 'Nothing to change'
	target disconnect_host
	fleet on_host "$ROOT/build/nvmescope" fabric connect --saved
	assert_equal "$(fleet live_hosts)" host1
	target disconnect_host
	fleet "${path[@]}"
	assert_equal "$(fleet live_hosts)" host1
}

@test "a path is saved only with the DH-HMAC-CHAP keys that it has" {
	[[ $LAB_KERNEL != 6.1 ]] || { assert_kernel_refuses --dhchap-key dhchap1 && return; }
	keys=(--dhchap-ctrl-key "$KEYS/ctrl1" --dhchap-key "$KEYS/dhchap1")
	lab nvmescope "${exact[@]}" "${keys[@]}"
	fleet as_host 1 connect "$NQN" 192.0.2.1 "${keys[@]}"
	assert_saved_as_connected "${keys[@]}"
	lab sed -i "s|$(<"$KEYS/dhchap1")|$(<"$KEYS/dhchap3")|" /var/lib/nvmescope/connections.json
	lab nvmescope fabric status --json -o "$OUT/status.json"
	assert_query "$OUT/status.json" 'any(.[0].findings[]; .id == "not-saved" and (.evidence | test("another DH-HMAC-CHAP key")))'
	fleet_refuses 'path-differs another' as_host 1 connect "$NQN" 192.0.2.1 --persist
}

@test "a path is saved only with the TLS key that it has, also while it is down" {
	[[ $LAB_KERNEL != 6.1 ]] || { assert_kernel_refuses --tls-key tls1 && return; }
	lab nvmescope "${exact[@]}" --tls-key "$KEYS/tls1"
	fleet as_host 1 connect "$NQN" 192.0.2.1 --tls-key "$KEYS/tls1"
	assert_saved_as_connected --tls-key "$KEYS/tls1"
	lab nvmescope fabric close
	fleet wait_for eval '[[ -z $(live_hosts) ]]'
	if lab eval 'test -e /sys/class/nvme-fabrics/ctl/nvme*/tls_configured_key'; then
		fleet_refuses 'path-differs another' as_host 1 connect "$NQN" 192.0.2.1 --tls-key "$KEYS/tls3" --persist
		fleet as_host 1 connect "$NQN" 192.0.2.1 --tls-key "$KEYS/tls1" --persist
	else
		fleet_refuses 'cannot-read compared' as_host 1 connect "$NQN" 192.0.2.1 --tls-key "$KEYS/tls3" --persist
	fi
	fleet on_host "$ROOT/build/nvmescope" fabric connect --saved
	lab eval 'nvmescope fabric disconnect $NQN --force; nvmescope fabric unexport $NQN'
}

@test "--cut ends the connections with an old key after a run that was killed" {
	[[ $LAB_KERNEL != 6.1 ]] || { assert_kernel_refuses --dhchap-key dhchap1 && return; }
	lab nvmescope "${exact[@]}" --dhchap-key "$KEYS/dhchap1"
	fleet as_host 1 connect "$NQN" 192.0.2.1 --dhchap-key "$KEYS/dhchap1"
	# The step that repairs this mode comes between the new key and the cut.
	lab chmod 644 /var/lib/nvmescope/fabric.json
	fleet killed_in chmod /var/lib/nvmescope/fabric.json before "${exact[@]}" --dhchap-key "$KEYS/dhchap3" --cut
	assert_equal "$(target eval 'cat $NVMET/hosts/$HOST_NQN/dhchap_key')" "$(<"$KEYS/dhchap3")"
	assert_cuts_later --dhchap-key dhchap3
}

@test "--cut ends the connections with an old TLS key after --rekey" {
	[[ $LAB_KERNEL != 6.1 ]] || { assert_kernel_refuses --tls-key tls1 && return; }
	lab nvmescope "${exact[@]}" --tls-key "$KEYS/tls1"
	fleet as_host 1 connect "$NQN" 192.0.2.1 --tls-key "$KEYS/tls1"
	lab nvmescope "${exact[@]}" --tls-key "$KEYS/tls3" --rekey
	assert_cuts_later --tls-key tls3
	lab eval 'nvmescope fabric disconnect $NQN; nvmescope fabric unexport $NQN'
}

@test "only the right TLS key connects, also with nvme-cli, and a removed host's key is gone" {
	[[ $LAB_KERNEL != 6.1 ]] || { assert_kernel_refuses --tls-key tls1 && return; }
	key_list tls tls1 tls2
	export=("${exact[@]}" --host "$OTHER_HOST" --tls-key "$KEYS/tls.list")
	lab nvmescope "${exact[@]}"
	enforce
	assert_equal "$(fleet changed "${export[@]}") $(fleet changed "${export[@]}")" 'true false'
	assert_authentication 'tls tls'
	assert_findings

	fleet as_host 1 connect "$NQN" 192.0.2.1 --tls-key "$KEYS/tls1" --json >"$OUT/connect.txt"
	target write_to "$NQN"
	assert_query "$OUT/connect.txt" '[.[0].paths[].tls] == [true]'
	run -0 fleet as_host 1 connect "$NQN" 192.0.2.1 --tls-key "$KEYS/tls1"
	assert_output --partial 'Nothing to change'
	fleet_refuses 'path-differs another' as_host 1 connect "$NQN" 192.0.2.1 --tls-key "$KEYS/tls3"
	run -1 fleet as_host 2 connect "$NQN" 192.0.2.1
	run -1 fleet as_host 2 connect "$NQN" 192.0.2.1 --tls-key "$KEYS/tls3"
	fleet_refuses 'would-drop-protection TLS' nvmescope "${exact[@]}"
	lab nvmescope fabric export --nqn "$NQN" --listen 192.0.2.1:4421
	assert_authentication 'tls tls'

	# In one guest, nvme-cli puts its key in the target's keyring. It must be the one that was there.
	identity=$("$DEBIAN13/nvme" check-tls-key --keydata "$(<"$KEYS/tls2")" --hostnqn "$OTHER_HOST" --subsysnqn "$NQN" --identity 1)
	ours=$(target keyring read "$identity")
	assert_not_equal "$ours" none
	fleet on_host "$DEBIAN13/nvme" connect --transport tcp --traddr 192.0.2.1 --trsvcid 4420 --nqn "$NQN" --nr-io-queues 1 \
		--hostnqn "$OTHER_HOST" --hostid 00000000-0000-4000-8000-000000000002 --tls --tls-key "$(<"$KEYS/tls2")"
	lab "$DEBIAN13/nvme" check-tls-key --keydata "$(<"$KEYS/tls2")" --hostnqn "$OTHER_HOST" --subsysnqn "$NQN" --identity 1 --insert
	assert_equal "$(target keyring read "$identity") $(fleet live_hosts)" "$ours host1 host2"

	lab nvmescope fabric disconnect "$NQN" --host-nqn "$OTHER_HOST"
	lab nvmescope fabric unexport "$NQN" --host "$OTHER_HOST"
	assert_equal "$(target keyring read "$identity")" none
	target write_to "$NQN"
}
