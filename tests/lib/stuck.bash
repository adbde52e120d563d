# For the guest: one request that a drive does not answer, while it serves the others.
# Boot it with nvme_core.io_timeout=600, since resetting such a drive hangs QEMU.
use_faults

# qemu_io N COMMAND
qemu_io() {
	qmp human-monitor-command "{\"command-line\":\"qemu-io -d nvme$1 \\\"$2\\\"\"}"
}

# busy_tags N: of the drive's first namespace, by the kernel's own list.
busy_tags() {
	mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
	cat "/sys/kernel/debug/block/$(drive "$1")"/hctx*/busy
}

# has_busy_tag N PATTERN
has_busy_tag() {
	[[ $(busy_tags "$1") == *.op=$2* ]]
}

# stick N read|write|flush|passthrough [COMMAND THAT SENDS IT]...: leaves it in flight, and its process in $stuck.
stick() {
	local disk=/dev/lab/$1 event=read_aio op=READ command
	command=(read_blocks "$disk" 1)
	case $2 in
	write) event=write_aio op=WRITE command=(dd if=/dev/zero "of=$disk" bs=4k count=1 seek=60000 oflag=direct status=none) ;;
	flush) event=flush_to_os op=FLUSH command=(sync "$disk") ;;
	passthrough) op=DRV_IN command=(nvme io-passthru "$disk" --opcode=2 --namespace-id=1 --data-len=512 --read --timeout=600000) ;;
	esac
	(($# == 2)) || command=("${@:3}")
	qmp blockdev-add "{\"driver\":\"blkdebug\",\"node-name\":\"e$1\",\"image\":\"b$1\"}"
	qmp blockdev-reopen "{\"options\":[{\"driver\":\"raw\",\"node-name\":\"d$1\",\"file\":\"e$1\"}]}"
	qemu_io "$1" "break $event stuck"
	"${command[@]}" >/dev/null 2>&1 &
	stuck=$!
	wait_for has_busy_tag "$1" "$op"
}

# unstick N
unstick() {
	qemu_io "$1" 'resume stuck'
	wait "$stuck"
	drive_mend "$1"
}

# while_stuck N KIND COMMAND...: gives the command's status.
while_stuck() {
	local status=0
	stick "$1" "$2"
	"${@:3}" || status=$?
	unstick "$1"
	return "$status"
}

# scheduler_of NAME
scheduler_of() {
	sed 's/.*\[\(.*\)\].*/\1/' "/sys/block/$1/queue/scheduler"
}
