// SPDX-License-Identifier: MIT
#include "provision/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <uuid.h>

#include "host/sysfs.h"
#include "provision/tuning.h"

static bool has_path(const struct fabric_paths *paths, const char *nqn,
		     const struct endpoint *target)
{
	for (size_t i = 0; i < paths->count; i++)
		if (!strcmp(paths->items[i].nqn, nqn) &&
		    endpoint_equals(&paths->items[i].endpoint, target))
			return true;
	return false;
}

/* The kernel wants one id for each host NQN, on every path and every day. */
static void add_host(const struct connect_request *request, struct plan *plan)
{
	char own_nqn[NQN_SIZE], id[40];
	uuid_t uuid;

	sysfs_read(AT_FDCWD, "/etc/nvme/hostnqn", own_nqn, sizeof(own_nqn));
	text_copy(id, sizeof(id), request->host_id);
	if (request->host_nqn && strcmp(request->host_nqn, own_nqn) != 0) {
		plan_add_words(plan, WORDS(plan_text(plan, "--hostnqn=%s", request->host_nqn)),
			       NULL);
		uuid_generate_sha1(uuid, *uuid_get_template("url"), request->host_nqn,
				   strlen(request->host_nqn));
		if (!id[0])
			uuid_unparse_lower(uuid, id);
	}
	if (id[0])
		plan_add_words(plan, WORDS(plan_text(plan, "--hostid=%s", id)), NULL);
}

/* Without it, each path would be a disk of its own. */
static void check_multipath(const struct connect_request *request, struct plan *plan)
{
	char setting[8];

	sysfs_read(AT_FDCWD, "/sys/module/nvme_core/parameters/multipath", setting,
		   sizeof(setting));
	if (request->target_count > 1 && sysfs_exists(AT_FDCWD, "/sys/module/nvme_core") &&
	    strcmp(setting, "Y") != 0)
		plan_refuse(
			plan, -ENOTSUP,
			"several paths need the kernel's NVMe multipath: boot with nvme_core.multipath=Y");
}

void connection_plan(const struct connect_request *request, const struct fabric_paths *paths,
		     struct plan *plan)
{
	check_multipath(request, plan);
	if (!sysfs_exists(AT_FDCWD, "/sys/module/nvme_tcp"))
		plan_add_run(plan, &(struct step){ .id = "module", .subject = "nvme-tcp" },
			     WORDS("modprobe", "nvme-tcp"), NULL);
	for (size_t i = 0; i < request->target_count; i++) {
		const struct endpoint *target = &request->targets[i];
		const struct address_text name = endpoint_format(target);
		bool is_there = has_path(paths, request->nqn, target);

		plan_add_run(
			plan,
			&(struct step){ .id = "connect",
					.subject = name.text,
					.outcome = is_there ? OUTCOME_UNCHANGED : OUTCOME_PLANNED,
					.is_extra = true },
			WORDS("nvme", "connect", "--transport=tcp",
			      plan_text(plan, "--traddr=%s", address_format(&target->address).text),
			      plan_text(plan, "--trsvcid=%u", target->port),
			      plan_text(plan, "--nqn=%s", request->nqn),
			      plan_text(plan, "--queue-size=%u", request->queue_size)),
			NULL);
		add_host(request, plan);
		plan_add_words(plan, (const char *const *)request->more_options, NULL);
	}
}

void connection_plan_policy(const struct connect_request *request, const struct fabric_paths *paths,
			    struct plan *plan)
{
	const char *done = "";

	for (const struct fabric_path *path = paths->items; path < paths->items + paths->count;
	     path++) {
		if (strcmp(path->nqn, request->nqn) != 0)
			continue;
		if (request->policy && strcmp(path->subsystem, done) != 0)
			plan_path_policy(plan, path->subsystem, request->policy);
		done = path->subsystem;
		if (path->queue_size != request->queue_size)
			plan_note(
				plan, "queue-size", SEVERITY_INFO, path->controller,
				"The target may grant less than is asked, and a path that was there keeps its size.",
				"%s has queues of %" PRIu64 " commands, not %u.", path->controller,
				path->queue_size, request->queue_size);
	}
}
