# For the suites on arrays' condition. The functions named lab_* run in the guest.

# lab_ask_everyone [ARRAY]...: leaves each command's answer in $OUT/asked. bench reads the named arrays.
# shellcheck disable=SC2154 # screen_shows sets screen
lab_ask_everyone() {
	local asked=$OUT/asked exporter array
	# shellcheck source=tests/lib/screen.bash
	. tests/lib/screen.bash
	rm -rf "$asked"
	mkdir "$asked"
	"$NVMESCOPE" export --stages device 2>"$asked/export.err" &
	exporter=$!
	screen_open 160 60 "$NVMESCOPE" top -i 1h --stages device
	lab_ask_status
	nvmescope audit --json >"$asked/audit" || [[ $? == 3 ]]
	nvmescope diagnose --duration 0.2 --json >"$asked/diagnose" 2>/dev/null || [[ $? == 3 ]]
	nvmescope trace --duration 0.1 --json >"$asked/recording" 2>/dev/null
	wait_for grep -q serving "$asked/export.err"
	curl --silent --noproxy '*' http://127.0.0.1:10164/metrics | grep '^nvmescope_array_' >"$asked/metrics"
	kill "$exporter"
	wait "$exporter"
	screen_keys n
	screen_shows '^.md[0-9]+ '
	echo "$screen" >"$asked/top"
	screen_close
	for array; do
		nvmescope bench run "/dev/$array" --workload gen-randread-4k-qd1 --runtime 1 --ramp 0 --repeats 1 --size 1M \
			--engine psync --stages none --results "$(mktemp -d)/results" --json >"$asked/bench-$array" 2>/dev/null || [[ $? == 3 ]]
	done
}

# Only `array status`, with its exit status after the JSON.
lab_ask_status() {
	local status=0
	mkdir -p "$OUT/asked"
	nvmescope array status --json >"$OUT/asked/status" || status=$?
	echo "$status" >>"$OUT/asked/status"
	nvmescope array status >"$OUT/asked/status.txt" || [[ $? == 3 ]]
}

# lab_split DRIVE SECTORS...: partitions that exist only in the kernel.
lab_split() {
	local number=0 start=2048 sectors
	for sectors in "${@:2}"; do
		addpart "/dev/lab/$1" $((++number)) $start "$sectors"
		start=$((start + sectors))
	done
}

# lab_node DRIVE [PARTITION]
lab_node() {
	echo "/dev/$(drive "$1")${2:+p$2}"
}

lab_pull() {
	echo 1 >"/sys/block/$(drive "$1")/device/device/remove"
}

lab_has_drive() {
	local disk
	for disk in /sys/block/nvme*n1; do
		[[ -b /dev/${disk##*/} && $(<"$disk/device/serial") == "LAB$1 "* ]] || continue
		ln -sfn "../${disk##*/}" "/dev/lab/$1"
		return
	done
	return 1
}

# Stops the arrays, brings back the drives that were pulled, and takes all partitions and superblocks off them.
lab_reset_drives() {
	local link part
	mdadm --stop --scan --quiet 2>/dev/null || mdadm --stop --scan --quiet
	echo 1 >/sys/bus/pci/rescan
	for link in /dev/lab/[0-9]; do
		wait_for lab_has_drive "${link##*/}"
		for part in "/sys/block/$(drive "${link##*/}")"/*/partition; do
			[[ ! -e $part ]] || delpart "$link" "$(<"$part")"
		done
		blkdiscard --force --zeroout "$link" 2>/dev/null
	done
	echo 1000 >/proc/sys/dev/raid/speed_limit_min
	echo 200000 >/proc/sys/dev/raid/speed_limit_max
	rm -rf "$STATE"
}

# assert_status FILTER [JQ OPTION]...: the filter gets the arrays by name, and the exit status as $exit.
assert_status() {
	assert_query "$OUT/asked/status" ".[1] as \$exit | .[0].arrays | INDEX(.name) | $1" "${@:2}"
}

# array_findings FILE ARRAY
array_findings() {
	query "$1" '[.[0].findings[] | select(.subject == $array and (.id | test("^array-(degraded|bad-blocks|at-risk)$")))
		| "\(.severity) \(.id)"] | join(", ")' --arg array "$2"
}

# metric NAME ARRAY
metric() {
	sed -n "s/^nvmescope_array_$1{device=\"$2\"} //p" "$OUT/asked/metrics"
}

# assert_agreed ARRAY [FINDINGS]: after lab_ask_everyone, all say of it what `array status` does.
assert_agreed() {
	local asked=$OUT/asked condition tolerated missing findings is_problem=true
	read -r condition tolerated missing < <(query "$asked/status" '.[0].arrays[] | select(.name == $array)
		| "\(.condition) \(.survives_failures // 0) \(.missing_slots)"' --arg array "$1")
	[[ $condition != whole ]] || is_problem=false
	findings=$(array_findings "$asked/audit" "$1")
	assert_equal "$1 has findings: $([[ $findings ]] && echo true || echo false)" "$1 has findings: $is_problem"
	assert_equal "audit: $findings" "audit: ${2-$findings}"
	assert_equal "diagnose: $(array_findings "$asked/diagnose" "$1")" "diagnose: $findings"
	"$ROOT/build/sanitized/nvmescope" diagnose --from "$asked/recording" --json >"$asked/replay" || [[ $? == 3 ]]
	assert_equal "recording: $(array_findings "$asked/replay" "$1")" "recording: $findings"
	assert_equal "metrics: $(grep -c "^nvmescope_array_condition{device=\"$1\",condition=\"$condition\"} 1" "$asked/metrics")" 'metrics: 1'
	assert_equal "metrics: $(metric tolerated_failures "$1") $(metric missing_slots "$1")" "metrics: $tolerated $missing"
	assert_equal "top: $(grep -m 1 -E "^.$1 " "$asked/top" | grep -oE 'at risk|degraded|failed' || echo whole)" "top: ${condition/_/ }"
	[[ ! -e $asked/bench-$1 ]] ||
		assert_query "$asked/bench-$1" "any(.[0].results[0].findings[]; .id == \"array-degraded\") == $is_problem"
}
