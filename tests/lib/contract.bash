# What scripts can rely on is listed in tests/contract, a promise to a line. Lines are only added.

# assert_contract NAME: every line of tests/contract/NAME is on standard input.
# With CONTRACT=extend, the input's new lines are added first.
assert_contract() {
	local file=$ROOT/tests/contract/$1 now broken
	now=$(LC_ALL=C sort -u)
	[[ ${CONTRACT:-} != extend ]] || { touch "$file" && LC_ALL=C sort -u -o "$file" "$file" - <<<"$now"; }
	[[ -s $file ]] || fail "$file is empty" || return
	broken=$(LC_ALL=C comm -23 "$file" - <<<"$now")
	[[ -z $broken ]] || fail "these promises of tests/contract/$1 are broken:"$'\n'"$broken"
}
