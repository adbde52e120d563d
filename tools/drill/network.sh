# shellcheck shell=bash
# The drill's cases for two guests. `diagnose` runs in each, and sees only its own end.
# shellcheck source=tools/lab/pair.sh
. tools/lab/pair.sh
declare seed strength size rw depth victim loads # set by the drill and by `roll`

TARGET_RESULT=$OUT/target-result
load_options=()

# expect_on_target ID SUBJECT [WORDS]
expect_on_target() {
	printf '{"id":"%s","subject":"%s","words":"%s"}' "$1" "$2" "${3:-}" >/run/drill/target.expected
}

expect_also_on_target() {
	printf '{"id":"%s","subject":"%s"}' "$1" "$2" >/run/drill/target.expected_also
}

# Sets $link, which the fault is put on. The seed chooses the kind of fabric.
connect_pair() {
	local kinds=(ipv4 ipv6 vlan 'two paths') addresses=("$PAIR_IPV4" "$PAIR_IPV6" "$PAIR_VLAN" "$PAIR_IPV4")
	local kind=$((seed % 4))
	echo "${kinds[kind]}" >>/run/drill/setting
	link=eth0 path_count=1
	pair_connect "${addresses[kind]}" --keep-alive-tmo=30
	((kind == 3)) || return 0
	pair_connect $PAIR_SECOND --keep-alive-tmo=30
	wait_for has_paths 2
	echo round-robin >"/sys/block/$(drive fabric)/device/iopolicy"
	roll link eth0 eth1
	path_count=2
}

# impair initiator|target NETEM_OPTION...: what that host sends over the link.
impair() {
	echo "netem on the $1: ${*:2}" >>/run/drill/setting
	local add=(tc qdisc add dev "$link" root netem limit 100000 "${@:2}") remove="tc qdisc del dev $link root"
	if [[ $1 == target ]]; then
		on_target "${add[@]}"
		echo "on_target $remove" >>/run/drill/undo
	else
		"${add[@]}"
		echo "$remove" >>/run/drill/undo
	fi
}

# pair_load FIO_OPTION...: it starts in watch_pair. Under emulation, loading diagnose beside it would take minutes.
pair_load() {
	echo "$*" >>/run/drill/setting
	load_options=("$@")
}

# expect_network ID [WORDS]: at both ends. With two paths, the slower is named first.
expect_network() {
	expect "$1" "$(drive fabric)" "${2:-}"
	if ((path_count == 2)); then
		expect "slow-path|$1" "$(drive fabric)"
		expect_also "$1" "$(drive fabric)" "${2:-}"
	fi
	expect_on_target "$1" $HOST_NQN "${2:-}"
}

target_begin_watch() {
	rm -f /run/said
	taskset -c 0 nice -n -20 nvmescope diagnose --json --duration 120 -o "$1" --record "$2" \
		>/dev/null 2>/run/said &
	echo $! >/run/watcher
	until grep -qs '^nvmescope: tracing' /run/said; do
		kill -0 $!
		sleep 0.2
	done
}

target_end_watch() {
	kill -TERM "$(</run/watcher)"
	[[ ! -e /run/hog ]] || kill "$(</run/hog)"
	rm -f /run/hog
	tail --pid="$(</run/watcher)" -s 0.1 -f /dev/null
	cat /run/said
}

# watch_pair [COMMAND...]: as watch_node, in both guests.
watch_pair() {
	local watcher status=0
	rm -f "$TARGET_RESULT"
	nice -n -20 nvmescope diagnose --json --duration 120 -o /run/drill/result --record "$RECORDING" \
		2>/run/drill/said &
	watcher=$!
	on_target target_begin_watch "$TARGET_RESULT" "${RECORDING%.*}-target.recording"
	wait_for grep -q '^nvmescope: tracing' /run/drill/said
	((${#load_options[@]} == 0)) || load_on /dev/lab/fabric "${load_options[@]}"
	"${@:-true}"
	sleep "$WATCH_SECONDS"
	kill -TERM $watcher
	on_target target_end_watch
	wait $watcher || status=$?
	cat /run/drill/said
	echo $status >/run/drill/status
	[[ $status == [03] ]]
	mv /run/drill/result /run/drill/diagnosis
	cp "$TARGET_RESULT" /run/drill/target.diagnosis
	((${#loads[@]} == 0)) || kill -0 "${loads[@]}"
}

fault_network_delay() {
	connect_pair
	roll victim initiator target
	roll strength 10 20 40
	roll rw randread randwrite randrw
	roll depth 1 1 4
	expect_network network-latency 'round trip.'
	impair "$victim" delay "${strength}ms"
	pair_load --rw="$rw" --iodepth="$depth"
	watch_pair
}

lose_frames_of() {
	connect_pair
	roll strength 2 4 8
	roll rw randread randwrite randrw
	roll size 4k 32k
	roll depth 1 4
	expect_network network-loss
	pair_load --rw="$rw" --bs="$size" --iodepth="$depth"
	impair "$1" loss "$strength%"
	watch_pair
}

fault_network_loss_to_target() { lose_frames_of initiator; }
fault_network_loss_from_target() { lose_frames_of target; }

fault_network_bandwidth() {
	connect_pair
	roll victim 'initiator randwrite' 'target randread'
	roll strength 20 40 80
	roll size 64k 128k 256k
	roll depth 4 8
	expect_network network-latency bandwidth
	impair "${victim% *}" rate "${strength}mbit"
	pair_load --rw="${victim#* }" --bs="$size" --iodepth="$depth"
	watch_pair
}

# The workers run where the frames arrive. The kernel leaves them a twentieth of that CPU.
target_take_cpu() {
	taskset -c 1 chrt -f 50 bash -c 'while :; do :; done' >/dev/null 2>&1 &
	echo $! >/run/hog
}

target_pin_interrupts() {
	local irq
	awk -F: '/virtio.*-input/ { print $1 + 0 }' /proc/interrupts | while read -r irq; do
		echo 1 >"/proc/irq/$irq/smp_affinity_list"
	done
	taskset -cp 0 "$(pgrep -of tools/lab/agent)" >/dev/null
}

fault_network_starved_target() {
	connect_pair
	roll rw randread randwrite
	roll depth 1 4 16
	expect 'slow-target|target-starved' "$(drive fabric)"
	expect_on_target target-starved $HOST_NQN 'CPU 1'
	pair_load --rw="$rw" --iodepth="$depth"
	watch_pair on_target target_take_cpu
}

target_limit_drive() {
	# shellcheck source=tools/lab/faults.sh
	. tools/lab/faults.sh
	drive_limit 0 "$1"
}

fault_network_slow_drive() {
	connect_pair
	roll strength 15 30 50
	roll rw randread randwrite
	roll depth 1 1 8
	echo "$strength IOPS" >>/run/drill/setting
	expect slow-target "$(drive fabric)"
	expect_on_target 'slow-drive|drive-saturated' "$(on_target pair_drive 0)"
	expect_also_on_target slow-target $HOST_NQN
	on_target target_limit_drive "$strength"
	echo 'on_target target_limit_drive 0' >>/run/drill/undo
	pair_load --rw="$rw" --iodepth="$depth"
	watch_pair
}

healthy_network_idle() {
	connect_pair
	watch_pair
}

healthy_network_light() {
	connect_pair
	pair_load --rw=randrw --rate_iops=40
	watch_pair
}

healthy_network_saturated() {
	connect_pair
	pair_load --rw=randrw --iodepth=8
	watch_pair
}

healthy_network_saturated_large() {
	connect_pair
	pair_load --rw=randrw --bs=64k --iodepth=2
	watch_pair
}
