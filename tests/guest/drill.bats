#!/usr/bin/env bats
# The quickest part of `make drill`; the demo's test adds a slow drive. It boots a guest of its own.
# kernels: 6.1
load ../lib/common

@test "diagnose names a frozen drive and an initiator that the filter cuts off, and not a busier drive" {
	run -0 "$ROOT/tools/drill/run" -k "${LAB_KERNEL:-6.12}" -n 1 -w 3 -o "$BATS_TEST_TMPDIR" \
		fault_stuck_io healthy_one_drive_larger fault_filter_drops_initiator
	assert_line --regexp '^\| \*\*All\*\* \|  \| 2/2 \|'
	assert_line --regexp '^\| \*\*All\*\* \| 1/1 \|'
}
