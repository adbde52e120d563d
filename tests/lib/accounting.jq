# Compares the exporter with /sys/block/*/stat. A count is [I/Os, bytes].

def samples: [split("\n")[] | capture("^nvmescope_(?<name>\\w+)\\{(?<labels>.*)\\} (?<value>\\S+)$")
  | {name, value: (.value | tonumber)} + ([.labels | scan("(\\w+)=\"([^\"]*)\"") | {key: .[0], value: .[1]}] | from_entries)];

def sum(values): reduce values as $value (0; . + $value);

def counts($prefix; chosen): [.[] | select(chosen)] as $all
  | [("read", "write", "flush", "discard", "other") as $op | {key: $op, value: [
      ("io_latency_seconds_count", "io_bytes_total") as $name | sum($all[] | select(.name == $prefix + $name and .op == $op).value)]}]
  | from_entries;

def minus($earlier): with_entries(.key as $op | .value |= [.[0] - $earlier[$op][0], .[1] - $earlier[$op][1]]);

def changes($before_text; $after_text; $first; $last):
  ($before_text | samples) as $before | ($after_text | samples) as $after
  | def change($prefix; chosen): $after | counts($prefix; chosen) | minus($before | counts($prefix; chosen));
    def lost: sum(.[] | select(.name == "lost_events_total").value);
  (($after[] | select(.name == "device_traced" and .value == 1) | .path // .device) as $disk
   | def of_kernel: .[] | select(.disk == $disk) | del(.disk, .busy);
     {$disk, kernel: ($last | of_kernel | minus($first | of_kernel)), ours: change(""; (.path // .device) == $disk)}
   | select(any(.kernel[][0], .ours[][0]; . > 0))),
  {lost: (($after | lost) - ($before | lost)), device: change("node_"; .stage == "device"), array: change("node_"; .stage == "array")};

def is_array: .disk | startswith("md");
def drives: .[:-1][] | select(is_array | not);
def arrays: .[:-1][] | select(is_array);

# The kernel has no row for `other`. It leaves out passthrough, and counts the rest as reads or writes, by
# whether the op's number is odd. So it does with a flush from dm-multipath; any other empty flush is a write too.
def drive_agrees: .kernel as $kernel | .ours
  | ($kernel.read[0] - .read[0]) as $more_reads | ($kernel.write[0] - .write[0]) as $more_writes
  | .read[1] == $kernel.read[1] and .discard == $kernel.discard and $more_reads >= 0 and $more_writes >= 0
    and if all($kernel[][0]; . == 0) then .flush[0] == 0
        else ($more_reads + $more_writes - .other[0]) as $flush_requests
          | .write[1] + .other[1] == $kernel.write[1] and $flush_requests >= 0 and $flush_requests <= .flush[0]
            and .flush[0] == (if $kernel.flush[0] > 0 then $kernel.flush[0] else $flush_requests end) end;

# md counts the pieces into which it splits a bio.
def array_agrees: .kernel as $kernel | .ours
  | .read[1] == $kernel.read[1] and .read[0] <= $kernel.read[0]
    and .write[1] + .other[1] == $kernel.write[1] and .write[0] + .other[0] <= $kernel.write[0];

def add_up(disks): [disks.ours] as $all
  | [("read", "write", "flush", "discard", "other") as $op | {key: $op, value: [sum($all[][$op][0]), sum($all[][$op][1])]}] | from_entries;

# On the lines of changes(). Each yields what is wrong.
def differences: (drives | select(drive_agrees | not)), (arrays | select(array_agrees | not)),
  (select(.[-1] != {lost: 0, device: add_up(drives), array: add_up(arrays)}) | .[-1]);

def stack_differences($array_count; $reads; $writes): 557056 as $bytes
  | (select([arrays] | length != $array_count) | "the number of arrays"),
    (select($array_count > 0) | [arrays][-1].ours | select(.read != [42, $bytes] or .write != [42, $bytes] or .flush != [3, 0]) | {top: .}),
    (.[-1].device | select($reads != "any" and .read[1] != ($reads | tonumber) * $bytes) | "the bytes that were read"),
    (.[-1].device | select($writes != "any" and (.write[1] - ($writes | tonumber) * $bytes | . < 0 or . > 65536)) | "the bytes that were written");
