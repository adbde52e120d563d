# For the guest's part of the tests of who may use an export. Source it after provision.bash.
# shellcheck disable=SC2034 # the suites use these
NVMET=/sys/kernel/config/nvmet
SUBSYSTEM=$NVMET/subsystems/$NQN
OTHER_HOST=nqn.2026-01.example:host2

# findings: each warning or worse of `fabric status` as "ID SUBJECT", then the exit status of --check.
findings() {
	local status=0 text
	text=$(nvmescope fabric status --check) || status=$?
	echo "$text" >"$OUT/status.txt"
	sed -nE 's/^[0-9]+\. (warning|critical): //p' <<<"$text"
	echo "exit $status"
}

# connect_as HOST SUBSYSTEM [KEY=VALUE]: nvme-cli would make only one path, whatever the host's name.
connect_as() {
	local id
	id=$(md5sum <<<"$1")
	nsenter --net=/run/netns/host tee /dev/nvme-fabrics >/dev/null \
		<<<"transport=tcp,traddr=192.0.2.1,trsvcid=4420,nqn=$2,hostnqn=$1,hostid=00000000-0000-4000-8000-${id:0:12},nr_io_queues=1,reconnect_delay=1${3:+,$3}"
}

# disk_of SUBSYSTEM
disk_of() {
	local disk
	for disk in /sys/block/nvme*; do
		[[ -b /dev/${disk##*/} && $(<"$disk/device/subsysnqn") == "$1" ]] || continue
		echo "/dev/${disk##*/}"
		return
	done
	return 1
}

# write_to SUBSYSTEM
write_to() {
	wait_for disk_of "$1" >/dev/null
	dd if=/dev/zero of="$(disk_of "$1")" bs=4k count=1 oflag=direct conv=nocreat status=none
}

# state_of HOST: of each of its controllers.
state_of() {
	local controller
	for controller in /sys/class/nvme-fabrics/ctl/nvme*; do
		[[ $(cat "$controller/hostnqn" 2>/dev/null) != "$1" ]] || cat "$controller/state"
	done
}

was_refused() {
	[[ $(dmesg) == *"connect by host $1 for subsystem $NQN not allowed"* ]]
}

# await_refusal HOST: until $NQN has turned it away. Then it stops trying, which 6.1 would not.
await_refusal() {
	local controller
	wait_for was_refused "$1"
	for controller in /sys/class/nvme-fabrics/ctl/nvme*; do
		[[ $(cat "$controller"/{hostnqn,subsysnqn} 2>/dev/null) != "$1"$'\n'"$NQN" ]] ||
			echo 1 >"$controller/delete_controller" || true
	done
}

# The peer of each of the target's connections.
peers() {
	ss -Htn state established '( sport = :4420 )' | awk '{ print $4 }' | sort
}

listeners() {
	ss -Hltn '( sport >= :4420 and sport <= :4429 )' | awk '{ print $4 }' | sort
}

# keyring add IDENTITY HEX | keyring read IDENTITY | keyring clear: on .nvme, with x86-64's calls.
keyring() {
	perl -e 'my ($ring, $verb, $identity, $hex) = @ARGV;
		my ($type, $bytes) = ("psk", $hex ? pack("H*", $hex) : "\0" x 64);
		$ring = hex $ring;
		syscall(250, 8, $ring, -2) == 0 or die "link: $!";
		exit(syscall(250, 7, $ring) < 0) if $verb eq "clear";
		exit(syscall(248, $type, $identity, $bytes, length $bytes, $ring) < 0) if $verb eq "add";
		my $size = syscall(250, 11, syscall(250, 10, $ring, $type, $identity, 0), $bytes, 64);
		print $size > 0 ? unpack("H*", substr($bytes, 0, $size)) : "none", "\n"' \
		"$(awk '$9 == ".nvme:" { print $1 }' /proc/keys)" "$@"
}

forget_exports() {
	disconnect_host
	clear_target
	dmesg --clear
	nvmescope filter detach t0 &>/dev/null || true
	rm -rf "$STATE"
}
