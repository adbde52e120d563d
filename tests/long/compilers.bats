#!/usr/bin/env bats
# A newer compiler makes other instructions, and each kernel's verifier has to accept those too.
load ../lib/guest

setup_file() {
	mkdir -p "$OUT/tree/build"
	cp -a "$ROOT"/{Makefile,bpf,tools,user,vmlinux} "$OUT/tree"
	# Only the objects that hold BPF programs are built again.
	cp -a "$ROOT/build/obj" "$OUT/tree/build"
	make -s -C "$OUT/tree" CLANG="$(newest_clang)" CFLAGS=-O0 WERROR=-Werror build/nvmescope
	guest_start
}

teardown_file() {
	guest_stop
}

lab_check() {
	modprobe -a nvmet nvmet-tcp raid10
	make_array md0 10 /dev/lab/[0-3]
	"$OUT/tree/build/nvmescope" check
	ip link add name t0 type veth
	"$OUT/tree/build/nvmescope" filter attach t0 --tc --dry-run
}

@test "every stage, collector and filter program that the newest clang builds is accepted" {
	run -0 guest lab_check
	assert_line --regexp '^multi-buffer +yes'
	assert_line --regexp '^mirror +yes'
	refute_line --regexp '^[a-z-]+ +no '
}

lab_trace_everything() {
	NVMESCOPE=$OUT/tree/build/nvmescope traced_fio '--stages all --with all --by queue,size,cgroup' /dev/md0 --rw=randrw --number_ios=200
}

@test "what it builds counts what fio does" {
	guest lab_trace_everything
	assert_equals_fio array md0
}
