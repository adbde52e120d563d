// SPDX-License-Identifier: MIT
#include "report/bench_page.h"

#include <math.h>

#include "report/html.h"
#include "report/html_table.h"

static const char style[] =
	".verdict{font-size:18px;font-weight:600;padding:10px 14px}\n"
	".tiles{display:grid;grid-template-columns:repeat(auto-fit,minmax(150px,1fr));gap:10px;margin:14px 0}\n"
	".tiles div{background:#f6f8fa;border-radius:6px;padding:8px 12px;font-size:12px;color:#57606a;overflow-wrap:anywhere}\n"
	".tiles b{display:block;font-size:22px;color:#1c2128}\n"
	".fold{border-bottom:1px solid #d0d7de}\n"
	".fold>summary{color:#1c2128;font-weight:600;margin:0;padding:9px 0;overflow-wrap:anywhere}\n"
	".fold>summary span{color:#57606a;font-weight:400;font-size:13px;margin-left:8px}\n"
	".fold[open]{padding-bottom:12px}\n"
	".row{display:grid;grid-template-columns:minmax(0,5fr) 4fr 4fr 72px 72px;gap:0 16px;align-items:center;"
	"padding:3px 4px;border-top:1px solid #eaeef2;font-size:13px;font-variant-numeric:tabular-nums}\n"
	".row.two{grid-template-columns:minmax(0,5fr) 4fr 4fr}.row.one{grid-template-columns:minmax(0,5fr) 8fr}\n"
	".row>*{overflow-wrap:anywhere}.row>span{text-align:right}\n"
	".row small{color:#57606a;font-size:12px}\n"
	".row.head{color:#57606a;font-size:12px;font-weight:600;border:0}\n"
	".row em{font-style:normal;color:var(--c)}\n"
	".row.blamed{background:#fff1e0}.row.blamed small{color:#b3261e;font-weight:600}\n"
	".bar{display:flex;align-items:center;gap:6px}.bar>span{flex:none;width:72px;text-align:right;white-space:nowrap}\n"
	".track{flex:1;display:flex;position:relative;height:10px;background:#f0f3f6}\n"
	".track i{background:var(--c)}.bar.void .track i{background:#c4cad1}\n"
	".track u{position:absolute;top:50%;width:var(--d);height:var(--d);border-radius:50%;background:var(--c);transform:translate(-50%,-50%)}\n"
	".track s{position:absolute;top:0;bottom:0;background:var(--c)}\n"
	".axis{position:relative;height:16px;margin-right:20px}.axis span{position:absolute;transform:translateX(-50%);white-space:nowrap}\n"
	".tail{margin-right:20px}\n"
	".legend{font-size:12px;font-weight:600}.legend span{color:var(--c);display:inline-block;margin-right:14px}\n"
	".curves{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(380px,100%),1fr));gap:0 40px}\n"
	".curves svg{max-width:480px}.curves .legend{margin:0}\n"
	"@media(max-width:720px){body{padding:8px 12px}h1{font-size:21px}.verdict{font-size:16px}\n"
	".fold>summary span{display:block;margin-left:16px}\n"
	".row,.row.two{grid-template-columns:1fr 1fr;gap:0 12px}.row.one{grid-template-columns:1fr}\n"
	".row>:first-child{grid-column:1/-1}.row.head:not(.one)>:first-child{display:none}\n"
	".row>[title]:before{content:attr(title) ' ';color:#57606a}.row.head>span{display:none}\n"
	".axis,.tail{margin-left:20px}dl{grid-template-columns:1fr}dd{margin-bottom:6px}}\n";

void page_style(FILE *stream)
{
	fprintf(stream, "<style>\n%s</style>\n", style);
}

void page_verdict(FILE *stream, bool is_good, const char *text)
{
	html_element(stream,
		     is_good ? "p class=\"card verdict good\"" : "p class=\"card verdict warning\"",
		     "%s.", text);
}

void page_tile(FILE *stream, const char *title, const char *figure, const char *source)
{
	fputs("<div>", stream);
	html_text(stream, title);
	html_element(stream, "b", "%s", figure);
	html_text(stream, source);
	fputs("</div>\n", stream);
}

void page_fold(FILE *stream, bool is_open, const char *title, const char *remark)
{
	fprintf(stream, "<details class=\"fold\"%s>\n<summary>", is_open ? " open" : "");
	html_text(stream, title);
	fputs(" <span>", stream);
	html_text(stream, remark);
	fputs("</span></summary>\n", stream);
}

void page_findings(FILE *stream, const struct findings *findings)
{
	struct findings shown = { 0 }, folded = { 0 };
	char ids[256] = "";

	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		findings_add(finding->severity > SEVERITY_INFO ? &shown : &folded, finding);
		if (finding->severity == SEVERITY_INFO)
			WRITE(ids, "%s%s", ids[0] ? ", " : "", finding->id);
	}
	html_findings(stream, &shown);
	if (folded.count) {
		page_fold(stream, false, "Remarks that leave a result valid", ids);
		html_findings(stream, &folded);
		fputs(FOLD_END, stream);
	}
	findings_free(&shown);
	findings_free(&folded);
}

void page_table(FILE *stream, struct table *table, const char *mark)
{
	struct html_table html_table = { *table, NULL };

	for (size_t end = 2 * table->columns; end <= table->cells.count; end += table->columns)
		html_table_end_row(
			&html_table,
			g_str_has_prefix(table->cells.items[end - 1], mark) ? "blamed" : "", NULL);
	html_table_finish(&html_table, stream);
}

void page_bar(FILE *stream, const char *classes, const double shares[2], const char *figure)
{
	fprintf(stream, "<div class=\"%s\"><span>", classes);
	html_text(stream, figure);
	fputs("</span><div class=\"track\">", stream);
	for (int i = 0; i < 2; i++)
		if (shares[i] > 0)
			fprintf(stream, "<i class=\"s%d\" style=\"width:%.1f%%\"></i>", i,
				fmin(100, fmax(0.5, shares[i] * 100)));
	fputs("</div></div>", stream);
}

void page_legend(FILE *stream, const char *const *names)
{
	fputs("<p class=\"legend\">", stream);
	for (int i = 0; names[i]; i++) {
		fprintf(stream, "<span class=\"s%d\">", i);
		html_text(stream, names[i]);
		fputs("</span>", stream);
	}
	fputs("</p>\n", stream);
}
