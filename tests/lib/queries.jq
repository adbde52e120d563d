# Helpers for assertions. Their input is a recording, as an array of its lines.

def rows: .[].rows[];
def rows($stage; $device): rows | select(.stage == $stage and .device == $device);
def rows($stage; $device; $op): rows($stage; $device) | select(.op == $op);

def total(values): reduce values as $value (0; . + $value);
def totals(chosen): {count: total(chosen.count), bytes: total(chosen.bytes)};

# Only the reasons that occurred.
def lost: [.[].lost | to_entries[] | select(.value > 0)]
  | group_by(.key) | map({key: .[0].key, value: total(.[].value)}) | from_entries;

# Completions whose probe the kernel skipped: see loop.bash.
def skipped: total(.[].lost.no_completion | values) | if . > 3 then error("\(.) completions were lost") else . end;

def topology: map(.topology // empty) | last;

# The buckets hold the count, and the sum lies between their edges. A bucket is 9.05% wide.
def is_consistent: [rows] as $all
  | total($all[].buckets[] | .[0] * .[1]) as $most | total($all[].sum_ns) as $sum
  | all($all[]; .count == total(.buckets[][1])) and $sum <= $most and $sum * 1.091 >= $most;

# On fio's report.
def fio_totals($op): [.[0].jobs[][$op]] | {count: total(.[].total_ios), bytes: total(.[].io_bytes)};

# On the two lines of with_stats.
def stats_totals($op): {count: (.[1][$op].count - .[0][$op].count), bytes: (.[1][$op].bytes - .[0][$op].bytes)};

# One value of any file, cut down for a failure message.
def brief: if type == "object" and has("rows") then
    {lost: ([.] | lost), gaps: .topology.gaps, in_flight, events, cpu, mirrors: [.mirrors[]? | del(.last.buckets)], rows: [.rows[] | del(.buckets, .p99_ns, .p999_ns) | map_values(select(. != 0))]}
    | select(.lost != {} or .gaps or .rows != [] or .in_flight != [])
  else . end;

# The errors collector's counts, as {"status read 641 NAME": 6, "reset": 1}.
def events: [.[].events[]] | group_by([.kind, .op, .nvme_status])
  | map({key: (.[0] | [.kind, .op, .nvme_status, .status] | map(values | tostring) | join(" ")), value: total(.[].count)})
  | from_entries;

# The mirror collector's counts by member.
def members: [.[].mirrors[]] | group_by(.member) | map({key: .[0].member, value:
  {reads: total(.[].reads), writes: total(.[].writes), last: total(.[].last.count), lag_ns: total(.[].last.sum_ns)}})
  | from_entries;

# On the output of `why --json`.
def operations: .[] | select(.type == "operation");
def operations($process): operations | select(.process == $process);
def summary: last | select(.type == "summary");
def time_of($cause): total(.parts[] | select(.cause == $cause).ns);
def first_cause: summary.causes[0] | [.cause, .culprit, .process];

# On a timeline: whether the spans of each track nest.
def spans_nest: [.[0].traceEvents[] | select(.ph == "X") | .end = .ts + .dur] | group_by([.pid, .tid])
  | all(.[]; . as $track | all($track[]; . as $a | all($track[];
    .ts <= $a.ts + 0.002 or .ts >= $a.end - 0.002 or .end <= $a.end + 0.002)));
