# shellcheck shell=bash
# Source this in either guest of tools/lab/pair.
# shellcheck source=tools/lab/fabric.sh
. tools/lab/fabric.sh

# The target's addresses: over eth0, the same by IPv6, over a VLAN on it, and over eth1.
# shellcheck disable=SC2034 # for those who source this
PAIR_IPV4=192.0.2.1 PAIR_IPV6=2001:db8::1 PAIR_VLAN=203.0.113.1 PAIR_SECOND=198.51.100.1
HOST_NQN=nqn.2026-01.example:host1

# on_target COMMAND [ARGUMENT]...: runs it in the other guest, with its output and status. COMMAND
# may be a function of this file, or one whose name begins with `target_`.
on_target() {
	local job=$LAB_OUT/target-jobs/$SRANDOM status silent
	{
		echo "set -euo pipefail; PATH=/run/bin:\$PATH; . tools/lab/pair.sh"
		# shellcheck disable=SC2046 # one name per word
		declare -f on_target $(compgen -A function target_)
		echo "${@@Q}"
	} >"$job.new"
	mv "$job.new" "$job.sh"
	exec {silent}<> <(:)
	until [[ -e $job.status ]]; do read -r -t 0.1 -u "$silent" || true; done
	exec {silent}<&-
	cat "$job.out"
	cat "$job.err" >&2
	status=$(<"$job.status")
	rm -f "$job".*
	return "$status"
}

# pair_address NAME NUMBER MODULE: brings up this guest's ends, with wire-sized frames.
pair_address() {
	local link
	hostname "$1"
	modprobe -a virtio_net 8021q sch_netem "$3"
	for link in eth0 eth1; do
		ip link set dev $link mtu 9000 up
		ethtool -K $link gso off gro off >/dev/null
	done
	ip -batch - <<-END
		link add link eth0 name eth0.7 up type vlan id 7
		addr add 192.0.2.$2/24 dev eth0
		addr add 2001:db8::$2/64 dev eth0 nodad
		addr add 203.0.113.$2/24 dev eth0.7
		addr add 198.51.100.$2/24 dev eth1
	END
	# The guest reads this machine's files slowly.
	mkdir -p /run/bin
	cp build/nvmescope /run/bin
}

# pair_drive N: on the target, the kernel's name for its drive N.
pair_drive() {
	basename "$(readlink "/dev/lab/$1")"
}

pair_serve() {
	pair_address target 1 nvmet-tcp
	fabric_export /dev/lab/0 $PAIR_IPV4 $PAIR_IPV6 $PAIR_VLAN $PAIR_SECOND
}

# pair_up: in the initiator. The target then exports its drive 0 on all of its addresses.
pair_up() {
	on_target pair_serve &
	pair_address initiator 2 nvme-tcp
	PATH=/run/bin:$PATH
	wait $!
}

# pair_connect ADDRESS [nvme connect options]: the namespace becomes /dev/lab/fabric.
pair_connect() {
	nvme connect -t tcp -a "$1" -s 4420 -n "$NQN" --hostnqn $HOST_NQN \
		--hostid 00000000-0000-4000-8000-000000000001 "${@:2}" >/dev/null
	fabric_await_namespace
}
