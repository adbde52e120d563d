# Helpers for the part of a test that causes I/O. They run in the guest, or on the host's loop devices.
OUT=${LAB_OUT:-$BATS_TEST_TMPDIR}
NVMESCOPE=${NVMESCOPE:-build/nvmescope}

# A scenario that fails half-way must not leave its tracer or its load to the next one.
if [[ -n ${LAB_OUT:-} ]]; then
	trap 'jobs -p | xargs -r kill 2>/dev/null || true' EXIT
fi

# wait_for COMMAND...: up to a minute.
wait_for() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < deadline)) || {
			echo "timed out waiting for: $*" >&2
			return 1
		}
		sleep 0.1
	done
}

# drive N: the kernel's name for the lab's drive N.
drive() {
	basename "$(readlink "/dev/lab/$1")"
}

# fio_job FILE OPTION...: direct I/O, with fio's report in $OUT/fio.json.
fio_job() {
	fio --name=job --filename="$1" --direct=1 --bs=4k --group_reporting --output-format=json \
		--output="$OUT/fio.json" "${@:2}"
}

# trace_start OPTION...: returns once it is attached. It writes $OUT/trace.json and $OUT/trace.err.
trace_start() {
	rm -f "$OUT"/trace.{json,err}
	"$NVMESCOPE" trace --json -o "$OUT/trace.json" "$@" 2>"$OUT/trace.err" 3>&- &
	tracer=$!
	wait_for trace_is_attached
}

trace_is_attached() {
	kill -0 "$tracer" || {
		cat "$OUT/trace.err" >&2
		exit 1
	}
	grep -qs '^nvmescope: tracing' "$OUT/trace.err"
}

trace_stop() {
	kill -INT "$tracer"
	wait "$tracer"
	tracer=''
}

# trace_reports PATTERN: waits until the running trace has written it.
trace_reports() {
	wait_for grep -qE "$1" "$OUT/trace.json"
}

# trace_follows NAME: waits until the running trace covers the disk that has this name now.
trace_follows() {
	trace_reports "\"diskseq\":$(<"/sys/block/$1/diskseq"),\"state\":\"traced\""
}

# traced_fio 'TRACE OPTIONS' FILE FIO_OPTION...
traced_fio() {
	local options
	read -ra options <<<"$1"
	trace_start "${options[@]}"
	fio_job "${@:2}"
	trace_stop
}
