# `why` for a scenario, in the guest or on the host's loop devices. Needs scenario.bash.

# why_start OPTION...: returns once it is attached. It writes $OUT/why.json; trace_stop ends it.
why_start() {
	rm -f "$OUT"/{why.json,trace.err}
	"$NVMESCOPE" why --json -o "$OUT/why.json" "$@" 2>"$OUT/trace.err" 3>&- &
	# shellcheck disable=SC2034 # scenario.bash uses it
	tracer=$!
	wait_for trace_is_attached
}

# is_blocked PID: in an uninterruptible sleep.
is_blocked() {
	grep -q '^State:.D' "/proc/$1/status"
}

# assert_why FILTER [JQ OPTION]...: it also holds that each operation's parts add up.
assert_why() {
	assert_query "$OUT/why.json" 'all(operations; total(.parts[].ns) == .total_ns)'
	assert_query "$OUT/why.json" "$@"
}
