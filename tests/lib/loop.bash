# For suites that trace this machine's kernel: each test gets the loop device $loop, named $LOOP.

# Some hosts' kernels skip a few probes in a million in the softirq that completes a loop device's I/O, and the tracer reports
# them as `no_completion`. So a test with thousands of I/Os allows for up to three that are reported.

loop_setup() {
	((EUID == 0)) || skip "tracing this machine's kernel needs root"
	cd "$ROOT" || return
	NVMESCOPE=build/sanitized/nvmescope
	# shellcheck source=tests/lib/scenario.bash
	. tests/lib/scenario.bash
	# On tmpfs, so that the loop device causes no I/O on a real disk.
	image=$(mktemp -p /dev/shm)
	truncate -s 64M "$image"
	loop=$(losetup --find --show "$image")
	keep_udev_off "$loop"
	LOOP=${loop#/dev/}
	export LOOP
}

# udev reads a disk when it appears and after each write, unless somebody holds this lock.
keep_udev_off() {
	! command -v udevadm >/dev/null || udevadm settle || true
	exec {udev_lock}<"$1"
	flock "$udev_lock"
}

loop_teardown() {
	[[ -z ${tracer:-} ]] || kill -KILL "$tracer" 2>/dev/null || true
	[[ -n ${image:-} ]] || return 0
	losetup --associated "$image" --noheadings --output NAME | xargs -r losetup --detach
	rm "$image"
}
