/* SPDX-License-Identifier: MIT */
/* Whether a member of a mirror is the one that its array's writes wait for. */
#pragma once

#include "diagnose/inquiry.h"

struct leg {
	uint64_t writes; /* that had another copy */
	double last_share;
	double lag_ns;	  /* the median, behind the copy before it */
	double others_ns; /* the median write of the other members */
	bool holds_up_writes;
};

struct leg leg_judge(const struct inquiry *inquiry, const struct profile *array,
		     const struct profile *member);

/* "md0 write p99 is 11ms because of nvme2n1 (serial X): last on 98% of its mirrored writes" */
void leg_describe(const struct leg *leg, const struct profile *array, const struct profile *member,
		  struct finding *finding);
