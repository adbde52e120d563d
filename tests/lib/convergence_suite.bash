# For the suites that use convergence.bash in their guest.

build_killer() {
	cc -D_GNU_SOURCE -shared -fPIC -o "$OUT/kill-at.so" "$ROOT/tests/lib/kill-at.c"
}

lab_with_convergence() {
	shopt -s inherit_errexit
	# shellcheck source=/dev/null
	. tests/lib/convergence.bash
	"$@"
}

# node COMMAND [ARGUMENT]...: as `lab`, with the helpers of convergence.bash too.
node() {
	lab lab_with_convergence "$@"
}

# assert_converges LEAST_KILLS PREPARE CHECK ARGUMENT...: in parts, since a guest's job has a time limit.
assert_converges() {
	local kills=0 part=10
	while ((part == 10)); do
		part=$(node converges $((kills + 1)) $((kills + 10)) "${@:2}") || return
		kills=$((kills + part))
	done
	echo "# killed at $kills changes" >&3
	assert [ "$kills" -ge "$1" ]
}
