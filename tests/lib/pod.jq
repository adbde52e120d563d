# Does the work of the kubelet and the container runtime: from a pod's spec to crun's config.json.

# What a manifest asks for must not be left out unnoticed.
def only($known): (keys - $known) as $others | if $others == [] then . else error("pod.jq does not know \($others)") end;

def bytes: capture("^(?<count>[0-9]+)(?<unit>Mi|Gi)$") | (.count | tonumber) * {Mi: 1048576, Gi: 1073741824}[.unit];

def standard_mounts: [
	{destination: "/proc", type: "proc", source: "proc", options: ["nosuid", "noexec", "nodev"]},
	{destination: "/dev", type: "tmpfs", source: "tmpfs", options: ["nosuid", "mode=755", "size=65536k"]},
	{destination: "/dev/pts", type: "devpts", source: "devpts", options: ["nosuid", "noexec", "newinstance", "ptmxmode=0666"]},
	{destination: "/sys", type: "sysfs", source: "sysfs", options: ["nosuid", "noexec", "nodev", "ro"]},
	{destination: "/sys/fs/cgroup", type: "cgroup", source: "cgroup", options: ["nosuid", "noexec", "nodev", "ro"]}
];

def volume_mount($volumes): only(["name", "mountPath", "readOnly", "mountPropagation"]) | .name as $name | {
	destination: .mountPath, type: "bind",
	source: ($volumes[] | select(.name == $name) | only(["name", "hostPath"]).hostPath.path),
	options: ["rbind", {None: "rprivate", HostToContainer: "rslave"}[.mountPropagation // "None"], if .readOnly then "ro" else "rw" end]
};

# Podman's and CRI-O's default profile has rules that depend on the container's capabilities.
def seccomp($capabilities): {
	defaultAction, defaultErrnoRet,
	syscalls: [.syscalls[]
		| select((.includes.caps // []) - $capabilities == [] and (.excludes.caps // []) - $capabilities == (.excludes.caps // []))
		| select(.includes.arches // ["amd64"] | index("amd64"))
		| {names, action, errnoRet, args} | with_entries(select(.value != null))]
};

def expand($variables): reduce $variables[]? as $variable (.;
	split("$(\($variable.name))") | join({"status.hostIP": "192.0.2.1"}[$variable.valueFrom.fieldRef.fieldPath]));

# Its UTS namespace is its own even with hostNetwork, which is the harder case.
def runtime_config($image; $seccomp; $rootfs):
	only(["hostNetwork", "hostPID", "automountServiceAccountToken", "nodeSelector", "tolerations", "containers", "volumes", "devices"]) | . as $pod
	| .containers[] | only(["name", "image", "args", "env", "ports", "readinessProbe", "livenessProbe", "resources", "securityContext", "volumeMounts"])
	| .env as $variables
	| (.securityContext | only(["runAsUser", "readOnlyRootFilesystem", "capabilities", "seccompProfile", "seLinuxOptions"])) as $security
	| ($security.capabilities | select(.drop == ["ALL"]).add | map("CAP_" + .)) as $capabilities
	| {
		ociVersion: "1.0.2", hostname: "the-pod",
		root: {path: $rootfs, readonly: $security.readOnlyRootFilesystem},
		process: {
			args: ($image.Entrypoint + (.args | map(expand($variables)))), env: $image.Env, cwd: "/",
			user: {uid: $security.runAsUser, gid: 0},
			capabilities: {bounding: $capabilities, effective: $capabilities, permitted: $capabilities}
		},
		mounts: (standard_mounts + (.volumeMounts | map(volume_mount($pod.volumes)))),
		linux: {
			namespaces: [{type: ("mount", "ipc", "uts", "cgroup", (select($pod.hostPID | not) | "pid"), (select($pod.hostNetwork | not) | "network"))}],
			rootfsPropagation: "rslave", cgroupsPath: "/exporter",
			devices: ($pod.devices // []),
			resources: {devices: [{allow: false, access: "rwm"}, ($pod.devices[]? | {allow: true, type, major, minor, access: "r"})], memory: {limit: (.resources.limits.memory | bytes)}},
			seccomp: (select($security.seccompProfile.type == "RuntimeDefault") | $seccomp | seccomp($capabilities)),
			maskedPaths: [("acpi", "asound", "interrupts", "kcore", "keys", "latency_stats", "sched_debug", "scsi", "timer_list", "timer_stats" | "/proc/" + .),
				"/sys/firmware", "/sys/devices/virtual/powercap"],
			readonlyPaths: ["bus", "fs", "irq", "sys", "sysrq-trigger" | "/proc/" + .]
		}
	};

# Changes to a pod's spec.

def without_capability($name): .containers[0].securityContext.capabilities.add -= [$name];
def without_mount($name): .containers[0].volumeMounts |= map(select(.name != $name));
def with_arguments($words): .containers[0].args += $words;
def without_argument($option): .containers[0].args |= map(select(startswith($option + "=") | not));
def with_mount($path): .volumes += [{name: $path, hostPath: {$path}}]
	| .containers[0].volumeMounts += [{name: $path, mountPath: ("/host" + $path), readOnly: true, mountPropagation: "HostToContainer"}];
# As a device plugin does. A pod's spec has no such field.
def with_device($name; $major; $minor): .devices += [{path: ("/dev/" + $name), type: "c", $major, $minor, fileMode: 384}];
