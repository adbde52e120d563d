#!/usr/bin/env bats
# The options of tune, array and fabric, and plans for loop devices. Plans are applied only in the lab.
load ../lib/common
load ../lib/scenario

NQN=nqn.2026-01.example:a

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	nvmescope=$ROOT/build/sanitized/nvmescope
	loops=()
}

teardown() {
	[[ -z ${holder:-} ]] || { kill "$holder" && wait "$holder"; } || true
	((${#loops[@]} == 0)) || losetup --detach "${loops[@]}"
	[[ -z ${images:-} ]] || rm -r "$images"
}

# add_loops COUNT [LOSETUP OPTION]...
add_loops() {
	local i image
	((EUID == 0)) || skip "loop devices need root"
	images=${images:-$(mktemp -d -p /dev/shm)}
	for ((i = 0; i < $1; i++)); do
		image=$images/${#loops[@]}
		truncate -s 4T "$image"
		loops+=("$(losetup --find --show "${@:2}" "$image")")
	done
}

# refuses STATUS 'ID [VALUES]' ARGUMENT...
refuses() {
	run --separate-stderr "$nvmescope" "${@:3}" --state-dir state
	assert_refused "$1" "$2"
}

@test "24 drives give 12 + 10 + 2, with mirrors across the named domains, and a script that shellcheck passes" {
	add_loops 24
	local IFS=,
	"$nvmescope" array plan "${loops[@]}" --name t24 --domain "left=${loops[*]:0:12}" --domain "right=${loops[*]:12}" \
		--mount-dir "my disks" --label "rack=it's \$HOME" --state-dir state --script build.sh --json -o plan.json
	IFS=$' \t\n'
	assert_query plan.json '.[0] | [.arrays[] | [(.members, .spares) | length]] == [[12, 1], [10, 1]] and
		[.findings[].id] - ["use-unknown", "needs-new-kernel", "initramfs"] == ["first-resync", "first-resync"] and
		all(.arrays[].members | _nwise(2); .[0].domain != .[1].domain) and all(.steps[]; .outcome == "planned") and
		[.steps[] | select(.id == "xfs") | .command[3]] == ["su=512k,sw=6", "su=512k,sw=5"] and
		any(.steps[]; .id == "fstab" and (.value // "" | contains("my\\040disks/t240 xfs")))'
	# Six mirrors of 4 TiB, at a limit that is for all of them together.
	[[ $(cat /proc/sys/dev/raid/speed_limit_max 2>/dev/null || echo 200000) != 200000 ]] ||
		assert_query plan.json '.[0].findings | any(.evidence | test("first resync of t240 takes at least 3[56][.0-9]* h"))'
	! command -v shellcheck >/dev/null || shellcheck build.sh
	assert [ -x build.sh ]
	assert [ ! -e state ]
}

@test "a plan is refused for drives that do not go together, and for a place that is taken" {
	add_loops 2
	add_loops 1 --sector-size 4096
	add_loops 1 --read-only
	refuses 1 'sector-size-mismatch 512.*4096' array plan "${loops[0]}" "${loops[2]}"
	refuses 1 'unfit-drive read-only' array plan "${loops[0]}" "${loops[3]}"
	refuses 1 unknown-drive array plan "${loops[@]:0:2}" --wipe "${loops[2]}"
	refuses 1 'given-twice a and b' array plan "${loops[@]:0:2}" --domain "a=${loops[0]}" --domain "b=${loops[0]}"
	refuses 1 'bad-layout 3' array plan "${loops[@]:0:2}" --copies 3
	loops+=("$(losetup --find --show "$images/0")")
	refuses 1 same-drive array plan "${loops[0]}" "${loops[4]}"
	losetup --detach "${loops[4]}"
	unset 'loops[4]'

	mkdir -p mnt/test0/kept
	refuses 1 bad-mount-point array plan "${loops[@]:0:2}" --name test --mount-dir mnt
	echo '{"precious": true}' >sd.json
	refuses 1 'bad-field sd.json:' array plan "${loops[@]:0:2}" --name test --no-fs --file-sd sd.json
	refuses 1 'bad-field sd.json: version' array plan "${loops[@]:0:2}" --name test --no-fs --inventory sd.json
	refuses 1 output-is-device array plan "${loops[@]:0:2}" --name test --no-fs --script "${loops[1]}"
}

@test "a drive with a partition in use is refused, and so is the partition" {
	add_loops 2 --partscan
	addpart "${loops[0]}" 1 2048 65536
	local part=${loops[0]#/dev/}p1
	refuses 1 "is-partition $part" array plan "$part" "${loops[1]}"
	[[ -b /dev/$part ]] || skip "this machine's /dev gets no nodes for partitions"
	refuses 1 'drive-holds-data partitions' array plan "${loops[@]}"
	local plan=("$nvmescope" array plan "${loops[@]}" --wipe "${loops[0]}" --name test --no-fs --json)
	token=$("${plan[@]}" --script build.sh | jq -er .token)
	mkswap --quiet "/dev/$part"
	now=$("${plan[@]}" | jq -er .token)
	assert_not_equal "$now" "$token"
	run -1 ./build.sh # without the token, it only checks
	assert_output --partial 'it holds swap'
	exec {writer}>"/dev/$part"
	refuses 1 device-open array plan "${loops[@]}" --wipe "${loops[0]}"
	exec {writer}>&-
}

# put FILE BYTE TEXT
put() {
	echo "$3" | dd of="$1" bs=64K seek="$2" oflag=seek_bytes conv=notrunc,fsync status=none
}

@test "what begins where a partition would is found without a table, and named" {
	add_loops 2
	local start plan=(array plan "${loops[@]}" --name test --no-fs)
	"$nvmescope" "${plan[@]}" --script build.sh >/dev/null
	truncate -s 8M swap
	mkswap --quiet swap 2>/dev/null
	for start in $((2048 * 512)) $((264192 * 512)) $((1050624 * 512)); do
		dd if=swap of="${loops[0]}" bs=4K count=1 seek="$start" oflag=seek_bytes conv=fsync status=none
		refuses 1 "drive-holds-data [-0-9a-f]{36}.*$start.*--wipe" "${plan[@]}"
		run -1 ./build.sh
		assert_output --partial "it holds swap from byte $start"
		dd if=/dev/zero of="${loops[0]}" bs=4K count=1 seek="$start" oflag=seek_bytes conv=fsync status=none
	done
}

@test "a token and its script hold only while the sampled data stays the same" {
	add_loops 2
	local token at plan=("$nvmescope" array plan "${loops[@]}" --wipe "${loops[0]}" --name test --no-fs --json)
	put "${loops[0]}" 0 first
	for at in $((1 << 20)) $((1 << 41)); do
		token=$("${plan[@]}" --script build.sh | jq -er .token)
		assert_equal "$("${plan[@]}" | jq -er .token)" "$token"
		run ./build.sh
		refute_output --partial "${loops[0]} (serial -) is refused"
		put "${loops[0]}" "$at" other
		now=$("${plan[@]}" | jq -er .token)
		assert_not_equal "$now" "$token"
		run -1 ./build.sh
		assert_output --partial 'its contents have changed since the plan was made'
	done
}

@test "a loop device is in use while its file is written, or is behind another under a name that is gone" {
	add_loops 2
	local plan=(array plan "${loops[@]}" --name test --no-fs)
	"$nvmescope" "${plan[@]}" --script build.sh >/dev/null
	ln "$images/0" "$images/link"
	exec {writer}<>"$images/link"
	refuses 1 device-open "${plan[@]}"
	run -1 ./build.sh
	assert_output --partial 'it is open for writing'
	exec {writer}>&-
	loops+=("$(losetup --find --show "$images/link")")
	rm "$images/link"
	refuses 1 "device-behind-loop ${loops[2]#/dev/}" "${plan[@]}"
	run -1 ./build.sh
	assert_output --partial "it is behind ${loops[2]#/dev/}"
}

# with_checks COMMANDS: runs them after build.sh's functions and its checks of each drive, in place of its steps.
with_checks() {
	bash -c "$(sed '/^need_certainty$/,$d' build.sh)"$'\n'"$1"
}

@test "the script doubts a loop device whose name is gone only if it has the size of the drive" {
	add_loops 2
	"$nvmescope" array plan "${loops[@]}" --name test --no-fs --script build.sh >/dev/null
	truncate -s 60M "$images/old.snap"
	loops+=("$(losetup --find --show --read-only "$images/old.snap")")
	rm "$images/old.snap"
	local doubts='note_doubt() { echo "doubt: $1."; }; find_aliases 0; check_loops 0'
	run -0 with_checks "$doubts"
	refute_output --partial "behind ${loops[2]#/dev/}."
	cp -a "${loops[0]}" node
	loops+=("$(losetup --find --show --offset 1M node)")
	rm node
	run -0 with_checks "$doubts"
	assert_line "doubt: what is behind ${loops[3]#/dev/}."
}

@test "the script samples a blank drive again just before its first write" {
	add_loops 2
	"$nvmescope" array plan "${loops[@]}" --name test --no-fs --script build.sh >/dev/null
	run -1 with_checks "echo data | dd of=${loops[1]} bs=4K seek=1 conv=fsync status=none; check_again 0 1"
	assert_output --partial "${loops[1]} (serial -) is refused: it holds data of an unknown kind"
}

# hold WAY FILE
hold() {
	cc -D_GNU_SOURCE -pthread -o hold-writer "$ROOT/tests/lib/hold-writer.c"
	HELD=held ./hold-writer "$@" 3>&- &
	holder=$!
	wait_for test -e held
}

@test "the script reads the descriptors that threads share once, and a thread's own too" {
	add_loops 2
	"$nvmescope" array plan "${loops[@]}" --name test --no-fs --script build.sh >/dev/null
	hold threads "${loops[0]}"
	run -1 ./build.sh
	assert_output --partial "it is open for writing in process $holder"
	run -0 bash -c 'source "$1"; list_link_folders | drop_shared_tables | grep -c "^/proc/$2/task/"' - \
		"$ROOT/user/array/script_checks.sh" "$holder"
	assert_output 2
}

@test "a drive is in use while only a busy io_uring has it" {
	add_loops 2
	local plan=(array plan "${loops[@]}" --name test --no-fs)
	"$nvmescope" "${plan[@]}" --script build.sh >/dev/null
	hold busy-ring "${loops[0]}"
	for _ in {1..8}; do
		refuses 1 "device-open io_uring.*$holder" "${plan[@]}"
	done
	run -1 ./build.sh
	assert_output --partial "it is registered with an io_uring in process $holder"
}

@test "bad options of array are named" {
	refuses 2 missing-argument array plan a
	refuses 2 "bad-value --name:.*'md'" array plan a b --name md
	refuses 2 "bad-value --chunk:.*'96K'" array plan a b --chunk 96K
	refuses 2 'conflicting-options RAID-1' array plan a b --write-behind=256
	refuses 2 "unknown-option '--yes'" array create a b --yes
	refuses 2 'unknown-option --script' array create a b --script x
	refuses 2 'bad-value KEY=VALUE' array plan a b --label __address__=x
	refuses 2 'not-utf8 UTF-8' array plan a b --label $'rack=a\nb'
	refuses 2 'not-utf8 UTF-8' array plan a b --label $'rack=\xe9'
	refuses 2 'given-twice rack' array plan a b --label rack=1 --label rack=2
	refuses 2 'not-utf8 UTF-8' array plan a b --mount-dir $'/srv\n/etc'
	refuses 1 'not-a-block-device /dev/null' array plan /dev/null b
	refuses 2 'missing-argument OLD NEW' array replace a
	refuses 2 'missing-option --p99' array rebuild
	refuses 2 missing-unit array rebuild --p99 2
	refuses 2 conflicting-options array rebuild --p99 2ms --ceiling 5MB/s
}

@test "bad settings of tune are named, with their line" {
	refuses 2 "bad-value 'noop'.*none" tune plan --scheduler noop
	refuses 2 bad-value tune plan --huge-pages 1G
	refuses 1 '(not-enough-memory|no-huge-pages)' tune plan --huge-pages 2000000000x2M
	refuses 2 'conflicting-options sync_speed_max' tune plan --sync-speed-max 1000
	refuses 2 'conflicting-options --state-dir' tune plan --persist
	printf 'version = 1\nread_ahed = 4M\n' >profile
	refuses 1 "unknown-key profile:2:.*'read_ahed'" tune plan --profile profile
	echo 'version = 3' >profile
	refuses 1 'unknown-version 3' tune verify --profile profile
	assert [ ! -e state ]
}

@test "a journal of version 1 is reverted after a boot, and a damaged or newer one is kept" {
	mkdir state
	echo ours >made
	echo ours >changed
	echo 2 >attribute
	jq -n --arg here "$PWD" '{version: 1, boot_id: "an earlier one", steps: [
		{kind: "set", effect: "live", path: "attribute", old: "1", value: "2"},
		{kind: "file", effect: "next-boot", path: "made", value: "ours\n", mode: 420},
		{kind: "file", effect: "next-boot", path: "changed", old: "theirs\n", value: "ours\n", mode: 420}
		| .path = "\($here)/\(.path)" | . + {id: "x", subject: "node", outcome: "done"}]}' >journal
	head -c 200 journal >state/tuning.json
	refuses 1 'bad-json tuning.json:' tune revert
	jq '.version = 2' journal >state/tuning.json
	refuses 1 unknown-version tune revert
	cp journal state/tuning.json
	run -0 "$nvmescope" tune revert --state-dir state
	assert_line 'Steps: 2 undone.'
	assert_equal "$(cat attribute changed; ls made state/tuning.json 2>/dev/null)" $'2\ntheirs'
}

# config FILTER: a small target, changed by the filter.
config() {
	jq -n "{hosts: [], ports: [{portid: 1, addr: {trtype: \"tcp\", adrfam: \"ipv4\", traddr: \"192.0.2.1\", trsvcid: \"4420\"}, subsystems: [\"a\"]}],
		subsystems: [{nqn: \"a\", allowed_hosts: [\"h\"], attr: {allow_any_host: \"0\"},
			namespaces: [{nsid: 1, enable: 1, device: {path: \"/dev/md0\"}}]}]} | $1" >target.json
}

# finds EXIT_STATUS IDS FILTER
finds() {
	config "$3"
	run "-$1" "$nvmescope" fabric status --config target.json --check --json -o status.json
	assert_equal "$(query status.json '[.[0].findings[].id] | join(" ")')" "$2"
}

@test "status judges nvmetcli's JSON, and names what is wrong in a bad one" {
	finds 0 '' .
	finds 3 any-host '.subsystems[0].attr.allow_any_host = 1'
	finds 3 any-address '.ports[0].addr.traddr = "0.0.0.0"'
	finds 3 unreachable '.subsystems[0].allowed_hosts = []'
	finds 0 no-tcp-listener '.ports[0].addr.trtype = "rdma"'
	local -A faults=(['.subsystems[0].nqn = "../x"']='subsystems\[0\].nqn is not' ['.ports += .ports']='portid appears twice'
		['.subsystems[0].namespaces[0].nsid = 0']='nsid is not a number from 1' ['.subsystems = []']='which the file lacks'
		['.subsystems[0].attr["../../x"] = 1']='is not a setting' ['.subsystems[0].passthru = [{enable: 1}]']='only nvmetcli'
		['.subsystems[0].attr.model = "a\nb"']='not a line' ['.nvmescope_version = 2']='unknown to this release'
		['.ports[0].addr.trtype = "TCP"']='is not tcp, rdma' ['.ports[0].addr.traddr = "node1"']='not an IP address'
		['{jobs: []}']="is not nvmetcli's")
	for fault in "${!faults[@]}"; do
		config "$fault"
		refuses 1 "(bad-field|unknown-version) target.json: .*${faults[$fault]}" fabric status --config target.json
	done
}

@test "bad options of fabric are named" {
	refuses 2 'missing-option --nqn' fabric export /dev/md0
	refuses 2 "bad-value --nqn:.*'data0'" fabric export /dev/md0 --nqn data0
	refuses 2 "bad-address 'storage1'" fabric export /dev/md0 --nqn $NQN --listen storage1
	refuses 2 "bad-address '4420'" fabric export /dev/md0 --nqn $NQN --listen 4420
	refuses 2 conflicting-options fabric export /dev/md0 --nqn $NQN --host $NQN --allow-any-host
	refuses 2 conflicting-options fabric export /dev/md0 --config x
	refuses 2 bad-value fabric export /dev/md0 --nqn $NQN --uuid 7
	refuses 2 bad-value fabric connect 192.0.2.1 192.0.2.2 --dry-run
	refuses 2 given-twice fabric connect $NQN 192.0.2.1 192.0.2.1:4420 --dry-run
	refuses 2 'bad-value 16.*1024' fabric connect $NQN 192.0.2.1 --queue-size 4096 --dry-run
}

@test "unexport can be repeated, and still refuses a name that was never exported" {
	local removal changed lab=nqn.2026-01.example:lab
	[[ ! -e /sys/kernel/config/nvmet ]] || skip "this machine has a target of its own"
	install -D -m 600 "$ROOT/tests/stored/target/v1.json" state/fabric.json
	refuses 1 "not-exported '$NQN'" fabric unexport $NQN
	refuses 1 "not-exported $NQN" fabric unexport $lab --host $NQN
	for removal in '--nsid 1 --host nqn.2026-01.example:host1' ''; do
		for changed in true false; do
			# shellcheck disable=SC2086 # several words, or none
			run -0 "$nvmescope" fabric unexport $lab $removal --state-dir state --json
			assert_equal "$(jq .changed <<<"$output")" $changed
		done
	done
	assert [ ! -e state/fabric.json ]
}

# fails_as_json STATUS ID ARGUMENT...
fails_as_json() {
	run "-$1" --separate-stderr "$nvmescope" "${@:3}" --state-dir state --json
	assert_equal "$(jq -sc 'map([.schema, .id, (.error | type)])' <<<"$output")" "[[1,\"$2\",\"string\"]]"
}

@test "with --json, each family's failure is JSON too, and a lock is waited for as long as was said" {
	fails_as_json 1 not-a-block-device array create /dev/null b --dry-run
	fails_as_json 2 unknown-option array destroy --yes
	fails_as_json 2 bad-value tune apply --scheduler $'\xff'
	fails_as_json 2 missing-option fabric export
	fails_as_json 2 missing-argument filter attach
	mkdir -m 700 state
	exec {lock}>state/connect.lock
	flock $lock
	fails_as_json 1 locked fabric disconnect $NQN --lock-timeout 300ms
	"$nvmescope" fabric disconnect $NQN --state-dir state >/dev/null 2>waiting {lock}>&- 3>&- &
	wait_for grep -q 'waiting up to' waiting
	exec {lock}>&-
	wait $!
}

# destroy_plans FILTER: the dry run for data0, with the stored plan as the jq filter changes it.
destroy_plans() {
	jq --arg mount "$PWD/data0" ".arrays[0].mount_point = \$mount | $1" "$ROOT/tests/stored/destruction/v1.json" >state/arrays/destroy-data0.json
	"$nvmescope" array destroy data0 --state-dir state --dry-run --json -o plan.json
}

@test "a stored destroy does not act on a later array of the same name, and names its missing drives" {
	((EUID == 0)) || skip "destroy needs root"
	umask 077
	mkdir -p state/arrays data0
	destroy_plans .
	assert_query plan.json '.[0] | any(.steps[]; .id == "mount") and any(.findings[]; .id == "not-erased" and .subject == "LAB0")'
	destroy_plans '.finished = true'
	assert_query plan.json '.[0] | .changed == false and .token == "3fa4c1d09b27"'
	uuid=00000000-0000-4000-8000-000000000002
	jq --arg uuid $uuid '.arrays[0].uuid = $uuid' "$ROOT/tests/stored/creation/v1.json" >state/arrays/create-data.json
	for filter in . '.finished = true'; do
		destroy_plans "$filter"
		assert_query plan.json '.[0] | .arrays[0].uuid == $uuid and .token != "3fa4c1d09b27"' --arg uuid $uuid
	done
}
