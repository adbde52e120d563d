/* SPDX-License-Identifier: MIT */
/* The time that applications lost, in groups that a rule can report. */
#pragma once

#include "checks/rule_context.h"

struct loss {
	const char *subject;
	const struct lost_time *largest;
	uint64_t ns, major_ns, count, longest_ns;
};

/* The subject that a row belongs to, or NULL if it is not of this rule. */
typedef const char *loss_subject(const struct rule_context *context, const struct lost_time *row);
typedef void loss_reporter(struct rule_context *context, const struct loss *loss);

/*
 * Reports each subject whose victims lost a tenth of the span, in waits that were not just the
 * small remainders of other ones.
 */
void losses_report(struct rule_context *context, loss_subject *subject_of, loss_reporter *report);

/* The victim's mount point, or its device. */
const char *lost_time_place(const struct lost_time *row);

/* "postgres (process 4711, cgroup /db) lost 4.20s in 12 operations; the longest wait was 900ms." */
struct phrase loss_phrase(const struct loss *loss);
/* A warning about the loss's subject, with the command that lists the operations. */
struct finding finding_of_loss(const char *id, const struct loss *loss);
