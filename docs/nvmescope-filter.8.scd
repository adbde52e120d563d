nvmescope-filter(8)

# NAME

nvmescope-filter - let only known initiators reach the NVMe/TCP ports

# SYNOPSIS

*nvmescope filter attach* _interface_... [_option_]...

*nvmescope filter reload* | *confirm* | *restore* | *status* | *log* | *watch* | *learn* [_option_]...

*nvmescope filter allow* | *remove* | *deny* _cidr_... [_option_]...

*nvmescope filter detach* _interface_...

*nvmescope filter explain* _source_ _destination_:_port_ [_option_]...

*nvmescope filter replay* _file_ [_option_]...

# DESCRIPTION

An XDP or tc program compares the source of each frame for a protected port with
that port's allowlist. All other traffic passes. The program stays attached after the
command ends, and all interfaces share one policy and one set of counters. It
needs root, and a BPF file system at /sys/fs/bpf.

It limits exposure and does not authenticate: it stops neither a spoofed source
nor RDMA that the NIC handles itself.

It acts only on the interfaces that it is attached to. *attach*, *reload* and
*status* name every other interface through which a protected port can be
reached: another member of a bond or bridge, a tunnel, or a second NIC.

# COMMANDS

*attach* _interface_...
	Attach, by default in native XDP, to all of the interfaces or to none. A first attach
	may reset the link and turn off offloads, and warns first about what each
	driver will lose. Without *--enforce*, the filter only counts the frames that
	it would drop. Repeating the command changes nothing. To change the policy
	with *attach*, name every interface that has the filter.

*reload*
	Replace the policy, the mode or both atomically, keep the counters, and list
	every difference. Settings that you do not give keep their values, and no file
	is read unless you name it. After an upgrade of nvmescope, a *reload* with no
	other change replaces the program, which resets the link of some NICs. No
	other command does. It also moves the filter back in front of other tc programs.

*allow* _cidr_...
	Add these entries to the allowlist, and lift a denial of the same prefix.

*remove* _cidr_...
	Take these entries off the allowlist.

*deny* _cidr_...
	Refuse these sources, whatever the allowlist says.

*log*
	List each change and rollback, with its time, user, command and differences.

*confirm*
	Keep a change made with *--rollback-after*. Fails if the change has already
	been rolled back.

*detach* _interface_...
	Remove the filter, now and for later boots. This may also reset the link. Other
	tools' programs are left alone. The last detach removes the counters and the
	saved policy.

*restore*
	Attach the last confirmed policy, in its mode, to the saved interfaces. If
	an interface is missing or refuses the program, it attaches to the others and
	then fails.
	nvmescope-filter.service runs it at boot, and a udev rule when a saved
	interface appears. That unit is enabled when the saved filter first enforces.

*status*
	Show the mode, any interfaces and nvmet ports that the filter does not cover,
	the policy, when each entry was last used, each source's new and open
	connections, frames and bytes by verdict and reason, the top refused sources,
	and any accounting.

*watch*
	Print a line for each frame that is dropped or would be, until interrupted. At
	the end it says how many frames were not shown. Only one watch can run at a time.

*learn*
	Print a policy file with the TCP ports of the kernel's target and any given
	by *--port* (the default ports if there are none), and every host that has
	completed a Connect on one of them. It also proposes a limit on new
	connections. Add initiators that are down. *-o* refuses to
	replace a policy file if any of its content would be lost.

*explain* _source_ [*udp/*]_destination_:_port_
	Show the verdict and the rule that decides it. An IPv6 destination goes in
	brackets. With a policy given, it needs no privilege.

*replay* _file_
	Run a pcap or pcapng file, plain or gzipped, or standard input for *-*, through
	a private copy of the program. Live traffic is not affected. Enforcement and
	accounting are always on. A truncated file is replayed up to the damage, and
	the exit status is 1.

# POLICY OPTIONS

For *attach*, *reload*, *explain* and *replay*. Without them the running policy
is used. If none is running, *attach* uses the saved policy. Otherwise *attach*
and *replay* use the default ports with an empty allowlist.

*--policy* _file_
	Read the whole policy from an INI file. If the file does not set first_bytes,
	accounting or new_connections, that setting keeps its value. This option cannot be combined
	with *--port*, *--allow* or *--allow-file*. Those three describe one listener,
	which replaces all running listeners. If you give only ports, *reload* keeps
	the running allowlist, and if you give only an allowlist, it keeps the ports.
	Both are refused if several listeners are running.

*--port* [*tcp/*|*udp/*][_address_:]_port_
	A port to protect. May be repeated. The default is tcp/4420 and tcp/8009 on
	any address. Enforcing a port without an address is refused on an interface
	that routes or bridges, where it would also drop frames for other machines.

*--allow* _cidr_
	An IPv4 or IPv6 prefix or address, or several with commas. May be repeated.

*--allow-file* _file_
	Like *--allow*, from a file. A line may hold several prefixes. May be repeated.

*--first-bytes* *count*|*drop*|*off*
	What to do if a connection begins with neither an ICReq nor a TLS hello. The
	default is *count*. Not for *explain*.

# OTHER OPTIONS

*--enforce*, *--observe*
	Drop refused frames, or only count them. Enforcing is refused if an allowlist
	is empty, or if it would cut an established connection.

*--cut* _cidr_
	Close the connections of these peers, where the enforced policy does not allow
	them. It is refused if one could connect again by an interface without the
	filter. A rollback does not reopen them. May be repeated. Also for *restore*,
	which leaves such a peer connected, with a warning. With *remove* and *deny* it
	takes no value, and applies to the entries given.

*--rollback-after* _seconds_
	Go back to the last confirmed policy and mode unless *confirm* is run in time.
	The program does this itself, so no process has to keep running. A first
	attach goes back to observing. A unit (ms, s, m, h) may follow.

*--accounting*, *--no-accounting*
	Count PDUs and commands per initiator, and record host NQNs. Off by default.

*--new-connections* _rate_[:_burst_]|*off*
	Limit each source to _rate_ new connections a second. Off by default.

*--listener* _name_, *--comment* _text_
	For *allow* and *deny*: change only this listener, and keep this text with each
	new entry. *remove* takes *--listener* too.

*--for* _time_
	For *deny*: end the denial after this long. The program does this itself.

*--lift*
	For *deny*: remove these denials, and add nothing to the allowlist.

*--last* _n_, *--show* _n_
	For *log*: list only the last _n_ records, or print the policy as it was after
	record _n_, as a policy file.

*--dry-run*
	Make the checks, list the differences and change nothing. It cannot tell
	whether a driver will accept the program. Also for *confirm*, *restore* and *detach*.

*--tc*
	For *attach*: filter at tc ingress. That works beside another XDP program, on
	tunnels and a VRF's members, at any MTU, and resets no link. For *replay*: use
	the tc program, which takes a frame's first 3072 bytes.

*--generic*
	For *attach*: use generic XDP, which works with any driver but is slower: it
	runs after the kernel has allocated a packet.

*--top* _n_
	How many entries and sources to list in *status* and *replay*. The default is 10.

*--rate* _n_, *--duration* _seconds_, *--pcap* _file_
	For *watch*: show at most _n_ frames a second (default 100, at most 10000), stop
	after this long, and write each frame's first 256 bytes to a pcap file instead
	of printing text.

*--pcapng*
	Write that file as pcapng, with each frame's interface, and its verdict and
	reason as a comment. So does a name that ends in .pcapng.

*--pin-dir* _dir_, *--state-dir* _dir_
	See FILES. Each network namespace needs its own.

*--json*, *-o* _file_, *--verbose*
	As in *nvmescope*(8).

# FILES

/sys/fs/bpf/nvmescope-filter
	The pinned links, program and maps, and the lock between commands.

/var/lib/nvmescope/filter.state
	The last confirmed policy, mode and interfaces.

/var/lib/nvmescope/filter-log
	The last 1000 changes.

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

Add one host, revoke another, and shut a third out for two hours:

```
    nvmescope filter allow 192.0.2.7 --comment db-07
    nvmescope filter remove 192.0.2.17 --cut
    nvmescope filter deny 192.0.2.66 --for 2h --cut
```

# SEE ALSO

*nvmescope*(8), and filter.md in nvmescope's documentation directory, which has the
policy file's format.
