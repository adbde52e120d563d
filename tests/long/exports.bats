#!/usr/bin/env bats
# `fabric`: what it refuses and leaves alone, nvmetcli's JSON, and the way back after a boot.
load ../lib/guest

NQN=nqn.2026-01.example:lab

setup_file() {
	LAB_SYSTEMD=1 guest_start
	lab lab_install
}

teardown_file() {
	guest_stop
}

teardown() {
	lab lab_reset
}

lab_install() {
	local unit
	mount -t tmpfs -o mode=755 tmpfs /var/lib
	install -D "$NVMESCOPE" /usr/local/bin/nvmescope
	for unit in nvmescope-{filter,fabric,tune}.service; do
		install -D -m 644 -t /usr/local/lib/systemd/system "tools/systemd/$unit"
		# The lab's systemd reaches none of the usual targets.
		mkdir -p "/run/systemd/system/$unit.d"
		printf '[Unit]\nDefaultDependencies=no\n' >"/run/systemd/system/$unit.d/lab.conf"
	done
	systemctl daemon-reload
	fabric_link 1500
	start_afresh
}

lab_reset() {
	disconnect_host
	clear_target
	nvmescope filter detach t0 &>/dev/null || true
	start_afresh
}

# refuses PATTERN ARGUMENT...: the target and the state stay as they were.
refuses() {
	local before
	before=$(lab lab_state)
	run --separate-stderr lab "${@:2}"
	assert_refused 1 "$1"
	assert_equal "$(lab lab_state)" "$before"
}

# A host that is removed from a subsystem stays, and on 6.12 has files with these defaults.
lab_state() {
	target_tree | sed -E '/dhchap_(dhgroup:null|hash:hmac\(sha256\))$/d'
	cat "$STATE"/fabric{.json,-policy.ini} 2>/dev/null || true
}

@test "a mounted array, a member, one in fstab and an address that is not here are refused" {
	lab create /dev/lab/{0..3} --assume-clean
	refuses 'device-mounted /srv/data0' export_to_host /dev/md/data0 --listen 192.0.2.1
	refuses 'device-has-holder md127' export_to_host /dev/lab/0 --listen 192.0.2.1
	lab umount /srv/data0
	refuses 'device-in-fstab /etc/fstab.*/srv/data0' export_to_host /dev/md/data0 --listen 192.0.2.1
	lab sed -i s/nofail/noauto/ /etc/fstab
	refuses 'cannot-listen 192.0.2.9' export_to_host /dev/md/data0 --listen 192.0.2.9
	refuses no-host-admitted nvmescope fabric export /dev/md/data0 --nqn $NQN --listen 192.0.2.1 --no-filter
	refuses empty-allowlist nvmescope fabric export /dev/md/data0 --nqn $NQN --listen 192.0.2.1 --host $NQN

	lab export_to_host /dev/md/data0 --listen 192.0.2.1
	refuses device-exported nvmescope fabric export /dev/md127 --nqn $NQN.2 --listen 192.0.2.1 --allow-any-host
	lab mount /srv/data0
	run -3 lab nvmescope fabric status --check
	assert_line '1. critical: exported-in-use md127'
}

@test "it adds to a live target, changes nothing there, and undoes a half-made export" {
	lab eval 'NQN=nqn.2026-01.example:theirs fabric_export /dev/lab/3 192.0.2.1'
	theirs=$(lab lab_state)
	refuses 'export-conflict attr_allow_any_host = 1' nvmescope fabric export /dev/lab/0 \
		--nqn nqn.2026-01.example:theirs --listen 192.0.2.1 --host $NQN --no-filter

	# The target cannot open a file on ramfs for direct I/O.
	lab mount --mkdir -t ramfs ramfs /run/ram
	lab truncate -s 8M /run/ram/image
	run -1 lab export_to_host /dev/lab/0 /run/ram/image --listen 192.0.2.1
	assert_output --regexp 'namespaces/2/enable: .*earlier steps were undone'
	assert_equal "$(lab lab_state)" "$theirs"

	lab export_to_host /dev/lab/0 --listen 192.0.2.1
	lab nvmescope fabric export /run/ram/image --nqn $NQN --buffered-io
	ours=$(lab lab_state)
	run -0 lab export_to_host /dev/lab/0 --listen 192.0.2.1
	assert_line --regexp '^Nothing to change: .* already in place.$'
	assert_equal "$(lab lab_state)" "$ours"

	lab connect_host 192.0.2.1 --queue-size 64 --multipath-policy numa --json -o "$OUT/connect.json" -- --nr-io-queues=1
	assert_query "$OUT/connect.json" '.[0].paths | length == 1 and all(.queue_size == 64 and .io_queues == 1 and .policy == "numa")'
	refuses 'host-connected 192.0.2.2' nvmescope fabric unexport $NQN
	refuses 'export-conflict --allow' nvmescope fabric export /dev/lab/1 --nqn $NQN.2 --listen 192.0.2.1 --host $NQN --no-filter
	echo '{"subsystems": [], "hosts": [{"nqn": "nqn.2026-01.example:host1", "dhchap": {"key": "DHHC-1:00:x:"}}]}' >"$OUT/key.json"
	refuses would-lock-out-host nvmescope fabric export --config "$OUT/key.json"
	lab nvmescope fabric export --nqn $NQN --host $NQN.guest --allow 192.0.2.9
	lab nvmescope fabric unexport $NQN --host $NQN.guest --allow 192.0.2.9 --nsid 2 --cut
	lab nvmescope fabric export /run/ram/image --nqn $NQN --buffered-io --uuid "$(grep -oP 'namespaces/2/device_uuid:\K.*' <<<"$ours")"
	assert_equal "$(lab lab_state | sort)" "$(sort <<<"$ours")"
	lab disconnect_host
	lab nvmescope fabric unexport $NQN
	assert_equal "$(lab lab_state)" "$theirs"
}

@test "nvmetcli's JSON goes in and comes out" {
	cat >"$OUT/in.json" <<-JSON
		{"hosts": [{"nqn": "db1"}],
		 "ports": [{"portid": "7", "subsystems": ["volume"], "param": {"inline_data_size": "-1", "pi_enable": "0"},
		   "addr": {"adrfam": "ipv4", "traddr": "192.0.2.1", "treq": "not specified", "trsvcid": 4421, "trtype": "tcp"},
		   "ana_groups": [{"grpid": 1, "ana": {"state": "optimized"}}, {"grpid": 2, "ana": {"state": "non-optimized"}}],
		   "referrals": [{"name": "peer", "enable": 1, "addr": {"adrfam": "ipv4", "traddr": "192.0.2.7", "trsvcid": "4420", "trtype": "tcp"}}]}],
		 "subsystems": [{"nqn": "volume", "allowed_hosts": ["db1"], "attr": {"allow_any_host": "0", "model": "Ours", "serial": "abc123"},
		   "namespaces": [{"nsid": 5, "enable": 1, "ana_grpid": 2,
		     "device": {"path": "/dev/lab/1", "uuid": "0B7E1C52-3F4A-4D69-8A11-5C2E9D7F6A30"}}]}]}
	JSON
	lab nvmescope fabric export --config "$OUT/in.json" --no-filter
	lab nvmescope fabric save -o "$OUT/out.json"
	assert_query "$OUT/out.json" '.[0] | .subsystems[0].attr.model == "Ours" and .ports[0].ana_groups[1].ana.state == "non-optimized" and
		.ports[0].portid == 7 and .ports[0].referrals[0].enable == 1 and
		(.subsystems[0].namespaces[0] | .nsid == 5 and .ana_grpid == 2 and .device.uuid == "0b7e1c52-3f4a-4d69-8a11-5c2e9d7f6a30")'
	tree=$(lab target_tree)
	lab nvmescope fabric unexport volume
	# A host stays, with any key that it has.
	assert_equal "$(lab target_tree | grep -vE '^./(discovery_nqn|hosts/)')" ''
	lab nvmescope fabric export --config "$OUT/out.json" --no-filter
	assert_equal "$(lab target_tree)" "$tree"
}

# What a boot leaves: no target, no filter, no array, and the kernel's own settings.
lab_forget_all() {
	clear_target
	rm -r /sys/fs/bpf/nvmescope-filter
	mdadm --stop --scan --quiet
	wait_for eval '! ip link show t0 | grep xdp >/dev/null'
}

lab_identity() {
	cat "/sys/kernel/config/nvmet/subsystems/$NQN"/{attr_serial,namespaces/1/device_uuid}
}

lab_boot() {
	ip addr del 192.0.2.1/24 dev t0
	systemctl start --no-block nvmescope-fabric
	wait_for eval '[[ $(systemctl show -P MainPID nvmescope-fabric) != 0 ]]'
	# Another array has taken its number and its name.
	make_array md127 1 /dev/lab/{2,3}
	mkdir -p /dev/md
	mdadm --assemble --quiet /dev/md5 /dev/lab/{0,1}
	ln -sf ../md127 /dev/md/data0
	ip addr add 192.0.2.1/24 dev t0
	wait_for systemctl is-active --quiet nvmescope-fabric
}

@test "after a boot the export waits for the filter, its array and its address, and has the same UUID" {
	lab create /dev/lab/{0,1} --assume-clean --no-fs
	lab export_to_host /dev/md/data0 --listen 192.0.2.1
	lab nvmescope filter attach t0 --policy /var/lib/nvmescope/fabric-policy.ini --enforce
	identity=$(lab lab_identity)
	run -0 lab systemctl is-enabled nvmescope-fabric

	lab lab_forget_all
	run -1 lab nvmescope fabric restore --timeout 0
	assert_line --partial 'port 1: the saved filter is not on t0'
	assert_equal "$(lab target_tree | grep -v discovery_nqn)" ''
	run -1 lab nvmescope fabric restore --timeout 0 --ignore-filter
	assert_line --partial '/dev/md/data0 is missing'
	assert_equal "$(lab ss -Hltn 'sport = 4420')" ''
	run -3 lab nvmescope fabric status --check
	assert_output --partial not-restored

	lab lab_boot
	assert_equal "$(lab lab_identity)" "$identity"
	assert_equal "$(lab cat /sys/kernel/config/nvmet/subsystems/$NQN/namespaces/1/device_path)" /dev/md5
	lab nvmescope fabric status --check
	lab connect_host 192.0.2.1
	assert_equal "$(lab eval 'cat "/sys/block/$(drive fabric)/uuid"')" "${identity#*$'\n'}"
}

lab_restore_with_late_array() {
	local restorer
	clear_target
	mdadm --stop --quiet /dev/md/data0
	"$NVMESCOPE" fabric restore >/dev/null &
	restorer=$!
	wait_for test -e "/sys/kernel/config/nvmet/subsystems/$NQN.early/namespaces/1" -a -e /sys/kernel/config/nvmet/ports/1
	sleep 2 # several tries
	ss -Hltn 'sport = 4420' | wc -l
	rm -f /dev/md/data0
	mdadm --assemble --scan --quiet
	wait "$restorer"
	ls /sys/kernel/config/nvmet/ports/1/subsystems
}

@test "a port stays closed until all its subsystems are ready, or the time is up" {
	lab create /dev/lab/{0,1} --assume-clean --no-fs
	lab nvmescope fabric export /dev/lab/2 --nqn $NQN.early --listen 192.0.2.1 --host $NQN --allow 192.0.2.2
	lab export_to_host /dev/md/data0 --listen 192.0.2.1
	run -0 lab lab_restore_with_late_array
	assert_output $'0\n'"$NQN"$'\n'"$NQN.early"
	lab eval 'clear_target; mdadm --stop --scan --quiet'
	run -1 lab nvmescope fabric restore --timeout 0
	assert_equal "$(lab ls /sys/kernel/config/nvmet/ports/1/subsystems)" $NQN.early
}

lab_boot_tuned() {
	echo 1 >/sys/block/nvme0n1/queue/rq_affinity
	echo 32 >/sys/block/nvme0n1/queue/read_ahead_kb
	sed -i 's/"boot_id": ".*"/"boot_id": "an earlier one"/' "$STATE/tuning.json"
	systemctl daemon-reload
	systemctl start nvmescope-tune
	cat /sys/block/nvme0n1/queue/{rq_affinity,read_ahead_kb}
}

@test "tuning returns at boot, and revert then goes back to what this boot had" {
	lab nvmescope tune apply --read-ahead 1M --persist
	run -0 lab systemctl is-enabled nvmescope-tune
	run -0 lab lab_boot_tuned
	assert_output $'2\n1024'
	lab nvmescope tune revert
	run -0 lab cat /sys/block/nvme0n1/queue/{rq_affinity,read_ahead_kb}
	assert_output $'1\n32'
	run -1 lab systemctl is-enabled nvmescope-tune
	lab test ! -e /var/lib/nvmescope/tune.conf
}
