// SPDX-License-Identifier: MIT
#include "trace/labels.h"

#include <inttypes.h>
#include <string.h>

#include "model/names.h"
#include "trace/print_bars.h"

#define MAX_OWNER_WIDTH 48
#define MAX_NAME_WIDTH 72

static bool name_is_shared(const struct snapshot *snapshot, const struct row_key *key)
{
	for (size_t i = 0; i < snapshot->row_count; i++) {
		const struct row_key *other = &snapshot->rows[i]->key;

		if (other->diskseq != key->diskseq && strcmp(other->device, key->device) == 0 &&
		    strcmp(other->path, key->path) == 0)
			return true;
	}
	return false;
}

struct label disk_label(const struct row_key *key, bool with_diskseq)
{
	struct label label = { "" };

	WRITE(label.text, "%s%s%s", key->device, key->path[0] ? "/" : "", key->path);
	if (key->volume[0])
		WRITE(label.text, "/%s", owner_label(key->volume).text);
	if (with_diskseq)
		text_append(label.text, sizeof(label.text), "#%" PRIu64, key->diskseq);
	return label;
}

struct label device_label(const struct snapshot *snapshot, const struct row_key *key)
{
	return disk_label(key, key->diskseq && name_is_shared(snapshot, key));
}

struct label owner_label(const char *owner)
{
	size_t length = strlen(owner);
	struct label label = { "" };

	if (length > MAX_OWNER_WIDTH)
		text_append(label.text, sizeof(label.text), "..%s",
			    g_utf8_find_next_char(owner + length - (MAX_OWNER_WIDTH - 1), NULL));
	else
		text_copy(label.text, sizeof(label.text), length ? owner : "other");
	return label;
}

static bool cgroup_name_is_shared(const struct window *window, const struct row_key *key,
				  const char *name)
{
	for (size_t i = 0; i < window->snapshot.row_count; i++) {
		const char *other = window->snapshot.rows[i]->key.owner;

		if (strcmp(other, key->owner) != 0 &&
		    !strcmp(cgroup_names_find(&window->cgroup_names, other), name))
			return true;
	}
	return false;
}

struct cgroup_name row_cgroup_name(const struct window *window, const struct row_key *key)
{
	struct cgroup_name name = { "" };
	struct cgroup_identity identity;

	WRITE(name.text, "%s", cgroup_names_find(&window->cgroup_names, key->owner));
	if (!name.text[0] || !cgroup_name_is_shared(window, key, name.text))
		return name;
	identity = cgroup_identity_of_path(key->owner);
	if (!identity.container_id[0] && !identity.pod_uid[0])
		return (struct cgroup_name){ "" };
	WRITE(name.text, "#%.6s",
	      identity.container_id[0] ? identity.container_id : identity.pod_uid);
	return name;
}

/* A long name loses its middle: the namespace is at its start, and pods differ at its end. */
struct label group_label(const struct window *window, const struct row_key *key, uint32_t group)
{
	const struct cgroup_name name =
		group == BY_CGROUP ? row_cgroup_name(window, key) : (struct cgroup_name){ "" };
	const size_t length = strlen(name.text), kept = MAX_NAME_WIDTH / 2 - 1;
	struct label label = { "" };

	if (!length)
		return owner_label(row_key_name(key, group));
	if (length > MAX_NAME_WIDTH)
		WRITE(label.text, "%.*s..%s", (int)kept, name.text, name.text + length - kept);
	else
		WRITE(label.text, "%s", name.text);
	return label;
}

const char *group_heading(uint32_t group)
{
	if (group == BY_PROCESS || group == BY_FILE)
		return group == BY_FILE ? "FILE" : "PROCESS";
	return group == BY_CGROUP ? "CGROUP" : "INITIATOR";
}

const char *class_name(const struct row_key *key)
{
	return key->is_background ? "background" : "foreground";
}

struct figure size_label(const struct row_key *key)
{
	return key->size_class ? format_bytes((double)size_class_bytes(key->size_class))
			       : (struct figure){ "other" };
}

struct figure format_quantile(const struct histogram *histogram, uint32_t thousandths)
{
	if (!histogram_count(histogram))
		return (struct figure){ "-" };
	return format_bucket(histogram_rank_bucket(histogram, thousandths, 1000));
}

struct figure format_bucket(uint32_t bucket)
{
	if (bucket == BUCKET_OVERFLOW)
		return format_bucket_edge(BUCKET_OVERFLOW);
	return format_ns((double)bucket_middle_ns(bucket));
}

struct figure format_ratio(uint64_t part, uint64_t whole)
{
	return whole ? format_share((double)part / (double)whole) : (struct figure){ "-" };
}

void print_losses(FILE *stream, const uint64_t lost[LOST_COUNT])
{
	for (enum lost reason = 0; reason < LOST_COUNT; reason++)
		if (lost[reason])
			fprintf(stream, "not measured: %" PRIu64 " %s (%s)\n", lost[reason],
				lost_terms[reason].name, lost_terms[reason].meaning);
}
