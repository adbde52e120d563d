// SPDX-License-Identifier: MIT
#include "export/cgroup_metrics.h"

struct cgroup_series {
	struct metrics *metrics;
	struct cgroup_namer *namer;
	GHashTable *added; /* their paths: a join fails if one has two series */
};

/* A cgroup with no name has a series too, or a join would drop its I/O. */
static void add_cgroup(const struct cgroup_series *series, const char *path)
{
	struct labels labels = labels_with(NULL, "cgroup", path);
	struct cgroup_identity identity;
	struct cgroup_name name;

	if (!g_hash_table_add(series->added, (char *)path))
		return;
	identity = cgroup_namer_identify(series->namer, path);
	name = cgroup_identity_name(&identity);
	labels_add(&labels, "name", name.text);
	labels_add(&labels, "unit", identity.unit);
	labels_add(&labels, "namespace", identity.names.namespace);
	labels_add(&labels, "pod", identity.names.pod);
	labels_add(&labels, "pod_uid", identity.pod_uid);
	if (!identity.is_monitor) {
		labels_add(&labels, "container", identity.names.container);
		labels_add(&labels, "container_id", identity.container_id);
	}
	metrics_add(series->metrics, METRIC_CGROUP_INFO, &labels, 1);
}

void cgroup_metrics_add(struct metrics *metrics, struct cgroup_namer *namer,
			const struct snapshot *rows, const struct incident_tracker *incidents)
{
	g_autoptr(GHashTable) added = g_hash_table_new(g_str_hash, g_str_equal);
	const struct cgroup_series series = { metrics, namer, added };

	for (size_t i = 0; i < rows->row_count; i++) {
		const struct row_key *key = &rows->rows[i]->key;

		if (row_key_cgroup(key) && !row_key_has_forgotten(key, BY_CGROUP))
			add_cgroup(&series, key->owner);
	}
	/* That is the row of all others. */
	if (metrics->samples[METRIC_CGROUP_LATENCY])
		add_cgroup(&series, "other");
	if (!incidents)
		return;
	FOR_EACH_INCIDENT(tracked, incidents)
		if (tracked->incident.finding.subject_name[0])
			add_cgroup(&series, tracked->incident.finding.subject);
}
