#!/usr/bin/env bats
# What the exporter's children must still be able to read inside the unit's sandbox.
# shellcheck disable=SC2153 # ROOT is common.bash's
load ../lib/guest

setup_file() {
	LAB_SYSTEMD=1 guest_start -d 2
	guest lab_start_service
}

teardown_file() {
	guest_stop
}

lab_start_service() {
	local unit=nvmescope-export.service
	ip link set lo up
	mount -t tmpfs -o mode=755 tmpfs /var/lib
	install -D build/nvmescope /usr/local/bin/nvmescope
	mkdir -p /etc/nvmescope "/run/systemd/system/$unit.d"
	(umask 77 && echo first >/etc/nvmescope/token)
	printf '%s\n' 'with = why' 'token-file = /etc/nvmescope/token' >/etc/nvmescope/export.conf
	cp "tools/systemd/$unit" /run/systemd/system
	# The lab's systemd reaches none of the usual targets.
	printf '[Unit]\nDefaultDependencies=no\n' >"/run/systemd/system/$unit.d/lab.conf"
	systemctl start --job-mode=ignore-dependencies $unit
}

# lab_scrape_has TOKEN PATTERN
lab_scrape_has() {
	curl --silent --fail --noproxy '*' --oauth2-bearer "$1" --output "$OUT/metrics" http://127.0.0.1:10164/metrics &&
		grep -q "$2" "$OUT/metrics"
}

lab_throttle_pod() {
	local uid=1544eb37-e4f7-49eb-8cc4-3d01c41be77b top=/sys/fs/cgroup HISTORY=/var/lib/nvmescope/history
	# shellcheck source=tests/lib/history.bash
	. tests/lib/history.bash
	mkdir -p "/var/log/pods/prod_db-0_$uid" "$top/kubepods/pod$uid"
	echo +io >$top/cgroup.subtree_control
	echo +io >$top/kubepods/cgroup.subtree_control
	echo "$(stat -L -c %Hr:%Lr /dev/lab/1) riops=2" >"$top/kubepods/pod$uid/io.max"
	mark begin
	(echo $BASHPID >"$top/kubepods/pod$uid/cgroup.procs" && read_blocks /dev/lab/1 16)
	wait_for lab_scrape_has first '^nvmescope_finding{id="cgroup-throttled"'
	await_history
	nvmescope diagnose --since "$(<"$OUT/begin.time")" --json >"$OUT/diagnosis.json" || true
	nvmescope why --since "$(<"$OUT/begin.time")" >"$OUT/why.txt"
}

@test "a throttled pod is named in the metrics, the finding, the incident and the slow operations" {
	guest lab_throttle_pod
	grep -q '^nvmescope_cgroup_info{cgroup="/kubepods/pod[^"]*",name="prod/db-0",namespace="prod",pod="db-0"' "$OUT/metrics"
	jq -e '[.findings, .incidents | .[] | select(.id == "cgroup-throttled")] | length == 2 and
		all((.subject | startswith("/kubepods/pod")) and .subject_name == "prod/db-0")' "$OUT/diagnosis.json"
	run -0 cat "$OUT/why.txt"
	assert_line --regexp '^ *cgroup-throttle +prod/db-0 .* in prod/db-0$'
}

lab_replace_token() {
	local pid
	pid=$(systemctl show -P MainPID nvmescope-export)
	echo second >/etc/nvmescope/token
	systemctl reload --job-mode=ignore-dependencies nvmescope-export
	wait_for lab_scrape_has second '^nvmescope_exporter_reload_failed 0'
	[[ $(systemctl show -P MainPID nvmescope-export) == "$pid" ]]
}

@test "systemctl reload replaces a token that only root can read, in the same process" {
	guest lab_replace_token
	run ! guest lab_scrape_has first nvmescope
}
