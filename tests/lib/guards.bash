# For the suites that put a drive to use, and expect the commands that write to refuse it.
# shellcheck disable=SC2034,SC2154 # the suites use what is set here; bats sets stderr

# lab_hold COMMAND...: starts it, and waits until it has made /run/held.
lab_hold() {
	"$@" >/dev/null 2>&1 &
	echo $! >/run/holder
	disown
	wait_for test -e /run/held
}

lab_has_ended() {
	! grep -qs '^State:.[^Z]' /proc/"$1"/task/*/status
}

lab_release() {
	[[ -e /run/held ]] || return 0
	kill "$(</run/holder)"
	wait_for lab_has_ended "$(</run/holder)"
	rm /run/held
}

# lab_hold_open FILE
lab_hold_open() {
	# shellcheck disable=SC2016 # for that shell
	lab_hold sh -c 'exec 7<>"$1"; : >/run/held; exec sleep 600' sh "$1"
}

# lab_hold_in_container DRIVE: as 'docker run --device DRIVE:/dev/xvda'.
lab_hold_in_container() {
	lab_hold unshare -m sh -c "mount -t tmpfs none /dev; mknod /dev/xvda b $(stat -Lc '0x%t 0x%T' "$1")
		exec 7<>/dev/xvda; : >/run/held; exec sleep 600"
}

# lab_export_by_lost_link FILE
lab_export_by_lost_link() {
	modprobe nvmet
	ln -s "$1" /dev/lun
	fabric_subsystem /dev/lun
	rm /dev/lun
}

lab_undo() {
	lab_release
	losetup --detach-all
	[[ ! -e /sys/kernel/config/nvmet ]] || clear_target
}

# plan_for DRIVE...: sets $drives and $token, and writes their script.
plan_for() {
	drives=("$@" --no-fs --assume-clean)
	token=$(lab token_of array plan "${drives[@]}" --script "$OUT/build.sh")
}

# assert_create_refuses 'ID [VALUES]' [COMMAND]...: through COMMAND, if there is one.
assert_create_refuses() {
	run -1 --separate-stderr lab unwritten "${@:2}" build/nvmescope array create "${drives[@]}" --token "$token"
	assert_error "$1"
}

# assert_script_refuses PATTERN [COMMAND]...
assert_script_refuses() {
	run -1 lab unwritten "${@:2}" "$OUT/build.sh" "$token"
	assert_output --regexp "refused: $1"
}

# assert_both_refuse 'ID VALUES' [COMMAND]...: the script's messages have no ids.
assert_both_refuse() {
	assert_create_refuses "$@"
	assert_script_refuses ".*${1#* }" "${@:2}"
}

# assert_export_refuses FILE 'ID [VALUES]'
assert_export_refuses() {
	run -1 --separate-stderr lab nvmescope fabric export "$1" --nqn nqn.2026-01.example:other --listen 127.0.0.1 \
		--allow-any-host --no-filter
	assert_error "$2"
}

# offer_for ARGUMENT...: sets $offer to the options with which `bench run` would write.
offer_for() {
	run -1 --separate-stderr lab nvmescope bench run "$@"
	local text=${stderr% \[*}
	read -ra offer <<<"${text##*, add }"
	assert_regex "${offer[*]}" '^(--wipe )?--token [0-9a-f]{12}$'
}

# lab_put NUMBER KIB: a line of text there, which differs each time.
lab_put() {
	echo "data $SRANDOM" | dd of="/dev/lab/$1" bs=1K seek="$2" conv=fsync status=none
}

# lab_interrupt_bench SIGNAL ARGUMENT...: once it is measuring. It shows what it said.
lab_interrupt_bench() {
	local bench
	rm -f /tmp/results/raw/001*
	"$NVMESCOPE" bench run "${@:2}" --results /tmp/results >/dev/null 2>/tmp/said &
	bench=$!
	wait_for lab_is_measuring "$bench"
	kill "-$1" "$bench"
	wait "$bench" 2>/dev/null || true
	wait_for lab_has_no_watchdog
	cat /tmp/said
}

lab_is_measuring() {
	kill -0 "$1" 2>/dev/null || {
		cat /tmp/said
		exit 1
	}
	[[ -n $(compgen -G '/tmp/results/raw/001*.fio.json') ]] && pgrep -x fio -P "$1" >/dev/null
}

lab_has_no_watchdog() {
	! pgrep -x nvs-watchdog --runstates D,R,S >/dev/null
}

# An array whose spare is being rebuilt, slowly, under a governor.
lab_govern_rebuild() {
	make_array md0 1 /dev/lab/0 /dev/lab/1
	echo 100 | tee /sys/block/md0/md/sync_speed_{min,max} >/dev/null
	mdadm --quiet /dev/md0 --fail /dev/lab/1
	mdadm --quiet /dev/md0 --add /dev/lab/2
	wait_for grep -q recover /sys/block/md0/md/sync_action
	"$NVMESCOPE" array rebuild md0 --p99 1ms --floor 10 --ceiling 10 2>/tmp/said &
	governor=$!
	wait_for lab_limits_are 10
}

lab_limits_are() {
	[[ $(cat /sys/block/md0/md/sync_speed_{min,max}) == "$1 (local)"$'\n'"$1 (local)" ]]
}
