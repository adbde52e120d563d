#!/usr/bin/env bats
# `make drill`, with each case once. It boots guests of its own, and leaves its runs in build/drill/KERNEL.
# guests: 2
load ../lib/common

@test "diagnose names the culprit of the drill's faults, and keeps quiet under its healthy workloads" {
	local kernel=${LAB_KERNEL:-6.12}
	run -0 "$ROOT/tools/drill/run" -k "$kernel" -n 1 -o "$ROOT/build/drill/${kernel##*/}"
	assert_line 'The drill passed.'
}
