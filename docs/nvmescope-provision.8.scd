nvmescope-provision(8)

# NAME

nvmescope-provision - tune a storage node, build its arrays and export them

# SYNOPSIS

*nvmescope tune* *plan*|*apply*|*verify*|*revert* [_option_]...

*nvmescope array* *plan*|*create* _device_... [_option_]...

*nvmescope array replace* _old_ _new_ [_option_]...

*nvmescope array rebuild* [_array_] *--p99* _time_ [_option_]...

*nvmescope fabric* *export*|*unexport*|*restore*|*close*|*save*|*connect*|*status* ...

# DESCRIPTION

Each command makes a plan, whose steps are marked *live*, *queue-freezing*,
*next-boot* or *destructive*. *plan*, and *--dry-run* for *create*, *replace*, *export*,
*unexport*, *close* and *connect*, show it and change nothing. All take
*--json*, *-o* _file_ and *--state-dir* _dir_ (default /var/lib/nvmescope).

# TUNE

*apply* journals each old value before it changes it. *verify* exits with 3 if
anything differs from the profile last applied. *revert* restores what is still as
*apply* left it. A setting of *keep* is left alone; the defaults are in brackets.
The queue of a hung drive is left alone. Telling whether one is hung needs BPF.

*--scheduler*, *--rotating-scheduler* _name_
	Of NVMe drives [none] and of rotating disks [mq-deadline]. A zoned drive gets
	only mq-deadline.

*--rq-affinity* 0|1|2
	Of NVMe drives [2].

*--read-ahead*, *--array-read-ahead* _size_
	Of NVMe namespaces [keep] and of md arrays [keep].

*--poll-queues* _count_
	From the next boot [keep].

*--huge-pages* _count_*x*_size_
	Such as 512x2M [keep].

*--nic-irqs* *local*
	Pin each NIC's interrupts to the CPUs of its NUMA node, if that has a CPU for
	each [local].

*--sync-speed-min*, *--sync-speed-max* _speed_
	KiB/s, or as 500MB/s, of arrays with no rotating member [50000, keep].

*--multipath-policy* *auto*|*round-robin*|*queue-depth*|*numa*
	Of fabric subsystems [auto]. *auto* sets round-robin where the policy is numa.

*--profile* _file_
	Start from its _key_ = _value_ lines and the defaults, not from the profile last
	applied.

*--live-only*
	Leave out the steps that freeze a queue.

*--persist*
	Enable nvmescope-tune.service, which applies the profile at each boot.

# ARRAY PLAN, ARRAY CREATE

Whole drives become RAID-10 sets with shared spares and XFS. A drive that is in
use or holds data is refused.

*--token* _token_
	The plan's. Without it *create* asks at a terminal, and refuses elsewhere.

*--script* _file_
	With *plan*: write the steps and the checks as a bash script, which takes the
	token as its argument.

*--name* _name_
	The sets are /dev/md/NAME0 and so on [data].

*--set-size*, *--spares*, *--copies* _count_
	The most drives in a set [12], spares in all [one a set], and near copies [2].

*--chunk* _size_, *--bitmap* *internal*|*none*
	Of each set [512K, internal].

*--assume-clean*
	Skip the first resync. A later check will count mismatches.

*--domain* _name_=_device_,...
	Drives that can fail together [those on one PCIe root port]. Repeatable.

*--wipe* _device_,...
	Give up what these drives hold. It never overrides a drive that is in use.
	Any other drive is read in full before the first write, and must be blank.

*--no-fs*, *--mount-dir* _dir_
	Make no file system; or mount each on DIR/NAME0 and so on [/srv].

*--label* _key_=_value_, *--inventory* _file_, *--file-sd* _file_, *--scrape-target* _host_:_port_
	Register the node in an inventory, and in a Prometheus file_sd list.

*--hook* _program_
	Run it last, with the inventory's path.

# ARRAY REPLACE

_old_ is a member's name or serial. One that works is copied to _new_ first.
Otherwise _new_ is rebuilt or becomes the spare. It takes *--dry-run* and *--token*.

*--wipe*
	Give up what _new_ holds. Without this it is read in full first, and must be blank.

*--no-wait*
	Leave the copy running. The same command later removes _old_.

# ARRAY REBUILD

Steers sync_speed_min and sync_speed_max until the array's sync ends, and then
restores them. A watchdog process restores them if it is killed or stopped.
It exits with 1 if the array is then still degraded.

*--p99* _time_
	The target for the array's reads and writes, with a unit.

*--floor*, *--ceiling* _speed_
	KiB/s, whatever the latency [20000, 5000000]: of each member, but of the whole
	array in a RAID-10's resync or check.

*--wait*
	Wait for a sync to begin.

*--interval* _seconds_
	Between progress lines [10].

*--restore*
	Only restore the limits that a killed run has left. Every run does that first.

# FABRIC

*export* _device_|_file_... *--nqn* _nqn_
	Add to the NVMe/TCP target, now and at each boot. *--listen* _address_[:_port_],
	*--host* _nqn_ and *--allow* _cidr_ are repeatable. *--allow-any-host* and *--no-filter*
	do without the last two. *--uuid* sets the namespace's, and *--buffered-io* goes
	through the page cache. It saves the subsystem as it is live, with the keys, TLS
	settings and identifiers that were set by hand.

*export --config* _file_
	The same from nvmetcli's JSON, which *save* prints.

*unexport* _nqn_ [*--cut*]
	Remove a subsystem, or with *--nsid*, *--host* or *--allow* only those from it.
	It is refused while a host that would lose access is connected; *--cut* closes
	that host's connections. *--allow* also reloads the running filter.

*restore* [*--timeout* _seconds_] [*--ignore-filter*]
	Bring the exports back, as nvmescope-fabric.service does. It waits [60] for the
	devices, the addresses and the saved filter on each port's interfaces. What
	cannot have its keys, TLS or identity stays closed.

*close*
	Close the exports' ports, as the units do at shutdown. Hosts hold their I/O
	until *restore*.

*connect* _nqn_ _address_[:_port_]... [*--* _option_...]
	Make a path to each address with *nvme-connect*(1), which gets the last options.
	It takes *--queue-size* [1024], *--multipath-policy* [auto],
	*--host-nqn* and *--host-id*. *--ctrl-loss-tmo* _seconds_ [3600] is how long a
	lost path is retried; -1 sets no limit.

*status* [*--config* _file_] [*--check*]
	Exports, connections and findings, or those of a file. With *--check* it exits
	with 3 on a warning, as for anything that a boot would lose.

# EXAMPLES

	nvmescope array plan /dev/nvme{0..23}n1 --label rack=r7 --script build.sh

	nvmescope tune apply --huge-pages 512x2M --persist

	nvmescope array rebuild --p99 2ms --floor 100MB/s

# SEE ALSO

*nvmescope*(8), *nvmescope-filter*(8), *mdadm*(8), *md*(4), and plans.md, tune.md,
create.md, rebuild.md and fabric.md in nvmescope's documentation directory.
