#!/usr/bin/env bats
# The Ansible role on a node with systemd and udev. Each test goes on from the one before.
# tests/host/ansible.bats has what the role refuses.
# shellcheck disable=SC2016 # the guest expands these
load ../lib/guest
load ../lib/access_suite
load ../lib/hosts_suite
load ../lib/node_suite

setup_file() {
	node_start -d 2
}

teardown_file() {
	guest_stop
}

# host N: its entry in nvmescope_hosts.
host() {
	jq -n --arg n "$1" --arg key "$(has_keys && cat "$KEYS/dhchap$1")" \
		'{nqn: "nqn.2026-01.example:host\($n)", addresses: ["192.0.2.\($n | tonumber + 1)"]} + if $key == "" then {} else {dhchap_key: $key} end'
}

# A play can outlast a guest's job.
lab_start_play() {
	export ANSIBLE_PIPELINING=1 ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3 ANSIBLE_INTERNAL_POLL_INTERVAL=0.2 LC_ALL=C.UTF-8
	setsid -f sh -c 'ansible-playbook "$@" >"$0/play.txt" 2>&1; echo $? >"$0/play.status"' \
		"$OUT" --inventory localhost, --connection local --verbose --diff "$OUT/play.json" "$@"
}

# play FILTER [OPTION]...: runs the role, with the variables as the jq filter changes them.
play() {
	jq -n --arg nqn "$NQN" --argjson host1 "$(host 1)" --argjson host2 "$(host 2)" '[{hosts: "all", gather_facts: false, roles: ["nvmescope"],
		vars: ({nvmescope_drives: ["/dev/lab/0", "/dev/lab/1"], nvmescope_nqn: $nqn, nvmescope_listen: ["192.0.2.1"],
			nvmescope_filter_interfaces: ["t0"], nvmescope_hosts: [$host1]} | '"$1"')}]' >"$OUT/play.json"
	rm -f "$OUT/play.status"
	lab lab_start_play "${@:2}"
	until [[ -s $OUT/play.status ]]; do
		kill -0 "$(<"$BATS_FILE_TMPDIR/vm.pid")"
		sleep 1
	done
	[[ $(<"$OUT/play.status") == 0 ]] || fail "$(<"$OUT/play.txt")"
}

# assert_changed [TASK]...
assert_changed() {
	assert_equal "$(awk '/^(TASK|RUNNING HANDLER) / { task = $0 } /^changed:/ { print task }' "$OUT/play.txt" | sed -E 's/.* : (.*)\] .*/\1/' | uniq)" \
		"$(printf '%s\n' "$@")"
	assert_no_key_in "$OUT/play.txt"
}

# assert_filter_came_first COUNT: so many ports have opened since the filter's last change, which is saved once it is in force.
assert_filter_came_first() {
	assert_equal "$(target eval 'find $NVMET/ports/*/subsystems -type l -newer $STATE/filter.state | wc -l')" "$1"
	lab nvmescope filter status --json -o "$OUT/filter.json"
	assert_query "$OUT/filter.json" '.[0].mode == "enforce"'
}

@test "a port stays closed if the filter that is to come first cannot attach" {
	export=(nvmescope fabric export /dev/lab/0 --nqn "$NQN" --listen 192.0.2.1 --host "$HOST_NQN" --allow 192.0.2.2)
	target_refuses "no-such-interface 't9'" "${export[@]}" --filter-first t9 --dry-run
	run -1 lab "${export[@]}" --filter-first t0 --filter-option=--first-bytes=never
	assert_output --partial "'never'"
	assert_equal "$(target listeners)" ''
	lab test ! -e /var/lib/nvmescope/fabric.json
}

@test "the role takes a node from its drives to built, tuned, exported, filtered and monitored" {
	lab mkswap -q /dev/lab/1
	play ".nvmescope_wipe = [\"$(lab find -L /dev/disk/by-id -samefile /dev/lab/1 -print -quit)\"]"
	assert_no_key_in "$OUT/play.txt"
	# The export's port, and that for discovery.
	assert_filter_came_first 2
	lab wait_for is_whole data0
	lab eval 'nvmescope tune verify; systemctl is-active nvmescope-export; systemctl is-enabled nvmescope-{filter,tune,fabric,export}'
	assert_findings
	connect 1
	target write_to "$NQN"
	# udev has the new connection tuned.
	lab wait_for eval 'nvmescope tune verify >/dev/null'
}

@test "a second run reports no change, and so does check mode" {
	play .
	assert_changed
	play . --check
	assert_changed
}

lab_start_load() {
	systemd-run --quiet --unit load "$(command -v fio)" --name=load --filename="$(disk_of "$NQN")" --direct=1 --rw=randwrite --size=1M \
		--verify=crc32c --verify_backlog=8 --verify_fatal=1 --verify_state_save=0 --rate_iops=2 --time_based --runtime=1h --disk_util=0
}

@test "adding and removing an initiator changes only that, under I/O from another" {
	changes=('Export the arrays to exactly these hosts')
	! has_keys || changes=("Write the hosts' keys" "${changes[@]}")
	tree=$(lab target_tree) kept=$(target peers)
	fleet lab_start_load
	play '.nvmescope_hosts += [$host2]'
	assert_changed "${changes[@]}"
	connect 2
	play '.nvmescope_cut = true'
	assert_changed "${changes[@]}"
	assert_equal "$(target peers)" "$kept"
	assert_equal "$(lab target_tree)" "$tree"
	run -1 fleet answers 192.0.2.3 192.0.2.1:4420
	lab eval 'systemctl is-active load && systemctl stop load'
}

@test "the filter enforces on an added port before it opens" {
	play '.nvmescope_listen += ["192.0.2.1:4421"]'
	assert_changed 'Export the arrays to exactly these hosts'
	assert_filter_came_first 1
	fleet answers 192.0.2.2 192.0.2.1:4421
	run -1 fleet answers 192.0.2.3 192.0.2.1:4421
}
