# What Grafana does with a dashboard's variables, links and colours, as far as the tests need it.

def regex_of: gsub("(?<c>[.+*?()\\[\\]{}|^$\\\\])"; "\\\\\(.c)");

# Each variable's text in a query. $chosen has those that are not at their default, as a link gives them.
def variables($chosen):
	[.templating.list[] | select(.type != "datasource") | ($chosen[.name] // .current.value // "All") as $value
		| {key: .name, value: (
			if $value | IN("All", "$__all") then .allValue
			elif .multi then [$value] | flatten | map(regex_of) | "(" + join("|") + ")"
			else $value end)}]
	| from_entries;

def interpolate($variables): reduce ($variables | to_entries[]) as $each (.; gsub("\\$" + $each.key + "\\b"; $each.value));

# Every query of its panels, annotations and variables.
def queries($chosen):
	.uid as $uid | (variables($chosen) + {__rate_interval: ($chosen.__rate_interval // "1m"), __range: "1h"}) as $variables
	| (.panels[] | {type, title, id} + (.targets[]? | {expr, instant})),
		(.annotations.list[] | {type: "annotation", title: .name, expr, instant: false}),
		(.templating.list[] | select(.type == "query")
			| {type: "variable", title: .name, expr: (.query | capture("\\((?<selector>.*), \\w+\\)").selector), instant: true})
	| .dashboard = ($uid | ltrimstr("nvmescope-")) | .expr |= interpolate($variables);

def panel($type; $title): first(.panels[] | select(.type == $type and .title == $title));

def link_of($column): first(.fieldConfig.overrides[] | select(.matcher.options == $column).properties[] | select(.id == "links").value[0].url);

# An address's dashboard, and the variables that it sets itself.
def target:
	capture("/d/nvmescope-(?<dashboard>\\w+)\\??(?<rest>.*)")
	| {dashboard, variables: ([.rest | split("&")[] | capture("^var-(?<key>\\w+)=(?<value>.*)")] | from_entries)};

def for_row($labels): gsub("\\$\\{__data\\.fields\\.(?<column>\\w+):percentencode\\}"; $labels[.column] // "");

# The colour and the text of a stat panel. $value is null if it has no data.
def shown($value):
	.fieldConfig.defaults as $field | ($field.mappings[0].options[$value // ""]) as $mapped
	| if $mapped then [$mapped.color, $mapped.text]
	else [last($field.thresholds.steps[] | select(.value == null or ($value != null and .value <= ($value | tonumber)))).color, $value // $field.noValue] end
	| join(" ") | sub("^#808080"; "grey");

def has_data: any(.data.result[]? | (.value, .values[]?, .histogram, .histograms[]?)[1]; . != null and . != "NaN");

# Of answers: those that failed, or that Prometheus or Grafana would complain of.
def faults:
	.[] | "\(.dashboard), \(.title): " + (
		(select(.status != "success") | .error), .warnings[]?,
		(select(.type == "heatmap" and any(.data.result[]?.histograms[]?[1]; .buckets | length == 0)) | "a histogram without buckets"));
