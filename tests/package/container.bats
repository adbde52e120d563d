#!/usr/bin/env bats
# kernels: 6.12
# crun runs the image as the DaemonSet says, on a node with an array, an export, the filter and a pod.
load ../lib/guest
load ../lib/image

setup_file() {
	guest_start -m 3072
	unpack_image "$OUT/bundle"
	# With this option a pod is named without being the subject of a finding.
	manifest DaemonSet | jq '.spec.template.spec | .containers[0].args += ["--by=cgroup"]' >"$OUT/pod.json"
	skopeo inspect --config "oci-archive:$IMAGE" | jq .config >"$OUT/image.json"
	lab lab_prepare
}

teardown_file() {
	guest_stop
}

teardown() {
	lab lab_stop
	[[ -n ${BATS_TEST_COMPLETED:-} ]] || tail -n 20 "$OUT"/{export.err,health}
}

# lab_pod_cgroup [LETTER]: that of the container whose id begins with it; c is postgres, and d the sandbox.
lab_pod_cgroup() {
	echo "/sys/fs/cgroup/kubepods.slice/kubepods-pod0a1b2c3d_0000_4000_8000_00000000000a.slice/cri-containerd-$(printf '%s%063d' "${1:-c}" 1).scope"
}

lab_prepare() {
	local cgroup parent
	cgroup=$(lab_pod_cgroup)
	hostname node17
	mount --make-rshared /
	cp -r "$OUT/bundle/rootfs" /run/rootfs
	rm -rf /var/lib/nvmescope /var/log/{pods,containers}
	# What the kubelet leaves of a pod.
	mkdir -p "$cgroup" "$(lab_pod_cgroup d)" /var/log/containers /var/log/pods/shop_db-0_0a1b2c3d-0000-4000-8000-00000000000a/postgres
	ln -s /nowhere "/var/log/containers/db-0_shop_postgres-$(printf 'c%063d' 1).log"
	for parent in /sys/fs/cgroup "${cgroup%/*/*}" "${cgroup%/*}"; do echo +io +memory >"$parent/cgroup.subtree_control"; done

	make_array md0 1 /dev/lab/{2,3}
	make_xfs /dev/md0
	mount /dev/md0 /mnt
	fabric_link 1500
	fabric_export /dev/lab/0 192.0.2.1
	nvme connect -t tcp -a 192.0.2.1 -s 4420 -n "$NQN" --hostnqn "$HOST_NQN" --hostid 00000000-0000-4000-8000-000000000001 >/dev/null
	fabric_await_namespace
	nvmescope filter attach t0 --allow 192.0.2.9 --enforce 2>/dev/null
	mkdir -p /var/lib/nvmescope/history
}

lab_has_started() {
	grep -q -e serving -e ']$' "$OUT/export.err"
}

lab_start() {
	: >"$OUT/export.err"
	rm -f "$OUT"/{metrics,health}
	crun run --detach --pid-file /run/exporter.pid --bundle "$OUT/bundle" exporter >>"$OUT/export.err" 2>&1
	wait_for lab_has_started
}

lab_stop() {
	! mountpoint -q /mnt || fsfreeze --unfreeze /mnt 2>/dev/null || true
	! crun state exporter >/dev/null 2>&1 || crun delete --force exporter
}

# start_pod [CHANGE]: with that change to the pod's spec, in jq.
start_pod() {
	lab lab_stop
	jq -L "$ROOT/tests/lib" --slurpfile image "$OUT/image.json" --slurpfile seccomp /usr/share/containers/seccomp.json \
		"include \"pod\"; ${1:-.} | runtime_config(\$image[0]; \$seccomp[0]; \"/run/rootfs\")" "$OUT/pod.json" >"$OUT/bundle/config.json"
	lab lab_start
}

# lab_get PATH: from inside the container's network namespace.
lab_get() {
	nsenter --net="/proc/$(</run/exporter.pid)/ns/net" curl --silent --show-error --noproxy '*' "http://192.0.2.1:10164$1"
}

lab_scrape() {
	lab_get /metrics >"$OUT/metrics"
	lab_get /health >"$OUT/health"
}

# lab_shows PATTERN: a scrape has such a line, after "nvmescope_".
lab_shows() {
	lab_scrape && grep -qE "^nvmescope_$1" "$OUT/metrics"
}

# lab_in_pod LETTER COMMAND...
lab_in_pod() (
	echo "$BASHPID" >"$(lab_pod_cgroup "$1")/cgroup.procs"
	"${@:2}"
)

lab_work() {
	lab_in_pod c read_blocks /dev/lab/1 70
	lab_in_pod c write_blocks /dev/lab/1 30
	read_blocks /dev/lab/fabric 20
	lab_in_pod d read_blocks /dev/md0 10
}

metric() {
	sed -n "s/^nvmescope_$1 //p" "$OUT/metrics"
}

# health_says PATTERN...: each is on /health and in the log.
health_says() {
	local pattern
	for pattern; do
		assert_regex "$(<"$OUT/health")" "$pattern"
		assert_regex "$(<"$OUT/export.err")" "$pattern"
	done
}

# refused CHANGE 'ID [VALUES]'
refused() {
	start_pod "$1"
	stderr=$(<"$OUT/export.err") assert_error "$2"
	refute_regex "$(<"$OUT/export.err")" serving
}

# lab_compare OPTION...: the node's own exporter and the container's see the same work.
lab_compare() {
	local name='cgroup_info.*container="postgres"' pinged='tcp_pings_total.*side="initiator".* [1-9]'
	"$NVMESCOPE" export --config /dev/null --listen 10165 --history /run/history "$@" 2>"$OUT/node.err" &
	wait_for grep -q serving "$OUT/node.err"
	lab_work
	ip netns exec host busybox nc -w 1 192.0.2.1 4420 </dev/null || true
	wait_for lab_shows "$name"
	wait_for lab_shows "$pinged"
	wait_for lab_node_shows "$name"
	wait_for lab_node_shows "$pinged"
	lab_scrape
	curl --silent --noproxy '*' -o "$OUT/node.health" http://127.0.0.1:10165/health
}

lab_node_shows() {
	curl --silent --noproxy '*' -o "$OUT/node.metrics" http://127.0.0.1:10165/metrics && grep -qE "^nvmescope_$1" "$OUT/node.metrics"
}

# comparable FILE: every series, with its value unless that is a time, is polled or is the exporter's own.
comparable() {
	sed -E -e '/^#/d' -e '/le="\+Inf"/b' \
		-e 's/^(nvmescope_(\w+_(bucket|sum)|\w+_seconds(_total)?|tcp_\w+|process_\w+|history_\w+)(\{.*\})?) .*/\1/' "$1" | sort
}

@test "its scrape equals that of the node's own exporter, with the filter's state and a pod's name" {
	local options
	start_pod
	mapfile -t options < <(jq -r '.containers[0].args[] | select(test("^--(with=|by=|stages=|compact)"))' "$OUT/pod.json")
	lab lab_compare "${options[@]}"
	diff <(comparable "$OUT/node.metrics") <(comparable "$OUT/metrics")
	diff "$OUT/node.health" "$OUT/health"
	echo "# $(comparable "$OUT/metrics" | wc -l) series, $(comparable "$OUT/metrics" | grep -c ' [^"]*$') with their values" >&3

	assert_equal "$(head -n 1 "$OUT/health")" ok
	assert_equal "$(metric filter_enforcing) $(metric filter_drifted) $(metric 'filter_interface_attached{device="t0"}')" '1 0 1'
	grep -E '^nvmescope_filter_frames_total\{verdict="drop.* [1-9]' "$OUT/metrics"
	cgroup=$(lab lab_pod_cgroup) && cgroup=${cgroup#/sys/fs/cgroup}
	grep -F "nvmescope_cgroup_info{cgroup=\"$cgroup\"" "$OUT/metrics" | grep -F 'namespace="shop",pod="db-0"'
	assert_equal "$(grep -F "$cgroup" "$OUT/metrics" | sed -n 's/^nvmescope_cgroup_io_latency_seconds_count.* //p' | sort -n | xargs)" '30 70'
	refute_regex "$(<"$OUT/export.err")" 'container|warning'
}

lab_is_stopped() {
	[[ $(crun state exporter) == *stopped* ]]
}

lab_probe_and_end() {
	local path
	for path; do
		curl --silent --fail --noproxy '*' -o /dev/null "http://192.0.2.1:10164$path"
	done
	pgrep --uid nobody --parent "$(</run/exporter.pid)"
	crun kill exporter TERM
	wait_for lab_is_stopped
}

@test "the probes answer, the server is nobody, and SIGTERM ends it" {
	local paths
	start_pod
	mapfile -t paths < <(jq -r '.containers[0] | (.readinessProbe, .livenessProbe).httpGet.path' "$OUT/pod.json")
	lab lab_probe_and_end "${paths[@]}"
}

# lab_stall PATTERN: a process of the pod waits for the frozen /mnt until a scrape shows that. Prints its pid.
lab_stall() {
	fsfreeze --freeze /mnt
	sh -c 'echo $$ >"$1/cgroup.procs"; exec dd if=/dev/zero of=/mnt/file count=1 status=none' - "$(lab_pod_cgroup)" &
	echo $!
	wait_for lab_shows "$1"
	fsfreeze --unfreeze /mnt
	wait $!
}

# lab_recalls PATTERN COMMAND...
lab_recalls() {
	"${@:2}" diagnose --since 10m >"$OUT/past" || true
	grep -q "$1" "$OUT/past"
}

@test "the history has the node's hostname and pids, and is read on the node and in the container" {
	start_pod
	pid=$(lab lab_stall 'finding\{id="unexplained-wait".*subject="dd"')
	lab wait_for lab_recalls "dd (process $pid)" crun exec exporter nvmescope
	lab lab_recalls "dd (process $pid)" nvmescope
	assert_equal "$(lab nvmescope history list --json | jq -r .hostname)" node17
}

@test "why names the node's mount point, and needs hostPID for a call that is still waiting" {
	start_pod 'with_arguments(["--with=why"]) | .hostPID = true'
	lab lab_stall 'finding\{id="filesystem-frozen".*subject="/mnt"'
	grep -E '^nvmescope_waiting_operation_longest_seconds\{cause="frozen",culprit="/mnt"' "$OUT/metrics"
	refute_regex "$(<"$OUT/health")" 'hidden'
	start_pod 'with_arguments(["--with=why"])'
	lab lab_scrape
	health_says "still waiting.*the node's PID namespace"
}

@test "--device takes the node's mount points, and no path of the container" {
	start_pod 'with_arguments(["--device=/mnt/"])'
	lab lab_scrape
	assert_equal "$(sed -n 's/^nvmescope_device_traced{device="\(\w*\)".* 1/\1/p' "$OUT/metrics" | sort | xargs)" \
		"$({ echo md0 && lab drive 2 && lab drive 3; } | sort | xargs)"
	refused 'with_arguments(["--device=/usr/bin"])' 'no-such-device /usr/bin'
}

# lab_device_of DRIVE: its controller's name, major and minor.
lab_device_of() {
	local controller
	controller=$(readlink -f "/sys/block/$(drive "$1")/device")
	echo "${controller##*/} $(tr : ' ' <"$controller/dev")"
}

@test "health needs the controllers from the runtime: a mount of /dev is not enough, and a wrong node is not asked" {
	local name major minor other
	start_pod 'with_arguments(["--with=health"]) | with_mount("/dev")'
	lab wait_for lab_shows 'collector_up\{collector="health"\} 0'
	assert_regex "$(<"$OUT/health")" 'cannot open its controller: Operation not permitted'
	refute grep -q '^nvmescope_drive_temperature' "$OUT/metrics"

	read -r name major minor < <(lab lab_device_of 1)
	read -r other _ < <(lab lab_device_of 2)
	start_pod "with_arguments([\"--with=health\"]) | with_device(\"$name\"; $major; $minor) | with_device(\"$other\"; $major; $minor)"
	lab wait_for lab_shows "drive_temperature_celsius.*controller=\"$name\""
	lab wait_for lab_shows "drive_health_readable.*controller=\"$other\".* 0"
	assert_equal "$(grep -c '^nvmescope_drive_temperature' "$OUT/metrics")" 1
}

@test "the manifest has only the capabilities and mounts that the next tests take away" {
	assert_equal "$(query "$OUT/pod.json" '.[0].containers[0] | .securityContext.capabilities.add + [.volumeMounts[].name] | join(" ")')" \
		'SYS_ADMIN DAC_READ_SEARCH NET_RAW NET_ADMIN SETUID SETGID sys proc state pods containers history'
	assert_query "$OUT/pod.json" '.[0] | .hostPID or .containers[0].securityContext.privileged | not'
}

# NET_ADMIN is for kernels that the lab does not have.
@test "without any one capability, it refuses or names what is not measured" {
	refused 'without_capability("SYS_ADMIN")' 'needs-root'
	refused 'without_capability("SETUID")' 'cannot-drop-privilege CAP_SETUID'
	refused 'without_capability("SETGID")' 'cannot-drop-privilege CAP_SETGID'
	start_pod 'without_capability("DAC_READ_SEARCH")'
	lab lab_scrape
	health_says 'cgroups: .*CAP_DAC_READ_SEARCH'
	start_pod 'without_capability("NET_RAW")'
	lab lab_work
	lab wait_for grep -q CAP_NET_RAW "$OUT/export.err"
	lab lab_scrape
	health_says 'cannot be pinged.*CAP_NET_RAW'
}

# saved_filter_is_unknown PATTERN
saved_filter_is_unknown() {
	lab lab_scrape
	assert_equal "$(metric filter_drifted), $(metric 'collector_up{collector="filter"}')" ', 0'
	grep '^nvmescope_filter_info.*saved_mode="unknown"' "$OUT/metrics"
	health_says "$1"
}

@test "without any one mount, it refuses or names what is not measured" {
	refused 'without_mount("sys")' 'bad-host-root /host/sys'
	refused 'without_mount("proc")' 'bad-host-root /host/proc'
	start_pod 'without_mount("state")'
	saved_filter_is_unknown "mount the node's /var/lib/nvmescope on /host/var/lib/nvmescope"
	start_pod 'without_mount("history")'
	lab wait_for lab_shows 'collector_up\{collector="history"\} 0'
	health_says '/host/var/lib/nvmescope/history.*[Rr]ead-?only'

	start_pod 'without_mount("containers")'
	lab lab_work
	lab wait_for lab_shows 'cgroup_info.*pod="db-0"'
	refute grep -q postgres "$OUT/metrics"
	health_says /var/log/containers
	# Only this directory names the cgroup of a pod's sandbox, or of the pod itself.
	grep '^nvmescope_cgroup_info.*containerd-d.*pod="db-0"' "$OUT/metrics"
	start_pod 'without_mount("pods")'
	lab lab_work
	lab wait_for lab_shows 'cgroup_info.*postgres'
	assert_equal "$(grep '^nvmescope_cgroup_info.*containerd-d' "$OUT/metrics" | grep -cv db-0)" 1
	health_says /var/log/pods
}

@test "without the node's network, the filter's state is not reported" {
	start_pod 'del(.hostNetwork) | without_argument("--listen") | with_arguments(["--listen=:10164"])'
	lab eval 'nsenter --net="/proc/$(</run/exporter.pid)/ns/net" sh -c "ip link set lo up; ip address add 192.0.2.1 dev lo"'
	lab lab_scrape
	assert_equal "$(metric filter_attached), $(metric 'collector_up{collector="filter"}')" ', 0'
	health_says 'another network namespace' 'connection storms are not examined'
}

@test "without --host-root, it counts exactly, and names everything that the container hides" {
	start_pod 'without_argument("--host-root") | with_arguments(["--with=why"]) | .containers[0].volumeMounts |= map(select(.name == "history"))'
	lab lab_work
	lab lab_scrape
	assert_equal "$(metric "io_latency_seconds_count{stage=\"device\",device=\"$(lab drive 1)\".*op=\"read\"}")" 70
	assert_equal "$(metric filter_attached), $(metric 'collector_up{collector="filter"}') $(metric 'collector_up{collector="tcp"}')" ', 0 0'
	health_says "mount the node's /sys/fs/bpf" "mount the node's /sys/fs/cgroup" /sys/kernel/config /var/log/pods 'blocked threads are not looked for'
	assert_equal "$(lab nvmescope history list --json | jq -r .hostname)" node17
}

@test "a connection in another network namespace is pinged once /run/netns is mounted" {
	lab nvmescope filter allow 192.0.2.2
	lab disconnect_host
	lab fabric_connect 192.0.2.1
	start_pod
	lab lab_work
	lab wait_for grep -q 'cannot be pinged.*network namespace' "$OUT/export.err"
	start_pod 'with_mount("/run/netns")'
	lab lab_work
	lab wait_for lab_shows 'tcp_pings_total.*side="initiator".* [1-9]'
}

@test "what the node mounts and attaches later is seen, and a detached filter's saved state is not guessed" {
	lab disconnect_host
	lab nvmescope filter detach t0
	start_pod 'without_mount("state")'
	saved_filter_is_unknown /var/lib/nvmescope

	lab umount /sys/fs/bpf /sys/kernel/config
	start_pod
	lab lab_scrape
	assert_equal "$(metric filter_attached)" 0
	health_says "target's ports and connections are not examined"
	lab mount -t bpf bpf /sys/fs/bpf
	lab mount -t configfs configfs /sys/kernel/config
	lab nvmescope filter attach t0 --allow 192.0.2.2 --enforce
	lab wait_for lab_shows 'filter_enforcing 1'
	lab wait_for eval 'lab_scrape; ! grep -q -e target -e broken "$OUT/health"'
}
