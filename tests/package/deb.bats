#!/usr/bin/env bats
# kernels: 6.12
# The package, on a node with systemd, no compiler and no checkout. Each test goes on from the one before.
load ../lib/guest

setup_file() {
	LAB_SYSTEMD=1 guest_start -d 2 -m 3072
	cp "$ROOT"/build/nvmescope_*.deb "$OUT/nvmescope.deb"
	lab strip_node
}

teardown_file() {
	guest_stop
}

# installed COMMAND...: in the guest, with the package's binary.
installed() {
	lab eval "NVMESCOPE=/usr/bin/nvmescope; ${*@Q}"
}

lab_scrape() {
	curl --silent --fail --noproxy '*' http://127.0.0.1:10164/metrics
}

lab_complete() {
	# shellcheck source=/dev/null
	. /usr/share/bash-completion/completions/nvmescope
	COMP_WORDS=(nvmescope "$@") COMP_CWORD=$#
	_nvmescope nvmescope "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[*]}"
}

@test "it installs with its manuals, dashboards and completion, and starts nothing" {
	lab dpkg --install "$OUT/nvmescope.deb"
	lab ls /usr/share/man/man8/nvmescope{,-bench,-export,-filter,-provision}.8.gz /usr/share/nvmescope/{grafana/fleet.json,prometheus/alerts.yml} ||
		lab grep -r '^path-exclude.*/man' /etc/dpkg
	run lab systemctl is-active nvmescope-{export,filter,fabric,tune}
	assert_equal "${lines[*]}" 'inactive inactive inactive inactive'
	assert_equal "$(installed lab_complete fil) $(installed lab_complete tune re) $(installed lab_complete trace --le)" 'filter revert --lean'
}

@test "it traces, exports metrics under its unit, and filters an export" {
	installed traced_fio "-d /dev/lab/1" /dev/lab/1 --rw=randread --number_ios=500
	assert_equals_fio device "$(lab drive 1)"
	lab systemctl start nvmescope-export
	run -0 lab lab_scrape
	assert_line --regexp '^nvmescope_device_info.*serial="LAB0"'

	installed export_to_host /dev/lab/0 --listen 192.0.2.1
	installed nvmescope filter attach t0 --policy /var/lib/nvmescope/fabric-policy.ini --enforce
	lab test -e /etc/systemd/system/nvmet.service.requires/nvmescope-filter-required.service -a -e /lib/udev/rules.d/90-nvmescope-filter.rules
	lab systemctl start nvmescope-filter nvmescope-fabric
	installed connect_host 192.0.2.1
	installed nvmescope fabric status --check
}

# lab_under_load COMMAND...: fails if fio does, or if the interface is ever without the program.
lab_under_load() {
	local load monitor
	ip -oneline monitor link >/run/links &
	monitor=$!
	fio --name=load --filename=/dev/lab/fabric --direct=1 --output-format=json --output="$OUT/fio.json" \
		--rw=randwrite --size=4M --verify=crc32c --verify_backlog=32 --verify_state_save=0 \
		--rate_iops=50 --time_based --runtime=280 >/dev/null &
	load=$!
	wait_for grep -qE '^( +[0-9]+){4} +[1-9]' "/sys/block/$(drive fabric)/stat"
	"$@"
	kill "$load"
	wait "$load" || grep -q '"error" : 0' "$OUT/fio.json"
	kill "$monitor"
	grep -v xdp /run/links | grep -w t0 && return 1
	ip link show t0 | grep -q prog/xdp
}

@test "an upgrade restarts the exporter, and neither that nor a purge detaches the filter" {
	before=$(lab systemctl show -P MainPID nvmescope-export)
	lab lab_under_load dpkg --install "$OUT/nvmescope.deb"
	now=$(lab systemctl show -P MainPID nvmescope-export)
	assert_not_equal "$now" "$before"
	lab wait_for lab_scrape >/dev/null

	lab cp /usr/bin/nvmescope /run/nvmescope-kept
	lab lab_under_load dpkg --purge nvmescope
	run ! lab lab_scrape
	lab test ! -L /etc/systemd/system/nvmet.service.requires/nvmescope-filter-required.service
	lab test ! -e /usr/bin/nvmescope -a -s /var/lib/nvmescope/fabric.json
	lab /run/nvmescope-kept filter status --json -o "$OUT/filter.json"
	assert_query "$OUT/filter.json" '.[0] | .mode == "enforce" and .dropped == 0 and .passed > 100'
}
