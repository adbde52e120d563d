/* SPDX-License-Identifier: MIT */
/* Joins the layers' records into an operation's tree. It reads nothing but its arguments. */
#pragma once

#include "model/evidence.h"

/*
 * Fills in all but the time of day. The caller frees the operation. Returns false, with nothing to
 * free, for a task that was found asleep for another reason than storage.
 */
bool explain_operation(const struct evidence *evidence, const struct operation_record *record,
		       bool is_finished, struct operation *operation);

/* Any task can be found asleep. Its stack tells whether that has to do with storage. Takes NULL. */
bool is_storage_sleep(const struct evidence *evidence, const struct sleep *sleep);

/* An operation of unknown origin, for a request that was in a drive before the trace began. */
void explain_early_request(const struct stacked_device *drive, uint64_t age_ns,
			   struct operation *operation);

/* Likewise, for I/O that has waited for a path since then. */
void explain_wait_for_path(const struct stacked_device *namespace, uint64_t age_ns,
			   struct operation *operation);
/* Likewise, for the commands that a target's stalled worker has not read yet. */
void explain_unread_commands(const struct tracked_controller *controller,
			     struct operation *operation);

/* Whether its largest part is only the time that no record covers. A lost record would do that. */
bool operation_rests_on_absence(const struct operation *operation);
/* Whether a sleep or a bio below the root has not ended. */
bool operation_has_unfinished_span(const struct operation *operation);
