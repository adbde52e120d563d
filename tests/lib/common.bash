# Loaded by every bats suite.
bats_require_minimum_version 1.5.0
bats_load_library bats-support
bats_load_library bats-assert

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
# shellcheck source=tools/env.sh
. "$ROOT/tools/env.sh"

# query FILE FILTER [JQ OPTION]...: FILE's JSON values as one array, with the helpers of queries.jq.
query() {
	jq -L "$ROOT/tests/lib" --slurp --compact-output --raw-output "${@:3}" "include \"queries\"; $2" "$1"
}

# assert_query FILE FILTER [JQ OPTION]...: the filter gives exactly one `true`.
assert_query() {
	[[ $(query "$@") == true ]] ||
		fail "not true of $1: $2 ${*:3}"$'\n'"$(jq -L "$ROOT/tests/lib" -c 'include "queries"; brief' "$1" | cut -c1-1000 | tail -n 6)"
}

# assert_error 'ID [VALUES]', after `run --separate-stderr`: an error has that id. VALUES is a pattern
# for the names and numbers in its text, not for its wording.
# shellcheck disable=SC2154 # bats sets these
assert_error() {
	local id values
	read -r id values <<<"$1"
	assert_regex "$stderr" "nvmescope: .*$values.* \[$id\]"
}

# assert_refused STATUS 'ID [VALUES]': that error is the only line, and there is no result but its JSON.
# shellcheck disable=SC2154 # bats sets these
assert_refused() {
	assert_equal "$status: ${#stderr_lines[@]} line" "$1: 1 line" || fail "$stderr"
	assert_error "$2"
	[[ $output =~ ^\{\"schema\":1,\"error\":.*,\"id\":\"${2%% *}\"\}$ ]] || assert_output ''
}

# assert_equals_fio STAGE DEVICE: reads and writes in $OUT/trace.json are those of $OUT/fio.json.
assert_equals_fio() {
	local expected
	expected=$(query "$OUT/fio.json" '[fio_totals("read", "write")] | select(total(.[].count) > 0)')
	assert_equal "$1 $2 $(query "$OUT/trace.json" "[(\"read\", \"write\") as \$op | totals(rows(\"$1\"; \"$2\"; \$op))]")" \
		"$1 $2 $expected"
}

# assert_trace FILTER [JQ OPTION]...
assert_trace() {
	assert_query "$OUT/trace.json" "$@"
}
