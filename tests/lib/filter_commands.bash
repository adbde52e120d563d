# Many changes to the filter at once, on the host and in the guest.

# run_commands SEED HUNDREDTHS COMMAND...: 25 changes. The seed chooses each, and kills a quarter of them within that time.
run_commands() {
	local verbs=(allow allow remove deny) limit
	RANDOM=$1
	for _ in {1..25}; do
		limit=$((RANDOM % 4 ? 15000 : RANDOM % $2 + 1))
		timeout -s KILL "${limit}e-2" "${@:3}" "${verbs[RANDOM % 4]}" "10.0.0.$((RANDOM % 12 + 1))" &>/dev/null || (($? == 137))
	done
}

# assert_log_describes LOG STATUS: the log's differences add up to the running policy.
# shellcheck disable=SC2016 # jq has variables of its own
assert_log_describes() {
	assert_query "$1" 'length > 50 and all(.event == "change") and (reduce (.[].differences[] | capture("(?<entry>(allow|deny) [^ ]+) (?<how>added|removed)")) as $step
		([]; if $step.how == "added" then . + [$step.entry] else . - [$step.entry] end) | sort)
		== ($status[0].policy.listeners[0] | [("allow " + .allow[]), ("deny " + .deny[].prefix)] | sort)' --slurpfile status "$2"
}
