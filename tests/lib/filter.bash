# For operating the filter on this machine's kernel, on veths between two namespaces made for each test.
# The target has t0 (192.0.2.1, 2001:db8::1) and t1 (198.51.100.1); the host has .2 and ::2.
# shellcheck disable=SC2034 # the suites use the variables
load ../lib/common

setup() {
	((EUID == 0)) || skip "attaching XDP needs root"
	cd "$BATS_TEST_TMPDIR" || return
	NVMESCOPE=$ROOT/build/sanitized/nvmescope
	PINS=/sys/fs/bpf/nvmescope-filter
	# shellcheck source=tests/lib/scenario.bash
	. "$ROOT/tests/lib/scenario.bash"
	started=()
	start unshare --net --mount sleep 600
	target=$!
	start unshare --net sleep 600
	host=$!
	wait_for grep -qx sleep "/proc/$target/comm"
	wait_for grep -qx sleep "/proc/$host/comm"
	on_target=(nsenter --target "$target" --net --mount --wdns="$PWD")
	on_host=(nsenter --target "$host" --net)
	"${on_target[@]}" mount -t bpf bpf /sys/fs/bpf
	# A new namespace inherits this from the machine.
	set_on_target ipv4/ip_forward 0
	add_link 0 192.0.2
	add_link 1 198.51.100
	"${on_target[@]}" ip addr add 2001:db8::1/64 dev t0 nodad
	"${on_host[@]}" ip addr add 2001:db8::2/64 dev h0 nodad
	start "${on_target[@]}" busybox nc -ll -p 4420 -e cat
	wait_for grep -q :1144 "/proc/$target/net/tcp6"
}

teardown() {
	((${#started[@]} == 0)) || kill "${started[@]}" 2>/dev/null || true
}

start() {
	"$@" 3>&- &
	started+=($!)
}

# set_on_target SETTING VALUE: below /proc/sys/net.
set_on_target() {
	"${on_target[@]}" tee "/proc/sys/net/$1" <<<"$2" >/dev/null
}

add_link() {
	"${on_target[@]}" ip link add name "t$1" up type veth peer name "h$1" netns "$host"
	"${on_target[@]}" ip addr add "$2.1/24" dev "t$1"
	"${on_host[@]}" ip addr add "$2.2/24" dev "h$1"
	"${on_host[@]}" ip link set dev "h$1" up
}

filter() {
	"${on_target[@]}" "$NVMESCOPE" filter "$@" --state-dir "$PWD/state"
}

# refuses STATUS 'ID [VALUES]' ARGUMENT...
refuses() {
	run --separate-stderr filter "${@:3}"
	assert_refused "$1" "$2"
}

status_is() {
	filter status --json >status.json && [[ $(query status.json ".[0] | $1") == true ]]
}

assert_status() {
	status_is "$1" || fail "not true: $1"$'\n'"$(<status.json)"
}

allowlist_is() {
	assert_status ".policy.listeners[0].allow == [\"$1\"]"
}

# The id of the program on an interface, or null.
program_on() {
	"${on_target[@]}" ip -json link show "$1" | jq '.[0].xdp.prog.id'
}

# shellcheck disable=SC2016 # for the inner shell
connects() {
	"${on_host[@]}" timeout "${2:-30}" bash -c 'exec 5<>"/dev/tcp/$0/4420"; echo hi >&5; read -r reply <&5; [[ $reply == hi ]]' "$1"
}

is_dropped() {
	run -124 connects "$1" 1
}

# shellcheck disable=SC2016 # for the inner shell
stay_connected() {
	start "${on_host[@]}" bash -c 'exec 5<>"/dev/tcp/$0/4420"; echo hi >&5; read -r <&5; touch "up-$0"; exec sleep 600' "$1"
	wait_for test -e "up-$1"
}

# open_queues COUNT ADDRESS BYTES [SOURCE]: each sends that much, and stays open until $queues is killed.
open_queues() {
	rm -f opened
	start "${on_host[@]}" perl "$ROOT/tests/lib/connect.pl" --count "$1" --send "$3" --from "${4:-}" --hold opened "$2"
	queues=$!
	wait_for test -e opened
}

# send_datagrams COUNT: 44 bytes each, to port 4791.
# shellcheck disable=SC2016 # for the inner shell
send_datagrams() {
	"${on_host[@]}" bash -c 'for ((i = 0; i < $0; i++)); do echo x >/dev/udp/192.0.2.1/4791; done' "$1"
}

has_no_connection() {
	! "${on_target[@]}" ss -Htn state established | grep . >/dev/null
}

# watch_start OPTION...
watch_start() {
	start "${on_target[@]}" "$NVMESCOPE" filter watch "$@" 2>watch.err
	watcher=$!
	wait_for grep -qs watching watch.err
}
