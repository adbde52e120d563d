#!/usr/bin/env bats
# The filter in front of the kernel's target: closing its sockets, and the interfaces that reach it
# without the filter. Each claim is checked by connecting.
load ../lib/guest

setup_file() {
	guest_start -d 1
	guest lab_prepare
}

teardown_file() {
	guest_stop
}

teardown() {
	guest lab_reset
}

lab_prepare() {
	mount -t tmpfs -o mode=755 tmpfs /var/lib
	lab_fabric link 1500
	lab_fabric export /dev/lab/0 ::
	ip link add name t1 up type veth peer name h1 netns host
	ip -n host link set h1 up
}

lab_reset() {
	build/nvmescope filter detach t0 t1 >/dev/null
	rm -rf /sys/fs/bpf/nvmescope-filter /var/lib/nvmescope
}

lab_fabric() {
	# shellcheck source=tools/lab/fabric.sh
	. tools/lab/fabric.sh
	"fabric_$1" "${@:2}"
}

lab_enforce() {
	build/nvmescope filter attach "$@" --allow 203.0.113.7 --enforce >/dev/null 2>&1
}

lab_established() {
	awk '$2 ~ /:1144$/ && $4 == "01"' /proc/net/tcp6 | wc -l
}

lab_is_idle() {
	(($(lab_established) == 0))
}

# lab_probe ADDRESS: prints whether the host gets in, and the interfaces that status names.
# shellcheck disable=SC2016 # for the inner shell
lab_probe() {
	local outcome=open
	nsenter --net=/run/netns/host timeout "${2:-20}" bash -c 'exec 3<>"/dev/tcp/$0/4420"' "$1" 2>/dev/null || outcome=closed
	wait_for lab_is_idle
	build/nvmescope filter status --json >/run/status.json
	echo "$outcome $(grep -oE '"name":"[^"]*","reason":"[^"]*"' /run/status.json | cut -d '"' -f 4,8 | tr '"' : | xargs)"
}

# An ICReq and nothing more, so that no keep-alive timer ever ends the connection.
lab_idle_peer() {
	nsenter --net=/run/netns/host bash -c 'exec 3<>/dev/tcp/192.0.2.1/4420
		{ printf "\0\0\200\0\200\0\0\0"; head -c 120 /dev/zero; } >&3; head -c 128 <&3 >/dev/null
		touch /run/greeted; exec cat <&3' >/dev/null 2>&1 &
	wait_for rm /run/greeted 2>/dev/null
}

cut_peers() {
	build/nvmescope filter attach t0 --allow 192.0.2.2 --enforce >/dev/null 2>&1
	lab_idle_peer
	# A kernel that cannot close sockets.
	rmmod tcp_diag
	echo 'install tcp_diag /bin/false' >/etc/modprobe.d/lab.conf
	build/nvmescope filter reload --allow 192.0.2.9 --cut 192.0.2.2
	echo "without tcp_diag: $(lab_established)"
	rm /etc/modprobe.d/lab.conf

	build/nvmescope filter reload --allow 192.0.2.2 >/dev/null 2>&1
	lab_fabric connect 192.0.2.1 --nr-io-queues 1 --ctrl-loss-tmo 0
	build/nvmescope filter reload --allow 192.0.2.9 --cut 192.0.2.2
	echo "with it: $(lab_established)"
	# The host was told, and did not have to wait for a time-out.
	wait "$!" || true
	wait_for test ! -e /dev/lab/fabric
	build/nvmescope filter reload --allow 192.0.2.2 >/dev/null 2>&1
	lab_probe 192.0.2.1
}

@test "--cut closes nvmet's idle and live connections and leaves its port open, or says that it cannot" {
	run -0 guest cut_peers
	assert_line --partial "warning: cannot close connections: this kernel's tcp_diag module is missing; the filter drops all"
	assert_line 'without tcp_diag: 1'
	assert_line 'Closed 3 connections.'
	assert_line 'with it: 0'
	assert_line 'open t1:other_interface'
}

in_a_vrf() {
	ip link set t1 down
	ip link add blue up type vrf table 7
	ip link set t0 master blue
	sysctl -qw net.ipv4.tcp_l3mdev_accept=1
	build/nvmescope filter attach blue --generic --allow 203.0.113.7 --enforce 2>&1 || echo "exit $?"
	lab_enforce t1
	lab_probe 192.0.2.1
	sysctl -qw net.ipv4.tcp_l3mdev_accept=0
	lab_probe 192.0.2.1 2
	ip link del blue
}

# bats test_tags=long
@test "a VRF is refused, and its member is named only if the target serves that VRF" {
	run -0 guest in_a_vrf
	assert_line --index 0 --partial 'blue is a VRF, where the kernel never runs the filter'
	assert_equal "${lines[*]:1}" 'exit 1 open t0:on_path closed '
}

# lab_pair NAME NUMBER TARGET_ARGUMENTS HOST_ARGUMENTS: the target is 10.0.NUMBER.1.
lab_pair() {
	# shellcheck disable=SC2086 # words for ip
	ip link add name "$1" up $3 && ip -n host link add name "$1" up $4
	ip addr add "10.0.$2.1/24" dev "$1"
	ip -n host addr add "10.0.$2.2/24" dev "$1"
}

stacked() {
	ip link set t1 down
	lab_pair v5 5 'link t0 type vlan id 5' 'link h0 type vlan id 5'
	lab_enforce v5 --generic
	lab_probe 192.0.2.1
	build/nvmescope filter detach v5 >/dev/null
	lab_enforce t0
	lab_probe 10.0.5.1 2
	lab_pair ipip5 6 'type ipip local 10.0.5.1 remote 10.0.5.2' 'type ipip local 10.0.5.2 remote 10.0.5.1'
	lab_probe 10.0.6.1
	build/nvmescope filter status | grep ^Unfiltered
	ip link del ipip5
	ip link del v5
}

# bats test_tags=long
@test "the filter below a VLAN covers it, one on a VLAN covers no more, and an IP tunnel is named" {
	run -0 guest stacked
	assert_equal "${lines[*]:0:3}" 'open t0:on_path closed  open ipip5:tunnel'
	assert_line --index 3 --partial "'nvmescope filter attach ipip5 --tc'"
}

bonded() {
	modprobe bonding max_bonds=0
	ip link add name bond0 up type bond mode active-backup
	ip link add name t2 type veth peer name h2 netns host
	ip link set t1 down
	ip link set t1 master bond0
	ip link set t2 master bond0
	ip link add name v7 link bond0 up type vlan id 7
	ip addr add 10.0.7.1/24 dev v7
	ip -n host link add name v7 link h1 up type vlan id 7
	ip -n host addr add 10.0.7.2/24 dev v7
	lab_enforce t0
	lab_probe 10.0.7.1
	lab_enforce t2
	lab_probe 10.0.7.1
	build/nvmescope filter detach t2 >/dev/null
	lab_enforce bond0
	lab_probe 10.0.7.1 2
	ip link del bond0
}

# bats test_tags=long
@test "below a VLAN on a bond, the bond is named, then the member that is left, then nothing" {
	run -0 guest bonded
	assert_equal "${lines[*]}" 'open bond0:on_path open t1:bond_member closed '
}
