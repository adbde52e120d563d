# For suites that need the lab. bats, jq and the assertions stay on the host, where they are quick;
# one guest per suite runs the scenarios. $OUT is a folder that both sides see.
load ../lib/common

OUT=$BATS_FILE_TMPDIR/out

# guest_start [VM OPTION]...: call from setup_file.
guest_start() {
	mkdir -p "$OUT/jobs"
	(cd "$ROOT" && LAB_OUT=$OUT exec "tools/lab/${GUESTS:-vm}" -t 1800 "$@" -- tools/lab/agent jobs) \
		>"$BATS_FILE_TMPDIR/vm.log" 2>&1 3>&- &
	echo $! >"$BATS_FILE_TMPDIR/vm.pid"
	guest true
}

# pair_start [PAIR OPTION]...: the same for tools/lab/pair. `guest` then runs in the initiator.
pair_start() {
	GUESTS=pair guest_start "$@"
}

# Call from teardown_file.
guest_stop() {
	local vm
	vm=$(<"$BATS_FILE_TMPDIR/vm.pid")
	if kill "$vm" 2>/dev/null; then wait "$vm" || true; fi
}

# guest COMMAND [ARGUMENT]...: runs it in the guest under `set -e`, with its output and status.
# COMMAND may be a function of the suite or of scenario.bash. The suite's functions whose names begin
# with `lab_` or `target_` go along.
guest() {
	# A new name each time: the guest would still see a deleted file that it has open.
	local job=$OUT/jobs/$SRANDOM status
	{
		echo "set -euo pipefail; . tests/lib/scenario.bash"
		# shellcheck disable=SC2046 # one name per word
		declare -f "$1" $(compgen -A function lab_) $(compgen -A function target_) || true
		echo "${@@Q}"
	} >"$job.new"
	mv "$job.new" "$job.sh"
	until [[ -e $job.status ]]; do
		kill -0 "$(<"$BATS_FILE_TMPDIR/vm.pid")" 2>/dev/null ||
			fail "the guest has ended: $(<"$BATS_FILE_TMPDIR/vm.log")" || return
		sleep 0.1
	done
	cat "$job.out"
	cat "$job.err" >&2
	status=$(<"$job.status")
	rm -f "$job".*
	return "$status"
}

# lab COMMAND [ARGUMENT]...: as `guest`, with the helpers of provision.bash too.
lab() {
	guest lab_provisioning "$@"
}

lab_provisioning() {
	# shellcheck source=/dev/null
	. tests/lib/provision.bash
	"$@"
}

# guest_reboot [DRIVE]: for a guest with LAB_SYSTEMD=node. That drive is missing at the next boot.
guest_reboot() {
	local before
	before=$(guest cat /proc/sys/kernel/random/boot_id)
	guest lab-reboot "$@"
	until [[ -e $OUT/rebooting ]]; do sleep 0.1; done
	rm "$OUT/rebooting"
	assert_not_equal "$(guest cat /proc/sys/kernel/random/boot_id)" "$before"
}
