#!/usr/bin/env bats
# Each kind of stacked device and each request op, against /sys/block/*/stat. One exporter runs
# throughout; each case compares what it and the kernel counted on every disk, and the node's totals.
# shellcheck disable=SC2153 # ROOT is common.bash's
load ../lib/guest

setup_file() {
	guest_start
	guest lab_start
}

teardown_file() {
	guest_stop
}

lab_start() {
	# shellcheck source=tests/lib/exporter.bash
	. tests/lib/exporter.bash
	modprobe -a loop dm-mod dm-multipath dm-round-robin
	exporter_start --compact
	disown
	echo "$exporter_url" >/run/url
}

lab_tidy() {
	local round
	local namespace=/sys/kernel/config/nvmet/subsystems/nqn.2026-01.example:lab/namespaces/1
	if [[ -e $namespace ]]; then
		nvme disconnect-all
		echo 0 >$namespace/enable
	fi
	if [[ -e /sys/block/bcache0 ]]; then
		echo 1 >/sys/block/bcache0/bcache/stop
		wait_for test ! -e "/sys/block/$(drive 1)/bcache"
	fi
	for round in 1 2; do
		losetup --detach-all
		dmsetup remove_all --noudevsync
		for array in md{2,1,0}; do [[ ! -e /sys/block/$array ]] || mdadm --stop --quiet "/dev/$array" 2>/dev/null || ((round == 1)); done
	done
}

lab_kernel_counts() {
	grep -H . /sys/block/*/stat | awk '{ gsub("/sys/block/|/stat:", " "); printf "{\"disk\":\"%s\",", $1
		printf "\"read\":[%d,%d],\"write\":[%d,%d],\"discard\":[%d,%.0f],\"flush\":[%d,0],\"busy\":%d}\n",
			$2, $4 * 512, $6, $8 * 512, $13, $15 * 512, $17, $10 }'
}

# lab_reading NAME: both sides' counts, at a moment when no I/O ends.
lab_reading() {
	lab_kernel_counts >"$OUT/$1.kernel"
	curl --silent --show-error --fail --noproxy '*' --output "$OUT/$1.metrics" "$(</run/url)"
	[[ $(lab_kernel_counts) == "$(<"$OUT/$1.kernel")" ]] && ! grep -q '"busy":[1-9]' "$OUT/$1.kernel"
}

# lab_measure COMMAND...
lab_measure() {
	wait_for lab_reading before
	"$@"
	wait_for lab_reading after
}

# changes: $OUT/changes.json has a line for each disk that the exporter traces and that did I/O, with
# [count, bytes] by op under `kernel` and `ours`; and a last line with the node's totals and the losses.
changes() {
	local wanted='^nvmescope_((node_)?io_(bytes_total|latency_seconds_count)|lost_events_total|device_traced)'
	jq -L "$ROOT/tests/lib" -nc --rawfile before <(grep -E "$wanted" "$OUT/before.metrics") \
		--rawfile after <(grep -E "$wanted" "$OUT/after.metrics") \
		--slurpfile first "$OUT/before.kernel" --slurpfile last "$OUT/after.kernel" \
		'include "accounting"; changes($before; $after; $first; $last)' >"$OUT/changes.json"
	cat "$OUT/changes.json"
}

assert_changes() {
	assert_query "$OUT/changes.json" "$@"
}

# 40 reads and 40 writes of 4 KiB, 2 of each of 192 KiB from the middle of a chunk, and 3 fsyncs.
lab_work() {
	xfs_io -d -c 'pwrite -q -b 4k 0 160k' -c fsync -c 'pwrite -q -b 192k 1028k 384k' -c fsync -c fsync \
		-c 'pread -q -b 4k 0 160k' -c 'pread -q -b 192k 1028k 384k' "$1"
}

# lab_map NAME TABLE
lab_map() {
	dmsetup create "$1" --noudevsync --table "0 65536 $2"
	dmsetup mknodes
	top=/dev/mapper/$1
}

# lab_array NAME LEVEL DEVICE...
lab_array() {
	make_array "$@" || [[ $2 == linear ]]
	top=/dev/$1
}

lab_stack_drive() { top=/dev/lab/0; }
lab_stack_raid0() { lab_array md0 0 /dev/lab/[0-3]; }
lab_stack_raid1() { lab_array md0 1 /dev/lab/[01]; }
lab_stack_raid10() { lab_array md0 10 /dev/lab/[0-3]; }
lab_stack_raid5() { lab_array md0 5 /dev/lab/[0-3]; }
lab_stack_dm_linear() { lab_map a 'linear /dev/lab/0 2048'; }
lab_stack_dm_striped() { lab_map a 'striped 2 128 /dev/lab/0 0 /dev/lab/1 0'; }
lab_stack_dm_multipath() { lab_map a 'multipath 0 0 1 1 round-robin 0 1 1 /dev/lab/0 1'; }

lab_stack_partition() {
	addpart /dev/lab/3 1 2048 65536
	top=/dev/$(drive 3)p1
}

lab_stack_md_linear() {
	modprobe linear 2>/dev/null || modprobe md-linear 2>/dev/null || return 0
	mdadm --build /dev/md0 --quiet --level=linear --raid-devices=2 /dev/lab/[01]
	top=/dev/md0
}

lab_stack_md_partition() {
	lab_stack_raid1
	addpart /dev/md0 1 2048 65536
	top=/dev/md0p1
}

lab_stack_md_on_md() {
	lab_array md0 1 /dev/lab/[01]
	lab_array md1 1 /dev/lab/[23]
	lab_array md2 0 /dev/md[01]
}

lab_stack_dm_crypt() {
	modprobe -a dm-crypt xts
	lab_map a "crypt aes-xts-plain64 $(printf '%064d' 1) 0 /dev/lab/0 0"
}

lab_stack_dm_thin() {
	modprobe dm-thin-pool
	write_blocks /dev/lab/0 1
	lab_map pool 'thin-pool /dev/lab/0 /dev/lab/1 128 0 1 skip_block_zeroing'
	dmsetup message pool 0 create_thin 0
	lab_map a 'thin /dev/mapper/pool 0'
}

lab_stack_md_on_dm() {
	lab_map a 'linear /dev/lab/0 0'
	lab_map b 'linear /dev/lab/1 0'
	lab_array md0 1 /dev/mapper/{a,b}
}

lab_stack_dm_on_md() {
	lab_stack_raid10
	lab_map a 'linear /dev/md0 0'
}

lab_stack_loop() {
	top=$(losetup --find --show --direct-io=on /dev/lab/0)
}

lab_stack_nvme_multipath() {
	# shellcheck source=tools/lab/fabric.sh
	. tools/lab/fabric.sh
	fabric_link 1500
	fabric_export /dev/lab/2 192.0.2.1 2001:db8::1
	fabric_connect 192.0.2.1
	fabric_connect 2001:db8::1
	top=/dev/lab/fabric
	wait_for lab_has_two_paths
	echo round-robin >"/sys/block/$(drive fabric)/device/iopolicy"
}

lab_has_two_paths() {
	local paths=(/sys/block/nvme*c*n1)
	# Until the exporter has noticed a new path, its I/O is only counted as lost.
	((${#paths[@]} == 2)) && lab_reading now && grep -q "device_traced.*\"${paths[0]##*/}\"" "$OUT/now.metrics" &&
		grep -q "device_traced.*\"${paths[1]##*/}\"" "$OUT/now.metrics"
}

# A backing device with no cache.
lab_stack_bcache() {
	modprobe bcache
	dd if="$OUT/bcache" of=/dev/lab/1 bs=4k seek=1 oflag=direct status=none
	echo "/dev/$(drive 1)" >/sys/fs/bcache/register
	wait_for test -b /dev/bcache0
	top=/dev/bcache0
}

lab_run_stack() {
	local top=''
	lab_tidy
	"lab_stack_$1" >&2
	[[ -n $top ]] || return 0
	: <"$top"
	lab_measure lab_work "$top"
	echo measured
}

# check_stack NAME ARRAYS READS WRITES: that many arrays have I/O, and the drives read and write that
# many times the application's bytes, apart from metadata. "any" is for a layer that has its own ideas.
check_stack() {
	local result
	result=$(guest lab_run_stack "$1")
	# Linux 6.12 has no linear md driver.
	[[ -n $result ]] || return 0
	changes
	run -0 jq -L "$ROOT/tests/lib" -sc --argjson arrays "$2" --arg reads "$3" --arg writes "$4" \
		'include "accounting"; differences, stack_differences($arrays; $reads; $writes)' "$OUT/changes.json"
	assert_output ''
}

@test "a drive" { check_stack drive 0 1 1; }
@test "a partition" { check_stack partition 0 1 1; }
@test "RAID-0" { check_stack raid0 1 1 1; }
@test "RAID-1" { check_stack raid1 1 1 2; }
@test "RAID-10" { check_stack raid10 1 1 2; }
@test "RAID-5" { check_stack raid5 1 any any; }
@test "a partition of an array" { check_stack md_partition 1 1 2; }
@test "md on md" { check_stack md_on_md 3 1 2; }
@test "dm-linear" { check_stack dm_linear 0 1 1; }
@test "dm-stripe" { check_stack dm_striped 0 1 1; }
@test "dm-crypt" { check_stack dm_crypt 0 1 1; }
@test "dm-thin" { check_stack dm_thin 0 any any; }
@test "dm-multipath" { check_stack dm_multipath 0 1 1; }
@test "md on dm" { check_stack md_on_dm 1 1 2; }
@test "dm on md" { check_stack dm_on_md 1 1 2; }

# These two send real requests to two disks, and the kernel counts both as well.
@test "a loop device on a drive" { check_stack loop 0 2 2; }
@test "NVMe multipath to this node's own target" { check_stack nvme_multipath 0 2 2; }

@test "a linear array, which is refused by name where md does not report its ends" {
	check_stack md_linear "$([[ $LAB_KERNEL == 6.1 ]] && echo 0 || echo 1)" 1 1
	[[ $LAB_KERNEL != 6.1 ]] || grep -q 'not tracing md0: a linear array' "$OUT/export.err"
}

@test "bcache" {
	bcache_superblock >"$OUT/bcache"
	check_stack bcache 0 1 1
}

# Of a backing device. bcache checks it with ECMA-182's CRC, begun and ended with all ones.
bcache_superblock() {
	local hex crc=-1 at bit
	hex=08000000000000000100000000000000c68573f64e1a45ca8265f57f48ba6d81$(printf '11%.0s' {1..32})$(printf '00%.0s' {1..120})
	hex+=01000004000000000000000000000000
	for ((at = 0; at < ${#hex}; at += 2)); do
		((crc ^= 16#${hex:at:2} << 56)) || true
		for ((bit = 0; bit < 8; bit++)); do crc=$((crc << 1 ^ (crc < 0 ? 0x42f0e1eba9ea3693 : 0))); done
	done
	hex=$(printf '%016x' $((~crc)) | fold -w2 | tac | tr -d '\n')$hex
	printf '%s%0*d' "${hex^^}" $((8192 - ${#hex})) 0 | basenc --decode --base16
}

lab_make_zoned() {
	[[ -e /dev/nullb0 ]] || modprobe null_blk nr_devices=1 memory_backed=1 zoned=1 zone_size=16 gb=1 bs=4096
}

lab_op_read() { read_blocks /dev/lab/0 5; }
lab_op_write() { write_blocks /dev/lab/0 5; }
lab_op_flush() { xfs_io -d -c fsync -c fsync /dev/lab/0; }
lab_op_fua() { xfs_io -d -c 'pwrite -q -V 1 -D -b 4k 0 20k' /dev/lab/0; }
lab_op_discard() { blkdiscard --force --step 1M --length 3M /dev/lab/0 2>/dev/null; }
lab_op_write_zeroes() { blkdiscard --force --zeroout --step 64K --length 192K /dev/lab/0 2>/dev/null; }
lab_op_passthrough() { nvme read /dev/lab/0 --data-size 4096 --block-count $((4096 / $(blockdev --getss /dev/lab/0) - 1)) --data /dev/null >/dev/null 2>&1; }
# pwritev2() with RWF_ATOMIC, from a page of its own.
lab_op_atomic() {
	perl -e 'sysopen(my $disk, $ARGV[0], 040001) or die $!; my $page = syscall(9, 0, 4096, 3, 0x22, -1, 0);
		syscall(328, fileno($disk), my $vector = pack("QQ", $page, 4096), 1, 0, 0, 0x40) == 4096 or die $!' /dev/sda
}
lab_op_zone_open() { blkzone open -c 1 /dev/nullb0; }
lab_op_zone_close() { blkzone close -c 1 /dev/nullb0; }
lab_op_zone_finish() { blkzone finish -c 1 /dev/nullb0; }
lab_op_zone_reset() { blkzone reset -c 1 /dev/nullb0; }
lab_op_zone_reset_all() { blkzone reset /dev/nullb0; }
lab_op_zone_write() { write_blocks /dev/nullb0 5; }
lab_op_array_write_zeroes() { blkdiscard --force --zeroout --step 64K --length 192K /dev/md0 2>/dev/null; }
lab_op_array_discard() { blkdiscard --force --step 1M --length 3M /dev/md0 2>/dev/null; }
lab_op_array_fua() { xfs_io -d -c 'pwrite -q -V 1 -D -b 4k 0 20k' /dev/md0; }

# check_op OP DISK ROWS: the disk has exactly these rows, and agrees with the kernel.
# Some kernels follow a FUA write with a flush.
check_op() {
	guest lab_measure "lab_op_$1"
	changes
	run -0 jq -L "$ROOT/tests/lib" -sc 'include "accounting"; differences' "$OUT/changes.json"
	assert_equal "$1: $output$(query "$OUT/changes.json" '.[] | select(.disk == $disk).ours | map_values(select(.[0] > 0))
		| if $op == "fua" then del(.flush) else . end' --arg disk "$2" --arg op "${1#array_}")" \
		"$1: $(jq -nc "$3")"
}

@test "each op on an NVMe drive" {
	local drive
	guest lab_tidy
	drive=$(guest drive 0)
	check_op read "$drive" '{read: [5, 20480]}'
	check_op write "$drive" '{write: [5, 20480]}'
	check_op flush "$drive" '{flush: [2, 0]}'
	check_op fua "$drive" '{write: [5, 20480]}'
	check_op discard "$drive" '{discard: [3, 3145728]}'
	check_op write_zeroes "$drive" '{other: [3, 196608]}'
	check_op passthrough "$drive" '{other: [1, 4096]}'
}

@test "each op on a zoned drive" {
	local op
	guest lab_make_zoned
	for op in open close finish reset reset_all; do check_op "zone_$op" nullb0 '{other: [1, 0]}'; done
	check_op zone_write nullb0 '{write: [5, 20480]}'
}

lab_make_atomic() {
	modprobe sd_mod
	modprobe scsi_debug atomic_wr=1 dev_size_mb=16
	wait_for test -b /dev/sda
	: </dev/sda
}

@test "an atomic write, on kernels that have them" {
	[[ $LAB_KERNEL != 6.1 ]] || return 0
	guest lab_make_atomic
	check_op atomic sda '{write: [1, 4096]}'
}

# shellcheck disable=SC2154 # screen_shows sets screen
lab_watch_in_top() {
	local top before after
	# shellcheck source=tests/lib/screen.bash
	. tests/lib/screen.bash
	lab_tidy
	"lab_stack_$1"
	screen_open 80 50 "$NVMESCOPE" top -d "$top" -i 1h
	screen_keys n
	screen_shows "^>$2 "
	screen_keys Enter
	top_step
	read -r before _ <"/sys/block/$2/stat"
	lab_work "$top"
	read -r after _ <"/sys/block/$2/stat"
	screen_keys n
	screen_shows "^$3 +read +${4:-$((after - before))} "
	screen_close
}

@test "top has each read once, through dm-multipath and on an array of arrays" {
	guest lab_watch_in_top dm_multipath "$(guest drive 0)" device 42
	# How the large reads are split depends on the kernel, so this expects the kernel's own count.
	guest lab_watch_in_top md_on_md md0 array
}

@test "each op on an array" {
	guest lab_tidy
	guest make_array md0 0 /dev/lab/{0,1}
	check_op array_fua md0 '{write: [5, 20480]}'
	check_op array_discard md0 '{discard: [3, 3145728]}'
	check_op array_write_zeroes md0 '{other: [3, 196608]}'
}
