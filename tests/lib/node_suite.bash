# For the suites whose guest boots systemd in full, with nvmescope installed. Load it after hosts_suite.bash.
# Debian's 6.1 has no authentication, so there the hosts have no keys.
KEYS=$OUT/keys

# node_start [VM OPTION]...: one CPU starts programs much faster under emulation.
node_start() {
	make_keys
	make -s -C "$ROOT" -o all install DESTDIR="$OUT/stage" PREFIX=/usr
	LAB_SYSTEMD=node guest_start -c 1 -s 24 "$@"
	fleet lab_install "$DEBIAN13"
}

has_keys() {
	[[ $LAB_KERNEL != 6.1 ]]
}

# The guest is its own initiator too, in the network namespace "host".
lab_install() {
	local units=/etc/systemd/system
	cp -r "$OUT/stage/usr/." /usr
	mkdir -p /etc/mdadm $units/nvmescope-connect.service.d
	write_tlshd_conf
	printf '%s\n' '[Unit]' Before=network-online.target '[Service]' Type=oneshot RemainAfterExit=yes \
		"Environment=PATH=$PATH" "WorkingDirectory=$PWD" \
		"ExecStart=/bin/bash -ec '. tools/lab/fabric.sh; . tests/lib/hosts.bash; fabric_link 1500; add_hosts'" \
		'[Install]' WantedBy=network-online.target >$units/lab-network.service
	printf '%s\n' '[Unit]' After=lab-network.service '[Service]' "ExecStart=$1/tlshd" '[Install]' WantedBy=multi-user.target |
		tee $units/tlshd.service >$units/tlshd-host.service
	sed -i '/^ExecStart/i NetworkNamespacePath=/run/netns/host' $units/tlshd-host.service
	printf '%s\n' '[Unit]' After=nvmescope-fabric.service '[Service]' NetworkNamespacePath=/run/netns/host \
		>$units/nvmescope-connect.service.d/lab.conf
	systemctl enable --now --quiet lab-network
	udevadm control --reload
	udevadm settle
}

# connect N [KEY]
connect() {
	local keys=()
	! has_keys || keys=(--dhchap-key "$KEYS/dhchap${2:-$1}")
	fleet as_host "$1" connect "$NQN" 192.0.2.1 "${keys[@]}" "${@:3}"
}
