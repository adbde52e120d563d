# A real Prometheus on this machine's loopback, for the tests and the benchmark. Each has a FOLDER.

# port_of PID: the TCP port that it listens on. Fails if there is none yet.
port_of() {
	ss -Hltnp | awk -v pid="pid=$1," 'index($0, pid) { sub(/.*:/, "", $4); print $4; found = 1; exit } END { exit !found }'
}

# prometheus_start FOLDER classic|native [2|3]: with FOLDER/prometheus.yml, which has "global:" alone on a line.
prometheus_start() {
	local features=(--enable-feature=exemplar-storage) tries PATH=$PATH
	if [[ ${3:-2} == 3 ]]; then PATH=$("${BASH_SOURCE[0]%/*}/../../tools/prometheus3"):$PATH || return; fi
	if [[ $2 == native ]]; then
		# From 3.9 on, only the setting has an effect. Before 3.8, it is an error.
		sed 's/^global:$/&\n  scrape_native_histograms: true/' "$1/prometheus.yml" >"$1/native.yml"
		if promtool check config --syntax-only "$1/native.yml" >/dev/null 2>&1 && ! cmp -s "$1"/{native,prometheus}.yml; then
			mv "$1/native.yml" "$1/prometheus.yml"
		else
			features+=(--enable-feature=native-histograms)
		fi
	fi
	prometheus --config.file="$1/prometheus.yml" --storage.tsdb.path="$1/data" --web.listen-address=127.0.0.1:0 \
		"${features[@]}" >"$1/log" 2>&1 3>&- &
	echo $! >"$1/pid"
	for ((tries = 0; tries < 600; tries++)); do
		port_of "$(<"$1/pid")" >"$1/port" && grep -q 'ready to receive' "$1/log" && return
		sleep 0.1
	done
	cat "$1/log" >&2
	return 1
}

prometheus_stop() {
	if [[ -e $1/pid ]] && kill "$(<"$1/pid")" 2>/dev/null; then wait "$(<"$1/pid")" 2>/dev/null || true; fi
	rm -f "$1/pid"
}

# prometheus_api FOLDER PATH [NAME=VALUE]...
prometheus_api() {
	local field fields=()
	for field in "${@:3}"; do fields+=(--data-urlencode "$field"); done
	curl --silent --show-error --noproxy '*' --get "${fields[@]}" "http://127.0.0.1:$(<"$1/port")/$2"
}

# prometheus_value FOLDER QUERY: a line per sample.
prometheus_value() {
	prometheus_api "$1" api/v1/query "query=$2" | jq -r '.error // .data.result[].value[1]'
}
