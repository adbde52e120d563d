# From `tmux capture-pane -e` to SVG. Blocks become rectangles, because fonts disagree on them.
def width: 9;
def height: 19;
def margin: 10;
def ink: "#d8dee9";
def paper: "#161b22";

def basic: [paper, "#ff6b6b", "#6bd98a", "#f0c05a", "#6cb6ff", "#dcbdfb", "#56d4dd", ink][.];
def cube: (. - 16) as $n | [$n / 36, $n / 6, $n] | map([0, 95, 135, 175, 215, 255][floor % 6]) | "rgb(\(join(",")))";

# The text attributes after one escape sequence's numbers are applied.
def apply($codes):
	if $codes == [] then .
	elif $codes[0] == 38 then .colour = ($codes[2] | cube) | apply($codes[3:])
	else $codes[0] as $code
		| if $code == 0 then {}
		elif $code == 1 then .bold = true
		elif $code == 2 then .faint = true
		elif $code == 7 then .reversed = true
		elif $code == 39 then del(.colour)
		elif $code >= 30 and $code <= 37 then .colour = ($code - 30 | basic)
		else . end
		| apply($codes[1:])
	end;

def draw($pen; $column; $row):
	(margin + $column * width) as $x | (margin + $row * height) as $y | ($pen.colour // ink) as $colour
	| if test("^[▁-█]") then
		((explode[0] - 9600) * 2) as $tall
		| "<rect x=\"\($x)\" y=\"\($y + height - 2 - $tall)\" width=\"\(width - 1)\" height=\"\($tall)\" fill=\"\($colour)\"/>"
	else
		(select($pen.reversed) | "<rect x=\"\($x)\" y=\"\($y)\" width=\"\(length * width)\" height=\"\(height)\" fill=\"\($colour)\" shape-rendering=\"crispEdges\"/>"),
		(select(test("\\S")) | "<text x=\"\($x)\" y=\"\($y + height - 5)\" textLength=\"\(length * width)\" fill=\"\(if $pen.reversed then paper else $colour end)\""
			+ (if $pen.bold then " font-weight=\"bold\"" else "" end) + (if $pen.faint then " opacity=\".6\"" else "" end)
			+ ">\(@html)</text>")
	end;

reduce scan("\u001b\\[[0-9;]*m|\n|[▁-█]| +|[^\u001b\n ▁-█]+") as $piece ({ pen: {}, column: 0, row: 0, widest: 0, shapes: [] };
	if $piece == "\n" then .row += 1 | .column = 0
	elif $piece | startswith("\u001b") then .pen |= apply([$piece | scan("[0-9]+") | tonumber])
	else . as $at | .shapes += [$piece | draw($at.pen; $at.column; $at.row)] | .column += ($piece | length) | .widest = ([.widest, .column] | max)
	end)
| "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 \(.widest * width + 2 * margin) \(.row * height + 2 * margin)\" font-family=\"DejaVu Sans Mono,Menlo,Consolas,monospace\" font-size=\"15\">",
	"<rect width=\"100%\" height=\"100%\" rx=\"6\" fill=\"\(paper)\"/>", .shapes[], "</svg>"
