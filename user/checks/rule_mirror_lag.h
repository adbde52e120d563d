/* SPDX-License-Identifier: MIT */
/* Whether a member of a mirror is the one that its array's writes wait for. */
#pragma once

#include "checks/rule_context.h"

struct mirror_lag {
	uint64_t writes; /* that had another copy */
	double last_share;
	double lag_ns;	  /* the median, behind the copy before it */
	double others_ns; /* the median write of the other members */
	bool holds_up_writes;
};

struct mirror_lag mirror_lag_measure(const struct rule_context *context,
				     const struct profile *array, const struct profile *member);

/* "md0 write p99 is 11ms because of nvme2n1 (serial X): it finished last on 98% of..." */
void mirror_lag_describe(const struct mirror_lag *mirror_lag, const struct profile *array,
			 const struct profile *member, struct finding *finding);
