#!/usr/bin/env bats
# kernels: 6.12
# Exit statuses, JSON fields with their types, and metrics with their labels, from one node's life.
load ../lib/guest
load ../lib/contract

setup_file() {
	guest_start -d 6
	mkdir "$OUT/json"
	lab lab_build
	lab lab_observe
	lab lab_break
	note_stored
}

teardown_file() {
	guest_stop
}

# lab_note NAME ARGUMENT...: keeps the status and the JSON. What follows `--` is the command's.
lab_note() {
	local status=0 before=() argument
	for argument in "${@:2}"; do
		[[ $argument != -- ]] || break
		before+=("$argument")
	done
	nvmescope "${before[@]}" --json -o "$OUT/json/$1" "${@:${#before[@]}+2}" >/dev/null 2>>"$OUT/messages" || status=$?
	echo "$1 $status" >>"$OUT/statuses"
}

lab_build() {
	local plan=(/dev/lab/{0..3} --no-fs --assume-clean --label rack=a --inventory "$OUT/json/inventory-file" --file-sd "$OUT/json/file-sd")
	start_afresh
	fabric_link 1500
	lab_note array-plan array plan "${plan[@]}"
	lab_note array-create array create "${plan[@]}" --token "$(token_of array plan "${plan[@]}")"
	lab_note array-plan-refused array plan /dev/lab/{0,1}
	lab_note tune-plan tune plan
	lab_note tune-apply tune apply
	lab_note tune-verify tune verify
	lab_note tune-revert tune revert
	lab_note tune-verify-drifted tune verify
	lab_note fabric-export fabric export /dev/md/data0 --nqn "$NQN" --host "$HOST_NQN" --allow 192.0.2.2 --listen 192.0.2.1
	lab_note filter-attach filter attach t0 --policy "$STATE/fabric-policy.ini" --enforce --accounting
	connect_host 192.0.2.1 --json >"$OUT/json/fabric-connect"
	lab_note fabric-status fabric status --check
	lab_note fabric-save fabric save
	lab_note fabric-restore fabric restore
}

lab_knock() {
	ip netns exec host busybox nc -w 1 2001:db8::1 4420 </dev/null 2>/dev/null || true
}

lab_observe() {
	local load=(dd if=/dev/zero of=/dev/lab/fabric bs=4k count=20 oflag=direct status=none)
	nvmescope export --stages all --with all,why --by queue,size,cgroup,initiator,process,file 2>"$OUT/export.err" &
	wait_for grep -q serving "$OUT/export.err"
	lab_note filter-reload filter reload --port tcp/4420 --allow 192.0.2.2 --rollback-after 600
	lab_note filter-confirm filter confirm
	lab_note trace trace --stages all --with all --by device,op,queue,size,cgroup,initiator -- "${load[@]}"
	read_blocks /dev/lab/fabric 20
	lab_knock
	curl --silent --fail --noproxy '*' -o "$OUT/metrics" http://127.0.0.1:10164/metrics
	curl --silent --noproxy '*' -o /dev/null -w 'route-health %{http_code}\n' http://127.0.0.1:10164/health >>"$OUT/statuses"
	pkill -P $!
	lab_note trace-command-failed trace -- sh -c 'exit 7'
	lab_note trace-usage trace --by nothing
	lab_note trace-no-device trace -d nothing
	lab_note slow slow --over 1us -- "${load[@]}"
	lab_note trace-applications trace --stages file --by process,file -- "${load[@]}"
	lab_note check check
	lab_note filter-allow filter allow 198.51.100.0/24 --comment spare
	lab_note filter-deny filter deny 198.51.100.9 --for 1h
	lab_note filter-status filter status
	lab_note filter-remove filter remove 198.51.100.0/24
	lab_note filter-log filter log --last 1
	lab_note filter-learn filter learn
	lab_note filter-explain filter explain 192.0.2.9 192.0.2.1:4420
	lab_note bench-list bench list
	lab_note bench-plan bench run /dev/lab/5 --quick --dry-run
}

lab_break() {
	lab_note array-status array status
	lab_note array-scrub array scrub --dry-run
	mdadm --quiet /dev/md/data0 --fail /dev/lab/1
	lab_note array-status-degraded array status
	lab_note audit audit
	lab_note array-replace array replace /dev/lab/1 /dev/lab/4 --dry-run
	lab_note fabric-unexport-refused fabric unexport "$NQN"
	lab_note fabric-unexport fabric unexport "$NQN" --cut
	lab_note fabric-disconnect fabric disconnect "$NQN"
	lab_note fabric-close fabric close
	lab_note filter-detach filter detach t0
	lab_note array-destroy array destroy data0 --dry-run
	nvmescope array destroy nothing --json >"$OUT/json/failure" 2>/dev/null || true
}

# These need no node, so they run outside the guest.
note_stored() (
	local history=(--history "$OUT/history" --since 2025-01-01 --until 2025-12-31) names=(--history "$OUT/names" --since 2025-01-01 --until 2025-12-31)
	PATH=$ROOT/build:$PATH
	cd "$ROOT" || return
	lab_note array-estimate array estimate --drives 24 --size 3.84TB --afr 0.44% --price 400
	lab_note why why --from tests/stored/why/v1.jsonl
	lab_note why-two-hosts why --from tests/stored/why/v1-initiator.jsonl --from tests/stored/why/v1-target.jsonl
	lab_note report-recording report tests/stored/recording/troubles.jsonl
	lab_note report-bench report tests/stored/bench-results/v1-run.json.gz
	lab_note report-ladder report tests/stored/bench-results/ladder.json.gz
	lab_note report-fio report tests/stored/fio/3.33.json.gz
	lab_note report-clients report tests/stored/fio/3.33-clients.json.gz
	lab_note bench-compare bench compare tests/stored/bench-results/v1-run.json.gz{,}
	lab_note diagnose diagnose --from tests/stored/recording/slow-drive.jsonl
	mkdir -m 700 "$OUT"/{history,names}
	zcat tests/stored/history/v1.db.gz >"$OUT/history/history.db"
	zcat tests/stored/history/v1-names.db.gz >"$OUT/names/history.db"
	lab_note history-list history list "${history[@]}"
	lab_note diagnose-since diagnose "${history[@]}"
	lab_note history-list-names history list "${names[@]}"
	lab_note diagnose-since-names diagnose "${names[@]}"
	lab_note slow-since-names slow "${names[@]}"
	lab_note why-since-names why "${names[@]}"
	nvmescope history save "$OUT/json/history-save-names" "${names[@]}" 2>>"$OUT/messages"
)

@test "exit statuses" {
	assert_contract statuses <"$OUT/statuses"
}

# Which lists are empty depends on timing, so only those that the scenario fills are in the contract.
@test "JSON fields and their types" {
	cd "$OUT/json"
	{
		# `fabric save` has only the attributes that the kernel has.
		[[ $LAB_KERNEL != 6.1 ]] || grep -E '^fabric-save .*(dhchap|max_queue_size|firmware|ieee_oui)' "$ROOT/tests/contract/json"
		jq -r 'paths(scalars != null or arrays == []) as $path |
			"\(input_filename) \($path | map(if type == "number" then "[]" else ".\(.)" end) | add) \(getpath($path) | type)"' -- *
	} | grep -v ' array$' | assert_contract json
}

@test "metrics' names, types and labels" {
	{
		sed -n 's/^# TYPE //p' "$OUT/metrics"
		grep -v '^#' "$OUT/metrics" | sed -E 's/="([^"\\]|\\.)*"//g; s/ [^ ]*$//' |
			awk -F '[{},]' '{ for (i = 2; i < NF; i++) print $1, "label", $i }'
	} | assert_contract metrics
}
