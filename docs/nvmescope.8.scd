nvmescope(8)

# NAME

nvmescope - latency of NVMe drives, blk-mq queues and md arrays

# SYNOPSIS

*nvmescope trace* [_option_]... [*--* _command_...]

*nvmescope check* [*--json*] [*-o* _file_] [*--verbose*]

*nvmescope --help* | *--version*

# DESCRIPTION

nvmescope times every block I/O with eBPF and reports it per md array, drive,
multipath path and hardware queue. It needs root and Linux 5.15 or later with
BTF. It never opens a drive, changes no setting, and leaves nothing attached
however it ends. I/O that it could not measure is counted and shown by reason.

Results go to standard output and messages to standard error. Long options
cannot be abbreviated.

# TRACE

Prints a report every second until it is interrupted, then a summary of the
whole run. With a _command_, the probes are attached first, one summary covers
the command's run, and its exit status becomes nvmescope's.

*-d*, *--device* _device_
	Trace only this; may be repeated. It takes a name, a /dev path or a link to
	one, a partition (its whole disk is traced), an NVMe controller, or any path
	on a mounted file system. An array or device-mapper device brings the disks
	below it, and a multipath namespace its paths.

*--by* _list_
	What gets a row of its own: *device*, *op*, *queue*. The default is
	*device,op*. *queue* alone is added to the default.

*--stages* _list_
	Any of the stages below, or *all*. The default is *device,array*. A stage
	that is named and cannot attach is an error. With *all* or the default it is
	reported, and the others run.

*-i*, *--interval* _seconds_
	Time between reports, from 10ms. A unit (ms, s, m, h) may follow.

*--duration* _seconds_
	Stop tracing after this long. A _command_ is left to finish.

*--hist*
	Draw each row's histogram.

*--rows* _n_|*all*
	Rows per table. By default tables fit the terminal, or have 50 rows
	elsewhere. A longer table has its ops merged, and then shows the rows with
	the highest p99 and one row for the rest.

*--json*
	One line of JSON per interval, with every row and no summary. If that goes
	to standard output, a _command_'s own output goes to standard error.

*-o*, *--output* _file_
	Write the results to _file_.

*-v*, *--verbose*
	Show libbpf's and the verifier's logs.

## Stages

*array*
	A bio is queued to an md device, until it completes.

*queue*
	A request is allocated, until it is issued to the driver.

*submit*
	Time inside the NVMe driver's submit function, shared equally by a batch.

*device*
	A request is issued to the driver, until it completes. It overlaps the end
	of *submit* and contains *complete*.

*complete*
	The driver reaps the completion, until blk-mq ends the request.

## Columns

*COUNT*, *IOPS* and *B/s* (K, M and G are powers of 1024) count I/O that
completed in the span. *DEPTH* is the mean number of I/Os in the stage. *MEAN* is
exact. *P50*, *P99* and *P99.9* are within 4.5%. *MAX<=* is the upper edge of the
highest bucket used. *QUEUE* is blk-mq's number, one less than NVMe's queue id.

# CHECK

Attaches each stage for a moment and lists those that load, with the reason for
those that do not. It takes *--json*, *-o* and *--verbose* as *trace* does.

# SIGNALS

SIGINT, SIGTERM and SIGHUP end a trace with its summary. With a _command_ they
are passed on, and the trace ends when the command does. A second signal, more
than a second later, ends nvmescope at once. A closed pipe ends it quietly.

# EXIT STATUS

*0*
	Success.

*1*
	Failure. For *check*, not even the *device* stage loads.

*2*
	Bad usage.

With a _command_, its status: 128 plus the signal if one killed it, 127 if it was
not found, 126 if it could not be run. If it succeeded but the trace failed, 1.

# EXAMPLES

The array under a file system, and its drives:

	nvmescope trace -d /data

Every stage of one drive, per hardware queue, while fio runs:

	nvmescope trace -d nvme3n1 --stages all --by queue -- fio job.fio

Record ten minutes:

	nvmescope trace --json --duration 10m -o incident.jsonl

# SEE ALSO

*iostat*(1), *nvme*(1), *md*(4), and trace.md and json.md in nvmescope's
documentation folder.
