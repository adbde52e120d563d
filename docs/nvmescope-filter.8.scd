nvmescope-filter(8)

# NAME

nvmescope-filter - let only known initiators reach the NVMe/TCP ports

# SYNOPSIS

*nvmescope filter attach* _interface_... [_option_]...

*nvmescope filter reload* | *confirm* | *restore* | *status* | *watch* | *learn* [_option_]...

*nvmescope filter detach* _interface_...

*nvmescope filter explain* _source_ _destination_:_port_ [_option_]...

*nvmescope filter replay* _file_ [_option_]...

# DESCRIPTION

An XDP program compares the source of each frame for a protected port with that
port's allowlist. All other traffic passes. The program stays attached after the
command ends, and all interfaces share one policy and one set of counters. It
needs root, and a BPF file system at /sys/fs/bpf.

It limits exposure and does not authenticate: it stops neither a spoofed source
nor RDMA that the NIC handles itself.

It acts only on the interfaces that it is attached to. *attach*, *reload* and
*status* name every other interface by which a protected port can be reached:
a bond's or a bridge's other member, a tunnel, or just a second NIC.

# COMMANDS

*attach* _interface_...
	Attach in native XDP, to all of the interfaces or to none. A first attach
	may reset the link and turn off offloads, and it says first what each driver
	will lose. It only counts what it would drop, until *--enforce*.
	Repeating it changes nothing. To change the policy with it, name every
	interface that has the filter.

*reload*
	Swap the policy, the mode or both atomically, and keep the counters. What is
	not given stays, and no file is read unless it is named. It lists every
	difference. After an upgrade of nvmescope, a *reload* that asks for nothing
	else swaps the program, which resets the link of some NICs. No other command
	does.

*confirm*
	Keep a change made with *--rollback-after*. Fails once it has rolled back.

*detach* _interface_...
	Take the filter off, now and at boot. This too may reset the link. Other
	tools' programs are left alone. The last detach removes the counters and the
	saved policy.

*restore*
	Attach the last confirmed policy, in its mode, to the saved interfaces. It
	fails if one is missing or refuses, after attaching the others.
	nvmescope-filter.service runs it at boot, and a udev rule when a saved
	interface appears. That unit is enabled when the saved filter first enforces.

*status*
	The mode, the interfaces and nvmet's ports that it does not cover, the policy,
	frames and bytes by verdict and reason, the top denied sources, and any
	accounting.

*watch*
	A line for each frame that is dropped or would be, until interrupted. At the
	end it says how many were left out. One watch can run at a time.

*learn*
	Print a policy file with the TCP ports of the kernel's target and any given
	by *--port* (the default ports if there are none), and every peer that is
	connected to one of them now. Add initiators that are down. *-o* refuses to
	replace a policy that has anything that the proposal lacks.

*explain* _source_ [*udp/*]_destination_:_port_
	The allowlist's verdict and the rule behind it. An IPv6 destination goes in
	brackets. With a policy given, it needs no privilege.

*replay* _file_
	Run a pcap or pcapng file, plain or gzipped, or standard input for *-*, through a copy of the
	program that is attached to nothing. It always enforces and accounts. A file
	that breaks off is reported that far, with exit status 1.

# POLICY OPTIONS

For *attach*, *reload*, *explain* and *replay*. Without them the running policy
is used. If none is running, *attach* takes the saved one; failing that, *attach*
and *replay* take the default ports with an empty allowlist.

*--policy* _file_
	The whole policy, as INI, except that a check that it does not name stays
	as it is. It cannot be combined with the next three, which
	together describe one listener and replace all that are running. Given only
	ports or only an allowlist, *reload* keeps the other, and refuses if several
	listeners are running.

*--port* [*tcp/*|*udp/*][_address_:]_port_
	May be repeated. The default is tcp/4420 and tcp/8009 on any address.
	Enforcing a port without an address is refused on an interface that routes or
	bridges, where it would also drop frames for other machines.

*--allow* _cidr_
	An IPv4 or IPv6 prefix or address, or several with commas. May be repeated.

*--allow-file* _file_
	The same, from a file with any number on a line. May be repeated.

*--first-bytes* *count*|*drop*|*off*
	What to do if a connection begins with neither an ICReq nor a TLS hello. The
	default is *count*. Not for *explain*.

# OTHER OPTIONS

*--enforce*, *--observe*
	Drop, or only count. Enforcing is refused if an allowlist is empty, or if it
	would cut an established connection.

*--cut* _cidr_
	Close the connections of these peers, where the enforced policy does not allow
	them. It is refused if one could connect again by an interface without the
	filter. A rollback does not reopen them. May be repeated. Also for *restore*,
	which leaves such a peer connected, with a warning.

*--rollback-after* _seconds_
	Go back to the last confirmed policy and mode unless *confirm* follows. The
	program does this itself, so no process need survive. A first attach goes
	back to observing. A unit (ms, s, m, h) may follow.

*--accounting*, *--no-accounting*
	Count PDUs and commands per initiator, and record host NQNs. Off by default.

*--dry-run*
	Make the checks, list the differences and change nothing. It cannot tell
	whether a driver will accept the program. Also for *restore* and *detach*.

*--generic*
	For *attach*: use generic XDP, which any driver takes but which runs after
	the kernel has allocated a packet.

*--top* _n_
	Denied sources to list in *status* and *replay*. The default is 10.

*--rate* _n_, *--duration* _seconds_, *--pcap* _file_
	For *watch*: the most frames a second (default 100, at most 10000), when to
	stop, and a pcap of each frame's first 256 bytes in place of text.

*--pin-dir* _dir_, *--state-dir* _dir_
	See FILES. Each network namespace needs its own.

*--json*, *-o* _file_, *--verbose*
	As in *nvmescope*(8).

# FILES

/sys/fs/bpf/nvmescope-filter
	The pinned links, program and maps, and the lock between commands.

/var/lib/nvmescope/filter.state
	The last confirmed policy, mode and interfaces.

# EXIT STATUS

0 for success, whatever the verdicts; 1 for failure or a refused change; 2 for
bad usage.

# EXAMPLES

Observe, check, then enforce with a minute to change your mind:

```
    nvmescope filter learn -o policy.ini
    nvmescope filter attach bond0 --policy policy.ini
    nvmescope filter status
    nvmescope filter reload --enforce --rollback-after 60
    nvmescope filter confirm
```

Revoke a host that has been taken out of the file:

```
    nvmescope filter reload --policy policy.ini --cut 192.0.2.17
```

# SEE ALSO

*nvmescope*(8), and filter.md in nvmescope's documentation directory, which has the
policy file's format.
