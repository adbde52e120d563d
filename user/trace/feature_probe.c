// SPDX-License-Identifier: MIT
#include "trace/feature_probe.h"

#include "trace/background.h"
#include "trace/kernel.h"
#include "trace/kernel_features.h"
#include "trace/probes.h"
#include "trace/tcp_reader.h"

static void add_detail(struct support *support, const char *text)
{
	struct error *detail = &support->detail;

	text_append(detail->text, sizeof(detail->text), "%s%s", detail->text[0] ? "; " : "", text);
}

static void try_hook(const struct store *store, enum hook_id id, struct support *support)
{
	static struct hook *const none[HOOK_COUNT];
	static const struct why_settings nothing_is_slow = { INT64_MAX, INT64_MAX, .cgroup = 0 };
	const struct hook_context context = { store, none, .why = &nothing_is_slow };
	struct hook *hook = NULL;
	struct error failure;

	if (hook_attach(id, &context, &hook, &failure)) {
		if (hook_kinds[id].without)
			add_detail(support, hook_kinds[id].without);
		add_detail(support, failure.text);
		return;
	}
	support->available |= !hook_kinds[id].without;
	add_detail(support, hook_kinds[id].points);
	if (hook_batches(hook))
		text_append(support->detail.text, sizeof(support->detail.text),
			    " and nvme_queue_rqs");
	for (size_t i = 0; i < hook_missing(hook)->count; i++)
		add_detail(support, hook_missing(hook)->items[i]);
	hook_detach(hook);
}

static void try_hooks(const struct host *host, const struct store *store,
		      struct feature_probe *probe)
{
	for (enum hook_id id = 0; id < HOOK_COUNT; id++) {
		const struct hook_kind *kind = &hook_kinds[id];

		if (kind->feature < PROBED_FEATURES &&
		    (!kind->module || host_has_module(host, kind->module)))
			try_hook(store, id, &probe->features[kind->feature]);
	}
	for (uint32_t feature = 0; feature < PROBED_FEATURES; feature++)
		probes_check_modules(host, feature, &probe->features[feature].detail);
}

/* Fills in the features that have no hook of their own, or that need the hook of `device`. */
static void add_dependencies(const struct host *host, struct support *features)
{
	const uint32_t dependent = (REQUEST_STAGES & ~BIT(STAGE_DEVICE)) | BIT(FEATURE_BACKGROUND);

	features[STAGE_QUEUE] =
		(struct support){ true, { .text = "uses the kernel's request timestamp" } };
	if (kernel_features()->caches_plug_time)
		add_detail(&features[STAGE_QUEUE], "this kernel takes one per plugged batch");
	features[FEATURE_BACKGROUND] = (struct support){
		true, { .text = "RAID-1 and RAID-10, by addresses from /proc/kallsyms" }
	};
	if (background_check(host, &features[FEATURE_BACKGROUND].detail))
		features[FEATURE_BACKGROUND].available = false;
	features[FEATURE_TCP].available =
		tcp_reader_can_poll(host->root, &features[FEATURE_TCP].detail);
	for (uint32_t feature = 0; feature < PROBED_FEATURES; feature++)
		if ((dependent & BIT(feature)) && !features[STAGE_DEVICE].available)
			features[feature] =
				(struct support){ false, { .text = "needs the device stage" } };
}

int feature_probe_run(const struct host *host, struct feature_probe *probe, struct error *error)
{
	uint32_t features = BIT(PROBED_FEATURES) - 1;
	struct store *store = NULL;
	int result = kernel_check(error);

	*probe = (struct feature_probe){ 0 };
	if (result)
		return result;
	/*
	 * As a trace does: under lockdown, `background` would keep the other features from loading.
	 */
	if (kernel_is_locked_down())
		features &= ~BIT(FEATURE_BACKGROUND);
	result = store_open(&store, features, 0, error);
	if (result)
		return result;
	try_hooks(host, store, probe);
	store_close(store);
	add_dependencies(host, probe->features);
	return 0;
}
