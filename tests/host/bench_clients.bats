#!/usr/bin/env bats
# `bench run --clients` with real fio servers on sockets, reading a file; and `report` on fio's own client.
# shellcheck disable=SC2016,SC2154 # jq's variables; bats sets stderr
load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	nvmescope=$ROOT/build/sanitized/nvmescope
	# shellcheck source=tests/lib/scenario.bash
	. "$ROOT/tests/lib/scenario.bash"
	dd if=/dev/urandom of=data bs=1M count=4 oflag=direct status=none
	printf '[global]\nrate_iops=500\n[reads]\nrw=randread\n' >job.fio
	clients=(--clients "sock:$PWD/a,sock:$PWD/b")
	brief=(--workload-file job.fio --ramp 0 --repeats 1 --results results --json -o out.json)
	servers=()
}

teardown() {
	local server
	[[ -z ${bench:-} ]] || kill -KILL "$bench" 2>/dev/null || true
	for server in "${servers[@]}"; do { kill -KILL -- "-$server" && wait "$server"; } 2>/dev/null || true; done
}

start_servers() {
	local name
	for name in a b; do
		setsid fio --server="sock:$PWD/$name" &>"$name.log" 3>&- &
		servers+=($!)
	done
	wait_for test -S a -a -S b
}

# is_reading SERVER: one of its processes has the file open.
is_reading() {
	local pid
	for pid in $(pgrep -s "$1"); do
		[[ -z $(find "/proc/$pid/fd" -lname "$PWD/data" 2>/dev/null) ]] || return 0
	done
	return 1
}

is_idle() {
	! is_reading "$1"
}

start_endless() {
	start_servers
	"$nvmescope" bench run "$PWD/data" "${clients[@]}" "${brief[@]}" --runtime 10m 2>log 3>&- &
	bench=$!
	wait_for test -e results/raw/001-reads.1.client2.fio.json
	wait_for is_reading "${servers[0]}"
	wait_for is_reading "${servers[1]}"
}

# assert_lost PATTERN: the run has ended for the loss of b, and a has stopped.
assert_lost() {
	wait "$bench" || (($? == 3))
	assert_query out.json '.[0] | (.runs[0].finished | not) and (.results[0] | (.valid | not)
		and any(.findings[]; .id == "client-lost" and (.evidence | test("sock:.*/b: " + $why))))' --arg why "$1"
	wait_for is_idle "${servers[0]}"
	kill -0 "${servers[0]}"
}

refuses() {
	run --separate-stderr "$nvmescope" bench "${@:3}"
	assert_refused "$1" "$2"
}

@test "clients are given as a list or a file, and mistakes are named" {
	"$nvmescope" bench run /dev/absent --clients "$ROOT/tests/stored/clients/hosts" --workload db-read-qd1 --dry-run --json -o plan.json
	assert_query plan.json '.[0].plan | .read_only and [.clients[].path] == ["/dev/absent", "/dev/nvme2n1"] + [range(4) | "/dev/absent"]'
	refuses 2 'given-twice ip:a.example,8765' run /dev/absent --dry-run --clients a.example,ip:a.example,8765
	refuses 2 "bad-address 'a.example:99999'" run /dev/absent --dry-run --clients a.example:99999
	refuses 2 "bad-target 'relative'" run /dev/absent --dry-run --clients a.example=relative
	seq -f 'host%g.example' 1025 >hosts
	refuses 2 'too-many-entries hosts:1025:.*1024' run /dev/absent --dry-run --clients hosts
}

@test "nothing is written through plain fio servers" {
	local before
	before=$(cksum data)
	start_servers
	refuses 1 'read-only-target db-log-write.*bench serve' run "$PWD/data" "${clients[@]}" --workload db-log-write
	refuses 1 'not-exported --token' run "$PWD/data" "${clients[@]}" --size 4M --token 0123456789ab
	refuses 2 'conflicting-options --wipe' run "$PWD/data" "${clients[@]}" --wipe
	# To read past the end of a file, fio would first write it.
	run -1 --separate-stderr "$nvmescope" bench run "$PWD/data" "${clients[@]}" "${brief[@]}" --size 8M
	assert_error 'client-failed --size'
	assert_equal "$(cksum data)" "$before"
}

@test "the clients' counts are added, and their percentiles are merged from the bins" {
	start_servers
	"$nvmescope" bench run "$PWD/data" "${clients[@]}" "${brief[@]}" --runtime 500ms --html page 2>log || (($? == 3))
	assert_query out.json '[$fio[].client_stats[].read] as $reads | ([$reads[].lat_ns.bins | to_entries[] | (.key | tonumber) as $ns | range(.value) | $ns] | sort) as $all
		| .[0].results[0] | .finished and [.clients[].read.ios] == [$reads[].total_ios] and .read.ios == ($all | length)
		and .read.p99_ns == $all[($all | length) * 99 / 100 | ceil - 1]
		and (.client_fairness - ([$reads[].iops] | min / max) | fabs) < 0.001 and any(.unchecked[]; startswith("other-io"))' \
		--slurpfile fio <(sed -sn '/^{/,$p' results/raw/001*.fio.json)
	grep -q '<summary>Each client' page
}

@test "a client that dies makes the result invalid, and the other stops" {
	start_endless
	kill -KILL -- "-${servers[1]}"
	assert_lost '.*disconnected'
}

# bats test_tags=long
@test "so does a client that stops answering" {
	start_endless
	kill -STOP -- "-${servers[1]}"
	assert_lost 'it stopped answering'
}

# bats test_tags=long
@test "the clients stop when nvmescope is killed" {
	start_endless
	kill -KILL "$bench"
	wait_for is_idle "${servers[0]}"
	wait_for is_idle "${servers[1]}"
}

@test "one client under two names is refused" {
	local pair
	start_servers
	ln -s a link
	for pair in "sock:$PWD/a sock:$PWD/link" 'localhost 127.0.0.1:8765' '[::ffff:127.0.0.1] 127.1' '::1 [0:0::1]:8765'; do
		refuses 2 'given-twice same client' run "$PWD/data" --clients "$pair" "${brief[@]}"
	done
	"$nvmescope" bench run /dev/absent --dry-run --clients 127.0.0.1:9000,127.0.0.1:9001,127.0.0.2:9000 --workload db-read-qd1
}

@test "a client that is not there is named before anything runs" {
	run -1 --separate-stderr "$nvmescope" bench run "$PWD/data" --clients "sock:$PWD/a" "${brief[@]}"
	assert_error 'client-failed sock:.*/a: '
}

@test "report reads fio's client_stats, and counts no client twice" {
	run -0 "$nvmescope" report "$ROOT/tests/stored/fio/3.33-clients.json.gz" --json -o out.json
	assert_query out.json '.[0].results | length == 1 and (.[0] | .read.ios == 400 and [.clients[].read.ios] == [200, 200]
		and .client_fairness <= 1 and .read.p99_ns > 0)'
}

@test "fio's sum of its clients is no further result, in any format, but is read if it stands alone" {
	local format
	start_servers
	printf '[j]\nfilename=%s\nsize=400k\n' "$PWD/data" >one.fio
	for format in normal terse; do
		fio --output-format=$format --client="sock:$PWD/a" one.fio --client="sock:$PWD/b" one.fio >$format
		"$nvmescope" report $format --json -o out.json
		assert_query out.json '[.[0].results[].name] - ["j"] == [] and ([.[0].results[].read.ios] | add) == 200'
		sed -n '/All clients/,$p' $format >sum
		"$nvmescope" report sum --json -o out.json
		assert_query out.json '[.[0].results[] | [.name, .read.ios]] == [["All clients", 200]]'
	done
}

@test "of the clients' --status-interval, only the last report counts" {
	local options=(--status-interval=1 all.fio)
	start_servers
	cat >all.fio <<-END
		[global]
		filename=$PWD/data
		rate_iops=100
		io_size=1000k
		[clones]
		numjobs=2
		[group]
		new_group
		numjobs=2
		group_reporting
		[short]
		new_group
		io_size=40k
	END
	fio --output-format=normal,json+ --client="sock:$PWD/a" "${options[@]}" --client="sock:$PWD/b" "${options[@]}" >both
	sed -n '/^{/,/^}/p' both >fio.json
	sed '/^{/,/^}/d' both >fio.txt
	assert_query fio.json '.[0].client_stats | length > 16'
	"$nvmescope" report fio.json --json -o out.json
	assert_query out.json '[.[0].results[] | [.name, .load.jobs, .read.ios]] | sort == [["clones", 4, 1000], ["group", 4, 1000], ["short", 2, 20]]'
	"$nvmescope" report fio.txt --json -o out.json
	assert_query out.json '[.[0].results[].read.ios] | sort == [10, 10, 500, 500, 500, 500]'
}

@test "two sections of a client that are alike are two jobs" {
	zcat "$ROOT/tests/stored/fio/3.33-clients.json.gz" | sed -n '/^{/,$p' |
		jq '.client_stats += [.client_stats[0] | .read.lat_ns.mean += 1]' >alike.json
	"$nvmescope" report alike.json --json -o out.json
	assert_query out.json '.[0].results[0].read.ios == 400 + $fio[0].client_stats[0].read.total_ios' --slurpfile fio alike.json
}
