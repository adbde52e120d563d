# shellcheck shell=bash
# What the cases about applications' waits share: a file system on a random stack of devices, and a victim on it.
declare level volume file_system interface strength

# So that each role is a process with a name of its own.
for role in victim flood holder; do ln -s fio "/run/drill/bin/$role"; done
echo +memory +cpuset >/sys/fs/cgroup/cgroup.subtree_control

# expect_why CAUSE CULPRIT [VICTIM]: what `why` must rank first. Called twice, the first two in any order.
expect_why() {
	printf '{"cause":"%s","culprit":"%s","process":"%s"}\n' "$1" "$2" "${3-victim}" >>/run/drill/expected_why
}

undo() {
	echo "$*" >>/run/drill/undo
}

# set_knob FILE VALUE
set_knob() {
	undo "echo $(<"$1") >$1"
	echo "$2" >"$1"
}

# make_volume linear|crypt: /dev/mapper/vol, on top of $top.
make_volume() {
	local table="linear $top 0" key=000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f
	[[ $1 == linear ]] || table="crypt aes-xts-plain64 $key 0 $top 0"
	modprobe -a dm-mod dm-crypt
	dmsetup create vol --noudevsync --table "0 262144 $table"
	dmsetup mknodes
	top=/dev/mapper/vol
}

# make_stack 'MD LEVELS' 'VOLUMES' 'FILE SYSTEMS': one of each, where "none" leaves that layer out. It sets $top to
# the device, and $file to 4 MiB on it that have been written. Without an array, it is on drive 0.
make_stack() {
	# shellcheck disable=SC2086 # several words
	{
		roll level $1
		roll volume $2
		roll file_system $3
	}
	top=/dev/lab/0 file=/mnt/data
	[[ $level == none ]] || make_array md0 "$level" /dev/lab/[0-3]
	[[ $level == none ]] || top=/dev/md0
	[[ $volume == none ]] || make_volume "$volume"
	case $file_system in
	none) file=$top ;;
	xfs) TEST_DIR=1 TEST_DEV=1 QA_CHECK_FS=1 mkfs.xfs -q -f -K -d size=128m,agcount=2 "$top" ;;
	ext4) mkfs.ext4 -q -F -b 4096 -N 64 -J size=4 -E nodiscard,lazy_itable_init=0,lazy_journal_init=1 "$top" 128m ;;
	esac
	[[ $file_system == none ]] || mount -t "$file_system" "$top" /mnt
	dd if=/dev/zero "of=$file" bs=1M count=4 oflag=direct conv=fsync status=none
	echo "md $level, dm $volume, $file_system" >/run/drill/setting
}

DIRECT='psync libaio io_uring'
WITH_FSYNC='psync+fsync io_uring+fsync'
# shellcheck disable=SC2034 # for waits.sh
EVERY_INTERFACE="$DIRECT $WITH_FSYNC libaio+dsync"

# start_victim 'INTERFACES' FIO_OPTION...: four random writes at a time to $file. NAME+buffered does no fsync.
start_victim() {
	local options=(--iodepth=4)
	# shellcheck disable=SC2086 # several words
	roll interface $1
	[[ $interface != psync* ]] || options=(--numjobs=4)
	case $interface in
	*+fsync) options+=(--direct=0 --fsync=1 --invalidate=0) ;;
	*+buffered) options+=(--direct=0 --invalidate=0) ;;
	*+dsync) options+=(--sync=dsync) ;;
	esac
	echo "$interface" >>/run/drill/setting
	PROGRAM=victim load_on "$file" --size=4M --rw=randwrite --ioengine="${interface%+*}" "${options[@]}" "${@:2}"
}

# start_flood PROGRAM FIO_OPTION...: large buffered writes, each job to a file of its own.
start_flood() {
	PROGRAM=$1 load --name=flood --directory=/mnt --size=64M --rw=write --bs=1M --ioengine=psync --direct=0 --invalidate=0 \
		--fallocate=none --create_on_open=1 "${@:2}"
}

# now_and_then SECONDS 'COMMAND THAT BEGINS' 'COMMAND THAT ENDS'
now_and_then() {
	undo "$3"
	while :; do
		eval "$2"
		sleep "$1"
		eval "$3"
		sleep 0.1
	done &
}

# watch_stall 'COMMAND THAT BEGINS' 'COMMAND THAT ENDS': the stall comes again and again, or for good during the watch.
# If the victim is in a system call, it may also come before the watch.
watch_stall() {
	local when times=(repeatedly during)
	[[ $interface != psync* ]] || times+=(before)
	roll when "${times[@]}"
	roll strength 0.6 1 1.5
	echo "$when" >>/run/drill/setting
	undo "$2"
	case $when in
	repeatedly) watch_node now_and_then "$strength" "$1" "$2" ;;
	during) watch_node eval "$1" ;;
	before) eval "$1" && watch_node ;;
	esac
}

# hog_cpu CPU SECONDS: a real-time task takes that CPU for so long, again and again.
hog_cpu() {
	# shellcheck disable=SC2016 # for the inner shell
	chrt --fifo 50 taskset -c "$1" bash -c 'while :; do
		end=$((${EPOCHREALTIME/./} + $0))
		while ((${EPOCHREALTIME/./} < end)); do :; done
		read -r -t 0.1 <>/run/drill/never
	done' "$(awk "BEGIN { print $2 * 1000000 }")" &
}
mkfifo /run/drill/never
