# For the suites that use access.bash in their guest.
# shellcheck disable=SC2034 # the suites use these
NQN=nqn.2026-01.example:lab HOST_NQN=nqn.2026-01.example:host1 OTHER_HOST=nqn.2026-01.example:host2

lab_with_access() {
	# shellcheck source=/dev/null
	. tests/lib/access.bash
	"$@"
}

# target COMMAND [ARGUMENT]...: as `lab`, with the helpers of access.bash too.
target() {
	lab lab_with_access "$@"
}

# assert_findings [LINE]...: the warnings of `fabric status`, as "ID SUBJECT", and its exit status.
assert_findings() {
	assert_equal "$(target findings)" "$(printf '%s\n' "$@" "exit $(($# ? 3 : 0))")" || fail "$(<"$OUT/status.txt")"
}

# assert_status_says TEXT: in the output that assert_findings has judged, whatever its line breaks.
assert_status_says() {
	[[ $(tr -s '\n ' ' ' <"$OUT/status.txt") == *"$1"* ]] || fail "no '$1' in: $(<"$OUT/status.txt")"
}

# target_refuses PATTERN COMMAND...
target_refuses() {
	run --separate-stderr target "${@:2}"
	assert_refused 1 "$1"
}
