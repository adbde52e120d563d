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

# assert_stays_closed FILTER REASON: for a kernel that lacks a protection. Once that jq filter has put
# it into the saved target, neither `restore` nor `export` opens a port, and both give the reason.
assert_stays_closed() {
	local command
	lab nvmescope fabric export /dev/lab/0 --nqn "$NQN" --listen 192.0.2.1 --host "$HOST_NQN" --no-filter
	target eval 'cat $STATE/fabric.json' | jq "$1" >"$OUT/protected.json"
	target eval 'clear_target; cat $OUT/protected.json >$STATE/fabric.json'
	for command in 'restore --timeout 0' "export /dev/lab/0 --nqn $NQN"; do
		run -1 lab eval "nvmescope fabric $command"
		assert_output --partial "$2"
		refute_output --partial DHHC
		assert_equal "$(target listeners)" ''
	done
	target eval 'cmp $OUT/protected.json $STATE/fabric.json'
}

# assert_key_keeps_it_closed NAME: on a kernel without authentication, as Debian's 6.1 is.
assert_key_keeps_it_closed() {
	assert_stays_closed ".hosts[0].dhchap.$1 = \"DHHC-1:00:c2VjcmV0:\"" \
		"cannot set dhchap_$1 for $HOST_NQN, and cannot continue without it: this kernel's target needs CONFIG_NVME_TARGET_AUTH"
}
