# For suites that trace this machine's kernel: each test gets the loop device $loop, named $LOOP.

# Some kernels skip a few runs in a million of any probe. The tracer reports that as a loss, but a
# test that expects exact counts needs a run without one.
counts_exactly() {
	export BATS_TEST_RETRIES=2
}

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
