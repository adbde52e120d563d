# Helpers for the part of a test that causes I/O. They run in the guest, or on the host's loop devices.
OUT=${LAB_OUT:-$BATS_TEST_TMPDIR}
NVMESCOPE=${NVMESCOPE:-build/nvmescope}

# A scenario that fails half-way must not leave its tracer or its load to the next one.
if [[ -n ${LAB_OUT:-} ]]; then
	trap 'jobs -p | xargs -r kill 2>/dev/null || true' EXIT
fi

# wait_for COMMAND...: up to 150 s. On a slow emulator, a tracer of 3,072 queues takes over a minute to start.
wait_for() {
	local deadline=$((SECONDS + 150))
	until "$@"; do
		((SECONDS < deadline)) || {
			echo "timed out waiting for: $*" >&2
			return 1
		}
		sleep 0.1
	done
}

# drive N: the kernel's name for the lab's drive N.
drive() {
	basename "$(readlink "/dev/lab/$1")"
}

# fio_job FILE OPTION...: direct I/O, with fio's report in $OUT/fio.json.
fio_job() {
	fio --name=job --filename="$1" --direct=1 --bs=4k --group_reporting --output-format=json \
		--output="$OUT/fio.json" "${@:2}"
}

# trace_start_text OPTION...: returns once it is attached. It writes $OUT/trace.txt and $OUT/trace.err.
trace_start_text() {
	rm -f "$OUT"/trace.{txt,json,err}
	"$NVMESCOPE" trace "$@" >"$OUT/trace.txt" 2>"$OUT/trace.err" 3>&- &
	tracer=$!
	wait_for trace_is_attached
}

# trace_start OPTION...: the same, with a recording in $OUT/trace.json.
trace_start() {
	trace_start_text --json -o "$OUT/trace.json" "$@"
}

trace_is_attached() {
	kill -0 "$tracer" || {
		cat "$OUT/trace.err" >&2
		exit 1
	}
	grep -qs '^nvmescope: tracing' "$OUT/trace.err"
}

# trace_signal NAME
trace_signal() {
	kill "-$1" "$tracer"
}

trace_stop() {
	trace_signal INT
	wait "$tracer"
	tracer=''
}

# trace_reports PATTERN: waits until the running trace has written it.
trace_reports() {
	wait_for grep -qE "$1" "$OUT/trace.json"
}

# trace_follows NAME: waits until the running trace covers the disk that has this name now.
trace_follows() {
	trace_reports "\"diskseq\":$(<"/sys/block/$1/diskseq"),\"state\":\"traced\""
}

# traced_fio 'TRACE OPTIONS' FILE FIO_OPTION...
traced_fio() {
	local options
	read -ra options <<<"$1"
	trace_start "${options[@]}"
	fio_job "${@:2}"
	trace_stop
}

# disk_stats NAME: the kernel's counters as JSON.
disk_stats() {
	local s
	read -ra s <"/sys/block/$1/stat"
	echo "{\"read\":{\"count\":${s[0]},\"bytes\":$((s[2] * 512))},\"write\":{\"count\":${s[4]},\"bytes\":$((s[6] * 512))}," \
		"\"discard\":{\"count\":${s[11]},\"bytes\":$((s[13] * 512))},\"flush\":{\"count\":${s[15]},\"bytes\":0}}"
}

# with_stats NAME COMMAND...: leaves the counters from before and after in $OUT/stats.json.
with_stats() {
	disk_stats "$1" >"$OUT/stats.json"
	"${@:2}"
	disk_stats "$1" >>"$OUT/stats.json"
}

# read_blocks DEVICE COUNT: one direct 4 KiB read at a time.
read_blocks() {
	dd if="$1" of=/dev/null bs=4k count="$2" iflag=direct status=none
}

write_blocks() {
	dd if=/dev/zero of="$1" bs=4k count="$2" oflag=direct status=none
}

# make_xfs DEVICE: mkfs.xfs refuses under 300 MB unless it believes that fstests is running it.
make_xfs() {
	TEST_DIR=1 TEST_DEV=1 QA_CHECK_FS=1 mkfs.xfs -q -f -K "$1"
}

# make_array NAME LEVEL DEVICE...: with 64 KiB chunks and no resync.
make_array() {
	local chunk=(--chunk=64)
	[[ $2 != 1 ]] || chunk=()
	mdadm --create "/dev/$1" --quiet --run --assume-clean --metadata=1.2 --level="$2" "${chunk[@]}" \
		--raid-devices=$(($# - 2)) "${@:3}" 2>/dev/null
	: <"/dev/$1" # the first open reads the partition table
}

# bpf_objects map|prog|link: a JSON array of all that the kernel holds.
bpf_objects() {
	bpftool --json "$1" show
}

# The kernel frees a tracer's maps a little after it has ended.
no_disk_maps() {
	[[ $(bpf_objects map) != *nvmescope_pages* ]]
}

stop_arrays() {
	local array
	! mountpoint -q /mnt || umount /mnt
	for array in /dev/md[0-9]; do
		[[ ! -e /sys/block/${array#/dev/} ]] || mdadm --stop --quiet "$array"
	done
}

use_faults() {
	# shellcheck source=tools/lab/faults.sh
	. tools/lab/faults.sh
}

# hang_read N: leaves a read in flight on queue 1 of a frozen drive, and its process in $reader.
hang_read() {
	drive_freeze "$1"
	read_blocks "/dev/lab/$1" 1
	taskset -c "$(<"/sys/block/$(drive "$1")/mq/1/cpu_list")" dd if="/dev/lab/$1" of=/dev/null bs=4k count=1 iflag=direct status=none &
	reader=$!
	wait_for grep -qE '^ +1 ' "/sys/block/$(drive "$1")/inflight"
}

# release_read N
release_read() {
	drive_release "$1"
	wait "$reader"
}
