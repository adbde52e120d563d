#!/usr/bin/env bats
# `export` on this machine's own kernel and loopback, with a loop device that the tests make.
# shellcheck disable=SC2154 # loop.bash and scenario.bash set these
load ../lib/common
load ../lib/loop

setup() {
	loop_setup
	cd "$OUT" || return
	NVMESCOPE=$ROOT/$NVMESCOPE
	# Never this machine's own configuration or filter.
	apart=(--config /dev/null --pin-dir "$OUT/pins" --state-dir "$OUT/state")
}

teardown() {
	local pid
	for pid in ${exporter:-} ${load:-}; do kill -KILL "$pid" 2>/dev/null || true; done
	loop_teardown
}

# export_start OPTION...: sets $url, $port and the processes $exporter and $server.
export_start() {
	# An earlier exporter's address must not be taken for this one's.
	: >export.err
	"$NVMESCOPE" export "${apart[@]}" "$@" 2>export.err 3>&- {udev_lock}<&- &
	exporter=$!
	wait_for is_serving
	url=$(sed -n 's|^nvmescope: serving \(.*\)/metrics$|\1|p' export.err)
	port=${url##*:}
	server=$(ss -Hltnp "sport = $port" | grep -oP 'pid=\K\d+')
}

is_serving() {
	kill -0 "$exporter" || {
		cat export.err >&2
		exit 1
	}
	grep -q serving export.err
}

# The sanitizers report at the end.
export_stop() {
	kill "$exporter"
	wait "$exporter" || fail "$(<export.err)"
	exporter=''
	run -1 grep -E 'Sanitizer|runtime error' export.err
}

# get PATH [CURL OPTION]...
get() {
	curl --silent --show-error --noproxy '*' --max-time 60 "${@:2}" "$url$1"
}

status_of() {
	get "$@" --output /dev/null --write-out '%{http_code}'
}

# refuses STATUS PATTERN OPTION...
refuses() {
	run --separate-stderr timeout 60 "$NVMESCOPE" export "${apart[@]}" "${@:3}"
	assert_refused "$1" "$2"
}

@test "it serves valid text, protobuf and gzip, a landing page and its health, and nothing else" {
	export_start --listen 0 -d "$loop"
	assert_regex "$url" '^http://127\.0\.0\.1:'
	read_blocks "$loop" 25
	get /metrics --dump-header head >text
	promtool check metrics <text
	grep -qx "nvmescope_io_latency_seconds_count{stage=\"device\",device=\"$LOOP\",op=\"read\"} 25" text
	grep -qx "nvmescope_io_latency_seconds_count{stage=\"device\",device=\"$LOOP\",op=\"write\"} 0" text
	grep -q '^nvmescope_queue_ios_total{.*queue="0".*} 25$' text
	grep -qi '^content-type: text/plain; version=0.0.4' head
	get '/metrics?a=b' -H 'Accept-Encoding: gzip' | gunzip | grep -q '^nvmescope_io_bytes_total{.*"read"} 102400$'
	run -0 get /metrics --head -H 'Accept: application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited'
	assert_line --partial 'Content-Type: application/vnd.google.protobuf'
	run -0 get /
	assert_output --partial 'href="metrics"'
	assert_equal "$(get /health | head -n 1) $(status_of /metric) $(status_of /metrics -X POST) $(status_of /metrics -X GET -d a)" 'ok 404 405 413'
	export_stop
}

has_read_nothing() {
	get /metrics >text
	grep -q '^nvmescope_io_bytes_total{.*"read"} 0$' text
}

@test "a new disk under an old name starts from nothing, and the node's totals keep both" {
	export_start --listen 0 -d "$loop"
	read_blocks "$loop" 25
	losetup --detach "$loop"
	exec {udev_lock}<&-
	wait_for losetup "$loop" "$image" 2>/dev/null
	keep_udev_off "$loop"
	wait_for has_read_nothing
	promtool check metrics <text
	assert_equal "$(grep -c '^nvmescope_device_info' text)" 1
	grep -qx 'nvmescope_node_io_latency_seconds_count{stage="device",op="read"} 25' text
	export_stop
}

has_written() {
	get /metrics | grep '^nvmescope_io_bytes_total{.*"write"} [1-9]' >/dev/null
}

@test "under load and concurrent scrapes, no counter goes back and each count is its +Inf bucket" {
	local client file files=()
	export_start --listen 0 -d "$loop" --by queue,size
	fio --name=load --filename="$loop" --direct=1 --rw=randrw --time_based --runtime=100 --thread --output=/dev/null 3>&- &
	load=$!
	wait_for has_written
	for client in 1 2 3 4; do
		get '/metrics?[1-15]' >"scrapes.$client" &
		files+=($!)
	done
	wait "${files[@]}"
	for file in scrapes.*; do
		run -0 awk '$2 == "TYPE" { rises = $4 != "gauge" } /^#/ || !rises { next }
			$1 in last && $2 < last[$1] { print "went back:", $0 }
			/le="\+Inf"/ { all = $2 } /_count\{/ { counts++; if ($2 != all) print "not +Inf:", $0 }
			{ last[$1] = $2 } END { print (counts >= 30 ? "checked" : "too few") }' "$file"
		assert_output checked
	done
	export_stop
}

server_kib() {
	awk '$1 == "VmRSS:" { print $2 }' "/proc/$server/status"
}

has_closed_its_sockets() {
	(($(find "/proc/$server/fd" | wc -l) < 10))
}

# Leaves 300 connections open: idle, half-way through a request, and not reading their answer.
crowd() {
	local requests=('' 'GET /metr' $'GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n') fd i
	for ((i = 0; i < 300; i++)); do
		exec {fd}<>"/dev/tcp/127.0.0.1/$port"
		printf %s "${requests[i % 3]}" >&"$fd"
	done
}

send_raw() (
	exec {fd}<>"/dev/tcp/127.0.0.1/$port"
	trap '' PIPE
	cat 2>/dev/null 1>&"$fd" || true
	timeout 5 head -c 12 <&"$fd" 2>/dev/null || true
)

misbehave() (
	crowd
	head -c 1M /dev/zero | tr '\0' a | send_raw >/dev/null
	printf 'GET /metrics HTTP/9.9\r\n\r\n' | send_raw >/dev/null
	printf '\x16\x03\x01\x00\xff \x00\r\n\r\n' | send_raw >/dev/null
	printf 'GET /metrics HTTP/1.1\r\nHost: a\r\nContent-Length: 99999999999\r\n\r\n' | send_raw >/dev/null
	get '/metrics?[1-200]' --parallel --parallel-immediate --parallel-max 200 --no-progress-meter \
		--output 'at-once.#1' --write-out '%{http_code}\n' | grep -cx 200
)

@test "slow, idle, oversized and malformed clients, and 200 at once, stall no scrape and leave no memory behind" {
	local before
	export_start --listen 0 -d "$loop"
	assert_equal "$(misbehave)" 200
	assert_equal "$(status_of /metrics -H "X-Long: $(printf %020000d 0)")" 431
	get /metrics | grep -q '^nvmescope_http_cut_connections_total [1-9]'
	export_stop

	# The sanitizer keeps what is freed.
	NVMESCOPE=$ROOT/build/nvmescope export_start --listen 0 -d "$loop"
	assert_equal "$(misbehave)" 200
	before=$(server_kib)
	assert_equal "$(misbehave) $(misbehave) $(misbehave)" '200 200 200'
	assert [ "$(server_kib)" -lt $((before + 6000)) ]
	wait_for has_closed_its_sockets
	export_stop
}

server_ticks() {
	awk '{ print $14 + $15 }' "/proc/$server/stat"
}

# Prints the server's CPU time while a client is stuck in its first TLS record.
stall_handshake() (
	before=$(server_ticks)
	exec {fd}<>"/dev/tcp/127.0.0.1/$port"
	printf '\x16\x03\x01\x01\xff\x01' >&"$fd"
	sleep 0.5
	echo $(($(server_ticks) - before))
)

@test "with TLS and a token, which only root can read, nothing is served without both, and a slow handshake costs nothing" {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=node -addext subjectAltName=IP:127.0.0.1 \
		-keyout 'the key' -out certificate 2>/dev/null
	printf '\xef\xbb\xbfs3cret\r\n' >token
	chmod 600 token 'the key'
	printf '\xef\xbb\xbf[Export]\r\nversion = 1\r\nListen = 192.0.2.1:1 # the flag wins\r\ntls-cert = certificate\r\n' >export.conf
	printf 'tls_key = "the key"\r\ntoken-file=token\r\ncompact = Yes\r\nlean = no\r\ndevice = %s\r\n' "$loop" >>export.conf
	export_start --config export.conf --listen 0
	read_blocks "$loop" 1
	get /metrics --cacert certificate --oauth2-bearer s3cret >text
	grep -q "^nvmescope_in_flight_requests{device=\"$LOOP\"} 0" text
	run -1 grep ^nvmescope_queue text
	assert_equal "$(status_of /metrics --cacert certificate) $(status_of /health --cacert certificate --oauth2-bearer s3cre)" '401 401'
	url=${url/https/http} run ! get /metrics --oauth2-bearer s3cret --fail
	assert [ "$(stall_handshake)" -lt 5 ]
	export_stop
	refuses 1 bad-certificate --listen 0 --tls-cert token --tls-key 'the key'
}

# certify NAME [AUTHORITY [EXTENSION]]: makes NAME.crt and NAME.key.
certify() {
	local signing=()
	(($# < 2)) || signing=(-CA "$2.crt" -CAkey "$2.key" -addext "${3:-basicConstraints=CA:FALSE}")
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "/CN=$1" -addext subjectAltName=IP:127.0.0.1 \
		"${signing[@]}" -keyout "$1.key" -out "$1.crt" 2>/dev/null
	chmod 600 "$1".{crt,key}
}

# status_as CLIENT [CURL OPTION]...
status_as() {
	status_of /metrics --cacert node.crt --cert "$1.crt" --key "$1.key" "${@:2}"
}

# reload PATTERN: of the line that it leads to.
reload() {
	local lines
	lines=$(wc -l <export.err)
	kill -HUP "$exporter" "$server"
	wait_for eval "tail -n +$((lines + 1)) export.err | grep -q reload"
	assert_regex "$(tail -n 1 export.err)" "$1"
}

@test "with a client CA, only its valid client certificates get in, but probes need neither one nor the token" {
	local client path
	certify node && certify ca && certify stranger && certify good ca && certify forged good
	certify server-only ca extendedKeyUsage=serverAuth
	certify middle ca basicConstraints=critical,CA:TRUE && certify chained middle
	cat middle.crt >>chained.crt
	cat good.crt >>forged.crt
	cp good.key expired.key
	openssl req -new -key expired.key -subj /CN=expired | openssl x509 -req -CA ca.crt -CAkey ca.key -days -1 -out expired.crt
	echo s3cret >token
	printf 'tls-cert = node.crt\ntls-key = node.key\ntls-client-ca = ca.crt\ntoken-file = token\n' >export.conf
	export_start --config export.conf --listen 0 -d "$loop"
	for client in good:200 chained:200 stranger:403 forged:403 server-only:403 expired:403; do
		assert_equal "${client%:*}:$(status_as "${client%:*}" --oauth2-bearer s3cret)" "$client"
	done
	assert_equal "$(status_as good) $(status_as good --oauth2-bearer s3cret --tls-max 1.2)" '401 200'
	for path in / /metrics /health /-/ready/ /-/ready/../../metrics; do
		assert_equal "$path $(status_of $path --cacert node.crt --path-as-is --oauth2-bearer s3cret)" "$path 403"
	done
	assert_equal "$(get /-/healthy --insecure --fail) $(get /-/ready --insecure --fail)" 'ok ok'
	export_stop
	refuses 1 'bad-certificate token' --listen 0 --tls-cert node.crt --tls-key node.key --tls-client-ca token
}

# ask_kept TOKEN: prints the status of a request on the connection of the coprocess.
ask_kept() {
	local line
	printf 'HEAD / HTTP/1.1\r\nHost: node\r\nAuthorization: Bearer %s\r\n\r\n' "$1" >&"$to_kept"
	while read -r -t 60 -u "$from_kept" line && [[ $line != HTTP/* ]]; do :; done
	echo "${line:9:3}"
}

@test "SIGHUP replaces the certificate, the client CA and the token, or none of them, while the counters go on" {
	local name to_kept from_kept
	for name in node ca next-node next-ca; do certify $name; done
	certify first ca && certify second next-ca
	(umask 77 && echo old >token)
	cp node.crt served.crt
	export_start --listen 0 -d "$loop" --tls-cert served.crt --tls-key node.key --tls-client-ca ca.crt --token-file token
	read_blocks "$loop" 3
	coproc KEPT { exec openssl s_client -quiet -connect "127.0.0.1:$port" -cert first.crt -key first.key 2>/dev/null 3>&-; }
	load=$KEPT_PID
	exec {from_kept}<&"${KEPT[0]}" {to_kept}>&"${KEPT[1]}"
	assert_equal "$(ask_kept old)" 200

	echo new >token
	cp next-node.crt served.crt
	reload 'not reloaded.*served.crt and node.key.*bad-certificate'
	mv node.key gone.key
	reload 'not reloaded.*node.key.*cannot-read'
	get /metrics --cacert node.crt --cert first.crt --key first.key --oauth2-bearer old | grep -qx 'nvmescope_exporter_reload_failed 1'

	cp node.crt served.crt
	cp gone.key node.key
	echo old >token
	reload ': reloaded'

	# A file that does not answer holds up only the reload.
	echo new >token
	cp next-node.crt served.crt
	cp next-ca.crt ca.crt
	rm node.key
	mkfifo node.key
	reload 'reload is waiting'
	get /metrics --cacert node.crt --cert first.crt --key first.key --oauth2-bearer old | grep -qx 'nvmescope_exporter_reload_failed 1'
	assert_equal "$(status_as first --oauth2-bearer old) $(ask_kept old)" '200 200'
	cat next-node.key >node.key
	wait_for eval "tail -n 1 export.err | grep -q ': reloaded'"

	run -60 status_as second --oauth2-bearer new
	cp next-node.crt node.crt
	assert_equal "$(status_as first --oauth2-bearer new) $(status_as second --oauth2-bearer old) $(ask_kept new)" '403 401 403'
	get /metrics --cacert node.crt --cert second.crt --key second.key --oauth2-bearer new >text
	grep -qx 'nvmescope_exporter_reload_failed 0' text
	grep -qx "nvmescope_io_bytes_total{stage=\"device\",device=\"$LOOP\",op=\"read\"} 12288" text
	export_stop
}

@test "a collector that breaks is reported once, is down in the metrics and in /health, and recovers" {
	export_start --listen 0 -d "$loop"
	mkdir state
	echo 'state_version = 99' >state/filter.state
	get /metrics | grep -qx 'nvmescope_collector_up{collector="filter"} 0'
	run -22 get /health --fail-with-body
	assert_line 'broken: filter'
	assert_line --partial 'version 99 is unknown'
	assert_equal "$(grep -c 'version 99' export.err)" 1
	rm state/filter.state
	assert_equal "$(status_of /health)" 200
	export_stop
}

@test "the server has no privilege and no map, tells of a collector that hangs, and ends with it" {
	export_start --listen 0 -d "$loop"
	assert_equal "$(ps -o user= -p "$server") $(grep -c '^Cap.*0000000000000000' "/proc/$server/status")" 'nobody 5'
	run -1 grep anon_inode:bpf "/proc/$server/maps" <(ls -l "/proc/$server/fd")
	kill -STOP "$exporter"
	status_of /-/ready >ready &
	assert_equal "$(status_of /metrics) $(<ready) $(status_of /-/healthy)" '503 503 200'
	kill -CONT "$exporter"
	assert_equal "$(status_of /metrics) $(status_of /-/ready)" '200 200'
	kill -HUP "$exporter"
	wait_for grep -q 'no certificate or token to reload' export.err
	kill -KILL "$exporter"
	wait_for eval "! ss -Hltn 'sport = $port' | grep . >/dev/null"

	export_start --listen "$port" -d "$loop"
	kill -KILL "$server"
	wait "$exporter" || status=$?
	assert_regex "$status $(tail -n 1 export.err)" '^1 nvmescope: .* \[process-killed\]$'
}

@test "bad settings are refused with their cause, and with file and line" {
	export_start --listen 0 -d "$loop"
	refuses 1 "cannot-listen 127.0.0.1:$port:" --listen "$port"
	refuses 2 "bad-address 'node7:80'" --listen node7:80
	refuses 2 'missing-option --tls-cert' --tls-key key
	refuses 2 'missing-option --tls-client-ca' --tls-client-ca ca
	refuses 2 'conflicting-options --compact' --compact --by queue
	refuses 1 "bad-user 'no one'" --listen 0 --user 'no one'
	refuses 1 "bad-user 'root'" --listen 0 --user root
	refuses 1 bad-token-file --listen 0 --token-file /dev/null
	refuses 1 'cannot-read missing.conf' --config missing.conf
	refuses 1 "unknown-key :2:.*'lisen'" --config <(printf '\nlisen = :1')
	refuses 1 'bad-value :1: stages:.*devise' --config <(echo 'stages = devise')
	refuses 1 'given-twice :2: user' --config <(printf 'user = a\nuser = b')
	refuses 1 'missing-value :1:.*token_file' --config <(echo 'token-file =')
	refuses 1 'unknown-version :1:.*2' --config <(echo 'version = 2')
	export_stop
}

@test "the example configuration loads" {
	export_start --config "$ROOT/docs/export.conf" --listen 0 -d "$loop"
	get /metrics | grep -q '^nvmescope_collector_up{collector="mirror"}'
	export_stop
}
