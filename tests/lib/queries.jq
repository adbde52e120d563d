# Helpers for assertions. Their input is a recording, as an array of its lines.

def rows: .[].rows[];
def rows($stage; $device): rows | select(.stage == $stage and .device == $device);
def rows($stage; $device; $op): rows($stage; $device) | select(.op == $op);

def total(values): reduce values as $value (0; . + $value);
def totals(chosen): {count: total(chosen.count), bytes: total(chosen.bytes)};

# Only the reasons that occurred.
def lost: [.[].lost | to_entries[] | select(.value > 0)]
  | group_by(.key) | map({key: .[0].key, value: total(.[].value)}) | from_entries;

def topology: map(.topology // empty) | last;

# On fio's report.
def fio_totals($op): .[0].jobs[0][$op] | {count: .total_ios, bytes: .io_bytes};
