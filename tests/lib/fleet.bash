# 141 simulated nodes for the example prometheus.yml. A few processes of build/simulated-node serve them all.
FLEET_NODES=141
FLEET_ROOT=$(readlink -f "${BASH_SOURCE[0]%/*}/../..")

# node_start FILE ARGUMENT...: FILE gets its address and its server's process id.
node_start() {
	local address server
	read -r address server < <("$FLEET_ROOT/build/simulated-node" "${@:2}" 2>"$1.log" 3>&-)
	[[ -n $server ]] || { cat "$1.log" >&2 && return 1; }
	echo "$address $server" >"$1"
}

node_stop() {
	[[ ! -e $1 ]] || kill "$(cut -d ' ' -f 2 "$1")"
	rm -f "$1"
}

fleet_labels() {
	echo "instance: node$1, region: region$(($1 / 47)), rack: rack$(($1 / 10))"
}

# fleet_configuration FILE [NUMBER=FILE]...: the first FILE's process is every node that is not named.
fleet_configuration() {
	local i file exception example=$FLEET_ROOT/dashboards/prometheus/prometheus.yml
	sed "/static_configs:/q; s|- \(\w*\.yml\)|- ${example%/*}/\1|" "$example"
	for ((i = 0; i < FLEET_NODES; i++)); do
		file=$1
		for exception in "${@:2}"; do [[ ${exception%%=*} != "$i" ]] || file=${exception#*=}; done
		echo "      - {targets: [\"$(cut -d ' ' -f 1 "$file")\"], labels: {$(fleet_labels $i)}}"
	done
	sed -n '/metric_relabel_configs:/,$p' "$example"
}
