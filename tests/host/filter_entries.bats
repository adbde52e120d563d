#!/usr/bin/env bats
# Daily changes to the filter: single entries, denials, the limit on new connections, and the log of it all.
# shellcheck disable=SC2154,SC2016 # bats sets stderr, and lib/filter the rest; jq and inner shells have their own variables
load ../lib/filter
load ../lib/filter_commands

# assert_log FILTER [JQ OPTION]...
assert_log() {
	filter log --json >log.json
	assert_query log.json "$@"
}

two_listeners() {
	printf '%s\n' '[listener four]' 'port = 192.0.2.1:4420' 'allow = 10.0.0.1 # first' \
		'[listener six]' 'port = [2001:db8::1]:4420' 'allow = 10.0.0.1' >policy.ini
	filter attach t0 --policy policy.ini --enforce
}

@test "allow and remove change single entries of every listener or of one, and can be repeated" {
	two_listeners
	run -0 --separate-stderr filter allow 192.0.2.2,2001:db8::2 --comment 'db-07 #2; "née" \x' --json
	assert_equal "$(jq -c '[.changed, ([.differences[] | select(.key == "allow")] | length)]' <<<"$output")" '[true,4]'
	connects 192.0.2.1
	connects 2001:db8::1
	run -0 --separate-stderr filter allow 192.0.2.2 --json
	assert_equal "$(jq .changed <<<"$output")" false
	assert_status '[.entries[] | select(.listener == "four") | [.allow, .comment, .last_used != null]]
		== [["10.0.0.1/32", "first", false], ["192.0.2.2/32", "db-07 #2; \"née\" \\x", true], ["2001:db8::2/128", "db-07 #2; \"née\" \\x", true]]'
	run -0 filter status
	assert_line --regexp '^10\.0\.0\.1/32 +four +not since 20.* first$'
	wait_for has_no_connection
	filter remove 2001:db8::2 --listener SIX
	is_dropped 2001:db8::1
	run -0 --separate-stderr filter remove 2001:db8::2 --listener six --json
	assert_equal "$(jq .changed <<<"$output")" false
	assert_status '[.policy.listeners[].allow | length] == [3, 2]'
	grep -qxF 'allow = 192.0.2.2/32  # db-07 #2; "née" \x' state/filter.state
}

@test "a change that would not do what was asked is refused" {
	refuses 1 filter-not-attached allow 192.0.2.2
	filter attach t0 --allow 192.0.2.0/25 --enforce
	refuses 1 'still-allowed 192.0.2.0/25' remove 192.0.2.2
	refuses 1 empty-allowlist remove 192.0.2.0/25
	filter deny 192.0.2.64/26
	refuses 1 'still-denied 192.0.2.64/26' allow 192.0.2.70
	refuses 1 "no-such-listener 'io'.*default" allow 10.0.0.1 --listener io
	refuses 2 'wildcard-address 0.0.0.0' allow 0.0.0.0
	refuses 2 missing-value allow ,
	refuses 2 bad-value allow 10.0.0.1 --comment $'two\nallow = 0.0.0.0/0'
	refuses 2 bad-value reload --new-connections 0
	assert_status '.policy.listeners[0] | .allow == ["192.0.2.0/25"] and .deny == [{prefix: "192.0.2.64/26"}]'
}

@test "deny takes a host out of a prefix, but not a connected one without --cut; allow lifts it" {
	filter attach t0 --allow 192.0.2.0/25 --enforce
	stay_connected 192.0.2.1
	refuses 1 'would-cut-initiator 192.0.2.2' deny 192.0.2.2
	filter deny 192.0.2.1 192.0.2.3
	connects 192.0.2.1
	filter deny 192.0.2.2 --cut --comment flood
	is_dropped 192.0.2.1
	run -0 filter explain 192.0.2.2 192.0.2.1:4420
	assert_output --regexp '^dropped: .* denies 192.0.2.2/32$'
	filter reload --allow 192.0.2.0/24
	is_dropped 192.0.2.1
	echo 'allow = 192.0.2.0/24' >policy.ini
	run -0 filter reload --policy policy.ini --dry-run
	assert_line --partial 'no longer denies 192.0.2.2/32'
	filter allow 192.0.2.2
	connects 192.0.2.1
}

@test "a denial is lifted without allowing more, is not shortened, and no single change ends a trial" {
	filter attach t0 --allow 192.0.2.0/25 --enforce
	filter deny 10.1.0.0/16 192.0.2.9
	refuses 1 'still-denied deny --lift 10.1.0.0/16' allow 10.1.0.9
	filter deny --lift 10.1.0.0/16
	filter deny 192.0.2.9 192.0.2.10 --for 1h
	refuses 1 'still-allowed 192.0.2.0/25' remove 192.0.2.10
	assert_status '.policy.listeners[0] | .allow == ["192.0.2.0/25"] and (.deny | map([.prefix, has("until")])) == [["192.0.2.9/32", false], ["192.0.2.10/32", true]]'
	filter reload --observe --rollback-after 1h
	filter allow 10.0.0.1
	assert_status '.rollback == "pending" and .denials_shifted == false'
	grep -qx 'mode = enforce' state/filter.state
}

@test "a denial that ends at another time for the program than by the clock is reported, and a reload mends it" {
	filter attach t0 --allow 192.0.2.0/25 --enforce
	filter deny 192.0.2.2 --for 1h
	# As if the clock had been set forward: the pinned text gets the year 2000.
	local pin text
	pin=$PINS/$("${on_target[@]}" ls "$PINS" | grep policy_)
	text=$(sed -n '/^version/,$p' state/filter.state | sed 's/until 20../until 2000/' | od -An -v -tx1)
	# shellcheck disable=SC2086 # one word for each byte
	"${on_target[@]}" "$(working_bpftool)" map update pinned "$pin" key 0 0 0 0 value hex $text
	assert_status '.denials_shifted and .policy.listeners[0].deny == []'
	is_dropped 192.0.2.1
	filter reload
	assert_status '.denials_shifted == false'
	connects 192.0.2.1
}

@test "the log has a rollback that only a detach follows, and no interface that restore could not attach" {
	filter attach t0 t1 --allow 192.0.2.2
	filter reload --allow 10.9.9.9 --rollback-after 0.2
	wait_for status_is '.rollback == "rolled_back"'
	filter detach t1
	assert_log 'map(.event) == ["change", "change", "rollback", "change"] and last.differences == ["interface t1 removed"]'
	"${on_target[@]}" ip link del t0
	"${on_target[@]}" ip link add name t0 type bridge
	run -1 filter restore
	assert_log 'length == 4'
}

@test "a denial with a time ends with no process running, on either family" {
	filter attach t0 --allow 192.0.2.0/25,2001:db8::/64 --enforce
	connects 192.0.2.1
	wait_for has_no_connection
	filter deny 192.0.2.2 2001:db8::2 --for 4s
	is_dropped 192.0.2.1
	is_dropped 2001:db8::1
	grep -qE '^deny = 192.0.2.2/32 until 20.*Z$' state/filter.state
	connects 192.0.2.1
	connects 2001:db8::1
	assert_status '.policy.listeners[0].deny == []'
	assert_log 'map(.event) == ["change", "change"]'
}

# open_connections COUNT: all at once; prints how many were made within 0.8 s, before any SYN is sent again.
open_connections() {
	"${on_host[@]}" bash -c 'for ((i = 0; i < $0; i++)); do timeout 0.8 bash -c ": <>/dev/tcp/192.0.2.1/4420" && echo & done; wait' "$1" | wc -l
}

@test "--new-connections only counts while observing, and then holds SYNs but no established connection" {
	filter attach t0 --allow 192.0.2.2 --new-connections 1:2
	assert_equal "$(open_connections 3)" 3
	assert_status '.policy.new_connections == "1:2" and .dropped == 0 and .sources[0].new_connections == 3
		and .reasons.too_many_connections == .sources[0].over_limit'
	filter reload --enforce --new-connections off
	mkfifo go
	start "${on_host[@]}" bash -c 'exec 5<>/dev/tcp/192.0.2.1/4420; touch up; read -r <go; echo hi >&5; read -r <&5; touch answered'
	wait_for test -e up
	filter reload --new-connections 1:2
	began=$SECONDS
	made=$(open_connections 30)
	((made <= 4 + SECONDS - began))
	echo >go
	wait_for test -e answered
	assert_status '.dropped >= 20 and (.sources | length == 1 and .[0].address == "192.0.2.2" and .[0].over_limit >= 20)'
}

@test "the log has who did what, and a rollback, and an earlier policy loads again" {
	SUDO_USER=operator SUDO_UID=$(</proc/self/loginuid) filter attach t0 --allow 192.0.2.2 --enforce
	filter allow 10.0.0.1 --comment "it's new"
	filter allow 10.0.0.1
	filter allow 10.0.0.2 --dry-run
	filter reload --allow 10.9.9.9 --rollback-after 0.2
	wait_for status_is '.rollback == "rolled_back"'
	assert_log 'map([.number, .event]) == [[1, "change"], [2, "change"], [3, "change"], [4, "rollback"]] and .[0].user == "operator"
		and (.[1].command | startswith("nvmescope filter allow 10.0.0.1 --comment "))
		and .[1].differences[0] == "listener default: allow 10.0.0.1/32 added"
		and .[2].rollback_at != null and (.[3].differences | index("listener default: allow 10.9.9.9/32 removed") != null)'
	filter reload --new-connections 50
	filter log --show 1 -o first.ini
	filter reload --policy first.ini
	assert_status '.policy | .listeners[0].allow == ["192.0.2.2/32"] and .new_connections == "off"'
	filter detach t0
	run -0 filter log --last 1
	assert_line --index 0 --regexp '^7  20.*: nvmescope filter detach t0'
	assert_line --index 1 '    interface t0 removed'
	refuses 1 'no-such-record 9' log --show 9
}

@test "a change reaches syslog" {
	mkdir dev
	"${on_target[@]}" sh -c 'mount -t tmpfs none dev && cp -a /dev/null /dev/zero dev && mount --move dev /dev'
	start "${on_target[@]}" busybox syslogd -n -O "$PWD/syslog"
	wait_for "${on_target[@]}" test -S /dev/log
	filter attach t0 --allow 192.0.2.2
	filter deny 192.0.2.9
	wait_for grep -qE 'nvmescope\[[0-9]+\]: filter change 2 at .* by .*: nvmescope filter deny 192.0.2.9.*; listener default: deny 192.0.2.9/32 added' syslog
}

@test "the log is bounded, and a damaged record or an unwritable log stops no change" {
	filter attach t0 --allow 192.0.2.2
	for n in {2..1005}; do ln state/filter-log/00000001.json "state/filter-log/$(printf %08d "$n").json"; done
	filter allow 10.0.0.1
	assert_log 'length == 1000 and .[0].number == 7 and last.number == 1006'
	rm state/filter-log/00001006.json
	echo '{' >state/filter-log/00001006.json
	run -0 filter allow 10.0.0.2
	assert_line --partial "warning: the filter's log is incomplete"
	run -1 filter log
	assert_line --regexp '^1008 .* filter allow 10.0.0.2'
	rm -r state/filter-log
	touch state/filter-log
	run -0 filter remove 10.0.0.2
	assert_line --partial "warning: the filter's log is incomplete"
}

# bats test_tags=long
@test "200 commands, eight at a time and some killed, leave the policy that the log describes, and drop no frame" {
	filter attach t0 --allow 192.0.2.2 --enforce
	start "${on_host[@]}" bash -c 'exec 5<>/dev/tcp/192.0.2.1/4420
		for ((n = 0; ; n++)); do echo $n >&5; read -r reply <&5; [[ $reply == "$n" ]] || exit; sleep 0.01; done'
	traffic=$!
	lanes=()
	for seed in {1..8}; do
		run_commands "$seed" 30 "${on_target[@]}" sh -c 'exec "$0" filter "$@" --state-dir "$PWD/state"' "$ROOT/build/nvmescope" 3>&- 2>/dev/null &
		lanes+=($!)
	done
	for lane in "${lanes[@]}"; do wait "$lane"; done
	kill -0 "$traffic"
	assert_status '.dropped == 0 and .reasons.allowed > 20'
	filter log --json >log.json
	assert_log_describes log.json status.json
}

@test "watch writes pcapng with each frame's interface and verdict, and it replays" {
	filter attach t0 t1 --allow 10.0.0.1 --port udp/4791
	watch_start --pcap frames.pcapng
	send_datagrams 3
	kill -INT "$watcher"
	wait "$watcher"
	assert_equal "$(grep -ao 'would_drop: not_allowed' frames.pcapng | wc -l) $(head -c 4 frames.pcapng | od -An -tx1)" '3  0a 0d 0d 0a'
	run -0 --separate-stderr filter replay frames.pcapng --json
	assert_equal "$(jq -c '[.dropped, .complete]' <<<"$output")" '[3,true]'
}
