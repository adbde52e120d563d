# shellcheck shell=bash
# Source this inside a guest started with LAB_FAULTS=1. QEMU's monitor is on the second serial port.
exec {QMP}<>/dev/ttyS1
stty -echo igncr <&"$QMP" # not raw: bash would read ahead and hand the rest to the next `read`
printf '\377\n' >&"$QMP"  # resets the parser, which got its own greeting echoed back

# qmp COMMAND [JSON]
qmp() {
	local line id=lab$SRANDOM
	echo "{\"execute\":\"$1\",\"id\":\"$id\",\"arguments\":${2:-"{}"}}" >&"$QMP"
	while read -r -t 20 -u "$QMP" line; do
		[[ $line == *\"$id\"* ]] || continue
		[[ $line == *'"return"'* ]] && return
		break
	done
	echo "qmp $1: ${line:-no answer}" >&2
	return 1
}
qmp qmp_capabilities 2>/dev/null || true # fails harmlessly when sourced again

# drive_limit N IOPS [BYTES_PER_SECOND]: 0 is no limit.
drive_limit() {
	qmp block_set_io_throttle \
		"{\"id\":\"nvme$1\",\"iops\":$2,\"bps\":${3:-0},\"iops_rd\":0,\"iops_wr\":0,\"bps_rd\":0,\"bps_wr\":0}"
}

# drive_freeze N: the first request still completes. Release the drive before the kernel's 30 s
# timeout, because resetting a frozen drive hangs QEMU itself.
drive_freeze() { drive_limit "$1" 0 1; }
drive_release() { drive_limit "$1" 0; }

# drive_break N read|write FIRST_SECTOR COUNT: status 0x281 for reads, 0x280 for writes.
drive_break() {
	local sector rules=
	for ((sector = $3; sector < $3 + $4; sector++)); do
		rules+=",{\"event\":\"$2_aio\",\"iotype\":\"$2\",\"errno\":5,\"sector\":$sector}"
	done
	qmp blockdev-add "{\"driver\":\"blkdebug\",\"node-name\":\"e$1\",\"image\":\"b$1\",\"inject-error\":[${rules#,}]}" &&
		qmp blockdev-reopen "{\"options\":[{\"driver\":\"raw\",\"node-name\":\"d$1\",\"file\":\"e$1\"}]}"
}

drive_mend() {
	qmp blockdev-reopen "{\"options\":[{\"driver\":\"raw\",\"node-name\":\"d$1\",\"file\":\"b$1\"}]}" &&
		qmp blockdev-del "{\"node-name\":\"e$1\"}"
}
