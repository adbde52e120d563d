# For the guest's part of the provisioning tests. Source it after scenario.bash.
# shellcheck source=tools/lab/fabric.sh
. tools/lab/fabric.sh
HOST_NQN=nqn.2026-01.example:host1
STATE=/var/lib/nvmescope

nvmescope() {
	"$NVMESCOPE" "$@"
}

# token_of ARGUMENT...: the token that nvmescope shows for them.
token_of() {
	local shown
	shown=$(nvmescope "$@")
	echo "${shown##* }"
}

# create ARGUMENT...: plans, and builds with the plan's token.
create() {
	nvmescope array create "$@" --token "$(token_of array plan "$@")"
}

# replace ARGUMENT...
replace() {
	nvmescope array replace "$@" --token "$(token_of array replace "$@" --dry-run)"
}

# md_of NAME: the kernel's name for /dev/md/NAME.
md_of() {
	basename "$(readlink "/dev/md/$1")"
}

# md_reads NAME ATTRIBUTE VALUE
md_reads() {
	[[ $(<"/sys/block/$(md_of "$1")/md/$2") == "$3" ]]
}

is_whole() {
	md_reads "$1" degraded 0 && md_reads "$1" sync_action idle
}

# serial_in NAME SLOT
serial_in() {
	local serial
	read -r serial <"/sys/block/$(md_of "$1")/md/rd$2/block/device/serial"
	echo "$serial"
}

# node_of SERIAL
node_of() {
	echo "/dev/$(drive "${1#LAB}")"
}

# Stops every array, and leaves the lab's drives and the node's files as they were at boot.
start_afresh() {
	local path
	for path in /srv/*; do
		! mountpoint -q "$path" || umount "$path"
	done
	mdadm --stop --scan --quiet || true
	for path in /dev/lab/[0-9]*; do
		[[ ! -b $path ]] || blkdiscard --force --zeroout "$path" 2>/dev/null
	done
	rm -rf /srv/* "$STATE" /etc/mdadm.conf /etc/mdadm /dev/md
	: >/etc/fstab
}

# Sectors written to the lab's drives, or discarded, since the boot.
sectors_written() {
	local path fields total=0
	for path in /sys/block/nvme*/stat; do
		read -ra fields <"$path"
		total=$((total + fields[6] + fields[13]))
	done
	echo "$total"
}

# unwritten COMMAND...: its status, or 99 if anything was written meanwhile.
unwritten() {
	local before status=0
	sync
	before=$(sectors_written)
	"$@" || status=$?
	sync
	[[ $(sectors_written) == "$before" ]] || return 99
	return "$status"
}

# The target's configuration, as the kernel has it.
target_tree() {
	(cd /sys/kernel/config/nvmet && find . -type l | sort && { grep -rs . . || true; } | sort)
}

# As a boot does. It takes none of nvmescope's code.
clear_target() {
	local nvmet=/sys/kernel/config/nvmet
	find $nvmet -type l -delete
	find $nvmet -mindepth 4 -maxdepth 4 -type d ! -path '*/ana_groups/1' -delete
	find $nvmet -mindepth 2 -maxdepth 2 -type d -delete
}

export_to_host() {
	nvmescope fabric export "$@" --nqn "$NQN" --host "$HOST_NQN" --allow 192.0.2.2 --allow 2001:db8::2
}

# The namespace becomes /dev/lab/fabric.
connect_host() {
	local disk
	ip netns exec host "$NVMESCOPE" fabric connect "$NQN" --host-nqn "$HOST_NQN" "$@"
	for disk in /sys/block/nvme*; do
		[[ ! -b /dev/${disk##*/} || $(<"$disk/device/subsysnqn") != "$NQN" ]] || ln -sf "../${disk##*/}" /dev/lab/fabric
	done
}

disconnect_host() {
	local path
	for path in /sys/class/nvme/*/delete_controller; do
		[[ ! -e $path ]] || echo 1 >"$path"
	done
}

# Hides the checkout and the compiler, for a guest with systemd. Only the tests' helpers stay.
strip_node() {
	local folder unit
	for folder in ansible bpf build docs user vmlinux tools/systemd /usr/include /usr/lib/gcc /usr/lib/llvm-*; do
		mount -t tmpfs tmpfs "$folder"
	done
	rm -f /usr/bin/{cc,gcc*,clang*,*-linux-gnu-gcc*} /usr/sbin/policy-rc.d
	for unit in export filter fabric tune; do
		# The lab's systemd reaches none of the usual targets.
		mkdir -p "/run/systemd/system/nvmescope-$unit.service.d"
		printf '[Unit]\nDefaultDependencies=no\n' >"/run/systemd/system/nvmescope-$unit.service.d/lab.conf"
	done
	fabric_link 1500
}
