# For the guest's part of the tests that kill a command and run it again. Source it after provision.bash.

# killed_at N ARGUMENT...: fails if nvmescope ended before its Nth change. See kill-at.c.
killed_at() {
	local status=0
	{ KILL_AT=$1 LD_PRELOAD=$OUT/kill-at.so "$NVMESCOPE" "${@:2}" >/run/killed.out || status=$?; } 2>/run/killed.err
	((status == 0 || status == 137)) || { cat /run/killed.err >&2 && exit 1; }
	((status == 137))
}

# killed_in PROGRAM WORD before|after ARGUMENT...: kills nvmescope where it runs PROGRAM with that WORD.
killed_in() {
	local status=0
	mkdir -p /run/killer
	cat >"/run/killer/$1" <<-SCRIPT
		#!/bin/sh
		case " \$* " in *" $2"*) ;; *) exec $(command -v "$1") "\$@" ;; esac
		[ $3 = before ] || $(command -v "$1") "\$@"
		kill -KILL \$PPID
	SCRIPT
	chmod +x "/run/killer/$1"
	{ PATH=/run/killer:$PATH "$NVMESCOPE" "${@:4}" >/dev/null || status=$?; } 2>/run/killed.err
	rm "/run/killer/$1"
	((status == 137)) || { cat /run/killed.err >&2 && return 1; }
}

# changed ARGUMENT...: "true" or "false". It fails if the dry run has predicted otherwise.
changed() {
	local predicted real
	predicted=$(nvmescope "$@" --dry-run --json)
	real=$(nvmescope "$@" --json) || { echo "$real" >&2 && return 1; }
	[[ $predicted =~ \"changed\":(true|false) && $real == *"${BASH_REMATCH[0]}"* ]] ||
		{ printf 'predicted: %s\ndone: %s\n' "$predicted" "$real" >&2 && return 1; }
	echo "${BASH_REMATCH[1]}"
}

# The arrays, mounts and files of the node, without what is new in each run.
describe_node() {
	local md member serial
	for md in /sys/block/md*/md; do
		[[ -e $md/degraded ]] || continue
		echo "$(<"$md/level") $(<"$md/raid_disks") $(<"$md/degraded") $(<"/sys/block/$(basename "${md%/md}")/ro")"
		for member in "$md"/dev-*; do
			read -r serial <"$member/block/device/serial"
			echo "$serial $(<"$member/slot") $(<"$member/state")"
		done | sort
	done
	(
		set +e
		wipefs --noheadings --output DEVICE,TYPE,LABEL /dev/lab/[0-9]*
		wipefs --noheadings --output DEVICE,TYPE,LABEL /dev/md/*
		grep -o ' /srv/.*' /proc/mounts
		grep -sh '' /etc/fstab /etc/mdadm.conf "$STATE/inventory.json"
		printf '%s\n' /srv/* /dev/md/* "$STATE"/arrays/*.json "$STATE"/wiped/*
		grep -sh '"finished"\|"stage"' "$STATE"/arrays/*.json
	) 2>/dev/null | sed -E 's/[0-9a-f]{8}[-:][-:0-9a-f]{26,}/UUID/g; s/-[0-9]{13}\././' || true
}

# converges FIRST LAST PREPARE CHECK ARGUMENT...: for each change from FIRST to LAST: calls PREPARE,
# kills the command at that change, calls `CHECK killed`, runs the command again, and calls
# `CHECK rerun`. The node must end as in $OUT/undisturbed. Prints how many kills it made.
# PREPARE may set TOKEN, which saves a dry run.
converges() {
	local point token TOKEN=''
	for ((point = $1; point <= $2; point++)); do
		"$3" >/dev/null
		token=${TOKEN:-$(token_of "${@:5}" --dry-run)}
		killed_at "$point" "${@:5}" --token "$token" || break
		"$4" killed
		if ! { nvmescope "${@:5}" --token "$token" && "$4" rerun && describe_node | diff "$OUT/undisturbed" -; } &>/run/rerun.out; then
			echo "at change $point:" | cat - /run/killed.err /run/rerun.out >&2
			return 1
		fi
	done
	echo $((point - $1))
}
