nvmescope(8)

# NAME

nvmescope - find what makes I/O slow, from the application to the NVMe drive

# SYNOPSIS

*nvmescope diagnose* [_option_]... [*--* _command_...]

*nvmescope why* [_option_]... [*--* _command_...]

*nvmescope trace* [_option_]... [*--* _command_...]

*nvmescope slow* [_option_]... [*--* _command_...]

*nvmescope top* [_option_]...

*nvmescope report* _file_... [*--html* _file_] [*--json*|*--csv*] [*-o* _file_]

*nvmescope history* *list*|*save* [_option_]...

*nvmescope audit* [_option_]...

*nvmescope array* *status*|*estimate* [_option_]...

*nvmescope array* *plan*|*create*|*replace*|*destroy*|*locate*|*rebuild*|*scrub* [_option_]...

*nvmescope tune*|*fabric* _command_ [_option_]...

*nvmescope bench* _command_ [_option_]...

*nvmescope export* [_option_]...

*nvmescope filter* _command_ [_option_]...

*nvmescope check* [*--json*] [*-o* _file_] [*--verbose*]

*nvmescope* [_command_] *--help*

*nvmescope --version* | *--list-options*

# DESCRIPTION

nvmescope times every block I/O with eBPF and reports it per md array, drive,
multipath path and hardware queue. It needs root and Linux 5.15 or later with
BTF. Tracing changes no setting, opens a drive only to ask for its health, and leaves nothing
attached, even if it is killed. I/O that it could not measure is counted, with the
reason.

Only *filter* stays attached after it exits, to guard the NVMe/TCP ports; see
*nvmescope-filter*(8). The Prometheus exporter is described in
*nvmescope-export*(8), the commands that tune a node, build its arrays and export
them in *nvmescope-provision*(8), and the benchmarks in *nvmescope-bench*(8).

Results go to standard output and messages to standard error. Long options
cannot be abbreviated.

# DIAGNOSE

Watches for ten seconds and says what is wrong, the most important first. Each
finding has a severity (*critical*, *warning* or *info*), an id, its evidence, a remedy,
and the next command to run, which changes nothing. Checks that could not be
made are listed with the reason. diagnose.md has every rule and its thresholds.

With a _command_, it watches until the command ends. It takes *-d*, *--duration*, *-o* and
*--verbose* as *trace* does. A drive is compared only with other drives that *-d* selected.

*--from* _recording_
	Examine the output of *trace --json* or of *--record* instead of this node. It is read
	from a file, which may be gzipped, or from standard input (*-*). This needs no privilege.

*--record* _file_
	Also save the measurements that the rules used. *--from*, *report* and *top --from* give the same findings from it.

*--no-health*
	Do not ask the drives for their SMART logs. *top* takes it too.

*--json*
	One JSON object.

# WHY

Lists each read, write or fsync of an application that takes long, with its
process, cgroup and file, and its time divided into causes and their culprits. At
the end it lists those that are still waiting, and ranks the causes by the time
lost to them. why.md has the causes. It hooks every system call and context
switch. It takes *--duration*, *--json*, *-o*, *--verbose* and a _command_ as *trace* does.

*-d*, *--device* _device_
	Only operations on this mount point or device, or on one above or below it.

*-p*, *--pid* _pid_
	Only those of this process or thread; at most 64, repeated or with commas.

*--cgroup* _path_
	Only those of this cgroup and the cgroups below it.

*--over* _time_
	The threshold, with its unit; the default is 10ms, and the least is 10us.

*--rate* _n_
	List _n_ operations a second, and beyond those the first of each of up to 32
	culprits; the default is 10, and in JSON 1000 for a target's commands. The summary
	covers more.

*--timeline* _file_
	Also write the listed operations as Trace Event JSON, for Perfetto.

*--from* _file_
	Read the output of *why --json*, or a recording with slow operations, instead of
	this node; may be repeated. It needs no privilege. The files of an NVMe/TCP
	initiator and of its target are joined, command by command.

# TRACE

Prints a report every second until it is interrupted, then a summary of the
whole run. A report marks a drive *STUCK* if a request has been in flight for over
half a second, unless it is in a deep queue whose old requests still complete.
With a _command_, the probes are attached before the command starts, one summary
covers its run, and nvmescope exits with the command's status.

*-d*, *--device* _device_
	Trace only this device; may be repeated. It takes a name, a /dev path or a link to
	one, a partition (its whole disk is traced), an NVMe controller, or any path
	on a mounted file system. An array or device-mapper device includes the disks
	below it, and a multipath namespace includes its paths.

*--by* _list_
	Split the rows by any of *device*, *op*, *queue*, *size*, *cgroup*, *initiator*,
	*process* and *file*. The default is *device,op*. A list with neither *device* nor *op* is
	added to the default. *initiator* turns on the *target* stage, and the last two
	turn on the *file* stage.

*--stages* _list_
	Any of the stages below, or *all*, which leaves out *file*. The default is *device,array*. If a
	stage that you named cannot attach, that is an error. With *all* or the default
	it is a warning, and the other stages run.

*--with* _list_
	Any of the collectors below, or *all*, which leaves out *why* and *health*. A failure to attach is handled as for
	*--stages*. None is loaded by default. All but *tcp* and *health* add cost per I/O.

*--lean*
	Time the *device* stage with one probe, starting from the kernel's own
	timestamp. It does not measure the other stages, the collectors, stuck I/O,
	passthrough, requeues or failovers. From Linux 6.9, latency includes the time
	to build a batch. A disk whose requests have no timestamps cannot be traced.

*-i*, *--interval* _seconds_
	Time between reports, at least 10ms. A unit (ms, s, m, h) may follow.

*--duration* _seconds_
	Stop tracing after this long. A _command_ is left to finish.

*--hist*
	Draw each row's histogram.

*--rows* _n_|*all*
	Rows per table. By default, tables fit the terminal, or have 50 rows if the
	output is not a terminal. If a table is too long, its ops are merged. If it is
	still too long, it shows the rows with the highest p99 and one row for the rest.

*--json*
	One line of JSON per interval, with every row and no summary. If that goes
	to standard output, a _command_'s own output goes to standard error.

*-o*, *--output* _file_
	Write the results to _file_; see *OUTPUT FILES*.

*-v*, *--verbose*
	Show libbpf's and the verifier's logs.

## Stages

*target*
	From when the kernel's NVMe target has parsed a command until it answers.

*file*
	From when an application begins a read, write or fsync until it ends.

*volume*
	From when a bio is queued to a device-mapper device until it completes.

*array*
	From when a bio is queued to an md device until it completes.

*queue*
	From when a request is allocated until it is issued to the driver.

*submit*
	Time inside the NVMe driver's submit function, divided equally among the
	commands of a batch.

*device*
	From when a request is issued to the driver until it completes. It overlaps
	the end of *submit* and contains *complete*.

*complete*
	From when the driver reaps the completion until blk-mq ends the request.

## Collectors

*mirror*
	For RAID-1 and RAID-10: each member's share of the reads, how often it
	finishes a write last and by how much, and how long I/O waits inside md.

*background*
	Shows md's resync, recovery, check and reshape I/O in separate rows.

*errors*
	NVMe status codes by name, retries, timeouts and controller resets.

*cpu*
	Time in the NVMe PCIe driver per I/O and as a share of busy CPU, batch
	sizes, and the share of completions on another CPU than the submitter's.

*tcp*
	The TCP state of NVMe/TCP's connections, at either end, and their NICs' drops.
	It is polled, and pings the peers that do I/O. See network.md.

*why*
	The causes of the operations that take over 10 ms, as *why* finds them.

*health*
	Each PCIe drive's SMART and OCP logs, in the JSON and the metrics.

## Columns

*COUNT*, *IOPS* and *B/s* (K, M and G are powers of 1024) count I/O that
completed in the span. *DEPTH* is the mean number of I/Os in the stage. *MEAN* is
exact. *P50*, *P99* and *P99.9* are within 4.5%. *MAX<=* is the upper edge of the
highest bucket used. *QUEUE* is blk-mq's number, one less than NVMe's queue id.

# SLOW

Prints a line for each request that took longer than a threshold from allocation
to completion: its time, drive, hardware queue, op, sector, size, stage times,
status and cgroup. It
takes *-d*, *--duration*, *--json*, *-o*, *--verbose* and a _command_ as *trace* does.

*--over* _time_
	The threshold, with its unit: 500us, 5ms (the default), 1s.

*--rate* _n_
	At most about _n_ lines a second, from 1 to 10000; the default is 100. The
	other slow requests are only counted, and a line gives their number.

# TOP

A full-screen view with seven panes, on the keys *1* to *7*: arrays with their
members, a heat map of drives by hardware queues, the current findings, the
filter, the applications' latency, with *--with why* their slowest operations, and
NVMe/TCP's connections.
*Enter* opens a disk's stages, histogram and queues; */* searches, *s* sorts,
*o* chooses an op, *Space* pauses, *?* lists all keys, and *q* quits. It needs a
terminal, which it restores on every signal but SIGKILL. It takes *-d*, *--with*,
*--duration* and *--verbose* as *trace* does.

*-i*, *--interval* _seconds_
	Time between pictures; the default is 3. For a recording, the default is each
	interval's own length.

*--stages* _list_
	The default is *all*, and *device* and *array* are always on.

*--by* _list_
	Split the applications' pane by *process*, *file* or both.

*--from* _recording_
	Play the output of *trace --json*, and stay on its last interval. It needs no
	root.

*--pin-dir* _dir_, *--state-dir* _dir_
	Where the filter's pane finds it; see *nvmescope-filter*(8).

A *NO_COLOR* in the environment that is not empty turns colour off. Outside a
UTF-8 locale, *top* draws in ASCII.

# REPORT

Sums up recordings, which *trace --json* makes, with their findings. It needs no
root and nothing of the recorded node. A _file_ may be gzipped, and *-* is standard
input. One that is cut off is read up to the cut, with a note. The exit status
is 3 if a finding is a warning or worse.

It also reads the output of *why --json*, and joins it as *why --from* does.

It also reads the results of *nvmescope-bench*(8), and the JSON, normal and terse
output of fio. It ranks the nodes of several acceptance tests.
An invalid result makes the status 3.

*--html* _file_
	Write one self-contained page instead of the text: latency heat maps and
	percentiles over time, stages, drives, queues, findings, and slow operations.

*--json*
	Print one JSON object instead of the text.

*--csv*
	Print a row for each benchmark result instead of the text.

*-o*, *--output* _file_
	Write the text, JSON or CSV to _file_. Neither this nor *--html* overwrites a
	recording or fio's output.

# HISTORY

With *--since*, the commands *diagnose*, *why*, *slow*, *top* and *report* read what
*nvmescope export --history* has recorded, instead of tracing. They name any time
that was not recorded. *diagnose* also lists each incident with its time. In *top*,
*b* goes a step back, *[* and *]* a minute, *{* and *}* an hour, and *i* to the next incident.
history.md has the details.

*history list* shows what is held, with its gaps, incidents and changes, and takes
*--json* and *-o*. *history save* _file_ *--since* _time_ writes a span as a recording.

*--since* _time_, *--until* _time_
	An age such as 10m, 2h or 3d; a local time such as 03:15 or '2025-01-31 03:15';
	RFC 3339; or @ and a Unix time. Without *--until*, the span ends now.

*--history* _dir_
	Where the history is. The default is /var/lib/nvmescope/history.

# CHECK

Attaches each stage and collector briefly, lists those that load, and gives the
reason for any that does not. It also tests *slow* and the reading of requests in
flight, and loads the filter in each XDP mode without attaching
it. It takes *--json*, *-o* and *--verbose* as *trace* does.

# AUDIT

Checks the drives' wear and links, schedulers, queues, arrays, XFS, NICs and
multipath, and exits with 3 if it finds a problem. It takes *--json* and *-o*.
It asks each PCIe drive for its SMART log, which alone needs root.

*--queues*
	Also list each hardware queue's CPUs and interrupt.

*--capture* _dir_
	Also copy what it reads into this new directory.

*--root* _dir_
	Audit a directory from *--capture* instead of this machine.

# ARRAY

*array status* shows each md array's members, its rebuild, the members that it
cannot lose, and the serial and bay of any drive to pull. That is judged by all
that is on the physical drive. It exits with 3 if an array is not whole, or has a
failed drive. Both verbs take *--json* and *-o*, and need no privilege.

*--root* _dir_
	Read a copy: _dir_/sys, or _dir_/proc/mdstat alone.

*--state-dir* _dir_
	Where it remembers serials and bays for when a drive has vanished. The default
	is /var/lib/nvmescope, which only root writes.

*--forget*
	Forget the drives that have left their arrays.

*array estimate* gives the capacity, failures, spares, chance of loss and cost of
a fleet of two-way mirrors. It needs *--drives* _n_, *--size* _3.84TB_ and *--afr*
_0.44%_, and takes *--price* _number_, *--hot-spares* _n_, *--speed* _KiB/s_
(default 200000), *--response* _time_ until a rebuild starts (0s), *--restock*
_time_ (30d) and *--bit-errors* _rate_ (1e-17).

# OUTPUT FILES

An output file is checked first, and not changed until the command has started. If
the file exists and is not empty, it is kept as _file_*.old*. The command refuses
to write to one of its own inputs or other outputs, to nvmescope's state, to a block
device, or to a file that is open for writing elsewhere. /dev/stdout is appended to.

A recording is written while the trace runs. Log rotation is detected without a
signal, and each rotated file can be read on its own.

If the output's file system hangs, the command prints a warning and can still be
killed. A trace continues, and a child process writes the rest when the file system answers.
limits.md has the details.

# SIGNALS

SIGINT, SIGTERM and SIGHUP end a trace, which then prints its summary. With a
_command_, the signal is forwarded to the command, and the trace ends when the
command does.

A second signal, more than one second after the first, ends nvmescope at once. With
a _command_, nvmescope first takes up to five seconds to write the results so far.

If the reader of its output closes the pipe, nvmescope exits without an error.

# COMPLETION

*--list-options* prints a line for each option of each command. Tabs separate the
command, the option, its argument and its help. The bash completion reads it.

# ERRORS

An error is one line on standard error. It ends with an id in brackets, such as
*[no-such-device]*. Scripts can rely on the id; the text may change.

# EXIT STATUS

*0*
	Success.

*1*
	Failure. For *check*, this means that even the *device* stage cannot load.

*2*
	Bad usage.

*3*
	*diagnose*, *audit*, *report*, *tune verify* or *fabric status --check* found a
	warning or worse; *array status* or *scrub* found an array that needs attention; or
	*bench* found an invalid result, a slow drive or a regression. This status takes precedence over a _command_'s.

With a _command_, nvmescope otherwise exits with the command's status: 128 plus the
signal's number if a signal killed it, 127 if it was not found, and 126 if it could
not be run. If the command succeeded but the trace failed, the status is 1.

# EXAMPLES

Why is storage slow?

	nvmescope diagnose

What happened last night?

	nvmescope diagnose --since 12h

What does a database wait for?

	nvmescope why -p "$(pgrep -d, postgres)"

The array under a file system, and its drives:

	nvmescope trace -d /data

Every stage of one drive, per hardware queue, while fio runs:

	nvmescope trace -d nvme3n1 --stages all --by queue -- fio job.fio

Which member delays a RAID-10's writes, and whether a rebuild is running:

	nvmescope trace -d md0 --with mirror,background

The NVMe driver's share of this node's busy CPU time:

	nvmescope trace --with cpu -- sleep 10

Record ten minutes:

	nvmescope trace --json --duration 10m -o incident.jsonl

View that recording on another machine:

	nvmescope report incident.jsonl --html incident.html

# SEE ALSO

*nvmescope-bench*(8), *nvmescope-export*(8), *nvmescope-filter*(8), *nvmescope-provision*(8), *iostat*(1), *nvme*(1), *md*(4), and diagnose.md, why.md, trace.md, collectors.md, limits.md and json.md in nvmescope's
documentation directory.
