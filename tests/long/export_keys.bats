#!/usr/bin/env bats
# `fabric`: keys and identity survive a boot, and a host that is removed loses its access.
# access.bats has TLS, timeouts and shutdown.
load ../lib/guest
load ../lib/access_suite

setup_file() {
	guest_start
	lab eval 'mount -t tmpfs -o mode=755 tmpfs /var/lib; fabric_link 1500'
}

teardown_file() {
	guest_stop
}

teardown() {
	target forget_exports
}

export_plain() {
	lab nvmescope fabric export /dev/lab/0 --nqn "$NQN" --listen 192.0.2.1 --host "$HOST_NQN" --no-filter "$@"
}

lab_set_by_hand() {
	local host=$NVMET/hosts/$HOST_NQN namespace=$SUBSYSTEM/namespaces/1
	nvme gen-dhchap-key -n "$HOST_NQN" | tee "$OUT/key" >"$host/dhchap_key"
	nvme gen-dhchap-key -n "$NQN" >"$host/dhchap_ctrl_key"
	echo 'hmac(sha512)' >"$host/dhchap_hash"
	echo ffdhe2048 >"$host/dhchap_dhgroup"
	echo 0 >"$namespace/enable"
	echo 11111111-1ec1-42f2-a2ea-40bb20a58221 >"$namespace/device_nguid"
	echo 2 >"$namespace/ana_grpid"
	echo 1 >"$namespace/enable"
	echo Ours >"$SUBSYSTEM/attr_model"
	echo 200 >"$SUBSYSTEM/attr_cntlid_max"
	echo 100 >"$SUBSYSTEM/attr_cntlid_min"
	mkdir "$NVMET/ports/1/ana_groups/2"
	echo non-optimized >"$NVMET/ports/1/ana_groups/2/ana_state"
	chmod 644 "$STATE/fabric.json"
}

@test "keys and identity set by hand are reported, saved by export, restored, and never shown" {
	if [[ $LAB_KERNEL == 6.1 ]]; then
		assert_key_keeps_it_closed ctrl_key
		return
	fi
	export_plain
	target lab_set_by_hand
	assert_findings "not-saved $NQN" "not-saved $NQN" "not-saved $HOST_NQN" 'not-saved 1' "key-readable $HOST_NQN"{,}
	assert_status_says "of host $HOST_NQN: dhchap_ctrl_key, dhchap_dhgroup, dhchap_hash, dhchap_key."
	assert_status_says "of namespace 1 of $NQN: ana_grpid, device_nguid."
	tree=$(lab target_tree)

	export_plain --json >"$OUT/export.txt"
	assert_findings
	lab clear_target
	lab nvmescope fabric restore --timeout 0 --json >"$OUT/restore.txt"
	assert_equal "$(lab target_tree)" "$tree"
	run -1 grep DHHC "$OUT"/{status,export,restore}.txt
	run -0 target eval 'umask 022; nvmescope fabric save >/run/saved; stat -c %a /run/saved $STATE/fabric.json $NVMET/hosts/*/*_key'
	assert_output $'600\n600\n600\n600'
	run -1 target connect_as "$HOST_NQN" "$NQN"
}

lab_two_hosts() {
	nvmescope fabric export /dev/lab/0 --nqn "$NQN" --listen 192.0.2.1 --host "$HOST_NQN" --host "$OTHER_HOST" --no-filter
	connect_as "$OTHER_HOST" "$NQN"
	peers >"$OUT/others"
	connect_as "$HOST_NQN" "$NQN"
}

@test "a connected host is removed only with --cut, which closes its sockets and no other's" {
	target lab_two_hosts
	target_refuses "host-connected 192.0.2.2.*$HOST_NQN" nvmescope fabric unexport "$NQN" --host "$HOST_NQN"
	assert_equal "$(target peers | wc -l)" 4
	target nvmescope fabric unexport "$NQN" --host "$HOST_NQN" --cut
	# Both hosts have one address. The removed one is refused when it comes back.
	target await_refusal "$HOST_NQN"
	assert_equal "$(target peers)" "$(<"$OUT/others")"
	target write_to "$NQN"

	target eval 'rm $SUBSYSTEM/allowed_hosts/$OTHER_HOST'
	assert_findings "removed-host-connected $OTHER_HOST" "not-restored $NQN" "unreachable $NQN"
	target nvmescope fabric unexport "$NQN" --host "$OTHER_HOST" --cut
	target await_refusal "$OTHER_HOST"
	assert_equal "$(target peers)" ''
}

@test "an export whose link has gone is reported, and so is one that no boot restores" {
	lab eval 'ln -s lab/2 /dev/lun; fabric_export /dev/lun 192.0.2.1; rm /dev/lun'
	assert_findings "not-saved $NQN" "path-gone $NQN" "any-host $NQN"
	run -1 grep -F '(null)' "$OUT/status.txt"
}

@test "an attribute that this kernel lacks is skipped and named, unless it may protect" {
	config() {
		jq -n --arg nqn "$NQN" "{ports: [{portid: 4, subsystems: [\$nqn],
			addr: {adrfam: \"ipv4\", traddr: \"192.0.2.1\", trsvcid: \"4420\", trtype: \"tcp\"}}],
			subsystems: [{nqn: \$nqn, attr: {allow_any_host: \"1\", vendor_id: \"0x1b36\"},
			namespaces: [{nsid: 1, enable: 1, device: {path: \"/dev/lab/0\"}, resv: {enable: \"$1\"}}]}]}" >"$OUT/target.json"
	}
	config 1
	if [[ $LAB_KERNEL == newest ]]; then
		lab nvmescope fabric export --config "$OUT/target.json" --allow-any-host --no-filter
		assert_equal "$(target eval 'cat $SUBSYSTEM/{attr_vendor_id,namespaces/1/resv_enable}')" $'0x1b36\n1'
		return
	fi
	run -1 lab nvmescope fabric export --config "$OUT/target.json" --allow-any-host --no-filter
	assert_output --partial "cannot set resv_enable for nsid 1, and cannot continue without it: this kernel's target has no such attribute"
	assert_equal "$(lab target_tree | grep -v discovery_nqn)" ''
	config 0
	run -0 lab nvmescope fabric export --config "$OUT/target.json" --allow-any-host --no-filter
	assert_output --partial "has no attr_vendor_id, so '0x1b36' was not set"
	assert_equal "$(target listeners)" 192.0.2.1:4420
}
