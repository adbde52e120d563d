# For the guest's part of the tests with several initiators. Source it after access.bash.
# Host N is nqn.2026-01.example:hostN, at 192.0.2.(N + 1). Its keys are in $OUT/keys.

add_hosts() {
	local n
	for n in 3 4 5; do ip -n host addr add 192.0.2.$n/24 dev h0; done
}

on_host() {
	nsenter --net=/run/netns/host "$@"
}

# as_host N VERB ARGUMENT...: `fabric connect` or `disconnect`.
as_host() {
	local options=()
	[[ $2 != connect ]] || options=(-- --nr-io-queues=1)
	on_host "$NVMESCOPE" fabric "${@:2}" --host-nqn "nqn.2026-01.example:host$1" --host-traddr "192.0.2.$(($1 + 1))" "${options[@]}"
}

# Whether the target answers a SYN from that address.
answers() {
	on_host perl -MIO::Socket::INET -e 'exit !IO::Socket::INET->new(LocalAddr => $ARGV[0], PeerAddr => $ARGV[1], Timeout => 2)' "$@"
}

# The hosts' NQNs and states, by the last word of each.
live_hosts() {
	local controller
	for controller in /sys/class/nvme-fabrics/ctl/nvme*; do
		[[ ! -e $controller || $(<"$controller/state") != live ]] || sed 's/.*://' "$controller/hostnqn"
	done | sort | xargs
}

# Debian 13's tlshd needs to be told of the target's keyring.
write_tlshd_conf() {
	printf '%s\n' '[debug]' '[authenticate]' 'keyrings=.nvme' >/etc/tlshd.conf
}
