# shellcheck shell=bash
# Source this inside the guest. It joins the kernel's NVMe/TCP target (root namespace, link t0) and
# its initiator (namespace "host", link h0) by a veth pair that carries wire-sized frames.
NQN=nqn.2026-01.example:lab

# fabric_link MTU [VLAN]: the target is 192.0.2.1 and 2001:db8::1, the host .2 and ::2.
fabric_link() {
	local target=t0 host=h0
	modprobe -a veth 8021q nvmet-tcp nvme-tcp
	ip netns add host
	ip link add name t0 mtu "$1" type veth peer name h0 mtu "$1" netns host
	ethtool -K t0 tso off gso off txvlan off rxvlan off >/dev/null
	ip netns exec host ethtool -K h0 tso off gso off txvlan off rxvlan off >/dev/null
	ip link set dev t0 up
	ip -n host link set dev h0 up
	if [[ -n ${2:-} ]]; then
		target=t0.$2 host=h0.$2
		ip link add link t0 name "$target" up type vlan id "$2"
		ip -n host link add link h0 name "$host" up type vlan id "$2"
		ethtool -K "$target" tso off gso off >/dev/null
		ip netns exec host ethtool -K "$host" tso off gso off >/dev/null
	fi
	fabric_address "$target" "$host"
}

fabric_address() {
	ip addr add 192.0.2.1/24 dev "$1"
	ip addr add 2001:db8::1/64 dev "$1" nodad
	ip -n host addr add 192.0.2.2/24 dev "$2"
	ip -n host addr add 2001:db8::2/64 dev "$2" nodad
}

# fabric_bond MTU: as fabric_link, but each side has bond0, of t0 and t1 or of h0 and h1.
fabric_bond() {
	local bond=(link add name bond0 mtu "$1" up type bond mode balance-xor xmit_hash_policy layer3+4 miimon 100) i
	modprobe -a veth nvmet-tcp nvme-tcp
	modprobe bonding max_bonds=0
	ip netns add host
	ip "${bond[@]}"
	ip -n host "${bond[@]}"
	for i in 0 1; do
		ip link add name t$i mtu "$1" type veth peer name h$i mtu "$1" netns host
		ethtool -K t$i tso off gso off >/dev/null
		ip netns exec host ethtool -K h$i tso off gso off >/dev/null
		ip link set dev t$i master bond0
		ip -n host link set dev h$i master bond0
	done
	fabric_address bond0 bond0
}

# fabric_namespace NUMBER DEVICE: adds it to the subsystem $NQN.
fabric_namespace() {
	local namespace=/sys/kernel/config/nvmet/subsystems/$NQN/namespaces/$1
	mkdir "$namespace"
	echo -n "$2" >"$namespace/device_path"
	echo 1 >"$namespace/enable"
}

# fabric_subsystem DEVICE: makes the subsystem $NQN, on no port.
fabric_subsystem() {
	local subsystem=/sys/kernel/config/nvmet/subsystems/$NQN
	mkdir "$subsystem"
	echo 1 >"$subsystem/attr_allow_any_host"
	fabric_namespace 1 "$1"
}

# fabric_export DEVICE ADDRESS...: serves DEVICE on port 4420. The Nth address is nvmet's port N.
fabric_export() {
	local root=/sys/kernel/config/nvmet n=0 address port
	local subsystem=$root/subsystems/$NQN
	fabric_subsystem "$1"
	for address in "${@:2}"; do
		n=$((n + 1))
		port=$root/ports/$n
		mkdir "$port"
		echo "$address" >"$port/addr_traddr"
		echo tcp >"$port/addr_trtype"
		echo 4420 >"$port/addr_trsvcid"
		if [[ $address == *:* ]]; then echo ipv6; else echo ipv4; fi >"$port/addr_adrfam"
		ln -s "$subsystem" "$port/subsystems/"
	done
}

# fabric_connect ADDRESS [nvme connect options]: the namespace becomes /dev/lab/fabric.
fabric_connect() {
	ip netns exec host nvme connect -t tcp -a "$1" -s 4420 -n "$NQN" \
		--hostnqn nqn.2026-01.example:host1 --hostid 00000000-0000-4000-8000-000000000001 "${@:2}" >/dev/null
	fabric_await_namespace
}

# fabric_await_namespace [NSID NAME]: links /dev/lab/NAME to it. A device's number need not be its NSID.
# shellcheck disable=SC2120 # the suites pass them
fabric_await_namespace() {
	local tries disk
	for ((tries = 0; tries < 100; tries++)); do
		for disk in /sys/block/nvme*; do
			[[ -b /dev/${disk##*/} && $(<"$disk/device/subsysnqn") == "$NQN" ]] || continue
			[[ -z ${1:-} || $(<"$disk/nsid") == "$1" ]] || continue
			ln -sf "../${disk##*/}" "/dev/lab/${2:-fabric}"
			return
		done
		sleep 0.2
	done
	echo "fabric.sh: no namespace appeared" >&2
	return 1
}
