/* SPDX-License-Identifier: MIT */
/* `report --since`: a summary for each part of the span whose steps can be added up. */
#pragma once

#include "record/cmd_past.h"
#include "report/cmd.h"

/* Returns as a command's `run` does. */
int report_history(struct invocation *invocation, const struct report_form *form,
		   const struct past_options *past);
