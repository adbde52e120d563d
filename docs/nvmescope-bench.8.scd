nvmescope-bench(8)

# NAME

nvmescope-bench - run fio, check that its results are valid, and find the bottleneck

# SYNOPSIS

*nvmescope bench list* [_option_]...

*nvmescope bench run* _dir_|_device_ [_option_]...

*nvmescope bench accept* [_device_]... [_option_]...

*nvmescope bench ladder* _dir_|_array_ [_option_]...

*nvmescope bench compare* _before_ _after_ [_option_]...

*nvmescope bench serve* _device_ [_option_]...

# DESCRIPTION

Runs *fio*(1) while it watches the drives, the arrays and the CPUs, and marks each
result that fails a check as invalid. It loads the drives fully. A directory needs
only write permission. Devices, reading the drives' wear, and tracing need root.

SIGINT, SIGTERM and SIGHUP stop fio and report the results so far. The same command
then resumes the run.

# COMMANDS

*list*
	Show the workloads.

*run*
	Measure workloads. In a directory it writes only to a temporary file, which it
	fills first and never leaves behind. A device is only read, unless *--token*
	is given.

*accept*
	Read each NVMe drive on PCIe, or the drives below the named devices, and
	name those that are slow or have a down-trained link. It never writes to them.

*ladder*
	Read one drive, all drives, the raw array and a file, each with several job
	counts, and name the limit: the submitter, md, the file system or the drives.

*compare*
	Compare two results, or files of fio's output, and fail if a result is worse by
	more than both the threshold and the noise, or is invalid or missing.

*serve*
	On each client of a *run* that writes: check that the device may be overwritten,
	hold it, and run a fio server until stopped. Whoever can reach a fio server can
	run commands as its user.

# OPTIONS

*--workload* _name_,...
	Choose by name or shell pattern. *run* uses all by default. *accept* and *ladder*
	take only those that read, and *ladder* only one.

*--category* _name_,...
	For *list* and *run*: general, ai, database, htap, vdi, mix, or one of your own.

*--workload-file* _file_
	Add your own workloads, or a job file of fio. Without *--workload* or *--category*, only those are run.

*--dry-run*
	Only show the time and the bytes to be written.

*--quick*
	Two seconds for each workload, once, on at most 1 GiB.

*--runtime* _time_, *--ramp* _time_, *--repeats* _n_
	For every workload. The defaults are 30s, 10s and 3; for *accept* and
	*ladder* 5s, 2s and 3; for the mix 30m, 1m and 1. The ramp may be 0.

*--settle* _time_
	Extend the ramp by up to this long, until IOPS are steady. The default is five
	times the ramp for *run* without *--quick*, and otherwise 0.

*--jobs* _n_
	Run this many jobs instead of the workload's number. *ladder* takes a list,
	such as 1,4,16.

*--size* _size_
	For *run* and *ladder*: the size of the file, or of the range of the device. K, M, G
	and T are powers of 1024. A percentage is of the free space, minus a margin.
	The default is 256G or half of the free space, or the whole device.

*--engine* io_uring|libaio|psync
	The default is io_uring. psync has a depth of 1.

*--poll*
	Poll for completions. It needs NVMe poll queues, and is refused on md.

*--huge-pages*
	Put fio's buffers in huge pages of the default size. It is refused unless
	enough are free.

*--stages* _list_|all|none
	The stages to trace, as in *nvmescope*(8). By default it traces array and
	device if it can, and otherwise says why not.

*--results* _dir_
	Where the results and fio's own output go. The default is
	nvmescope-_command_-_n_ in the working directory. A directory that holds a
	finished run, or a different one, is refused.

*--html* _file_, *--csv*, *--json*, *-o* _file_
	As for *report* in *nvmescope*(8). *list* takes the last two, and *compare* all but
	*--csv*.

## run

*--no-precondition*
	Do not write the file twice before each category.

*--max-write* _size_
	Write no more than this. fio itself enforces the limit, even while nvmescope is
	stopped. The run is refused if filling and preconditioning alone would write more.
	A resumed run has the whole limit again.

*--clients* _host_[:_port_][=_path_],...|_file_
	Run on these fio servers at once. On the node that exports the device, each
	opens its namespace; elsewhere, the path as given. They only read, unless each
	runs *serve*, and this node exports the device and is given *--token*.

*--token* _token_
	Write to the device, whose data is lost. Without this option, *run* shows
	the token. A device that is in use is always refused, and so is a partition.
	The token changes with the device's data. The old token still resumes its own
	run, as long as nothing else has changed the device.

*--wipe*
	Overwrite a device that holds data; that data is lost. Without this option,
	the whole range to be overwritten is read first, and must be blank.

## serve

*--listen* _host_[:_port_]|sock:_path_
	Where fio listens. There is no default host, and the default port is 8765.
	Only root can connect to _path_, which must not exist.

*--token* _token_, *--wipe*
	As for *run*. Without *--wipe*, the whole device is read first.

## compare

*--threshold* _percent_
	Tolerate this drop in IOPS. The default is 5%.

*--latency-threshold* _percent_
	Tolerate this rise in p99 latency. The default is 20%.

# WORKLOAD FILES

INI text, which may begin with *version = 1*. Each *[*_name_*]* is a workload. For a
mix, *[*_name_*/*_stream_*]* sections follow, up to seven; each starts from the
workload's settings. Names have letters, digits, ".", "\_" and "-". The keys mean
what they do to fio, and there are no others.

*rw*, *bs*
	Both are required. *rw* is read, write, rw, randread, randwrite or randrw.
	*bs* is a multiple of 512 bytes, up to 64M.

*iodepth*, *rwmixread*, *fsync*, *fdatasync*
	The defaults are 1, 50, 0 and 0.

*flow*, *rate_iops*
	A stream's weight, and an IOPS limit for each job. Either all streams of a mix
	have *flow*, or all have *rate_iops*.

*numjobs*, *runtime*, *ramp_time*, *repeats*, *category*
	For the whole workload. The category is "custom" by default. Command-line
	options override these keys; *--quick* overrides the times and the repeats.

A file with *[global]*, a variable or another of fio's options is a job file of fio.
The jobs up to each *stonewall* become one workload. Options that name files or
offsets are overridden, with a message. Those that run programs, write other files
or trim are refused, and so are unknown ones.

# EXIT STATUS

0 if all is well, 1 on a failure, and 2 on a usage error. 3 if a result is
invalid, the run was interrupted, a drive is slow or down-trained, or a
comparison failed.

# EXAMPLES

```
nvmescope bench run /srv --category database --results before
nvmescope bench run /srv --category mix --jobs 16 --size 100%
nvmescope bench run /srv --workload-file database.fio
nvmescope bench run /dev/md0 --clients host1,host2
nvmescope bench ladder /srv --html ladder.html
nvmescope bench compare before after
```

# SEE ALSO

*nvmescope*(8), *fio*(1). docs/bench.md has the checks, their thresholds and the JSON,
bench-fio.md fio's outputs and job files, and bench-clients.md the clients.
