/* SPDX-License-Identifier: MIT */
/* A table of the page. Where there is room, a row ends in a drawing of its percentiles. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/histogram.h"
#include "view/table.h"

/* All zeros at first. Fill `table`, and call ledger_end_row() after each row of cells. */
struct ledger {
	struct table table;
	struct ledger_row *rows;
	size_t row_count;
};

/* `classes` is a literal. `histogram` may be NULL. */
void ledger_end_row(struct ledger *ledger, const char *classes, const struct histogram *histogram);
/* Prints it, unless it has no rows, and frees it. */
int ledger_finish(struct ledger *ledger, FILE *stream);
