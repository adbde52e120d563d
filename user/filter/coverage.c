// SPDX-License-Identifier: MIT
#include "filter/coverage.h"

#include <errno.h>

int coverage_open(struct filter_coverage *coverage, const struct filter_places *places,
		  struct error *error)
{
	int result;

	*coverage = (struct filter_coverage){ 0 };
	result = running_open(&coverage->running, places->pin_dir, PINS_READ, error);
	if (result)
		return result;
	result = saved_read(places->state_dir, &coverage->saved, error);
	if (result)
		return result;
	return network_read(&coverage->network, &coverage->running, &coverage->saved, error);
}

void coverage_close(struct filter_coverage *coverage)
{
	network_free(&coverage->network);
	saved_free(&coverage->saved);
	running_close(&coverage->running);
}

void coverage_find_bypasses(const struct filter_coverage *coverage, const struct endpoint *port,
			    struct bypasses *list)
{
	bypasses_of_port(&coverage->network, port, list);
}

/* `missing` has the saved interfaces that lack the filter, and `open` the port's bypasses. */
static int check_bypasses(const struct network *network, const struct endpoint *port,
			  const struct bypasses *missing, const struct bypasses *open,
			  struct error *error)
{
	bool has_interface = network_has_interface_for(network, port);
	const char *absent = NULL;

	for (size_t i = 0; i < missing->count; i++)
		if (missing->items[i].is_absent)
			absent = missing->items[i].name;
	for (size_t i = 0; i < open->count; i++) {
		const struct bypass *bypass = &open->items[i];

		if (bypass->reason == BYPASS_SAVED && (bypass->is_direct || !has_interface))
			return error_set(
				error, -EAGAIN, "filter-not-restored",
				"the saved filter is not on %s: run 'nvmescope filter restore'",
				bypass->name);
	}
	/*
	 * An interface that does not exist lets nothing in, unless it has only changed its name.
	 * In that case it is among the interfaces that carry this port's traffic without the
	 * filter.
	 */
	for (size_t i = 0; absent && i < open->count; i++)
		if (open->items[i].is_direct)
			return error_set(
				error, -EAGAIN, "filter-not-restored",
				"the saved filter is not on %s, and the saved interface %s no longer exists: if it was renamed, attach the filter to the new name; if it has failed, run 'nvmescope filter detach %s'",
				open->items[i].name, absent, absent);
	return 0;
}

int coverage_check_interfaces(const struct network *network, const struct endpoint *port,
			      struct error *error)
{
	struct bypasses missing = { 0 }, open = { 0 };
	int result;

	bypasses_of_policy(network, &(struct policy){ 0 }, &missing);
	bypasses_of_port(network, port, &open);
	result = check_bypasses(network, port, &missing, &open, error);
	bypasses_free(&missing);
	bypasses_free(&open);
	return result;
}

static bool is_enforced_on(const struct saved *saved, const struct endpoint *port)
{
	const struct policy *policy = &saved->policy;

	for (size_t i = 0; saved->enforce && i < policy->listener_count; i++)
		for (size_t j = 0; j < policy->listeners[i].port_count; j++)
			if (endpoint_covers(&policy->listeners[i].ports[j], port) ||
			    endpoint_covers(port, &policy->listeners[i].ports[j]))
				return true;
	return false;
}

int coverage_is_saved(const char *state_dir, const struct endpoint *port, bool *is_enforced,
		      struct error *error)
{
	struct saved saved;
	int result = saved_read(state_dir, &saved, error);

	*is_enforced = !result && is_enforced_on(&saved, port);
	saved_free(&saved);
	return result;
}

int coverage_check_port(const struct filter_places *places, const struct endpoint *port,
			struct error *error)
{
	struct filter_coverage coverage;
	bool is_enforced;
	int result = coverage_is_saved(places->state_dir, port, &is_enforced, error);

	/* A node without a filter needs neither bpffs nor the privilege to read it. */
	if (!is_enforced)
		return result;
	result = coverage_open(&coverage, places, error);
	if (!result)
		result = coverage_check_interfaces(&coverage.network, port, error);
	coverage_close(&coverage);
	return result;
}
