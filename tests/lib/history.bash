# For the guest's part of the history's tests. Source it after scenario.bash.
# shellcheck source=tests/lib/exporter.bash
. tests/lib/exporter.bash
# shellcheck source=tools/lab/fabric.sh
. tools/lab/fabric.sh
HISTORY=${HISTORY:-/run/history}

# mark NAME: keeps the guest's time in $OUT/NAME.time, as --since takes it.
mark() {
	echo "@$EPOCHREALTIME" >"$OUT/$1.time"
}

# The history has the present moment.
await_history() {
	wait_for "$NVMESCOPE" slow --history "$HISTORY" --since "@$((EPOCHSECONDS + 1))" &>/dev/null
}

# Also ends the processes below it, so that none of them can finish its work.
# shellcheck disable=SC2154 # exporter.bash sets it
kill_exporter() {
	# shellcheck disable=SC2046 # one number per word
	kill -KILL $(pgrep -P "$exporter") "$exporter" || true
	wait "$exporter" 2>/dev/null || true
}

# For the host, where reading it is quick.
copy_history() {
	rm -rf "$OUT/history"
	cp -r "$HISTORY" "$OUT/history"
}

# set_warning N BITS: the critical warning in the drive's SMART log.
set_warning() {
	qmp qom-set "{\"path\":\"/machine/peripheral/nvme$1\",\"property\":\"smart_critical_warning\",\"value\":$2}"
}

# throttled_reads N: eight reads, by a cgroup that may do two a second.
throttled_reads() (
	echo +io >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p /sys/fs/cgroup/limited
	echo "$(stat -L -c %Hr:%Lr "/dev/lab/$1") riops=2" >/sys/fs/cgroup/limited/io.max
	echo $BASHPID >/sys/fs/cgroup/limited/cgroup.procs
	read_blocks "/dev/lab/$1" 8
)
