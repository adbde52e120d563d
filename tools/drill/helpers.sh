# shellcheck shell=bash
# Helpers for the drill's cases. A case runs in a subshell, and the last two functions undo it.
# shellcheck source=tests/lib/scenario.bash
. tests/lib/scenario.bash
# shellcheck source=tools/lab/fabric.sh
. tools/lab/fabric.sh
# shellcheck source=tests/lib/stuck.bash
. tests/lib/stuck.bash

NVMET=/sys/kernel/config/nvmet
# Path N crosses the link tN.
PATH_ADDRESSES=(192.0.2.1 198.51.100.1)
loads=()

# The guest reads this machine's files slowly, and every run starts these.
mkdir -p /run/drill/bin
cp build/nvmescope "$(command -v fio)" "$(command -v mdadm)" /run/drill/bin
PATH=/run/drill/bin:$PATH
echo +io >/sys/fs/cgroup/cgroup.subtree_control

# roll VARIABLE CHOICE...: sets it to one of the choices, by the run's seed alone.
roll() {
	local choices=("${@:2}")
	dice=$((((dice ^ dice >> 15) * 73244475 + 12345) & 0xffffffff))
	dice=$((((dice ^ dice >> 16) * 73244475) & 0xffffffff))
	printf -v "$1" %s "${choices[(dice ^ dice >> 16) % ${#choices[@]}]}"
}

# expect ID SUBJECT [WORDS]: the finding that must come first, and words of its evidence. ID may be "a|b".
expect() {
	printf '{"id":"%s","subject":"%s","words":"%s"}' "$1" "$2" "${3:-}" >/run/drill/expected
}

# expect_also ID SUBJECT [WORDS]: a finding that must be there too.
expect_also() {
	printf '{"id":"%s","subject":"%s","words":"%s"}' "$1" "$2" "${3:-}" >/run/drill/expected_also
}

# at_full_speed: the load has no rate limit, so on a slow or busy machine the emulated drives really are
# saturated. That warning is then right, and any other is still a false alarm.
at_full_speed() {
	echo '{"may_saturate":true}' >/run/drill/expected
}

# load FIO_OPTION...: returns once fio's jobs are running. They run until the case ends.
load() {
	local started=/run/drill/started.${#loads[@]}
	(
		[[ -z ${CGROUP:-} ]] || echo $BASHPID >"/sys/fs/cgroup/$CGROUP/cgroup.procs"
		exec "${PROGRAM:-fio}" --thread --direct=1 --bs=4k --rw=randread --ioengine=libaio --time_based --runtime=600 \
			--norandommap --randseed="$dice" --disk_util=0 --exec_prerun=": >$started" --output=/dev/null "$@"
	) &
	loads+=($!)
	wait_for test -e "$started"
}

# load_drives FIO_OPTION...: a job on each of the first four drives.
load_drives() {
	local n jobs=()
	for n in 0 1 2 3; do jobs+=("--name=drive$n" "--filename=/dev/lab/$n"); done
	load "$@" "${jobs[@]}"
}

# load_on FILE FIO_OPTION...
load_on() {
	load --name=job --filename="$1" "${@:2}"
}

# load_in CGROUP FILE FIO_OPTION...
load_in() {
	mkdir -p "/sys/fs/cgroup/$1"
	CGROUP=$1 load_on "${@:2}"
}

# limit N IOPS [BYTES_PER_SECOND]
limit() {
	touch "/run/drill/limited.$1"
	drive_limit "$@"
}

# limit_drives IOPS: all four alike, so that they can be saturated as real drives can.
limit_drives() {
	local n
	for n in 0 1 2 3; do limit $n "$1"; done
}

# tune N SETTING VALUE: of the drive's queue/ directory.
tune() {
	local setting
	setting=/sys/block/$(drive "$1")/queue/$2
	echo "echo $(sed 's/.*\[//; s/\].*//' "$setting") >$setting" >>/run/drill/undo
	echo "$3" >"$setting"
}

# connect_paths BACKING_DRIVE COUNT: /dev/lab/fabric, over NVMe/TCP with one or two paths.
connect_paths() {
	local address
	if [[ ! -e /sys/class/net/t1 ]]; then
		fabric_link 9000
		ip link add name t1 mtu 9000 up type veth peer name h1 mtu 9000 netns host
		ip addr add 198.51.100.1/24 dev t1
		ip -n host addr add 198.51.100.2/24 dev h1
		ip -n host link set dev h1 up
	fi
	fabric_export "/dev/lab/$1" "${PATH_ADDRESSES[@]}"
	for address in "${PATH_ADDRESSES[@]:0:$2}"; do
		fabric_connect "$address" --reconnect-delay=2 --keep-alive-tmo=30
	done
	wait_for has_paths "$2"
	echo round-robin >"/sys/block/$(drive fabric)/device/iopolicy"
}

has_paths() {
	local paths=(/sys/block/nvme*c*n1/mq)
	[[ -e ${paths[0]} ]] && ((${#paths[@]} == $1))
}

# delay_link N MILLISECONDS
delay_link() {
	tc qdisc add dev "t$1" root netem delay "$2ms"
	echo "tc qdisc del dev t$1 root" >>/run/drill/undo
}

# watch_node [COMMAND...]: runs diagnose as an operator would, and the command once that has begun.
watch_node() {
	local watcher why='' status=0 line pinned=(${WATCH_CPU:+taskset -c "$WATCH_CPU"})
	rm -f /run/drill/said
	mkfifo /run/drill/said
	if [[ -s /run/drill/expected_why ]]; then
		"${pinned[@]}" nice -n -20 nvmescope why --json --over 50ms -o "${RECORDING%.*}.why" 2>/run/drill/why_said &
		why=$!
	fi
	# Under emulation, loading its programs beside a full load would take minutes.
	"${pinned[@]}" nice -n -20 nvmescope diagnose --json --duration "$WATCH_SECONDS" -o /run/drill/result \
		--record "$RECORDING" 2>/run/drill/said &
	watcher=$!
	while read -r -u 3 line; do
		echo "$line"
		[[ $line == 'nvmescope: tracing'* ]] || continue
		[[ -z $why ]] || wait_for grep -q '^nvmescope: tracing' /run/drill/why_said
		"${@:-true}"
	done 3</run/drill/said
	wait $watcher || status=$?
	[[ -z $why ]] || { kill -TERM "$why" && wait "$why"; }
	echo $status >/run/drill/status
	[[ $status == [03] ]]
	mv /run/drill/result /run/drill/diagnosis
	# If the load had died, the node would wrongly look healthy.
	((${#loads[@]} == 0)) || for line in "${loads[@]}"; do kill -0 "$line"; done
}

# fio cannot end until whatever holds its I/O up has been undone.
stop_loads() {
	local file
	set +e
	for file in /run/drill/limited.*; do
		[[ ! -e $file ]] || drive_release "${file##*.}"
	done
	[[ ! -e /sys/fs/bpf/nvmescope-filter ]] || nvmescope filter detach t0
	jobs -p | xargs -r kill -KILL
	[[ ! -e /run/drill/undo ]] || eval "$(tac /run/drill/undo)"
	wait
} 2>/dev/null

reset_fabric() {
	local each
	for each in /sys/class/nvme/*/delete_controller; do
		[[ ! -e $each ]] || echo 1 >"$each"
	done
	[[ -d $NVMET/ports/1 ]] || return 0
	rm -f "$NVMET"/ports/*/subsystems/*
	rmdir "$NVMET"/ports/* "$NVMET"/subsystems/*/namespaces/1 "$NVMET"/subsystems/*
}

reset_rig() {
	rm -f /run/drill/{undo,limited.*,started.*,why_said}
	! mountpoint -q /mnt || wait_for umount /mnt
	[[ ! -e /dev/mapper/vol ]] || { wait_for dmsetup remove_all --noudevsync && dmsetup mknodes; }
	[[ ! -e /proc/mdstat ]] || wait_for stop_arrays
	reset_fabric
}
