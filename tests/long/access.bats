#!/usr/bin/env bats
# `fabric`: TLS, other kernels' files, the filter, path timeouts, and the units at shutdown.
load ../lib/guest
load ../lib/access_suite

POLICY=/var/lib/nvmescope/fabric-policy.ini

setup_file() {
	LAB_SYSTEMD=1 guest_start
	lab lab_install
}

teardown_file() {
	guest_stop
}

teardown() {
	target forget_exports
}

lab_install() {
	local unit
	mount -t tmpfs -o mode=755 tmpfs /var/lib
	install -D "$NVMESCOPE" /usr/local/bin/nvmescope
	install -D -m 644 -t /usr/local/lib/systemd/system tools/systemd/nvmescope-fabric{,-close}.service
	# The lab's systemd reaches none of the usual targets.
	unit=/run/systemd/system/nvmescope-fabric.service.d
	mkdir -p $unit
	printf '[Unit]\nDefaultDependencies=no\nConflicts=shutdown.target\nBefore=shutdown.target\n' >$unit/lab.conf
	systemctl daemon-reload
	fabric_link 1500
	ip -n host addr add 192.0.2.3/24 dev h0
}

lab_export() {
	nvmescope fabric export /dev/lab/0 --nqn "$NQN" --listen 192.0.2.1 --host "$HOST_NQN" "$@"
}

lab_require_tls() {
	local port=$NVMET/ports/2
	rm "$port/subsystems/$NQN"
	echo tls1.3 >"$port/addr_tsas"
	echo "$1" >"$port/addr_treq"
	ln -s "$SUBSYSTEM" "$port/subsystems/"
}

@test "a port's TLS and its keys return, and a port that cannot have them stays closed" {
	if [[ $LAB_KERNEL == 6.1 ]]; then
		assert_stays_closed '.ports[0].addr += {tsas: "tls1.3", treq: "required"}' \
			"cannot set addr_tsas for portid 1, and cannot continue without it: this kernel's target has no TLS"
		return
	fi
	identity="NVMe0R01 $HOST_NQN $NQN" key=$(printf '%02x' {1..32})
	lab lab_export --listen 192.0.2.1:4421 --no-filter
	target lab_require_tls required
	target keyring add "$identity" "$key"
	assert_findings "not-saved $NQN" 'not-saved 2' 'no-tlshd node'
	assert_status_says 'a reboot would lose 1 and restore 0'
	assert_status_says 'of port 2: addr_treq, addr_tsas.'
	run -0 lab nvmescope fabric export --nqn "$NQN" --json
	refute_output --partial "$key"
	assert_findings 'no-tlshd node'
	tree=$(lab target_tree)
	target eval 'clear_target; keyring clear'
	lab nvmescope fabric restore --timeout 0
	assert_equal "$(lab target_tree)" "$tree"
	assert_equal "$(target keyring read "$identity")" "$key"

	# A restart of the unit does not put the saved key in the place of a newer one.
	newer=$(printf '%02x' {33..64})
	target keyring add "$identity" "$newer"
	lab nvmescope fabric restore --timeout 0
	assert_equal "$(target keyring read "$identity")" "$newer"
	assert_findings "not-saved $NQN" 'no-tlshd node'
	lab nvmescope fabric export --nqn "$NQN"

	target lab_require_tls 'not required'
	assert_findings 'protection-off 2' 'no-tlshd node'
	target_refuses 'export-conflict addr_treq = not required' nvmescope fabric export --nqn "$NQN"

	# Another subsystem on a saved port that is not live.
	lab clear_target
	lab nvmescope fabric export /dev/lab/1 --nqn "$NQN.2" --listen 192.0.2.1:4421 --host "$HOST_NQN" --no-filter
	assert_equal "$(target eval 'cat $NVMET/ports/2/addr_t{sas,req}')" $'tls1.3\nrequired'

	lab eval 'clear_target; sed -i s/tls1.3/tls1.9/ $STATE/fabric.json'
	run -1 lab nvmescope fabric restore --timeout 0
	assert_equal "$(target listeners)" 192.0.2.1:4420
}

@test "a list of hosts that was lifted by hand is saved only when that is said" {
	lab lab_export --no-filter
	target eval 'rm $SUBSYSTEM/allowed_hosts/*; echo 1 >$SUBSYSTEM/attr_allow_any_host'
	assert_findings "protection-off $NQN" "not-restored $NQN" "any-host $NQN"
	target_refuses no-host-admitted nvmescope fabric export --nqn "$NQN"
	lab eval 'nvmescope fabric save | nvmescope fabric export --config - --allow-any-host'
	assert_findings "any-host $NQN"
}

@test "what nvmetcli's unit restores counts as saved, and a file in memory does not" {
	lab eval 'fabric_export /dev/lab/0 192.0.2.1; mkdir -p /etc/nvmet /etc/systemd/system/multi-user.target.wants
		nvmescope fabric save -o /etc/nvmet/config.json; touch /etc/systemd/system/multi-user.target.wants/nvmet.service'
	assert_findings "any-host $NQN"
	target eval 'echo Ours >$SUBSYSTEM/attr_model; truncate -s 8M /run/image'
	lab nvmescope fabric export /run/image --buffered-io --nqn "$NQN.2" --listen 192.0.2.1 --host "$HOST_NQN" --no-filter
	assert_findings "file-in-memory $NQN.2" "not-saved $NQN" "any-host $NQN"
	lab rm /etc/systemd/system/multi-user.target.wants/nvmet.service
}

# lab_install_saved FILE
lab_install_saved() {
	install -d -m 700 "$STATE"
	install -m 600 "$1" "$STATE/fabric.json"
	truncate -s 8M /var/tmp/image
}

# saved_with FILTER: the release's file, for a file in the guest.
saved_with() {
	jq '.subsystems[0].namespaces[0] |= (del(.nvmescope_wwid) | .device.path = "/var/tmp/image" | .buffered_io = 1) | '"$1" \
		"$ROOT/tests/stored/target/v1.json" >"$OUT/saved.json"
	target forget_exports
	lab lab_install_saved "$OUT/saved.json"
}

@test "what the release saved is restored; 6.1 skips what 6.12 tunes, and opens nothing that needs a key or TLS" {
	saved_with '.subsystems[0].attr += {firmware: "6.12.122", ieee_oui: "0x000000"} | .hosts[0].dhchap = {hash: "hmac(sha256)"} |
		.ports[] |= (.param.max_queue_size = "1024" | .addr.tsas = "none")'
	run -0 lab nvmescope fabric restore --timeout 0 --json -o "$OUT/restore.json"
	assert_equal "$(target listeners)" $'192.0.2.1:4420\n[2001:db8::1]:4420'
	assert_equal "$(target eval 'cat $SUBSYSTEM/attr_serial')" f1f0608353d8752b9170
	skipped=$(query "$OUT/restore.json" '[.[0].findings[].evidence | capture("has no (?<name>[a-z_]+)").name] | unique | join(" ")')
	if [[ $LAB_KERNEL != 6.1 ]]; then
		assert_equal "$skipped" ''
		return
	fi
	assert_equal "$skipped" 'attr_firmware attr_ieee_oui dhchap_hash param_max_queue_size'

	saved_with '.ports[1].addr += {tsas: "tls1.3", treq: "required"}'
	run -1 lab nvmescope fabric restore --timeout 0
	assert_output --partial 'cannot set addr_tsas for portid 2'
	assert_equal "$(target listeners)" 192.0.2.1:4420
	# It accepts the setting all the same, and then serves a host that has no TLS.
	target eval 'rm $NVMET/ports/1/subsystems/*; echo tls1.3 >$NVMET/ports/1/addr_tsas; ln -s $SUBSYSTEM $NVMET/ports/1/subsystems/'
	target connect_as "$HOST_NQN" "$NQN"
	run -0 target findings
	assert_line 'protection-off 1'
	saved_with '.hosts[0].dhchap.key = "DHHC-1:00:c2VjcmV0:"'
	run -1 lab nvmescope fabric restore --timeout 0
	assert_output --partial 'cannot set dhchap_key'
	refute_output --partial DHHC
	assert_equal "$(target listeners)" ''
}

lab_change_by_hand() {
	mkdir "$NVMET/hosts/$OTHER_HOST" "$SUBSYSTEM/namespaces/7"
	ln -s "$NVMET/hosts/$OTHER_HOST" "$SUBSYSTEM/allowed_hosts/"
	rm "$SUBSYSTEM/allowed_hosts/$HOST_NQN"
	echo /dev/lab/1 >"$SUBSYSTEM/namespaces/7/device_path"
	echo 1 >"$SUBSYSTEM/namespaces/7/enable"
}

@test "hosts and namespaces changed by hand are saved as they are, and a link that moves is not followed" {
	lab ln -sfn lab/0 /dev/lun
	lab nvmescope fabric export /dev/lun --nqn "$NQN" --listen 192.0.2.1 --host "$HOST_NQN" --no-filter
	target lab_change_by_hand
	lab ln -sfn lab/2 /dev/lun
	assert_findings "not-saved $NQN"{,} "not-restored $NQN" "path-gone $NQN"
	lab nvmescope fabric export --nqn "$NQN"
	uuids=$(target eval 'cat $SUBSYSTEM/namespaces/{1,7}/device_uuid')
	lab clear_target
	target_refuses 'export-not-live 1' nvmescope fabric export /dev/lab/3 --nqn "$NQN"
	lab nvmescope fabric restore --timeout 0
	assert_equal "$(target eval 'ls $SUBSYSTEM/allowed_hosts; cat $SUBSYSTEM/namespaces/{1,7}/device_uuid')" "$OTHER_HOST"$'\n'"$uuids"
	assert_equal "$(target eval 'cat $SUBSYSTEM/namespaces/1/device_path')" "/dev/$(lab drive 0)"
	assert_findings
	lab systemctl disable nvmescope-fabric
	assert_findings 'not-at-boot node'
}

@test "a key set after its host connected is reported, and one that is changed is the one saved" {
	if [[ $LAB_KERNEL == 6.1 ]]; then
		assert_key_keeps_it_closed key
		return
	fi
	lab lab_export --no-filter
	target connect_as "$HOST_NQN" "$NQN"
	for _ in 1 2; do
		key=$(target eval 'nvme gen-dhchap-key -n $HOST_NQN | tee $NVMET/hosts/$HOST_NQN/dhchap_key')
		lab nvmescope fabric export --nqn "$NQN"
	done
	assert_findings "unauthenticated $HOST_NQN"
	lab eval 'disconnect_host; clear_target; nvmescope fabric restore --timeout 0'
	target connect_as "$HOST_NQN" "$NQN" "dhchap_secret=$key"
	target write_to "$NQN"
	assert_findings
}

@test "a host's other subsystem on the same port is not cut, and does not hold a removal up" {
	lab lab_export --host "$OTHER_HOST" --no-filter
	lab nvmescope fabric export /dev/lab/1 --nqn "$NQN.2" --listen 192.0.2.1 --host "$HOST_NQN" --no-filter
	target connect_as "$HOST_NQN" "$NQN.2"
	kept=$(target peers)
	target connect_as "$HOST_NQN" "$NQN"
	target nvmescope fabric unexport "$NQN" --host "$OTHER_HOST"
	target nvmescope fabric unexport "$NQN" --host "$HOST_NQN" --cut
	target await_refusal "$HOST_NQN"
	target nvmescope fabric unexport "$NQN"
	assert_equal "$(target peers)" "$kept"
	target write_to "$NQN.2"
}

lab_without_bpf() {
	setpriv --bounding-set -bpf,-sys_admin,-perfmon "$NVMESCOPE" "$@"
}

@test "where hosts' names cannot be read, --cut ends all the subsystem's connections, and the others return" {
	lab lab_export --host "$OTHER_HOST" --no-filter
	target connect_as "$HOST_NQN" "$NQN"
	target connect_as "$OTHER_HOST" "$NQN"
	target_refuses 'host-connected network namespace' nsenter --net=/run/netns/host /usr/local/bin/nvmescope \
		fabric unexport "$NQN" --host "$HOST_NQN"
	target_refuses host-connected lab_without_bpf fabric unexport "$NQN" --host "$HOST_NQN"
	target lab_without_bpf fabric unexport "$NQN" --host "$HOST_NQN" --cut
	target await_refusal "$HOST_NQN"
	target write_to "$NQN"
	assert_equal "$(target state_of "$OTHER_HOST")" live
}

@test "unexport --allow takes the address out of the running filter, or is refused" {
	lab lab_export --host "$OTHER_HOST" --allow 192.0.2.2 --allow 192.0.2.3
	target connect_as "$HOST_NQN" "$NQN"
	kept=$(target peers)
	target connect_as "$OTHER_HOST" "$NQN" host_traddr=192.0.2.3
	target_refuses "cut-ineffective --host.*$OTHER_HOST" \
		nvmescope fabric unexport "$NQN" --allow 192.0.2.3 --cut
	lab nvmescope filter attach t0 --allow 192.0.2.0/24 --enforce
	target_refuses 'other-policy-admits fabric-policy.ini' nvmescope fabric unexport "$NQN" --allow 192.0.2.3 --cut
	lab nvmescope filter reload --policy $POLICY
	target_refuses 'host-connected 192.0.2.3.*--cut' nvmescope fabric unexport "$NQN" --allow 192.0.2.3
	lab nvmescope fabric unexport "$NQN" --allow 192.0.2.3 --cut
	assert_equal "$(target peers)" "$kept"
	run -124 lab ip netns exec host timeout 3 perl -MIO::Socket::INET \
		-e 'IO::Socket::INET->new(PeerAddr => "192.0.2.1:4420", LocalAddr => "192.0.2.3")'
	target write_to "$NQN"
	lab disconnect_host
	assert_findings

	# A subsystem that goes leaves its addresses in the running filter.
	lab nvmescope fabric export /dev/lab/1 --nqn "$NQN.2" --listen 192.0.2.1 --host "$HOST_NQN" --allow 192.0.2.9
	lab nvmescope filter reload --policy $POLICY
	lab nvmescope fabric unexport "$NQN.2"
	assert_findings 'filter-admits tcp/192.0.2.1:4420'
}

lab_second_path() {
	ip link add name t1 up type veth peer name h1 netns host
	ip addr add 198.51.100.1/24 dev t1
	ip -n host link set dev h1 up
}

@test "status names an interface without the filter, and restore holds back only that interface's port" {
	lab lab_second_path
	lab lab_export --listen 198.51.100.1 --allow 192.0.2.2
	lab nvmescope filter attach t0 t1 --policy $POLICY --enforce
	assert_findings
	# As when its driver is reloaded.
	lab eval 'ip link del t1; lab_second_path'
	assert_findings 'filter-bypassed t1'{,}
	lab clear_target
	run -1 lab nvmescope fabric restore --timeout 0
	assert_output --partial 'port 2: the saved filter is not on t1'
	target_refuses 'filter-not-restored tcp/198.51.100.1:4420.*t1' nvmescope fabric export --nqn "$NQN"
	assert_equal "$(target listeners)" 192.0.2.1:4420
	lab eval 'nvmescope filter restore; nvmescope fabric restore --timeout 0'
	assert_equal "$(target listeners)" $'192.0.2.1:4420\n198.51.100.1:4420'
	lab eval 'nvmescope filter detach t1; ip link del t1'
}

lab_loss_timeout() {
	connect_host 192.0.2.1 "$@" >/dev/null
	cat /sys/class/nvme-fabrics/ctl/nvme*/ctrl_loss_tmo
}

@test "a path outlasts a target's reboot, also one that was there, unless a timeout was chosen" {
	lab lab_export --no-filter
	assert_equal "$(lab lab_loss_timeout)" 3600
	assert_equal "$(lab lab_loss_timeout --ctrl-loss-tmo 95) $(lab lab_loss_timeout)" '100 100'
	assert_equal "$(lab lab_loss_timeout --ctrl-loss-tmo 600) $(lab lab_loss_timeout)" '600 3600'
	lab disconnect_host
	assert_equal "$(lab lab_loss_timeout --ctrl-loss-tmo -1)" off
	lab disconnect_host
	assert_equal "$(lab lab_loss_timeout -- --ctrl-loss-tmo=30)" 30
}

# systemd is "stopping" while shutdown.target is queued. This unit holds it there, and ends nothing.
lab_begin_shutdown() {
	printf '%s\n' '[Unit]' DefaultDependencies=no {Wants,Before}=shutdown.target \
		'[Service]' Type=oneshot 'ExecStart=sleep infinity' >/run/systemd/system/hold.service
	systemctl daemon-reload
	systemctl start --no-block hold
	wait_for eval '[[ $(systemctl show -P ActiveState nvmescope-fabric-close) == inactive ]]'
}

lab_call_off_shutdown() {
	systemctl cancel
	systemctl stop hold
}

@test "the ports close at shutdown and not at a restart, and a host's write waits for them" {
	lab lab_export --no-filter
	target connect_as "$HOST_NQN" "$NQN"
	target write_to "$NQN"
	lab wait_for systemctl is-active --quiet nvmescope-fabric-close
	run -0 lab lab_export --no-filter
	assert_line --regexp '^Nothing to change: .* already in place.$'
	# In the boot of the first export, nvmescope-fabric.service has never run.
	lab lab_begin_shutdown
	assert_equal "$(target listeners)" ''
	lab lab_call_off_shutdown
	target eval 'write_to $NQN & systemctl start nvmescope-fabric; wait $!'

	connections=$(target peers)
	lab systemctl restart nvmescope-fabric nvmescope-fabric-close
	assert_equal "$(target peers)" "$connections"
	lab systemctl stop nvmescope-fabric-close
	lab eval 'lab_begin_shutdown; wait_for eval "[[ \$(systemctl show -P ActiveState nvmescope-fabric) == inactive ]]"'
	assert_equal "$(target listeners)" ''
	lab lab_call_off_shutdown
}
