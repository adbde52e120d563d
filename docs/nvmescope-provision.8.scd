nvmescope-provision(8)

# NAME

nvmescope-provision - tune a storage node, build its arrays and export them

# SYNOPSIS

*nvmescope tune* *plan*|*apply*|*verify*|*revert* [_option_]...

*nvmescope array* *plan*|*create* _device_... [_option_]...

*nvmescope array replace* _old_ _new_ [_option_]...

*nvmescope array destroy* _name_ [_option_]...

*nvmescope array locate* _drive_ [*--off*]

*nvmescope array rebuild* [_array_] *--p99* _time_ [_option_]...

*nvmescope array scrub* [_array_]... [_option_]...

*nvmescope fabric* *export*|*unexport*|*restore*|*close*|*save*|*connect*|*disconnect*|*status* ...

# DESCRIPTION

Each command makes a plan, whose steps are marked *live*, *queue-freezing*,
*next-boot* or *destructive*. *plan* and *--dry-run* show it and change nothing;
only *rebuild* has neither. All take *--json*, *-o* _file_ and *--state-dir* _dir_
(default /var/lib/nvmescope).

The same command finishes a run that was interrupted, and changes nothing after one that
has finished. The JSON has *changed*, and with *--json* a failure is JSON too. A command
waits for another that is running, for up to *--lock-timeout* _time_ [5m]; *locate*,
*rebuild*, *scrub* and *close* do not. Defaults are in brackets.

# TUNE

*apply* journals each old value before it changes it. *verify* exits with 3 if
anything differs from the profile last applied. *revert* restores each setting that
still has the value that *apply* gave it. The value *keep* leaves a setting unchanged.
A hung drive's queue settings are not changed; detecting
a hung drive needs BPF.

*--scheduler*, *--rotating-scheduler* _name_
	The I/O scheduler of NVMe drives [none] and of rotating disks [mq-deadline]. A zoned drive gets
	only mq-deadline.

*--rq-affinity* 0|1|2
	The rq_affinity of NVMe drives [2].

*--read-ahead*, *--array-read-ahead* _size_
	The read-ahead of NVMe namespaces [keep] and of md arrays [keep].

*--poll-queues* _count_
	The NVMe driver's number of poll queues, from the next boot [keep].

*--huge-pages* _count_*x*_size_
	Huge pages to reserve, such as 512x2M [keep].

*--nic-irqs* *local*
	Pin each NIC's interrupts to the CPUs of its NUMA node, if the node has a CPU
	for each interrupt [local].

*--sync-speed-min*, *--sync-speed-max* _speed_
	md's sync speed limits for arrays with no rotating member, in KiB/s or as
	500MB/s [50000, keep].

*--multipath-policy* *auto*|*round-robin*|*queue-depth*|*numa*
	The multipath policy of fabric subsystems [auto]. *auto* sets round-robin where
	the policy is numa.

*--profile* _file_
	Start from the file's _key_ = _value_ lines and the defaults, not from the profile last
	applied.

*--live-only*
	Leave out the steps that freeze a queue.

*--persist*
	Enable nvmescope-tune.service, which applies the profile at each boot. Drives,
	arrays and connections that appear later are then tuned too.

*--new-only*
	Set only the disks that no *apply* has seen since the boot.

# ARRAY PLAN, ARRAY CREATE

Whole drives become RAID-10 arrays with shared spares and XFS. A drive that is in
use or holds data is refused.

*--token* _token_
	The plan's token. Without it *create* asks at a terminal, and fails if there is
	no terminal.

*--script* _file_
	With *plan*: write the steps and the checks as a bash script, which takes the
	token as its argument.

*--name* _name_
	Name the arrays /dev/md/NAME0 and so on [data].

*--set-size*, *--spares*, *--copies* _count_
	The most drives in one array [12], the total number of spares [one for each
	array], and the copies of each block, 2 or 3 [2].

*--chunk* _size_, *--bitmap* *internal*|*none*
	Each array's chunk size and write-intent bitmap [512K, internal].

*--assume-clean*
	Skip the first resync. A later check will count mismatches.

*--domain* _name_=_device_,...
	Drives that can fail together [those on one PCIe root port]. Repeatable.

*--wipe* _device_,...
	Erase these drives' signatures; their data is lost. A drive that is in use is
	still refused. Every other drive is read in full before the first write, and must be blank.

*--no-fs*, *--mount-dir* _dir_
	Make no file system; or mount each array on DIR/NAME0 and so on [/srv].

*--label* _key_=_value_, *--inventory* _file_, *--file-sd* _file_, *--scrape-target* _host_:_port_
	Register the node in an inventory, and in a Prometheus file_sd list.

*--hook* _program_
	Run the program last, with the inventory's path as its argument.

# ARRAY REPLACE

_old_ is a member's name or serial. A working member is copied to _new_, and then removed.
Otherwise md rebuilds onto _new_, or keeps it as a spare. The command takes *--dry-run* and *--token*.

*--wipe*
	Erase the signatures of _new_; its data is lost. Without this option _new_ is read
	in full first, and must be blank.

*--no-wait*
	Leave the copy running. Run the same command again later to remove _old_.

*--domain* _name_
	The failure domain of _new_, as *create* named them.

*--inventory* _file_
	The inventory to update [the one that *create* wrote]. *destroy* takes it too.

# ARRAY DESTROY

Stops the array _name_, or all the arrays of that *--name*, erases its signatures, and
takes it out of fstab, mdadm.conf and the inventory. Its data is lost. It needs the
*--token* of its *--dry-run*. An array that is mounted, exported or open is refused, and
a spare that another array shares goes to that array.

# ARRAY LOCATE

Lights the LED of the slot of _drive_, a name or a serial, until *--off*. It fails if the
slot has none.

# ARRAY SCRUB

Starts md's check of each _array_ in turn, or of every redundant array, or follows one
that is running. It takes the options of *rebuild* for its speed, with *--p99* [2ms].
It exits with 3 if copies differ, or if an array was not checked to its end.
nvmescope-scrub.timer, once enabled, runs it each month.

*--stop*
	Stop the checks that are running, whoever started them.

# ARRAY REBUILD

Adjusts sync_speed_min and sync_speed_max until the array's sync ends, and then
restores them. A watchdog process restores them if the command is killed or stopped.
The command exits with 1 if the array is still degraded when the sync has ended.

*--p99* _time_
	The p99 latency target for the array's reads and writes, with a unit.

*--floor*, *--ceiling* _speed_
	The lowest and highest speed in KiB/s, whatever the latency [20000, 5000000].
	They apply to each member, except in a RAID-10's resync or check, where they
	apply to the whole array.

*--wait*
	Wait for a sync to begin.

*--interval* _seconds_
	The time between progress lines [10].

*--restore*
	Only restore the limits that a killed run has left. Every run does that first.

# FABRIC

*export* _device_|_file_... *--nqn* _nqn_
	Add the devices or files to the NVMe/TCP target, now and at each boot. *--listen* _address_[:_port_],
	*--host* _nqn_ and *--allow* _cidr_ are repeatable. Use *--allow-any-host* instead of *--host*
	to admit every host, and *--no-filter* instead of *--allow* to export without the
	filter. *--uuid* sets the namespace's UUID, and *--buffered-io* goes
	through the page cache. The command saves the subsystem's live state, including keys, TLS
	settings and identifiers that were set by hand.

*export --filter-first* _iface_ [*--filter-option*=_word_]...
	Before a port opens, attach the filter to this interface, and enforce the exports' policy.
	If that fails, the port stays closed. Both options are repeatable; each _word_ goes to
	*filter attach*.

*export --exact* [*--cut*]
	Also remove the namespaces, hosts, prefixes and ports that are not given, and with
	*--config* the subsystems. It is refused while a host that would lose something is
	connected, unless you give *--cut*. It reloads a filter that has the exports' policy.

*export* *--dhchap-key*, *--dhchap-ctrl-key*, *--tls-key* _file_
	Require DH-HMAC-CHAP, prove the target to its hosts, or require TLS. The file has one
	host's key, or lines of a host's NQN and its key. A connected host's key changes only
	with *--rekey*, which leaves it connected, or with *--cut*. A later *--cut* with the
	same key ends the connections that are left from before the change.

*export* *--discovery*, *--no-discovery*
	Whether port 8009 refers hosts to the subsystem's ports [it does].

*export --config* _file_
	Export what a file in nvmetcli's JSON format describes. *save* prints that format.

*unexport* _nqn_ [*--cut*]
	Remove a subsystem. With *--nsid*, *--host* or *--allow*, remove only that
	namespace, host or prefix from the subsystem.
	It is refused while a host that would lose access is connected; *--cut* closes
	that host's connections. *--allow* also reloads the running filter.

*restore* [*--timeout* _seconds_] [*--ignore-filter*]
	Restore the saved exports, as nvmescope-fabric.service does. It waits up to
	*--timeout* [60] for the devices, the addresses and, without *--ignore-filter*,
	the saved filter on each port's interfaces. An export
	stays closed if its keys, TLS settings or identity cannot be restored.

*close*
	Close the exports' ports, as the systemd units do at shutdown. Hosts hold their I/O
	until *restore*.

*connect* _nqn_ _address_[:_port_]... [*--* _option_...]
	Make a path to each address with *nvme-connect*(1), which gets the options
	after *--*.
	It takes *--queue-size* [1024], *--multipath-policy* [auto],
	*--host-nqn* and *--host-id*. *--ctrl-loss-tmo* _seconds_ [3600] is how long a
	lost path is retried; -1 sets no limit. *--host-traddr* _address_ and *--host-iface*
	_name_ choose the source. *--dhchap-key*, *--dhchap-ctrl-key* and *--tls-key* are as
	for *export*. *--persist* connects the paths at each boot too.

*connect --saved*
	Connect the paths that *--persist* has saved, as nvmescope-connect.service does.

*disconnect* _nqn_ [_address_[:_port_]]...
	Remove the paths, also for the next boot. *--host-nqn*, *--host-traddr* and
	*--host-iface* narrow the choice. The last usable path of a disk that is in use
	is removed only with *--force*.

*status* [*--config* _file_] [*--check*] [*--queues*]
	Show the exports, connections and findings of this node, or of a file. The TCP state is
	shown for each controller, and with *--queues* for each NVMe queue. With *--check* it exits
	with 3 on a warning, such as for a setting that a reboot would lose.

# EXAMPLES

	nvmescope array plan /dev/nvme{0..23}n1 --label rack=r7 --script build.sh

	nvmescope tune apply --huge-pages 512x2M --persist

	nvmescope array rebuild --p99 2ms --floor 100MB/s

# SEE ALSO

*nvmescope*(8), *nvmescope-filter*(8), *mdadm*(8), *md*(4), and plans.md, tune.md,
create.md, rebuild.md, fabric.md, authentication.md and ansible.md in nvmescope's documentation directory.
