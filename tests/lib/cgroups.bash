# Short-lived cgroups, for the host and the guest. Job N reads N % 7 + 1 blocks in one request.

# run_jobs TREE HOME DEVICE FIRST LAST: each job has a cgroup in TREE for just that read, and then moves to HOME.
# One process does it all, because starting one for each would take ten times as long.
# At a cgroup's first I/O, the kernel allocates without waiting, and charges the parent if that fails. An empty limit allocates beforehand.
run_jobs() {
	perl -MFcntl -e 'my ($tree, $home, $device, $first, $last) = @ARGV;
		sub put { open(my $file, ">", $_[0]) or die "$_[0]: $!"; syswrite($file, $_[1]) or die "$_[0]: $!" }
		sub enter { put "$_[0]/cgroup.procs", $$ }
		sysopen(my $disk, $device, O_RDONLY | Fcntl::O_DIRECT) or die $!;
		chomp(my $number = `stat --dereference --format %Hr:%Lr $device`);
		my ($limits, $none) = -e "$tree/tasks" ? ("blkio.throttle.read_bps_device", 0) : ("io.max", "rbps=max");
		my $buffer = "\0" x 65536;
		my $aligned = -unpack("Q", pack("p", $buffer)) & 4095;
		for my $job ($first .. $last) {
			mkdir "$tree/job$job" or die $!;
			put "$tree/job$job/$limits", "$number $none";
			enter "$tree/job$job";
			sysseek($disk, 0, 0);
			sysread($disk, $buffer, 4096 * ($job % 7 + 1), $aligned) or die $!;
			enter $home;
			rmdir "$tree/job$job" or die $!;
		}' "$@"
}

# bytes_of_jobs FIRST LAST
bytes_of_jobs() {
	awk -v first="$1" -v last="$2" 'BEGIN { for (job = first; job <= last; job++) sum += 4096 * (job % 7 + 1); print sum }'
}

# churn_cgroups TREE HOME DEVICE COUNT: through an exporter that is scraped after each 500 jobs. Leaves the
# scrapes in $OUT/metrics.JOBS, and its memory in $OUT/resident_kib. Each job takes a row in two stages.
# shellcheck disable=SC2154 # exporter.bash sets it
churn_cgroups() {
	local last
	exporter_start -d "$3" --by cgroup --stages queue,device --compact
	for ((last = 500; last <= $4; last += 500)); do
		run_jobs "$1" "$2" "$3" $((last - 499)) $last
		scrape "$OUT/metrics.$last"
		awk '$1 == "RssAnon:" { print $2 }' "/proc/$exporter/status"
	done >"$OUT/resident_kib"
	wait_for scrape_shows "cgroup_io_bytes_total.*/job$(($4 - 600))\"" 0
	exporter_stop
}

# assert_scrape_of_jobs FILE COUNT FIRST_NAMED: the totals are those of all the jobs; no cgroup has another's
# bytes or lacks its name; and the jobs from FIRST_NAMED on have series. On the host, see loop.bash for what is skipped.
assert_scrape_of_jobs() {
	local bytes missing skipped=0
	[[ -z ${LOOP:-} ]] || skipped=$(metric_sum 'lost_events_total.*no_completion' "$1")
	bytes=$(metric_sum 'io_bytes_total.*"device".*"read"' "$1")
	missing=$(($(bytes_of_jobs 1 "$2") - bytes))
	((skipped <= 3 && missing >= skipped * 4096 && missing <= skipped * 7 * 4096)) ||
		fail "$1 lacks $missing bytes, with $skipped completions skipped"
	assert_equal "$(metric_sum 'io_latency_seconds_count.*"device".*"read"' "$1") $(metric_sum 'node_io_bytes_total.*"device".*"read"' "$1") $(
		metric_sum 'lost_events_total.*no_row' "$1")" "$(($2 - skipped)) $bytes 0"
	# shellcheck disable=SC2016 # awk's
	run -0 awk -v first="$3" -v skipped="$skipped" '/^nvmescope_cgroup_io_bytes_total.*"device"/ && ($NF || !skipped) { at = index($0, "/job"); job = substr($0, at + 4) + 0
		if (!at || $NF != 4096 * (job % 7 + 1)) print; named += job >= first } END { print named }' "$1"
	assert_output --regexp "^($(seq -s '|' $(($2 - $3 + 1 - skipped)) $(($2 - $3 + 1))))$"
}

# assert_churn COUNT
assert_churn() {
	local last
	for ((last = 500; last <= $1; last += 500)); do
		assert_scrape_of_jobs "$OUT/metrics.$last" $last $((last - 499))
	done
	assert_scrape_of_jobs "$OUT/metrics" "$1" "$1"
}

# After 10,000 jobs or more. Memory rises at first, until the rows have run out and are reused, so the first third does not
# count. Jobs that wait for a scrape make single readings higher. Each job that was kept for good would take 6 KiB.
assert_flat_memory() {
	assert_query "$OUT/resident_kib" 'def median: sort | .[length / 2 | floor];
		(length / 3 | floor) as $third | (.[-$third:] | median) as $last | $last <= (.[$third:-$third] | median) + 8192 and $last < 32768'
	echo "# KiB resident at each scrape: $(query "$OUT/resident_kib" .)" >&3
}
