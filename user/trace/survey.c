// SPDX-License-Identifier: MIT
#include "trace/survey.h"

#include "trace/gaps.h"
#include "trace/hooks.h"
#include "trace/kernel.h"
#include "trace/names.h"

static void add_detail(struct stage_support *support, const char *text)
{
	struct error *detail = &support->detail;

	text_append(detail->text, sizeof(detail->text), "%s%s", detail->text[0] ? "; " : "", text);
}

static void try_hook(const struct store *store, enum hook_id id, struct stage_support *support)
{
	struct hook *hook = NULL;
	struct error failure;

	if (hook_attach(id, store, &hook, &failure)) {
		add_detail(support, failure.text);
		return;
	}
	support->available = true;
	add_detail(support,
		   hook_batches(hook) ? "nvme_queue_rq and nvme_queue_rqs" : hook_kinds[id].points);
	hook_detach(hook);
}

static void try_hooks(const struct host *host, const struct store *store, struct survey *survey)
{
	for (enum hook_id id = 0; id < HOOK_COUNT; id++)
		if (!hook_kinds[id].module || host_has_module(host, hook_kinds[id].module))
			try_hook(store, id, &survey->stages[hook_kinds[id].stage]);
}

static void add_dependencies(const struct host *host, struct survey *survey)
{
	struct stage_support *stages = survey->stages;

	gaps_check_nvme(host, &stages[STAGE_SUBMIT].detail);
	stages[STAGE_QUEUE].available = true;
	add_detail(&stages[STAGE_QUEUE], kernel_caches_plug_time()
						 ? "the kernel's own stamp, which is plug-cached"
						 : "the kernel's own stamp");
	if (stages[STAGE_DEVICE].available)
		return;
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		if (stage != STAGE_DEVICE && (REQUEST_STAGES & STAGE_BIT(stage)))
			stages[stage] =
				(struct stage_support){ .detail = { "needs stage device" } };
}

int survey_take(const struct host *host, struct survey *survey, struct error *error)
{
	struct store *store = NULL;
	int result = kernel_check(error);

	*survey = (struct survey){ 0 };
	if (!result)
		result = store_open(&store, ALL_STAGES, 0, error);
	if (result)
		return result;
	try_hooks(host, store, survey);
	store_close(store);
	add_dependencies(host, survey);
	return 0;
}
