# The dashboards' queries, put to a Prometheus of prometheus.bash. VARIABLES is a JSON object of those not at their default.
DASHBOARDS=$(readlink -f "${BASH_SOURCE[0]%/*}/../../dashboards")

# dashboard_jq DASHBOARD FILTER [JQ OPTION]...
dashboard_jq() {
	jq -L "${BASH_SOURCE[0]%/*}" --compact-output --raw-output "${@:3}" "include \"dashboards\"; $2" "$DASHBOARDS/grafana/$1.json"
}

# dashboard_answers FOLDER START STEP DASHBOARD [VARIABLES]: a line for each query, with Prometheus's answer and its
# seconds. A table's or a figure's query is for now, as in Grafana, unless ALL_AS_RANGES is set.
# A range's steps are counted back from its end, so that the last one sees the latest scrape.
dashboard_answers() {
	local about path expression end
	while read -r about && read -r path && read -r expression; do
		echo "$about"
		end=$((EPOCHSECONDS + 1))
		curl --silent --show-error --noproxy '*' --write-out '{"seconds": %{time_total}}' --data-urlencode "query=$expression" \
			--data "start=$(($2 + (end - $2) % $3))&end=$end&step=$3" "http://127.0.0.1:$(<"$1/port")/api/v1/$path" || echo '{}'
	done < <(dashboard_jq "$4" 'queries($chosen) | ., if .instant and $all == "" then "query" else "query_range" end, .expr' \
		--argjson chosen "${5:-{\}}" --arg all "${ALL_AS_RANGES:-}") |
		jq --compact-output --slurp 'range(0; length; 3) as $i | .[$i:$i + 3] | add'
}

# answers_jq FILE FILTER [JQ OPTION]...: on all that dashboard_answers printed.
answers_jq() {
	jq -L "${BASH_SOURCE[0]%/*}" --slurp --compact-output --raw-output "${@:3}" "include \"dashboards\"; $2" "$1"
}

# panel_result FOLDER DASHBOARD TYPE TITLE [VARIABLES]: what its first query gives now.
panel_result() {
	prometheus_api "$1" api/v1/query "query=$(dashboard_jq "$2" 'first(queries($chosen) | select(.type == $type and .title == $title)).expr' \
		--arg type "$3" --arg title "$4" --argjson chosen "${5:-{\}}")" | jq --compact-output '.data.result // error(.error)'
}

# table_rows FOLDER DASHBOARD TITLE 'COLUMN...' [VARIABLES]
table_rows() {
	panel_result "$1" "$2" table "$3" "${5:-}" | jq -r --arg columns "$4" '[.[] | [.metric[$columns | splits(" ")]] | join(" ")] | sort[]'
}

# stat_shown FOLDER DASHBOARD TITLE [VARIABLES]: such as "green 0".
stat_shown() {
	dashboard_jq "$2" 'panel("stat"; $title) | shown($result[0].value[1])' --arg title "$3" --argjson result "$(panel_result "$1" "$2" stat "$3" "${4:-}")"
}

# first_row_leads_to FOLDER DASHBOARD TITLE: the dashboard, and then its VARIABLES.
first_row_leads_to() {
	dashboard_jq "$2" 'panel("table"; $title) | link_of("instance") | for_row($result[0].metric) | target | "\(.dashboard) \(.variables)"' \
		--arg title "$3" --argjson result "$(panel_result "$1" "$2" table "$3")"
}
