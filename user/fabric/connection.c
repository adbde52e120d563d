// SPDX-License-Identifier: MIT
#include "fabric/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <uuid.h>

#include "sys/sysfs.h"
#include "tune/tuning.h"

#define KERNEL_LOSS_TIMEOUT_S 600

static bool has_path(const struct fabric_paths *paths, const char *nqn,
		     const struct endpoint *target)
{
	for (size_t i = 0; i < paths->count; i++)
		if (!strcmp(paths->items[i].nqn, nqn) &&
		    endpoint_equals(&paths->items[i].endpoint, target))
			return true;
	return false;
}

/* The kernel requires a host NQN to keep the same host id, on every path and every connection. */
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

/* Without NVMe multipath, each path would be a disk of its own. */
static void check_multipath(const struct connect_request *request, struct plan *plan)
{
	char setting[8];

	sysfs_read(AT_FDCWD, "/sys/module/nvme_core/parameters/multipath", setting,
		   sizeof(setting));
	if (request->target_count > 1 && sysfs_exists(AT_FDCWD, "/sys/module/nvme_core") &&
	    strcmp(setting, "Y") != 0)
		plan_refuse(
			plan, -ENOTSUP, "kernel-feature-missing",
			"several paths need the kernel's NVMe multipath: boot with nvme_core.multipath=Y");
}

static bool passes_loss_timeout(const struct connect_request *request)
{
	for (char **word = request->more_options; word && *word; word++)
		if (g_str_has_prefix(*word, "-l") || strstr(*word, "-ctrl-l"))
			return true;
	return false;
}

/* For an existing path. Without --ctrl-loss-tmo, only the kernel's default value is replaced. */
static void plan_loss_timeout(const struct connect_request *request, const struct fabric_path *path,
			      struct plan *plan)
{
	const char *file = plan_text(plan, "/sys/class/nvme/%s/ctrl_loss_tmo", path->controller);
	const uint64_t wanted_s = (uint64_t)request->loss_timeout_s;
	uint64_t delay_s, present_s;
	bool is_limited = !sysfs_read_u64(AT_FDCWD, file, &present_s);

	sysfs_read_u64(AT_FDCWD,
		       path_of("/sys/class/nvme/%s/reconnect_delay", path->controller).text,
		       &delay_s);
	if (!delay_s || strcmp(path->nqn, request->nqn) != 0 ||
	    (!request->is_loss_timeout_given &&
	     (present_s != KERNEL_LOSS_TIMEOUT_S || passes_loss_timeout(request))))
		return;
	/*
	 * The kernel rounds up to whole reconnect delays. It shows -1 as "off", but does not accept
	 * "off".
	 */
	if (request->loss_timeout_s != NEVER_GIVE_UP)
		plan_add(plan,
			 &(struct step){
				 .kind = STEP_SET,
				 .id = "ctrl_loss_tmo",
				 .subject = path->controller,
				 .path = file,
				 .value = plan_text(plan, "%" PRIu64,
						    (wanted_s + delay_s - 1) / delay_s * delay_s),
				 .is_extra = true,
			 });
	else if (is_limited)
		plan_note(plan, "loss-timeout", SEVERITY_WARNING, path->controller,
			  plan_text(plan, "Write -1 to %s.", file),
			  "%s was already connected, and still stops retrying after %" PRIu64 " s.",
			  path->controller, present_s);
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
			      plan_text(plan, "--queue-size=%u", request->queue_size),
			      plan_text(plan, "--ctrl-loss-tmo=%d", request->loss_timeout_s)),
			NULL);
		add_host(request, plan);
		plan_add_words(plan, (const char *const *)request->more_options, NULL);
	}
	for (size_t i = 0; i < paths->count; i++)
		plan_loss_timeout(request, &paths->items[i], plan);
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
				"The target may grant smaller queues than requested, and an existing path keeps its queue size.",
				"%s has queues of %" PRIu64 " commands, not %u.", path->controller,
				path->queue_size, request->queue_size);
	}
}
