nvmescope-export(8)

# NAME

nvmescope-export - serve storage latency and state to Prometheus

# SYNOPSIS

*nvmescope export* [_option_]...

# DESCRIPTION

Traces as *nvmescope trace* does, and serves the counts over HTTP until SIGINT
or SIGTERM. Drives, arrays, modules and the filter that appear later are
picked up. It needs root; the process that serves HTTP has no privilege.

*/metrics*
	Prometheus's text format, or protobuf with native histograms if the Accept
	header prefers that; with a history, also OpenMetrics. Compressed if Accept-Encoding has gzip.

*/health*
	Status 200 and *ok*, or 503 and the broken collectors. Further lines say what
	is not measured and why.

*/*
	Links to both.

*/-/healthy*, */-/ready*
	For probes: they need no token and no client certificate. The first answers
	200 while the server runs. The second answers 200 if the collector answers
	within 3 s, and otherwise 503.

# OPTIONS

*--listen* _address_:_port_
	The default is 127.0.0.1:10164. A port alone is on loopback, and :_port_ is on
	every address. Port 0 takes a free one. Names other than localhost are refused.

*--stages* _list_, *--with* _list_, *--lean*, *-d*, *--device* _device_
	As in *nvmescope*(8), except that only the *device* stage must load at the
	start. Anything else that cannot load is reported as a broken collector.

*--by* _list_
	Adds a family of histograms for each of *queue*, *size*, *cgroup*,
	*initiator* and *process*, and counters for *file*.

*--compact*
	Leaves out the series per queue, and the filter's series per initiator.

*--history* _dir_
	Record each second in this directory, for the *--since* of *nvmescope*(8).
	The latency histograms then carry exemplars.

*--history-size* _size_
	The most that it may take, from 4M to 1T; the default is 1G. 0 turns it off.

*--history-over* _time_
	Record requests slower than this one by one. The default is 5ms.

*--health-interval* _seconds_
	With *--with health*, ask each drive this often. The default is 60.

*--tls-cert* _file_, *--tls-key* _file_
	Serve only HTTPS, version 1.2 or later, with this PEM chain and unencrypted key.

*--tls-client-ca* _file_
	Require a client certificate from one of the PEM authorities in the file.
	Without one, a request gets status 403.

*--token-file* _file_
	The file holds one word. Every request but a probe must send it as its bearer token.

*--user* _name_
	The user that the HTTP server runs as. The default is nobody.

*--host-root* _dir_
	In a container: the node's /sys and /proc are mounted below _dir_, and so are
	the standard places of the filter, the history and the pods' names. Other paths
	are the container's, except that *--device* takes the node's mount points.

*--pin-dir* _dir_, *--state-dir* _dir_
	Where the filter is, as in *nvmescope-filter*(8).

*--config* _file_
	Read this instead of /etc/nvmescope/export.conf.

*-v*, *--verbose*
	Show libbpf's and the verifier's logs.

# FILES

_/etc/nvmescope/export.conf_
	Read if it exists. Each line is _name_ = _value_, for any long option from
	*--listen* to *--state-dir*; a switch takes *yes* or *no*. *stages*, *with*,
	*by* and *device* may be repeated. A flag overrides the lines that set it.
	Comments begin with #. *version = 1* names the format, and may be left out.

_/var/lib/nvmescope/history_
	The history of the service, whose command line names it. For another place,
	override the unit's *ExecStart* and *ReadWritePaths*, and create the directory.

The configuration is read once. To apply a change, restart the exporter. That
resets its counters.

# SIGNALS

SIGHUP, or *systemctl reload nvmescope-export*, reads the certificate, the key,
the clients' authorities and the token again, as root. Counters and connections
go on. If any file is bad, all of the old ones stay in use, and standard error
says why.

# EXIT STATUS

0 after SIGINT or SIGTERM, 1 for a failure or a bad configuration file, 2 for bad usage
or conflicting settings.

# EXAMPLES

As a service:

	systemctl enable --now nvmescope-export

For other hosts, with the collectors for mirror lag and NVMe errors:

	nvmescope export --listen :10164 --with mirror,errors

# SEE ALSO

*nvmescope*(8), and export.md, history.md, kubernetes.md, metrics.md,
monitoring.md and runbooks.md in nvmescope's documentation directory.
