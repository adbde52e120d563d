// SPDX-License-Identifier: MIT
#include "checks/baseline_latency.h"

#include <math.h>

/* The slow end of healthy NVMe flash: 150 us, and 1 GB/s for a request by itself. */
#define FLASH_REQUEST_NS 150000.0
#define FLASH_NS_PER_BYTE 1.0
#define QUICKEST_PERCENT 5

double row_baseline_ns(const struct row *row)
{
	const double quickest_ns = fmax(percentile_ns(&row->histogram, QUICKEST_PERCENT),
					row->key.op == OP_READ ? FASTEST_FLASH_READ_NS : 0);

	return fmin(quickest_ns,
		    FLASH_REQUEST_NS + FLASH_NS_PER_BYTE * mean_bytes(&row->histogram));
}

double rows_baseline_ns(struct rows rows, uint32_t ops)
{
	double sum_ns = 0, total = 0;

	for (size_t i = 0; i < rows.count; i++) {
		const struct row *row = rows.items[i];
		double count;

		if (!row_has_op(row, ops) || row->key.is_background)
			continue;
		count = (double)histogram_count(&row->histogram);
		sum_ns += count * row_baseline_ns(row);
		total += count;
	}
	return ratio(sum_ns, total);
}
