# For the guest suites that put the filter between the kernel's initiator and its target.

teardown_file() {
	guest_stop
}

teardown() {
	guest lab_reset
}

lab_filter() {
	build/nvmescope filter "$@"
}

lab_fabric() {
	# shellcheck source=tools/lab/fabric.sh
	. tools/lab/fabric.sh
	"fabric_$1" "${@:2}"
}

# One port for any address of both families, so that the links can come and go below it.
lab_export() {
	modprobe nvmet-tcp
	mount -t tmpfs -o mode=755 tmpfs /var/lib
	lab_fabric export /dev/lab/0 ::
}

lab_reset() {
	local controller link
	lab_filter reload --observe >/dev/null 2>&1 || true
	for controller in /sys/class/nvme/*/delete_controller; do
		[[ ! -e $controller ]] || echo 1 >"$controller"
	done
	rm -rf /sys/fs/bpf/nvmescope-filter /var/lib/nvmescope
	for link in bond0 t0 t1; do
		[[ ! -e /sys/class/net/$link ]] || ip link del dev $link
	done
	[[ ! -e /run/netns/host ]] || ip netns del host
}

lab_connect() {
	lab_fabric connect "$@"
	dmesg --clear
	ss -Htn state established | awk '{ print $4 }' | sort >/run/peers
}

lab_no_merges() {
	echo 2 >"/sys/block/$(basename "$(readlink /dev/lab/fabric)")/queue/nomerges"
	for path in /sys/block/nvme*c*n*; do echo 2 >"$path/queue/nomerges"; done
}

lab_fio() {
	fio_job /dev/lab/fabric --rw=randwrite --bssplit=4k/60:16k/25:128k/15 --size=4M --ioengine=libaio --iodepth=8 \
		--verify=crc32c --verify_fatal=1 --verify_state_save=0 "$@"
}

# A reconnect would have new source ports.
lab_conclude() {
	ss -Htn state established | awk '{ print $4 }' | sort | diff /run/peers -
	if dmesg | grep -iE 'nvme.*(recovery|reconnect|timeout|digest|fail)' >&2; then return 1; fi
	lab_filter status --json -o "$OUT/status.json"
}

assert_status() {
	assert_query "$OUT/status.json" ".[0] | $1"
}

# assert_unharmed [HOOK]
assert_unharmed() {
	assert_query "$OUT/fio.json" '.[0].jobs[0] | .error == 0 and .write.total_ios > 50 and .read.total_ios > 50'
	assert_status '.mode == "enforce" and .dropped == 0 and .reasons.allowed > 300 and .interfaces[0].xdp_mode == "'"${1:-native}"'"'
}

# Each connection began with an ICReq, and accounting saw exactly fio's writes.
assert_followed() {
	assert_status '.handshakes | .syn >= 3 and .icreq == .syn'
	assert_status '.initiators | length == 1 and (.[0] | .host_nqns == ["nqn.2026-01.example:host1"]
		and .lost_step_connections == 0 and .unfollowed_frames == 0 and .pdus.h2c_data > 0)'
	assert_equal "$(query "$OUT/status.json" '.[0].initiators[0].commands[] | select(.name == "write").count')" \
		"$(query "$OUT/fio.json" 'fio_totals("write").count')"
}
