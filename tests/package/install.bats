#!/usr/bin/env bats
# kernels: 6.12
# The two other ways onto a node: `make install` from a fresh clone, and the portable binary.
# shellcheck disable=SC2034 # scenario.bash reads NVMESCOPE and tracer
load ../lib/guest

setup_file() {
	git clone --quiet "$ROOT" "$BATS_FILE_TMPDIR/clone"
	LAB_SYSTEMD=1 guest_start -d 2 -m 3072
	MAKEFLAGS='' make -s -C "$BATS_FILE_TMPDIR/clone" -j"$(nproc)" install DESTDIR="$OUT/staged"
	cp "$ROOT/build/portable/nvmescope" "$OUT/portable"
	lab strip_node
}

teardown_file() {
	guest_stop
}

lab_use_installed() {
	NVMESCOPE=/usr/local/bin/nvmescope
	cp -r "$OUT/staged/usr/local" /usr
	systemctl daemon-reload
	systemctl start nvmescope-export
	traced_fio "-d /dev/lab/1" /dev/lab/1 --rw=randread --number_ios=500
	curl --silent --fail --noproxy '*' -o "$OUT/metrics" http://127.0.0.1:10164/metrics
	systemctl stop nvmescope-export
	nvmescope filter attach t0 --allow 192.0.2.9 --enforce
	systemctl start nvmescope-filter
	lab_knock nvmescope
}

# lab_knock NVMESCOPE...
lab_knock() {
	ip netns exec host busybox nc -w 1 192.0.2.1 4420 </dev/null || true
	"$@" filter status --json >"$OUT/filter.json"
	"$@" filter detach t0
}

assert_all_three_work() {
	assert_equals_fio device "$(lab drive 1)"
	run -0 grep '^nvmescope_io_latency_seconds_count{stage="device".* 500$' "$OUT/metrics"
	assert_query "$OUT/filter.json" '.[0] | .mode == "enforce" and .dropped > 0'
}

@test "what make install puts there traces, exports under its unit, and filters" {
	lab lab_use_installed
	assert_all_three_work
	assert [ -s "$OUT/staged/usr/local/share/man/man8/nvmescope.8" ]
}

# A root with no library, whose name service asks for a module that it lacks.
lab_use_portable() {
	local bare=(chroot /run/bare /nvmescope) folder
	mkdir -p /run/bare/{etc,proc,sys,dev,run,var/lib}
	for folder in proc sys dev; do mount --rbind "/$folder" "/run/bare/$folder"; done
	cp "$OUT/portable" /run/bare/nvmescope
	grep -E '^(root|nobody):' /etc/passwd >/run/bare/etc/passwd
	echo 'passwd: sss [UNAVAIL=return] files' >/run/bare/etc/nsswitch.conf
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
		-keyout /run/bare/key -out /run/bare/certificate 2>/dev/null

	"${bare[@]}" export --tls-cert /certificate --tls-key /key 2>"$OUT/export.err" &
	wait_for grep -q serving "$OUT/export.err"
	rm "$OUT"/{trace.err,metrics,filter.json}
	"${bare[@]}" trace -d "$(drive 1)" --json >"$OUT/trace.json" 2>"$OUT/trace.err" &
	tracer=$!
	wait_for trace_is_attached
	fio_job /dev/lab/1 --rw=randread --number_ios=500
	trace_stop
	curl --silent --fail --noproxy '*' --cacert /run/bare/certificate -o "$OUT/metrics" https://localhost:10164/metrics
	"${bare[@]}" filter attach t0 --allow 192.0.2.9 --enforce
	"${bare[@]}" filter watch --duration 1 --pcap /empty.pcap
	"${bare[@]}" filter replay /empty.pcap
	lab_knock "${bare[@]}"
	"${bare[@]}" array plan /dev/lab/{0,1} --no-fs
}

@test "the portable binary does the same, over TLS, in a root that has no library" {
	lab lab_use_portable
	assert_all_three_work
}
