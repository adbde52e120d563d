// SPDX-License-Identifier: MIT
#include "trace/choice.h"

#include <errno.h>

#include "model/names.h"
#include "model/snapshot.h"
#include "util/array_size.h"
#include "util/parse.h"

#define HEALTH "health"

static const uint32_t group_bits[] = { BY_DEVICE, BY_QUEUE,	BY_OP,	    BY_SIZE,
				       BY_CGROUP, BY_INITIATOR, BY_PROCESS, BY_FILE };

/* Parses a list of names, or "all", out of the `count` features that begin at `first`. */
static int parse_features(const struct option_value *value, uint32_t first, uint32_t count,
			  struct error *error)
{
	struct choice *choice = value->field;
	const char *names[FEATURE_COUNT + 2];
	uint32_t bits = 0, all = BIT(count) - 1;
	int result;

	for (uint32_t i = 0; i < count; i++)
		names[i] = feature_word(first + i);
	names[count] = "all";
	names[count + 1] = HEALTH;
	result = parse_name_list(value->text, names, count + 1 + (first == FIRST_COLLECTOR), &bits,
				 error);
	if (bits & BIT(count + 1))
		choice->smart.is_on = choice->smart.with_ocp = true;
	choice->named |= (bits & all) << first;
	choice->features |= (bits & all) << first;
	if (bits & BIT(count))
		choice->features |= all << first & ~NAMED_ONLY_FEATURES;
	return result;
}

static void list_features(char *text, size_t size, uint32_t first, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		text_append(text, size, "%s, ", feature_word(first + i));
	text_append(text, size, "all");
}

int choice_parse_stages(const struct option_value *value, struct error *error)
{
	return parse_features(value, 0, STAGE_COUNT, error);
}

void choice_list_stages(char *text, size_t size)
{
	list_features(text, size, 0, STAGE_COUNT);
}

int choice_parse_collectors(const struct option_value *value, struct error *error)
{
	return parse_features(value, FIRST_COLLECTOR, COLLECTOR_COUNT, error);
}

void choice_list_collectors(char *text, size_t size)
{
	list_features(text, size, FIRST_COLLECTOR, COLLECTOR_COUNT);
	text_append(text, size, ", " HEALTH);
}

int choice_parse_groups(const struct option_value *value, struct error *error)
{
	struct choice *choice = value->field;
	uint32_t bits = 0;
	const char *names[ARRAY_SIZE(group_bits)];
	int result;

	for (size_t i = 0; i < ARRAY_SIZE(group_bits); i++)
		names[i] = group_word(group_bits[i]);
	result = parse_name_list(value->text, names, ARRAY_SIZE(names), &bits, error);
	for (size_t i = 0; i < ARRAY_SIZE(group_bits); i++)
		choice->by |= bits & BIT(i) ? group_bits[i] : 0;
	return result;
}

void choice_list_groups(char *text, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(group_bits); i++)
		text_append(text, size, "%s%s", i ? ", " : "", group_word(group_bits[i]));
}

int choice_parse_lean(const struct option_value *value, struct error *error)
{
	struct choice *choice = value->field;

	(void)error;
	choice->features |= BIT(FEATURE_LEAN);
	choice->named |= BIT(FEATURE_LEAN);
	return 0;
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
	if (choice->by & (BY_PROCESS | BY_FILE)) {
		*features |= BIT(STAGE_FILE);
		choice->named |= BIT(STAGE_FILE);
	}
	if (*features & BIT(FEATURE_MIRROR))
		*features |= BIT(STAGE_ARRAY);
	if (choice->named & BIT(FEATURE_MIRROR))
		choice->named |= BIT(STAGE_ARRAY);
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
			"--lean measures only the device stage; it cannot be combined with other stages, --with, or --by initiator, process or file");
	return 0;
}
