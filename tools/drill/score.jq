# Turns the drill's runs into its table. A run that could not finish counts as a failure.
def findings: .diagnosis.findings // [];
def warnings: [findings[] | select(.severity != "info")];
def false_alarms: if .expected.may_saturate then warnings | map(select(.id != "drive-saturated")) else warnings end;
def is_fault: .case | startswith("fault_");
def name: .case | sub("^[a-z]+_"; "") | gsub("_"; " ");
def release: .kernel | capture("^(?<release>[0-9]+\\.[0-9]+)").release;

def why_first: (.expected_why | length) as $count | (.why // [])[:$count] | map({cause, culprit, process});
def why_is_right: (why_first | sort) == (.expected_why // [] | sort);
def is_as($expected):
	IN(.id; $expected.id | split("|")[]) and .subject == $expected.subject and (.evidence | contains($expected.words // ""));
def has_other_finding: .expected_also as $also | $also == null or any(warnings[]; is_as($also));
# The target's exit status is not kept.
def has_right_status: .status == (if warnings == [] then 0 else 3 end) or (.case | endswith("_on_the_target"));

def is_right:
	.broke == 0 and .replayed == .diagnosis and has_right_status
	and why_is_right and has_other_finding
	and if is_fault then
		.expected as $expected | findings != [] and (findings[0] | is_as($expected))
	else
		false_alarms == [] and (.diagnosis.ios > 0 or (.case | test("_idle")))
	end;

def score: "\(map(select(is_right)) | length)/\(length)";
def row: "| \(join(" | ")) |";
def words: if . == [] then "-" else unique | map("`\(.)`") | join(", ") end;

def miss:
	"- \(name), seed \(.seed), on \(release)\(if (.setting // "") == "" then "" else " (\(.setting))" end): "
	+ if .broke != 0 then "the run broke; see run-\(.seed).log"
	elif .replayed != .diagnosis then "its recording gives another diagnosis"
	elif why_is_right | not then "`why` ranks first: \(why_first | tojson)"
	elif findings == [] then "no finding"
	else findings[0] | "\(.severity) `\(.id)`: \(.evidence)" end;

sort_by(.seed) | . as $runs | (map(release) | unique) as $releases
| def scores: . as $some | $releases[] as $release | $some | map(select(release == $release)) | score;
def cases: group_by(.case) | sort_by(.[0].seed)[];
map(select(is_fault)) as $faults | map(select(is_fault | not)) as $healthy
| (if $faults == [] then empty else
	(["Fault", "Expected first", "Linux \($releases[])", "Severity", "Other warnings"] | row, (map("---") | row)),
	($faults | cases | [(.[0] | name), (map(.expected.id // empty | split("|")[]) | words), scores,
		(map(select(is_right) | findings[0].severity) | unique | join(", ")),
		(map(.expected.id as $id | warnings[].id | select(IN($id // "" | split("|")[]) | not)) | words)] | row),
	($faults | map(select(.case | startswith("fault_held_out_"))) | select(. != []) | ["**Held out**", "", scores, "", ""] | row),
	($faults | ["**All**", "", scores, "", ""] | row), ""
end),
(if $healthy == [] then empty else
	(["Healthy workload", "No false alarm on \($releases[])", "I/Os", "Findings"] | row, (map("---") | row)),
	($healthy | cases | [(.[0] | name), scores, (map(.diagnosis.ios | tostring) | join(", ")),
		(map(findings[].id) | words)] | row),
	($healthy | ["**All**", scores, "", ""] | row), ""
end),
(map(select(is_right | not)) | if . == [] then "No misses." else "Misses:", "", (.[] | miss) end), "",
if ($faults | 100 * (map(select(is_right)) | length) >= 95 * length) and all($healthy[]; is_right)
then "The drill passed." else "The drill failed." end
