#!/usr/bin/env bats
# Random arrays on shared drives, with failed members and bad blocks. What `array status` marks is
# really pulled, and everything is read back. SEEDS="7 8" chooses other layouts.
load ../lib/guest
load ../lib/redundancy

setup_file() {
	guest_start -d 5 -t 3600
	guest modprobe -a raid1 raid10 raid456
}

teardown_file() {
	guest_stop
}

# The same numbers with every version of bash. It sets `drawn`.
lab_draw() {
	seed=$(((seed * 1103515245 + 12345) % 2147483648))
	drawn=$(((seed >> 12) % $1))
}

# lab_random_array NUMBER: it has the partitions of that number, and now and then two on one drive.
lab_random_array() {
	local shapes=('1 2' '1 3' '10 4 n2' '10 3 n2' '10 4 f2' '10 3 o2' '5 3' '5 4') level count layout members=() first i
	lab_draw ${#shapes[@]}
	read -r level count layout <<<"${shapes[drawn]}"
	lab_draw 5
	first=$drawn
	for ((i = 0; i < count; i++)); do members+=("$(lab_node $(((first + i) % 5)) "$1")"); done
	lab_draw 6
	((drawn)) || members[1]=$(lab_node "$first" $(($1 + 3)))
	[[ $level == 1 ]] || layout="--chunk=64 ${layout:+--layout=$layout}"
	# shellcheck disable=SC2086 # several options
	mdadm --create "/dev/md$1" --quiet --run --assume-clean --metadata=1.2 --size=4M --level="$level" $layout \
		--raid-devices="$count" "${members[@]}" 2>/dev/null
	head -c "$(blockdev --getsize64 "/dev/md$1")" /dev/urandom >"/run/data$1"
	dd if="/run/data$1" of="/dev/md$1" bs=384k oflag=direct status=none
}

# lab_damage NUMBER: a bad block really holds other data, so that no read can be right by luck.
lab_damage() {
	local md=/sys/block/md$1/md slots member sector i
	slots=$(<"$md/raid_disks")
	for i in 1 2; do
		lab_draw 4
		((drawn == 0)) || continue
		lab_draw "$slots"
		member=$md/rd$drawn
		lab_draw 4
		sector=$(($(<"$member/offset") + 2168 + 8 * drawn))
		echo "$sector 16" >"$member/bad_blocks"
		dd if=/dev/zero of="/dev/$(basename "$(readlink -f "$member/block")")" bs=4k seek=$((sector / 8)) count=2 oflag=direct status=none
	done
	lab_draw 3
	((drawn)) || return 0
	lab_draw "$slots"
	echo faulty >"$md/rd$drawn/state"
	wait_for test ! -e "$md/rd$drawn"
}

lab_build_layout() {
	local seed=$1 drawn i part
	lab_reset_drives
	for i in 0 1 2 3 4; do lab_split $i 12288 12288 12288 12288 12288 12288; done
	for i in 1 2 3; do lab_random_array $i; done
	# An unused partition would keep every drive in.
	for part in /sys/block/nvme*/nvme*p[0-9]; do
		compgen -G "$part/holders/*" >/dev/null || delpart "/dev/$(basename "${part%/*}")" "${part##*p}"
	done
	for i in 1 2 3; do lab_damage $i; done
}

# lab_lacks_two_members NUMBER: whether it is a RAID-5 that does. Linux 7.3 retries a read of one for ever.
lab_lacks_two_members() {
	local md=/sys/block/md$1/md member present=0
	[[ $(<"$md/level") == raid5 ]] || return 1
	for member in "$md"/rd[0-9]*; do
		[[ ! -e $member/block/dev ]] || present=$((present + 1))
	done
	((present < $(<"$md/raid_disks") - 1))
}

# Prints "ARRAY:SECTORS" for each array: those that cannot be read, or differ from what was written.
lab_lost_sectors() {
	local i
	for i in 1 2 3; do
		if lab_lacks_two_members $i; then
			echo "md$i:all"
			continue
		fi
		dd if=/dev/md$i of=/run/read bs=4k iflag=direct conv=noerror,sync status=none 2>/dev/null || true
		echo "md$i:$({ cmp -l /run/data$i /run/read || true; } | awk '{ lost[int(($1 - 1) / 4096)] } END { print 8 * length(lost) }')"
	done
}

check_layout() {
	local array before after serial
	lab lab_build_layout "$1"
	before=$(lab lab_lost_sectors)
	lab lab_ask_everyone md1 md2 md3
	cat "$OUT/asked/status.txt"
	for array in md1 md2 md3; do
		assert_agreed $array
		# On RAID-5 the count is of rows, each with several members' sectors.
		assert_status '.[$array] | .bad_blocks.sectors_without_copy as $said
			| if .level == "raid5" then $said > 0 or $lost == 0 else $said == $lost end' \
			--arg array $array --argjson lost "$(sed -n "s/^$array://p" <<<"$before")"
	done

	for serial in $(query "$OUT/asked/status" '[.[0].arrays[].members[] | select(.pull).serial] | unique[]'); do
		lab lab_pull "${serial#LAB}"
		pulled=$((pulled + 1))
	done
	kept=$((kept + $(query "$OUT/asked/status" '[.[0].arrays[].members[] | select(.keep_reason)] | length')))
	after=$(lab lab_lost_sectors)
	assert_equal "$after" "$before"

	# The other way round: a drive that is called a last copy is one.
	lab lab_ask_status
	serial=$(query "$OUT/asked/status" 'first(.[0].arrays[] | select(.bad_blocks.sectors_without_copy == 0) | .members[] | select(.last_copy).serial)')
	[[ -n $serial ]] || return 0
	lab lab_pull "${serial#LAB}"
	after=$(lab lab_lost_sectors)
	assert_not_equal "$after" "$before"
}

@test "pulling what array status marks loses no sector, and all commands agree on each array" {
	local pulled=0 kept=0 seed
	for seed in ${SEEDS:-1 2 3 4 5 6}; do
		echo "seed $seed"
		check_layout "$seed"
	done
	echo "# $pulled drives pulled, $kept failed members kept" >&3
	[[ -n ${SEEDS:-} ]] || assert [ $((pulled > 0 && kept > 0)) = 1 ]
}
