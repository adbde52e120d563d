// SPDX-License-Identifier: MIT
#include "report/html.h"

#include <stdarg.h>
#include <string.h>

#define MAX_TEXT_SIZE 4096

static const char style[] =
	"body{font:15px/1.45 system-ui,sans-serif;color:#1c2128;background:#fff;max-width:1120px;margin:0 auto;padding:12px 20px}\n"
	"article+article{border-top:3px solid #1c2128;margin-top:48px}\n"
	"h1{font-size:26px;margin:16px 0 2px}\n"
	"h2{font-size:19px;margin:30px 0 6px;padding-bottom:4px;border-bottom:1px solid #d0d7de}\n"
	"h3{font-size:15px;margin:14px 0 4px}\n"
	"h1,h3,p,li{overflow-wrap:anywhere}\n"
	"p{margin:6px 0}\n"
	".note,footer{color:#57606a;font-size:13px}\n"
	"footer{margin:32px 0 12px}\n"
	"summary{cursor:pointer;color:#57606a;margin:8px 0}\n"
	"code,pre{font:13px/1.4 ui-monospace,monospace}\n"
	"code{background:#eaeef2;padding:2px 6px;border-radius:4px;user-select:all}\n"
	"pre,.scroll{overflow-x:auto}\n"
	".card{border-left:5px solid #0969da;background:#f1f8ff;padding:6px 14px;margin:10px 0}\n"
	".card h3{margin:4px 0}\n"
	".card.good{border-color:#1a7f37;background:#f0fbf2}\n"
	".card.warning{border-color:#bf6a02;background:#fff8e8}\n"
	".card.critical{border-color:#cf222e;background:#fff1f0}\n"
	"table{border-collapse:collapse;font-size:13px;font-variant-numeric:tabular-nums;white-space:nowrap}\n"
	"th,td{padding:2px 7px;text-align:right;border-bottom:1px solid #eaeef2}\n"
	"th{color:#57606a;font-weight:600;border-color:#d0d7de}\n"
	".l{text-align:left}\n"
	"tr.array{font-weight:600}\n"
	"tr.member td:first-child{padding-left:24px}\n"
	"tr.blamed{background:#fff1e0}\n"
	".grid{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(420px,100%),1fr));gap:0 24px}\n"
	"figure{margin:6px 0;break-inside:avoid}\n"
	"figcaption{font-size:13px;font-weight:600}\n"
	"svg{display:block;font-size:11px}\n"
	"figure svg{width:100%}\n"
	"figure.scroll svg{min-width:760px}\n"
	"text{fill:#57606a;font-weight:400}\n"
	"text.blamed{fill:#b3261e;font-weight:700}\n"
	".end{text-anchor:end}.mid{text-anchor:middle}\n"
	".ground{fill:#f6f8fa}.rule{stroke:#d8dee4;fill:none}\n"
	".cells{shape-rendering:crispEdges}\n"
	".tip{fill:transparent}.tip:hover{fill:#0002}\n"
	".line{fill:none;stroke-width:1.8;stroke-linejoin:round}\n"
	".nested .line.s2{stroke-width:3.4}.nested .line.s0{stroke-width:1.4}\n"
	".s0{--c:#0969da}.s1{--c:#d97706}.s2{--c:#b3261e}.s3{--c:#1a7f37}.s4{--c:#8250df}.s5{--c:#57606a}"
	".s6{--c:#0e9aa7}.s7{--c:#d6409f}\n"
	".line,.whisker{stroke:var(--c)}.dot{fill:var(--c)}text.key{fill:var(--c);font-weight:600}\n"
	".c0{fill:#d3e4f5}.c1{fill:#b0d0ec}.c2{fill:#86b8e0}.c3{fill:#5b9dd3}"
	".c4{fill:#3a80c2}.c5{fill:#2063aa}.c6{fill:#0e478a}.c7{fill:#082c5e}\n"
	".t0{fill:#fdf0bd}.t1{fill:#fedd85}.t2{fill:#febb56}.t3{fill:#fd9640}"
	".t4{fill:#f8662f}.t5{fill:#e0301e}.t6{fill:#b30f26}.t7{fill:#750023}\n"
	".void{fill:#c4cad1}.dashed{stroke-dasharray:5 4}text.group{fill:#1c2128;font-weight:600}\n"
	"dl{display:grid;grid-template-columns:max-content 1fr;gap:1px 16px;font-size:13px}"
	"dt{color:#57606a}dd{margin:0;overflow-wrap:anywhere}\n"
	".stuck{fill:#111}\n";

void html_text(FILE *stream, const char *text)
{
	for (; *text; text++) {
		if (strchr("&<>\"'", *text))
			fprintf(stream, "&#%d;", *text);
		else
			fputc(*text, stream);
	}
}

void html_element(FILE *stream, const char *tag, const char *format, ...)
{
	char text[MAX_TEXT_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	fprintf(stream, "<%s>", tag);
	html_text(stream, text);
	fprintf(stream, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}

void html_begin(FILE *stream, const char *title)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
	      stream);
	html_element(stream, "title", "nvmescope: %s", title);
	fprintf(stream, "<style>\n%s</style>\n</head>\n<body>\n", style);
}

void html_end(FILE *stream)
{
	fputs("<footer>Made by nvmescope " VERSION ".</footer>\n</body>\n</html>\n", stream);
}

void html_findings(FILE *stream, const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		fprintf(stream, "<div class=\"card %s\">\n", severity_name(finding->severity));
		html_element(stream, "h3", "%zu. %s: %s %s", i + 1,
			     severity_name(finding->severity), finding->id,
			     finding_subject_label(finding));
		html_element(stream, "p", "%s", finding->evidence);
		html_element(stream, "p", "%s", finding->remedy);
		if (finding->command[0]) {
			fputs("<p>Next: ", stream);
			html_element(stream, "code", "%s", finding->command);
			fputs("</p>\n", stream);
		}
		fputs("</div>\n", stream);
	}
}
