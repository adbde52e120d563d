# An exporter for a scenario, in the guest or on the host's loop devices. Needs scenario.bash.

# exporter_start OPTION...: on a free port, and apart from the machine's own configuration and filter.
exporter_start() {
	: >"$OUT/export.err"
	"$NVMESCOPE" export --config /dev/null --pin-dir "$OUT/pins" --state-dir "$OUT/state" --listen 0 "$@" \
		2>"$OUT/export.err" 3>&- &
	exporter=$!
	wait_for exporter_is_serving
	exporter_url=$(sed -n 's/^nvmescope: serving //p' "$OUT/export.err")
}

exporter_is_serving() {
	kill -0 "$exporter" || {
		cat "$OUT/export.err" >&2
		exit 1
	}
	grep -q serving "$OUT/export.err"
}

exporter_stop() {
	kill "$exporter"
	wait "$exporter"
	exporter=''
}

# scrape [FILE]: into $OUT/metrics unless a file is named.
scrape() {
	curl --silent --show-error --fail --noproxy '*' --max-time 120 --output "${1:-$OUT/metrics}" "$exporter_url"
}

# metric_sum PATTERN [FILE]: of the samples that match, after "nvmescope_".
metric_sum() {
	awk -v pattern="^nvmescope_$1" '$0 ~ pattern { sum += $NF } END { printf "%.0f\n", sum }' "${2:-$OUT/metrics}"
}

# scrape_shows PATTERN SUM
scrape_shows() {
	scrape "$OUT/metrics" && [[ $(metric_sum "$1") == "$2" ]]
}
