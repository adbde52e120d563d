#!/usr/bin/env bats
# `bench run --clients` and `bench serve` on an NVMe/TCP export. The target and the initiator share one kernel.
# shellcheck disable=SC2016,SC2154 # jq's variables; bats sets stderr
load ../lib/guest

setup_file() {
	guest_start -d 2
	guest lab_export
}

teardown_file() {
	guest_stop
}

# The guest has no udev, which would make the link.
lab_export() {
	. tools/lab/fabric.sh
	ip link set dev lo up
	fabric_link 9000
	fabric_export /dev/lab/0 192.0.2.1
	fabric_connect 192.0.2.1
	mkdir -p /dev/disk/by-id
	ln -s "$(readlink -f /dev/lab/fabric)" "/dev/disk/by-id/nvme-$(<"/sys/block/$(drive fabric)/wwid")"
}

lab_listens() {
	[[ $(ss -Hltn "sport = $1") ]]
}

# lab_bench DEVICE CLIENTS ARGUMENT...: its JSON is in $OUT/bench.json.
lab_bench() {
	rm -rf /tmp/results
	"$NVMESCOPE" bench run "$1" --clients "$2" --runtime 1 --ramp 0 --repeats 1 --results /tmp/results \
		--json -o "$OUT/bench.json" "${@:3}"
}

# The fio in PATH also has each client log the latency of every I/O.
lab_two_readers() {
	local port
	for port in 8001 8002; do
		fio --server=ip:127.0.0.1,$port >/dev/null &
	done
	mkdir /run/logging
	cat >/run/logging/fio <<-END
		#!/bin/bash
		job=\${*: -1}
		echo "write_lat_log=$OUT/\${job##*/}" >>"\$job"
		exec $(command -v fio) "\$@"
	END
	chmod +x /run/logging/fio
	wait_for lab_listens 8001
	wait_for lab_listens 8002
	PATH=/run/logging:$PATH lab_bench /dev/lab/0 127.0.0.1:8001,127.0.0.1:8002 --workload gen-randread-4k-qd4 --runtime 3
}

# fio's buckets are at most 1/64 of their value wide.
@test "two fio servers load one export: the counts are the target's, and the p99 that of their joined logs" {
	guest lab_two_readers || (($? == 3))
	assert_query "$OUT/bench.json" '($logged | sort) as $all | .[0].results[0] | .finished and (.clients | length == 2 and all(.read.ios > 0))
		and ([.read.ios, total(.clients[].read.ios), .members[0].reads, (.stages[] | select(.op == "read" and (.stage | IN("target", "device"))).count)]
			== [range(5) | $all | length])
		and (.read.p99_ns / $all[($all | length) * 99 / 100 | ceil - 1] - 1 | fabs) <= 1 / 64' \
		--slurpfile logged <(cut -d , -f 2 "$OUT"/001*.fio_lat.*)
}

lab_token() {
	{ "$NVMESCOPE" bench serve "$1" 2>&1 || true; } | sed -n 's/.*--token \([0-9a-f]*\).*/\1/p'
}

lab_write() {
	lab_bench "$1" "$2" --workload gen-randwrite-4k-qd1 --size 4M --no-precondition --stages none --token "$3"
}

lab_writes() {
	awk '{ print $5 }' "/sys/block/$(drive 0)/stat" "/sys/block/$(drive 1)/stat" | xargs
}

# lab_refusal COMMAND...: prints the id of its error.
lab_refusal() {
	{ "$@" 2>&1 || true; } | sed -n '$s/.*\[\(.*\)\]$/\1/p'
}

lab_guarded_writes() {
	local token server before second=/sys/kernel/config/nvmet/subsystems/second
	. tools/lab/fabric.sh
	mkdir $second $second/namespaces/1
	echo -n /dev/lab/1 >$second/namespaces/1/device_path
	echo 1 >$second/namespaces/1/enable
	token=$(lab_token /dev/lab/fabric) before=$(lab_writes)
	echo "local: $(lab_refusal "$NVMESCOPE" bench serve /dev/lab/1)"
	echo "token: $(lab_refusal "$NVMESCOPE" bench serve /dev/lab/fabric --listen sock:/tmp/served --token 000000000000)"
	"$NVMESCOPE" bench serve /dev/lab/fabric --listen sock:/tmp/served --token "$token" --wipe 2>/tmp/serve.log &
	server=$!
	fio --server=sock:/tmp/plain >/dev/null &
	wait_for test -S /tmp/served -a -S /tmp/plain
	echo "held: $(lab_refusal "$NVMESCOPE" bench serve /dev/lab/fabric)"
	echo "plain: $(lab_refusal lab_write /dev/lab/0 sock:/tmp/served,sock:/tmp/plain "$token")"
	echo "other device: $(lab_refusal lab_write /dev/lab/1 sock:/tmp/served "$token")"
	echo "on target: $(lab_refusal lab_write /dev/lab/0 sock:/tmp/served "$token" 4<>/dev/lab/0)"
	addpart /dev/lab/0 1 2048 2048
	mkdir $second/namespaces/2
	echo -n "/dev/$(drive 0)p1" >$second/namespaces/2/device_path
	echo 1 >$second/namespaces/2/enable
	echo "partition: $(lab_refusal lab_write /dev/lab/0 sock:/tmp/served "$token")"
	rmdir $second/namespaces/2
	ip netns exec host tee /dev/nvme-fabrics >/dev/null \
		<<<"transport=tcp,traddr=192.0.2.1,trsvcid=4420,nqn=$NQN,hostnqn=nqn.2026-01.example:stranger,hostid=00000000-0000-4000-8000-000000000002"
	echo "stranger: $(lab_refusal lab_write /dev/lab/0 sock:/tmp/served "$token")"
	echo 1 >"$(dirname "$(grep -l stranger /sys/class/nvme/*/hostnqn)")/delete_controller"
	[[ $(lab_writes) == "$before" ]] || echo 'a refused run wrote'
	lab_write /dev/lab/0 sock:/tmp/served "$token" 2>/dev/null || (($? == 3))
	kill -KILL "$server"
	wait_for test ! -e /tmp/served
	echo "data: $(lab_refusal "$NVMESCOPE" bench serve /dev/lab/fabric --listen sock:/tmp/served --token "$(lab_token /dev/lab/fabric)")"
}

# bats test_tags=long
@test "clients write only through bench serve, to its namespace, while nothing else uses it" {
	run -0 --separate-stderr guest lab_guarded_writes
	assert_output - <<-'END'
		local: unfit-drive
		token: wrong-token
		held: device-open
		plain: client-failed
		other device: client-failed
		on target: device-open
		partition: device-exported
		stranger: host-connected
		data: drive-holds-data
	END
	assert_query "$OUT/bench.json" '.[0] | .runs[0].preparation.fill_bytes == 4194304
		and (.results[0] | .finished and .write.ios > 0 and .write.bytes == .members[0].written_bytes)'
}
