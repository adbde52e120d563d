// SPDX-License-Identifier: MIT
#include "array/print_estimate.h"

#include <inttypes.h>

#include "util/json_output.h"
#include "util/units.h"

static void print_json(FILE *stream, const struct fleet *fleet, const struct estimate *estimate)
{
	struct json document = json_begin();

	json_add_u64(document, "drives", fleet->drives);
	json_add_u64(document, "mirrors", estimate->mirrors);
	json_add_real(document, "usable_tb", estimate->usable_bytes / 1e12);
	json_add_real(document, "failures_per_year", estimate->failures_per_year);
	json_add_real(document, "rebuild_s", estimate->rebuild_s);
	json_add_u64(document, "shelf_spares", estimate->shelf_spares);
	json_add_real(document, "mirror_loss_chance_per_year", estimate->mirror_loss_chance);
	json_add_real(document, "sector_loss_chance_per_year", estimate->sector_loss_chance);
	if (fleet->price > 0)
		json_add_real(document, "cost_per_usable_tb", estimate->cost_per_usable_tb);
	json_finish(document, stream);
}

void estimate_print(FILE *stream, const struct fleet *fleet, bool as_json)
{
	const struct estimate estimate = estimate_fleet(fleet);

	if (as_json) {
		print_json(stream, fleet, &estimate);
		return;
	}
	fprintf(stream, "Usable           %.1f TB; two-way mirrors: %" PRIu64 "\n",
		estimate.usable_bytes / 1e12, estimate.mirrors);
	if (fleet->price > 0)
		fprintf(stream, "Cost             %.2f per usable TB, for the drives alone\n",
			estimate.cost_per_usable_tb);
	fprintf(stream, "Failures         %s a year\n",
		format_number(estimate.failures_per_year).text);
	fprintf(stream, "Rebuild          %s, at a steady %.0f KiB/s\n",
		format_wait(estimate.rebuild_s).text, fleet->rebuild_bytes_per_s / 1024);
	fprintf(stream,
		"Resync or check  %s for each mirror of a RAID-10, since md shares that speed among them\n",
		format_wait(estimate.rebuild_s).text);
	fprintf(stream, "Spares to stock  %" PRIu64 ", to last %s with a chance of %.0f%%\n",
		estimate.shelf_spares, format_wait(fleet->restock_s).text, 100 * SHELF_CONFIDENCE);
	fprintf(stream, "Losing a mirror  %.3g%% a year, if a rebuild starts after %s\n",
		100 * estimate.mirror_loss_chance, format_wait(fleet->response_s).text);
	fprintf(stream, "Losing a sector  %.3g%% a year, at %g errors per bit read in a rebuild\n",
		100 * estimate.sector_loss_chance, fleet->errors_per_bit);
	fputs("\nThis assumes that failures are independent. A bad batch or firmware makes loss far likelier.\n",
	      stream);
}
