#!/usr/bin/env bats
# Each command under lockdown, with few capabilities and in other namespaces, while the node's filter enforces.
load ../lib/guest

setup_file() {
	guest_start
	lab lab_prepare
}

teardown_file() {
	guest_stop
}

lab_prepare() {
	ip link set lo up
	fabric_link 1500
	modprobe nvmet
	make_array md0 1 /dev/lab/{2,3}
	make_xfs /dev/md0
	mount /dev/md0 /mnt
	nvmescope filter attach t0 --allow 192.0.2.2 --enforce
	mount -t securityfs none /sys/kernel/security
	# Where any user can reach them.
	install -m 755 "$NVMESCOPE" /run/nvmescope-for-all
	chmod 644 /dev/lab/1
}

# lab_become RESTRICTION COMMAND...: replaces the shell.
lab_become() {
	local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups) caps=+bpf,+perfmon
	local own_sys='umount -Rl /sys; mount -t sysfs -o ro sysfs /sys;' own_state='mount -t tmpfs none /var/lib/nvmescope;'
	case $1 in
	none) exec "${@:2}" ;;
	bpf-and-perfmon) exec setpriv --bounding-set -all,$caps,+setuid,+setgid "${@:2}" ;;
	only-bpf) exec setpriv --bounding-set -all,+bpf "${@:2}" ;;
	no-syslog) exec setpriv --bounding-set -syslog,-net_admin "${@:2}" ;;
	user) exec "${nobody[@]}" --inh-caps $caps --ambient-caps $caps "${@:2}" ;;
	user-with-files) exec "${nobody[@]}" --inh-caps +sys_admin,+dac_override --ambient-caps +sys_admin,+dac_override "${@:2}" ;;
	user-namespace) exec unshare --map-root-user "${@:2}" ;;
	network) exec unshare --net sh -c 'ip link set lo up; exec "$@"' - "${@:2}" ;;
	container) exec unshare -mpfC --mount-proc --kill-child=TERM sh -c "$own_sys $own_state umount /mnt; exec \"\$@\"" - "${@:2}" ;;
	container-own-network) exec unshare -mn sh -c "$own_sys ip link set lo up; exec \"\$@\"" - "${@:2}" ;;
	container-own-pins) exec unshare -m sh -c 'mount -t bpf bpf /sys/fs/bpf; exec "$@"' - "${@:2}" ;;
	container-own-state) exec unshare -mpf --mount-proc --kill-child=TERM sh -c "$own_state exec \"\$@\"" - "${@:2}" ;;
	esac
}

# lab_run RESTRICTION NAME ARGUMENT...: leaves $OUT/NAME.{json,err}, and prints the name and the status.
lab_run() {
	local status=0
	(lab_become "$1" /run/nvmescope-for-all "${@:3}") 2>&1 >"/run/$2.json" </dev/null | cat >"$OUT/$2.err" || status=$?
	cp "/run/$2.json" "$OUT"
	echo "$2 $status"
}

lab_has_started() {
	grep -qs serving /run/export.err || ! kill -0 "$1" 2>/dev/null
}

# shellcheck disable=SC2016 # for the inner shell
lab_scrape() {
	local exporter
	rm -f /run/export.err
	lab_become "$1" /run/nvmescope-for-all export --listen 127.0.0.1:10164 --with background,errors 2>/run/export.err &
	exporter=$!
	wait_for lab_has_started $exporter
	nsenter --net=/proc/$exporter/ns/net bash -c 'exec 3<>/dev/tcp/127.0.0.1/10164; printf "GET /metrics HTTP/1.0\r\n\r\n" >&3; cat <&3' >"$OUT/metrics"
	# unshare does not pass a signal on.
	kill -KILL $exporter
	wait $exporter 2>/dev/null || true
	wait_for eval '! ss -Hltn | grep :10164 >/dev/null'
	cp /run/export.err "$OUT"
}

# lab_run_all RESTRICTION 'NAME...': of file, volume and why, which are slow to load, only those that are named.
lab_run_all() {
	local job=(-d /dev/lab/1 --json -- dd if=/dev/lab/1 of=/dev/null bs=4k count=100 iflag=direct status=none) name
	lab_run "$1" check check --json
	lab_run "$1" device trace "${job[@]}"
	lab_run "$1" slow slow --over 1us --rate 1000 "${job[@]}"
	lab_run "$1" in_flight trace --lean "${job[@]}"
	for name in target array submit complete; do
		lab_run "$1" $name trace --stages $name --duration 0.01 --json
	done
	for name in mirror background errors cpu; do
		lab_run "$1" $name trace --with $name --duration 0.01 --json
	done
	for name in ${2:-}; do
		case $name in
		file) lab_run "$1" file trace --stages file --duration 0.01 --json ;;
		volume)
			# Its programs are loaded only once there is a volume.
			modprobe dm-mod
			dmsetup create vol --noudevsync --table '0 8 error'
			lab_run "$1" volume trace --stages volume --duration 0.01 --json
			dmsetup remove --noudevsync vol
			;;
		why) lab_run "$1" why why --duration 0.01 --json ;;
		esac
	done
	lab_run "$1" diagnose diagnose "${job[@]}"
	lab_scrape "$1"
}

# lab_top RESTRICTION PATTERN: waits until top lists it among what is not measured.
lab_top() {
	# shellcheck source=tests/lib/screen.bash
	. tests/lib/screen.bash
	screen_open 200 60 bash -c "$(declare -f lab_become); lab_become $1 /run/nvmescope-for-all top"
	screen_shows "$(drive 1)"
	screen_keys 3
	screen_shows "$2"
	screen_close
}

unchecked() {
	query "$OUT/diagnose.json" '[.[0].unchecked[] | select(.subjects == []).id] | unique | join(" ")'
}

metric() {
	sed -n "s/^nvmescope_$1 //p" "$OUT/metrics"
}

# loads_all_but RESTRICTION 'NAME...' PATTERN: `check` and the commands refuse just these, each with that reason.
# This node has no NVMe/TCP connection for `tcp`.
loads_all_but() {
	local name statuses
	statuses=$(guest lab_run_all "$1" "$2")
	assert_equal "check: $(query "$OUT/check.json" '[.[0] | (.stages, .collectors, .others)[] | select(.available | not).name] - ["tcp"] | sort | join(" ")')" "check: $2"
	assert_equal "commands: $(awk '$2 && $2 != 3 { print $1 }' <<<"$statuses" | sort | xargs)" "commands: $2"
	for name in $2; do
		assert_regex "$(<"$OUT/$name.err")" "$3"
		assert_regex "$(query "$OUT/check.json" ".[0] | (.stages, .collectors, .others)[] | select(.name == \"$name\").detail")" "$3"
	done
	assert_query "$OUT/device.json" 'totals(rows("device"; $drive; "read")).count == 100' --arg drive "$(guest drive 1)"
	assert_query "$OUT/slow.json" 'map(select(.op == "read")) | length == 100'
	assert_query "$OUT/diagnose.json" '.[0].ios == 100'
	for name in device background errors in_flight; do
		assert_equal "$name $(metric "collector_up{collector=\"$name\"}")" "$name $([[ " $2 " == *" $name "* ]] && echo 0 || echo 1)"
	done
}

# filter_is_unknown RESTRICTION PATTERN: no series, a collector that is down, and what to do.
filter_is_unknown() {
	guest lab_scrape "$1"
	assert_equal "$1: $(metric filter_attached), $(metric 'collector_up{collector="filter"}')" "$1: , 0"
	assert_regex "$(<"$OUT/export.err")" "$2"
	refute_regex "$(<"$OUT/export.err")" detach
}

# refuses RESTRICTION 'ID [VALUES]' ARGUMENT...
refuses() {
	run --separate-stderr guest lab_become "$1" /run/nvmescope-for-all "${@:3}"
	assert_refused 1 "$2"
	# shellcheck disable=SC2154 # bats sets it
	refute_regex "$stderr" detach
}

@test "with only CAP_BPF and CAP_PERFMON, what needs no module is exact and the rest names its capability" {
	local restriction
	for restriction in bpf-and-perfmon user; do
		loads_all_but $restriction 'background cpu errors mirror submit target' 'CAP_SYS_ADMIN|CAP_SYSLOG'
		assert_regex "$(<"$OUT/slow.err")" 'cannot read NVMe status codes: .*CAP_SYS_ADMIN'
		assert_regex "$(unchecked)" 'errors'
		refuses $restriction 'needs-root CAP_SYS_ADMIN.*CAP_NET_ADMIN' filter status
	done
	guest lab_top bpf-and-perfmon CAP_SYS_ADMIN
}

@test "without CAP_SYSLOG and CAP_NET_ADMIN, only background and the filter's commands are refused" {
	loads_all_but no-syslog background CAP_SYSLOG
	assert_equal "$(metric filter_enforcing)" 1
	assert_query "$OUT/check.json" '.[0].xdp_modes | all(.detail | test("add CAP_NET_ADMIN"))'
	refuses no-syslog 'needs-root CAP_NET_ADMIN' filter reload --observe
}

@test "without what every hook needs, each command says what that is" {
	local command
	for command in check trace slow diagnose; do
		refuses only-bpf 'needs-root CAP_PERFMON' $command
		refuses user-namespace 'needs-root user namespace' $command
	done
	refuses user-namespace 'needs-root user namespace' filter status
}

@test "the exporter has the filter's true state, or no such series and a collector that is down" {
	filter_is_unknown container "t0 has the filter.*mount the node's /sys/fs/bpf"
	filter_is_unknown container-own-pins "t0 has the filter.*mount the node's /sys/fs/bpf"
	filter_is_unknown container-own-network "use the node's network and mount its /sys/fs/bpf"
	filter_is_unknown network 'attached in another network namespace'
	filter_is_unknown bpf-and-perfmon 'add CAP_SYS_ADMIN'
	filter_is_unknown user 'add CAP_DAC_OVERRIDE'
	guest lab_scrape user-with-files
	assert_equal "$(metric filter_attached) $(metric filter_enforcing)" '1 1'
	guest lab_scrape container-own-state
	assert_equal "$(metric filter_enforcing), $(metric filter_drifted), $(metric 'collector_up{collector="filter"}')" '1, , 0'
	assert_regex "$(<"$OUT/export.err")" "mount the node's /var/lib/nvmescope"
}

@test "where the filter is out of sight, its commands neither call it absent nor change what is saved" {
	local restriction
	local -A errors=([container]='(pins-not-visible|no-bpf-filesystem) /sys/fs/bpf' ['container-own-network']='pins-not-visible /sys/fs/bpf'
		[network]=other-network-namespace)
	for restriction in "${!errors[@]}"; do
		refuses "$restriction" "${errors[$restriction]}" filter status
		refuses "$restriction" "${errors[$restriction]}" filter reload --observe
		refuses "$restriction" "${errors[$restriction]}" filter detach t0
	done
	guest lab_scrape none
	assert_equal "$(metric filter_enforcing) $(metric filter_drifted)" '1 0'
}

audit_gaps() {
	guest lab_run "$1" audit audit --json >/dev/null
	query "$OUT/audit.json" '[.[0].gaps[] | split(":")[0] | select(test("^PCIe") | not) | sub(" of nvme.*"; "")] | join(", ")'
}

@test "in a container tracing is exact, and diagnose and audit list what they cannot see" {
	loads_all_but container '' ''
	assert_regex "$(unchecked)" 'unexplained-wait'
	assert_query "$OUT/diagnose.json" '.[0].unchecked | any(.reason | test("/sys/fs/bpf"))'
	assert_equal "$(audit_gaps none)" ''
	assert_equal "$(audit_gaps container)" 'irqbalance, XFS of md0'
	assert_equal "$(audit_gaps container-own-network)" NICs
	assert_equal "$(audit_gaps user)" wear
}

# Lockdown cannot be lifted, so these two come last.
@test "lockdown for integrity costs nothing" {
	guest sh -c 'echo integrity >/sys/kernel/security/lockdown'
	loads_all_but none '' ''
}

@test "under lockdown for confidentiality, diagnose runs on what loads and each refusal names the lockdown" {
	guest sh -c 'echo confidentiality >/sys/kernel/security/lockdown'
	loads_all_but none 'array background errors file in_flight mirror target volume why' 'lockdown \(confidentiality\)'
	assert_regex "$(unchecked)" 'errors.*stuck-io'
	assert_query "$OUT/diagnose.json" '.[0].gaps | length > 2 and all(test("lockdown"))'
	guest lab_top none lockdown
	assert_equal "$(metric filter_enforcing)" 1
}
