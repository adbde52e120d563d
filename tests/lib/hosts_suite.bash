# For the suites that use hosts.bash in their guest. Load it after access_suite.bash.

lab_with_hosts() {
	shopt -s inherit_errexit
	# shellcheck source=/dev/null
	. tests/lib/convergence.bash && . tests/lib/hosts.bash
	"$@"
}

# fleet COMMAND [ARGUMENT]...: as `target`, with the helpers of hosts.bash and convergence.bash too.
fleet() {
	target lab_with_hosts "$@"
}

fleet_refuses() {
	run --separate-stderr fleet "${@:2}"
	assert_refused 1 "$1"
}

# Sets DEBIAN13, and makes $OUT/keys/{dhchap,ctrl,tls}{1,2,3}.
make_keys() {
	local n
	DEBIAN13=$("$ROOT/tools/lab/debian13")
	export DEBIAN13
	mkdir -p "$OUT/keys"
	for n in 1 2 3; do
		"$DEBIAN13/nvme" gen-dhchap-key --nqn "nqn.2026-01.example:host$n" --hmac $((n - 1)) >"$OUT/keys/dhchap$n"
		"$DEBIAN13/nvme" gen-dhchap-key --nqn "$NQN" >"$OUT/keys/ctrl$n"
		"$DEBIAN13/nvme" gen-tls-key --hmac 1 >"$OUT/keys/tls$n"
	done
	chmod 600 "$OUT"/keys/*
}

# assert_no_key_in FILE...
assert_no_key_in() {
	run -1 grep -lFf <(cut -d : -f 3 "$OUT"/keys/*[123]) "$@"
}
