#!/usr/bin/env bats
# Operating the filter: attaching, reloading, trials, saved state and watching.
# shellcheck disable=SC2154 # bats sets stderr, and lib/filter the rest
load ../lib/filter

@test "attach observes; --enforce drops a stranger on either family and keeps the counters" {
	run -0 --separate-stderr filter attach t0 --allow 192.0.2.2
	assert_regex "$stderr" 't0 \(driver veth\): while XDP is attached, even in observe mode, its peer has no segmentation offload'
	connects 2001:db8::1
	assert_status '.mode == "observe" and .would_drop > 0 and .dropped == 0 and .interfaces[0].xdp_mode == "native"
		and [.denied_sources[].address] == ["2001:db8::2"]'
	wait_for has_no_connection
	filter reload --enforce
	is_dropped 2001:db8::1
	connects 192.0.2.1
	connects 198.51.100.1
	assert_status '.would_drop > 0 and .dropped > 0 and .handshakes.bad == 1'
	wait_for has_no_connection
	filter reload --allow 2001:db8::/64
	connects 2001:db8::1
	is_dropped 192.0.2.1
	run -0 filter status
	assert_line 'Mode        enforce'
	assert_line --regexp '^dropped +not_allowed +[0-9]+ '
	assert_line --regexp '^192\.0\.2\.2 +[0-9]+ '
}

@test "repeating attach changes nothing, not even without --enforce; repeating detach is fine" {
	filter attach t0 t0 --allow 192.0.2.2 --enforce
	before=$("${on_target[@]}" ls -i "$PINS" state && program_on t0)
	run -0 --separate-stderr filter attach t0 --allow 192.0.2.2/32 --json
	assert_equal "$(jq -c '[.changed, .mode]' <<<"$output") $stderr" '[false,"enforce"] '
	assert_equal "$("${on_target[@]}" ls -i "$PINS" state && program_on t0)" "$before"
	assert_equal "$("${on_target[@]}" stat -c %a "$PINS" state state/filter.state | xargs)" '700 700 600'
	run -0 filter detach t0
	assert_output 'Detached from t0.'
	assert_equal "$(program_on t0) $(ls state)" 'null filter-log'
	run -2 "${on_target[@]}" ls "$PINS"
	run -0 filter detach t0
	assert_output 'Nothing changed.'
	assert_status '.attached == false'
	refuses 1 filter-not-attached reload --enforce
	refuses 1 "no-such-interface 't9'" detach t9
}

@test "enforcing refuses an empty allowlist and names a connection it would cut; --cut revokes it" {
	refuses 1 empty-allowlist attach t0 --enforce
	stay_connected 192.0.2.1
	cut='192.0.2.2:[0-9]+ .*tcp/192.0.2.1:4420'
	refuses 1 "would-cut-initiator $cut" attach t0 --enforce --allow 10.0.0.1
	refuses 1 "would-cut-initiator $cut" attach t0 --enforce --allow 10.0.0.1 --dry-run
	run -0 filter attach t0 --enforce --allow 192.0.2.2 --dry-run
	assert_equal "$(program_on t0)" null
	assert [ ! -e state ]

	run -0 filter attach t0 --allow 10.0.0.1
	assert_output --regexp "warning: .*$cut"
	refuses 1 "would-cut-initiator $cut" reload --enforce --cut 192.0.2.3
	assert_status '.mode == "observe"'
	filter reload --enforce --cut 192.0.2.0/24
	is_dropped 192.0.2.1
	has_no_connection
	filter reload --allow 192.0.2.0/24
	rm up-*
	stay_connected 192.0.2.1
	run -0 filter reload --cut 192.0.2.2
	assert_line --partial 'take 192.0.2.0/24 out of the allowlist to revoke it'
}

@test "a bad policy leaves the running one, and a further interface does not replace it" {
	filter attach t0 --allow 192.0.2.2 --enforce --first-bytes drop
	printf '[listener io]\r\nallow = 10.0.0.1\r\nallow = 10.0.0.5/24\r\n' >bad.ini
	refuses 1 'host-bits-set bad.ini:3:' reload --policy bad.ini
	refuses 1 'wrong-file-type bad.ini:1:' reload --allow-file bad.ini
	refuses 1 'cannot-read absent.ini' reload --policy absent.ini
	refuses 1 'policy-shared t0' attach t1 --allow 198.51.100.2
	allowlist_is 192.0.2.2/32
	filter attach t1
	is_dropped 198.51.100.1
	run -0 filter reload --port 4420 --allow 198.51.100.2
	assert_output --partial 'no longer protects tcp/8009'
	assert_status '.policy.first_bytes == "drop"'
	filter detach t0
	assert_status '[.interfaces[].name] == ["t1"] and .unfiltered == [{name: "t0", reason: "on_path"}]'
}

@test "reload keeps the ports or the allowlist if only the other is given" {
	filter attach t0 --port 4421 --allow 192.0.2.2 --enforce
	filter reload --allow 192.0.2.3
	assert_status '.policy.listeners == [{name: "default", ports: ["tcp/4421"], allow: ["192.0.2.3/32"], deny: []}]'
	filter reload --port 4422
	assert_status '.policy.listeners == [{name: "default", ports: ["tcp/4422"], allow: ["192.0.2.3/32"], deny: []}]'
	filter reload --policy - <<<$'[listener a]\nallow = ::1\n[listener b]\nport = 1\nallow = ::2'
	refuses 1 'ambiguous-listener 2' reload --allow 192.0.2.3
}

@test "the largest policy loads from one line and comes back whole" {
	for ((i = 0; i < 256; i++)); do printf "2001:db8:ffff:ffff:ffff:ffff:$i:%d, " {1000..1255}; done >allow
	filter attach t0 --allow-file allow --enforce
	assert_status '.policy.listeners[0].allow | length == 65536'
	refuses 1 'too-many-entries allow:1:.*65536' reload --allow ::1 --allow-file allow
}

@test "an unconfirmed change rolls back with no process running, and is never saved" {
	filter attach t0 --allow 192.0.2.2 --enforce
	filter reload --allow 10.0.0.1 --rollback-after 1h
	assert_status '.rollback == "pending" and .rollback_in_s > 3000'
	is_dropped 192.0.2.1
	refuses 1 'rollback-pending t1' attach t1
	filter reload --allow 10.0.0.2 --rollback-after 0.5
	connects 192.0.2.1
	assert_status '.rollback == "rolled_back" and .mode == "enforce"'
	allowlist_is 192.0.2.2/32
	refuses 1 rolled-back confirm
	run -1 grep 10.0.0 state/filter.state

	filter reload --allow 192.0.2.0/24 --rollback-after 1h
	run -0 filter confirm
	assert_line 'Confirmed.'
	assert_status '.rollback == "none"'
	grep -q 192.0.2.0/24 state/filter.state
	assert_equal "$("${on_target[@]}" ls "$PINS" | grep -c policy_)" 1
}

@test "a change of settings does not confirm an allowlist on trial, and reload can move the deadline" {
	filter attach t0 --allow 192.0.2.2 --enforce
	filter reload --allow 10.0.0.1 --rollback-after 1h
	filter reload --accounting
	assert_status '.rollback == "pending" and .rollback_in_s > 3000 and .rollback_in_s < 3600 and .policy.accounting'
	filter reload --rollback-after 0.1
	wait_for status_is '.rollback == "rolled_back"'
	allowlist_is 192.0.2.2/32
	run -1 grep 10.0.0 state/filter.state

	# Switching off must last.
	filter reload --allow 10.0.0.1 --rollback-after 1h
	run -0 filter reload --observe
	assert_line --partial 'cancels the pending rollback'
	assert_status '.rollback == "none" and .mode == "observe"'
}

@test "a first attach rolls back to observing" {
	filter attach t0 --allow 10.0.0.1 --enforce --rollback-after 0.3
	wait_for status_is '.rollback == "rolled_back"'
	connects 192.0.2.1
	assert_status '.mode == "observe" and .would_drop > 0'
	assert [ ! -e state/filter.state ]
}

@test "restore brings back the confirmed policy and mode, on the interfaces that exist" {
	run -0 filter restore
	assert_output --partial 'no filter is saved'
	filter attach t0 t1 --allow 192.0.2.2 --enforce --accounting
	filter reload --observe --rollback-after 1h
	"${on_target[@]}" rm -r "$PINS"
	"${on_target[@]}" ip link del t1
	wait_for eval '[[ $(program_on t0) == null ]]'
	run -1 filter restore
	assert_output --partial 'cannot restore the filter on t1'
	assert_status '.mode == "enforce" and .policy.accounting and .unfiltered_interfaces == ["t1"]'
	add_link 1 198.51.100
	stay_connected 198.51.100.1
	refuses 1 'would-cut-initiator 198.51.100.2' restore
	filter restore --cut 198.51.100.2
	is_dropped 198.51.100.1
	connects 192.0.2.1
}

@test "attach does not replace a saved filter without saying what is lost" {
	filter attach t0 t1 --allow 192.0.2.2 --enforce
	"${on_target[@]}" ip link del t0
	"${on_target[@]}" ip link del t1
	add_link 0 192.0.2
	refuses 1 'filter-not-attached filter restore' reload
	run -0 filter attach t0
	assert_line --partial 'the saved filter enforces, but the new filter only observes'
	assert_line --partial 'this attach removes t1 from the saved filter'
}

@test "after an upgrade, only a bare reload swaps the program in place and keeps the counters" {
	filter attach t0 t1 --port udp/4791 --allow 10.0.0.1 --enforce
	send_datagrams 3
	wait_for status_is '.dropped == 3'
	old=$(program_on t0)
	# Another release: the same binary with one word of its BPF object's debugging text changed.
	sed 's/bool drops_bad_bytes/bool drops_bad_octet/; s/drops_bad_bytes = /drops_bad_octet = /' "$NVMESCOPE" >newer
	chmod +x newer
	NVMESCOPE=$PWD/newer
	# Only a reload that asks for nothing else does it: some drivers reset the link for it.
	"${on_target[@]}" ip link del t1
	add_link 1 198.51.100
	for command in restore 'reload --observe' 'reload --observe' 'reload --enforce' 'attach t0' confirm \
		'reload --allow 10.0.0.2 --rollback-after 1h' confirm; do
		# shellcheck disable=SC2086 # the words of a command
		run -0 filter $command
		assert_line --partial "The running program is from another release"
		assert_equal "$(program_on t0) $(program_on t1)" "$old $old"
	done
	links=$("${on_target[@]}" ls -i "$PINS" | grep link_)
	run -0 filter reload --dry-run
	refute_output --partial 'warning' # veth swaps in place
	assert_line "Would replace the program with this release's version."
	assert_equal "$(program_on t0)" "$old"
	run -0 filter reload
	assert_line "Replaced the program with this release's version."
	assert [ "$(program_on t0)" != "$old" ]
	assert_equal "$(program_on t0)" "$(program_on t1)"
	assert_equal "$("${on_target[@]}" ls -i "$PINS" | grep link_)" "$links"
	run -0 filter reload --dry-run
	assert_line --partial 'Nothing changed'
	send_datagrams 2
	wait_for status_is '.dropped == 5 and .mode == "enforce"'
}

@test "a refusal has the kernel's own reason, and leaves nothing attached" {
	"${on_target[@]}" ip link add name t2 numrxqueues 1 numtxqueues 4 type veth peer name h2 numtxqueues 4
	run -1 filter attach t2
	assert_line --partial 'refuses native XDP: veth: XDP expects number of rx queues not less than peer tx queues; veth needs as many RX queues'
	assert_equal "$(program_on t2)" null
	run -0 filter attach t2 --generic
	assert_line --regexp 't2 .* no software GRO .* stay off after a detach'
}

@test "an occupied hook is refused by name, and detach leaves its occupant" {
	"${on_target[@]}" "$NVMESCOPE" filter attach t1 --pin-dir /sys/fs/bpf/other --state-dir "$PWD/other"
	occupant=$(program_on t1)
	refuses 1 "xdp-in-use t1.*'nvmescope_xdp' \(id $occupant\)" attach t0 t1
	filter attach t0
	filter detach t0 t1
	"${on_target[@]}" rm /sys/fs/bpf/other/format
	filter detach t1 --pin-dir /sys/fs/bpf/other
	assert_equal "$(program_on t0) $(program_on t1)" "null $occupant"
}

@test "attach replaces the pins that an older release's detach has left, but not another tool's" {
	filter attach t0 --allow 192.0.2.2 --enforce
	is_dropped 2001:db8::1
	"${on_target[@]}" find "$PINS" -mindepth 1 ! -name unlisted ! -name peers ! -name cpu_sources ! -name source_moves ! -name events -delete
	wait_for eval '[[ $(program_on t0) == null ]]'
	run -1 filter attach t0 --allow 192.0.2.2
	assert_output --partial '[directory-in-use]'
	"${on_target[@]}" rm "$PINS"/events
	assert_equal "$("${on_target[@]}" ls "$PINS" | xargs)" 'cpu_sources peers source_moves unlisted'
	filter attach t0 --allow 192.0.2.2
	assert_status '.attached and .denied_sources == []'
}

@test "one interface that refuses native XDP undoes the rest; generic must be asked for" {
	"${on_target[@]}" ip link add name br0 type bridge
	run -1 filter attach t0 br0 --allow 192.0.2.2
	assert_line --regexp 'br0 \(driver bridge, MTU 1500\) refuses native XDP: Underlying driver does not support XDP in native mode'
	assert_equal "$(program_on t0) $(program_on br0)" 'null null'
	run -2 "${on_target[@]}" ls "$PINS"

	filter attach t0 --allow 10.0.0.1 --enforce --generic
	run -1 filter attach t0 t1 br0 --allow 10.0.0.2
	assert_output --partial 'in generic mode'
	is_dropped 192.0.2.1
	filter detach t0
	filter attach t0 --allow 10.0.0.1
	run -1 filter attach t0 t1 br0 --allow 10.0.0.2 --enforce
	assert_status '.mode == "observe" and [.interfaces[].name] == ["t0"]'
	allowlist_is 10.0.0.1/32
	refuses 1 wrong-interface-type attach lo
}

@test "concurrent commands take turns" {
	local pids=() i
	for i in 1 2 3 4 5 6; do
		filter attach t0 t1 --allow "10.0.0.$i" 3>&- &
		pids+=($!)
		filter detach t1 3>&- &
		pids+=($!)
	done
	for i in "${pids[@]}"; do wait "$i"; done
	allowlist_is "$(sed -n 's/^allow = //p' state/filter.state)"
	assert_equal "$("${on_target[@]}" ls "$PINS" | grep -cE 'policy_|program_')" 2
}

@test "state of an unknown version is refused and left as it is, but does not stop reload --observe" {
	filter attach t0 --allow 192.0.2.2 --enforce
	sed -i 's/^state_version = 1/state_version = 2/' state/filter.state
	refuses 1 'unknown-version filter.state:2:.*2' reload --allow 192.0.2.3
	run -1 filter reload --observe
	assert_line --regexp 'in force but not saved.*version 2 is unknown'
	assert_status '.mode == "observe"'
	grep -q 'state_version = 2' state/filter.state
	"${on_target[@]}" bpftool map update pinned "$PINS/format" key 0 0 0 0 value 0x32
	refuses 1 'unknown-version 2.*1' status
	refuses 1 'unknown-version 2' detach t0
	assert [ "$(program_on t0)" != null ]
}

@test "pins in the wrong place, or of another namespace, are refused" {
	refuses 1 no-bpf-filesystem attach t0 --pin-dir "$PWD/pins"
	run -1 filter attach t0 --pin-dir "$PWD/pins" --dry-run
	refuses 1 unsafe-permissions attach t0 --pin-dir /sys/fs/bpf
	filter attach t0
	on_target=("${on_target[@]}" unshare --net)
	refuses 1 other-network-namespace attach t0
}

@test "a change that cannot be saved says so, and is in force" {
	"${on_target[@]}" mkdir state
	"${on_target[@]}" mount -t tmpfs -o ro tmpfs state
	run -1 filter attach t0 --allow 192.0.2.2
	assert_line --regexp 'in force but not saved.*Read-only'
	allowlist_is 192.0.2.2/32
}

@test "learn proposes a policy that enforces, and explain gives the rule" {
	"${on_host[@]}" ip addr add 192.0.2.66/24 dev h0
	open_queues 40 192.0.2.1 1300
	open_queues 1 2001:db8::1 1300
	open_queues 5 192.0.2.1 128 192.0.2.66
	run -0 --separate-stderr filter learn --port 4420 -o learned.ini
	assert_regex "$stderr" '192.0.2.66 is left out'
	kill "$queues"
	wait_for test ! -e "/proc/$queues"
	sed -i 's/^# new_connections/new_connections/' learned.ini
	filter attach t0 --policy learned.ini --enforce
	assert_status '.policy.listeners[0].allow == ["192.0.2.2/32", "2001:db8::2/128"] and .policy.new_connections == "10:80"'
	run -0 filter explain 2001:db8::2 '[2001:db8::1]:4420'
	assert_output "passed: listener 'default' has tcp/4420, and allows 2001:db8::2/128"
	run -0 filter explain 192.0.2.9 192.0.2.1:4420 --json
	assert_equal "$(jq -c '[.verdict, .reason, .rule]' <<<"$output")" '["dropped","not_allowed",null]'
	run -0 filter explain 192.0.2.9 udp/192.0.2.1:4420
	assert_output --partial 'passed: no listener'
}

@test "watch limits its rate and counts the rest; its pcap replays" {
	filter attach t0 --port udp/4791 --allow 10.0.0.1 --enforce
	watch_start --json -o drops.json --rate 5
	refuses 1 locked watch
	send_datagrams 200
	wait_for status_is '.dropped == 200'
	kill "$watcher"
	wait "$watcher"
	shown=$(wc -l <drops.json)
	assert [ "$shown" -ge 5 -a "$shown" -lt 200 ]
	grep -q "$shown frames shown, $((200 - shown)) not shown" watch.err
	assert_query drops.json 'all(.[]; .interface == "t0" and .source == "192.0.2.2" and .protocol == "udp"
		and .destination_port == 4791 and .verdict == "dropped" and .bytes == 44)'

	rm watch.err
	watch_start --pcap drops.pcap --rate 10000
	send_datagrams 7
	wait_for status_is '.dropped == 207'
	filter detach t0
	wait "$watcher" || true
	grep -q 'the filter was detached' watch.err
	filter replay drops.pcap --port udp/4791 --allow 10.0.0.1 --json >replay.json
	assert_query replay.json '.[0] | .frames == 7 and .dropped == 7'
}
