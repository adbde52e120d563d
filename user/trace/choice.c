// SPDX-License-Identifier: MIT
#include "trace/choice.h"

#include <errno.h>

#include "model/names.h"
#include "model/snapshot.h"
#include "util/parse.h"
#include "util/vector.h"

static int take_list(const char *setting, const char *list, const char *const *names,
		     size_t name_count, uint32_t *bits, struct error *error)
{
	int result = parse_name_list(list, names, name_count, bits, error);

	return result ? error_set(error, result, error->id, "%s: %s", setting, error->text) : 0;
}

/* A list of `count` consecutive stages or collectors, or "all". */
static int add_features(struct choice *choice, const char *setting, const char *list,
			uint32_t first, uint32_t count, struct error *error)
{
	const char *names[FEATURE_COUNT + 1];
	uint32_t bits = 0, all = BIT(count) - 1;
	int result;

	for (uint32_t i = 0; i < count; i++)
		names[i] = feature_word(first + i);
	names[count] = "all";
	result = take_list(setting, list, names, count + 1, &bits, error);
	choice->named |= (bits & all) << first;
	choice->features |= (bits & BIT(count) ? all : bits) << first;
	return result;
}

int choice_add_stages(struct choice *choice, const char *setting, const char *list,
		      struct error *error)
{
	return add_features(choice, setting, list, 0, STAGE_COUNT, error);
}

int choice_add_collectors(struct choice *choice, const char *setting, const char *list,
			  struct error *error)
{
	return add_features(choice, setting, list, FIRST_COLLECTOR, COLLECTOR_COUNT, error);
}

int choice_add_groups(struct choice *choice, const char *setting, const char *list,
		      struct error *error)
{
	static const char *const names[] = {
		"device", "queue", "op", "size", "cgroup", "initiator"
	};
	static const uint32_t groups[] = { BY_DEVICE, BY_QUEUE,	 BY_OP,
					   BY_SIZE,   BY_CGROUP, BY_INITIATOR };
	uint32_t bits = 0;
	int result = take_list(setting, list, names, ARRAY_SIZE(names), &bits, error);

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		choice->by |= bits & BIT(i) ? groups[i] : 0;
	return result;
}

void choice_add_lean(struct choice *choice)
{
	choice->features |= BIT(FEATURE_LEAN);
	choice->named |= BIT(FEATURE_LEAN);
}

static void complete_groups(struct choice *choice)
{
	/* `--by queue` refines the default; naming device or op replaces it. */
	if (!(choice->by & (BY_DEVICE | BY_OP)))
		choice->by |= BY_DEVICE | BY_OP;
	if (choice->by & BY_QUEUE)
		choice->by |= BY_DEVICE;
	choice->by |= choice->features & BY_CLASS;
}

static void complete_features(struct choice *choice)
{
	uint32_t *features = &choice->features;

	if (!(*features & ALL_STAGES))
		*features |= *features & BIT(FEATURE_LEAN) ? BIT(STAGE_DEVICE) : DEFAULT_STAGES;
	if (choice->by & BY_INITIATOR) {
		*features |= BIT(STAGE_TARGET);
		choice->named |= BIT(STAGE_TARGET);
	}
	if (*features & BIT(FEATURE_MIRROR))
		*features |= BIT(STAGE_ARRAY);
	if (*features & (BIT(FEATURE_BACKGROUND) | BIT(FEATURE_ERRORS) | BIT(FEATURE_CPU)))
		*features |= BIT(STAGE_DEVICE);
	*features |= choice->by & (BIT(FEATURE_COUNT) - 1);
}

int choice_complete(struct choice *choice, struct error *error)
{
	const uint32_t lean_features =
		BIT(FEATURE_LEAN) | BIT(STAGE_DEVICE) | BY_QUEUE | BY_SIZE | BY_CGROUP;

	complete_groups(choice);
	complete_features(choice);
	if ((choice->features & BIT(FEATURE_LEAN)) && (choice->features & ~lean_features))
		return error_set(
			error, -EINVAL, "conflicting-options",
			"--lean has only the device stage: leave out other stages, --with and --by initiator");
	return 0;
}
