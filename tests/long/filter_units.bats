#!/usr/bin/env bats
# kernels: 6.12
# The filter's units and its udev rule, under the real systemd and udevd.
load ../lib/guest

setup_file() {
	# Kept off the PATH, so that only this suite's guest has udev.
	[[ -d $NVMESCOPE_CACHE/udev ]] || unpack_package udev "$NVMESCOPE_CACHE/udev"
	# The virtio NIC is wired to nothing.
	LAB_SYSTEMD=1 LAB_QEMU_ARGS='-netdev hubport,id=nowhere,hubid=0 -device virtio-net-pci,netdev=nowhere,romfile=' guest_start -d 1
	guest lab_install "$NVMESCOPE_CACHE/udev"
}

teardown_file() {
	guest_stop
}

teardown() {
	guest lab_reset
}

lab_install() {
	local units=/usr/local/lib/systemd/system unit
	mount -t tmpfs -o mode=755 tmpfs /var/lib
	install -D build/nvmescope /usr/local/bin/nvmescope
	install -D -m 644 -t $units tools/systemd/nvmescope-filter*.service
	install -D -m 644 -t /usr/local/lib/udev/rules.d tools/systemd/*.rules
	# What nvmetcli's unit is to systemd: it opens the ports when it starts, and clears them when it stops.
	printf '[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/bin/touch /run/ports-open\nExecStop=/bin/mv /run/ports-open /run/cleared\n' >$units/nvmet.service
	# The lab's systemd reaches none of the usual targets.
	for unit in nvmet nvmescope-filter{,-required,-hotplug@}; do
		mkdir -p "/run/systemd/system/$unit.service.d"
		printf '[Unit]\nDefaultDependencies=no\n' >"/run/systemd/system/$unit.service.d/lab.conf"
	done
	systemctl mask --quiet --runtime network-online.target

	# The NIC gets its name from udev, as on a real node.
	install -D -m 644 /dev/stdin /etc/udev/rules.d/70-name.rules <<<'ACTION=="add", SUBSYSTEM=="net", DRIVERS=="virtio_net", NAME="storage0"'
	install -D "$(PATH=$1/usr/bin:$1/bin command -v udevadm)" /usr/local/bin/udevadm
	ln -s udevadm /usr/local/bin/systemd-udevd
	systemd-udevd --daemon 2>/dev/null
	# shellcheck source=tools/lab/fabric.sh
	. tools/lab/fabric.sh
	fabric_link 1500
	fabric_export /dev/lab/0 0.0.0.0
	modprobe virtio_net
	wait_for test -e /sys/class/net/storage0
}

lab_reset() {
	systemctl stop nvmet nvmescope-filter 'nvmescope-filter-hotplug@*'
	systemctl reset-failed
	lab_lose_filter
	rm -rf /var/lib/nvmescope/filter.state /run/cleared
}

lab_lose_filter() {
	rm -rf /sys/fs/bpf/nvmescope-filter
	wait_for eval '! ip link | grep xdp >/dev/null'
}

lab_has_filter() {
	[[ $(ip link show "$1" 2>/dev/null) == *prog/xdp* ]]
}

lab_reload_driver() {
	rmmod virtio_net
	modprobe virtio_net
	wait_for test -e /sys/class/net/storage0
}

lab_is_quiet() {
	udevadm settle
	[[ -z $(systemctl list-jobs --no-legend 'nvmescope-*') ]]
}

returning_interfaces() {
	nvmescope filter attach storage0 --allow 192.0.2.2 --enforce --accounting
	lab_reload_driver
	wait_for lab_has_filter storage0
	wait_for lab_is_quiet
	nvmescope filter status --json -o "$OUT/alone.json"

	# One that gets its name by hand, beside an interface that keeps the filter.
	ip link add name t1 type veth peer name h1
	nvmescope filter attach t1 --generic
	ip link del t1
	ip link add name new1 type veth peer name h1
	wait_for lab_is_quiet
	ip link set new1 name t1
	wait_for lab_has_filter t1
	wait_for lab_is_quiet
	nvmescope filter status --json -o "$OUT/both.json"
	ip link del t1
}

@test "an interface gets its filter back after a driver reload, or when it takes a saved name" {
	guest returning_interfaces
	assert_query "$OUT/alone.json" '.[0] | .mode == "enforce" and [.interfaces[].name] == ["storage0"]
		and .policy.accounting and .policy.listeners[0].allow == ["192.0.2.2/32"]'
	assert_query "$OUT/both.json" '[.[0].interfaces[] | [.name, .xdp_mode]] == [["storage0", "native"], ["t1", "generic"]]'
}

not_in_use() {
	nvmescope filter attach storage0 --allow 192.0.2.2 --enforce
	lab_lose_filter
	lab_reload_driver
	wait_for lab_is_quiet
	lab_has_filter storage0 || echo 'still without'
}

@test "a saved filter that nothing has attached since the boot stays off" {
	run -0 guest not_in_use
	assert_line 'still without'
}

# lab_boot: starts the units in one transaction, and prints whether the ports opened.
lab_boot() {
	systemctl stop nvmet nvmescope-filter
	rm -f /run/cleared
	lab_lose_filter
	systemctl start nvmescope-filter nvmet 2>/dev/null || true
	if [[ -e /run/ports-open ]]; then echo "$1: open"; else echo "$1: closed"; fi
}

boots() {
	local stranger
	systemctl disable --quiet nvmescope-filter
	nvmescope filter attach t0 --allow 192.0.2.9
	echo "observing: $(systemctl is-enabled nvmescope-filter)"
	nvmescope filter reload --enforce
	echo "enforcing: $(systemctl is-enabled nvmescope-filter)"
	systemctl daemon-reload
	nvmescope filter detach t0
	lab_boot 'nothing saved'
	ip link add name t1 type veth peer name h1
	nvmescope filter attach t0 t1 --allow 192.0.2.9 --enforce
	lab_lose_filter
	nsenter --net=/run/netns/host bash -c 'exec 3<>/dev/tcp/192.0.2.1/4420; touch /run/connected; exec cat <&3' >/dev/null 2>&1 &
	stranger=$!
	wait_for test -e /run/connected
	lab_boot 'a stranger came first'
	lab_has_filter t0
	wait "$stranger" || true
	systemctl restart nvmescope-filter
	systemctl stop nvmescope-filter
	[[ -e /run/cleared ]] || echo 'the target was not cleared'

	ip link del t1
	ip link add name t1 type bridge
	lab_boot 't1 refuses'
	nvmescope filter reload --observe
	lab_boot 't1 refuses, observing'
	ip link del t1
}

@test "nvmetcli's ports wait for an enforcing filter, and restarting the filter's unit leaves them alone" {
	run -0 guest boots
	assert_line 'observing: disabled'
	assert_line 'enforcing: enabled'
	assert_line 'nothing saved: open'
	assert_line 'a stranger came first: open'
	assert_line 'the target was not cleared'
	assert_line 't1 refuses: closed'
	assert_line 't1 refuses, observing: open'
}
