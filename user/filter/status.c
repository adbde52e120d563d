// SPDX-License-Identifier: MIT
#include "filter/status.h"

#include "filter/saved.h"

static int add_missing(struct filter_status *status, const struct strings *names)
{
	int result = 0;

	for (size_t i = 0; i < names->count && !result; i++) {
		const struct nic *nic = nics_find(&status->running.nics, names->items[i]);

		if (!nic || !links_find(&status->running.links, nic->index))
			result = strings_add_unique(&status->unfiltered, names->items[i]);
	}
	return result;
}

static int find_unfiltered(struct filter_status *status, const struct saved *saved)
{
	const struct running *running = &status->running;
	int result = add_missing(status, &saved->native);

	if (!result)
		result = add_missing(status, &saved->generic);
	for (size_t i = 0; i < running->nics.count && !result; i++)
		if (links_leave_open(&running->links, &running->links, &running->nics.items[i]))
			result = strings_add_unique(&status->unfiltered,
						    running->nics.items[i].name);
	return result;
}

static int read_status(const struct filter_places *places, enum pins_use use,
		       struct filter_status *status, void (*warn)(const char *line),
		       struct error *error)
{
	struct saved saved;
	int result;

	*status = (struct filter_status){ 0 };
	result = running_open(&status->running, places->pin_folder, use, error);
	if (result)
		return result;
	status->is_saved_unreadable = saved_read(places->state_folder, &saved, error);
	if (status->is_saved_unreadable)
		warn(error->text);
	pins_close(&status->running.pins);
	status->saved_enforce = saved.enforce;
	if (find_unfiltered(status, &saved) ||
	    policy_hash(&status->running.policy, &status->hash) ||
	    policy_hash(&saved.policy, &status->saved_hash))
		result = error_no_memory(error);
	saved_free(&saved);
	if (!result && status->running.links.count)
		result = counts_read(status->running.maps, &status->counts, error);
	return result;
}

int status_read(const struct filter_places *places, struct filter_status *status,
		void (*warn)(const char *line), struct error *error)
{
	return read_status(places, PINS_READ, status, warn, error);
}

int status_read_now(const struct filter_places *places, struct filter_status *status,
		    void (*warn)(const char *line), struct error *error)
{
	return read_status(places, PINS_READ_NOW, status, warn, error);
}

void status_free(struct filter_status *status)
{
	strings_free(&status->unfiltered);
	counts_free(&status->counts);
	running_close(&status->running);
}
