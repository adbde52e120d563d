# shellcheck shell=bash
# Sourced by the benchmarks. A FILE is in the directory $work, and has one figure per line.

describe_machine() {
	echo "Linux $(uname -r), $(nproc) CPUs,$(awk -F: '/model name/ { print $2; exit }' /proc/cpuinfo)"
}

# spread FILE: prints the median, the minimum and the maximum.
spread() {
	sort -n "${work:?}/$1" | awk '{ v[NR] = $1 } END { printf "%.0f %d %d\n", (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2, v[1], v[NR] }'
}

# ratio FILE FILE: prints the ratio of their medians.
ratio() {
	echo "$(spread "$1") $(spread "$2")" | awk '{ printf "%.3f\n", $1 / $4 }'
}

# print_row NAME FILE YARDSTICK_FILE
print_row() {
	local median least most
	read -r median least most < <(spread "$2")
	printf '%-20s %6s %13s %6s\n' "$1" "$median" "$least-$most" "$(ratio "$2" "$3")"
}

# print_heading TITLE
print_heading() {
	printf '%-20s %6s %13s %6s\n' "$1" median range ratio
}

# bpf_totals PID: nanoseconds and runs so far, over all of its programs.
bpf_totals() {
	cat /proc/"$1"/fdinfo/* 2>/dev/null |
		awk '$1 == "run_time_ns:" { ns += $2 } $1 == "run_cnt:" { runs += $2 } END { printf "%.0f %.0f\n", ns, runs }'
}
