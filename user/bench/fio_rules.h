/* SPDX-License-Identifier: MIT */
/* What becomes of each option of a fio job file. fio never sees one that has no rule. */
#pragma once

enum fio_action {
	FIO_TAKEN,	   /* it becomes part of the workload */
	FIO_PASSED,	   /* fio gets it as it is */
	FIO_PASSED_ENGINE, /* likewise, but only with the job's own engine */
	FIO_IGNORED,	   /* it asks for what happens anyway */
	FIO_OVERRIDDEN,
	FIO_REFUSED,
	FIO_REFUSED_IF_ON,
};

struct fio_rule {
	enum fio_action action;
	const char *names;  /* with a space before and after each */
	const char *reason; /* for one that is overridden or refused */
};

/* The main name of an option that has two. */
const char *fio_main_name(const char *key);
/* NULL if nvmescope does not know the option. */
const struct fio_rule *fio_rule_of(const char *name);
