// SPDX-License-Identifier: MIT
#include "fabric/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <uuid.h>

#include "fabric/path_keys.h"
#include "fabric/target_keys.h"
#include "sys/sysfs.h"
#include "tune/tuning.h"

#define KERNEL_LOSS_TIMEOUT_S 600
#define GENERATED_NQN_PREFIX "nqn.2014-08.org.nvmexpress:uuid:"

void path_requests_add(struct path_requests *requests, const struct path_request *request)
{
	struct path_request copy = *request;

	copy.options = (struct strings){ 0 };
	for (size_t i = 0; i < request->options.count; i++)
		strings_add(&copy.options, request->options.items[i]);
	requests->items = g_renew(struct path_request, requests->items, requests->count + 1);
	requests->items[requests->count++] = copy;
}

void path_requests_free(struct path_requests *requests)
{
	for (size_t i = 0; i < requests->count; i++)
		strings_free(&requests->items[i].options);
	g_free(requests->items);
	*requests = (struct path_requests){ 0 };
}

static struct path read_text(const char *path)
{
	struct path value;

	sysfs_read(AT_FDCWD, path, value.text, sizeof(value.text));
	return value;
}

struct path path_request_host(const struct path_request *request)
{
	return request->host_nqn[0] ? path_of("%s", request->host_nqn)
				    : read_text("/etc/nvme/hostnqn");
}

bool sources_equal(const char *a, const char *b)
{
	struct fabric_address first, second;
	struct error ignored;

	return !strcmp(a, b) || (!fabric_address_parse(a, &first, &ignored) &&
				 !fabric_address_parse(b, &second, &ignored) &&
				 endpoint_equals(&first.endpoint, &second.endpoint));
}

static bool leads_to_target(const struct path_request *request, const struct fabric_path *path)
{
	return !strcmp(path->nqn, request->nqn) && !g_str_has_prefix(path->state, "deleting") &&
	       fabric_address_is(&request->target, &path->endpoint, path->zone);
}

bool path_request_matches(const struct path_request *request, const struct fabric_path *path)
{
	const struct path host = path_request_host(request);

	return leads_to_target(request, path) &&
	       (host.text[0] ? !strcmp(host.text, path->host_nqn)
			     : g_str_has_prefix(path->host_nqn, GENERATED_NQN_PREFIX)) &&
	       (!request->host_id[0] || !strcmp(request->host_id, path->host_id)) &&
	       (!request->source[0] || sources_equal(request->source, path->source)) &&
	       (!request->interface[0] || !strcmp(request->interface, path->interface));
}

const struct fabric_path *path_request_find(const struct path_request *request,
					    const struct fabric_paths *paths)
{
	for (size_t i = 0; i < paths->count; i++)
		if (path_request_matches(request, &paths->items[i]))
			return &paths->items[i];
	return NULL;
}

/* The kernel requires a host NQN to keep one id on every path. Empty if nvme-cli is to choose. */
static struct path choose_host_id(const struct path_request *request,
				  const struct fabric_paths *paths, struct plan *plan)
{
	const struct path host = path_request_host(request);
	struct path id = path_of("%s", request->host_id);
	uuid_t uuid;

	for (size_t i = 0; i < paths->count; i++) {
		const struct fabric_path *path = &paths->items[i];
		const bool is_same_host = host.text[0] && !strcmp(path->host_nqn, host.text);

		if (request->host_id[0] && host.text[0] &&
		    is_same_host != !strcmp(path->host_id, request->host_id))
			plan_refuse(
				plan, -EEXIST, "path-differs",
				"%s is connected as %s with the id %s, and a host's NQN and id must always go together",
				path->controller, path->host_nqn, path->host_id);
		if (is_same_host && !id.text[0])
			id = path_of("%s", path->host_id);
	}
	if (!id.text[0] && !strcmp(host.text, read_text("/etc/nvme/hostnqn").text))
		id = read_text("/etc/nvme/hostid");
	if (id.text[0] || !host.text[0])
		return id;
	/* As nvme-cli does. */
	if (g_str_has_prefix(host.text, GENERATED_NQN_PREFIX) &&
	    !uuid_parse(host.text + strlen(GENERATED_NQN_PREFIX), uuid))
		return path_of("%s", host.text + strlen(GENERATED_NQN_PREFIX));
	uuid_generate_sha1(uuid, *uuid_get_template("url"), host.text, strlen(host.text));
	uuid_unparse_lower(uuid, id.text);
	return id;
}

/* Without NVMe multipath, each path would be a disk of its own. */
static void check_multipath(const struct path_requests *requests, struct plan *plan)
{
	if (!sysfs_exists(AT_FDCWD, "/sys/module/nvme_core") ||
	    !strcmp(read_text("/sys/module/nvme_core/parameters/multipath").text, "Y"))
		return;
	for (size_t i = 1; i < requests->count; i++)
		if (!strcmp(requests->items[i - 1].nqn, requests->items[i].nqn))
			plan_refuse(
				plan, -ENOTSUP, "kernel-feature-missing",
				"several paths need the kernel's NVMe multipath: boot with nvme_core.multipath=Y");
}

static bool passes_loss_timeout(const struct path_request *request)
{
	for (size_t i = 0; i < request->options.count; i++)
		if (g_str_has_prefix(request->options.items[i], "--ctrl-loss-tmo"))
			return true;
	return false;
}

/* For an existing path. Without --ctrl-loss-tmo, only the kernel's default value is replaced. */
static void plan_loss_timeout(const struct path_request *request, const struct fabric_path *path,
			      struct plan *plan)
{
	const char *file = plan_copy(plan, fabric_path_file(path, "ctrl_loss_tmo").text);
	const uint64_t wanted_s = (uint64_t)request->loss_timeout_s;
	uint64_t delay_s, present_s;
	bool is_limited = !sysfs_read_u64(AT_FDCWD, file, &present_s);

	sysfs_read_u64(AT_FDCWD, fabric_path_file(path, "reconnect_delay").text, &delay_s);
	if (!delay_s || (!request->is_loss_timeout_given &&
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

static void plan_path(const struct path_request *request, const struct fabric_paths *paths,
		      struct plan *plan)
{
	const struct fabric_path *present = path_request_find(request, paths);
	const struct path host_id = choose_host_id(request, paths, plan);
	bool has_sibling = false;

	for (size_t i = 0; i < paths->count && !present; i++)
		has_sibling |= leads_to_target(request, &paths->items[i]);
	connection_add_step(request, host_id.text, has_sibling, plan);
	if (!present)
		return;
	plan->steps[plan->count - 1].outcome = OUTCOME_UNCHANGED;
	plan_loss_timeout(request, present, plan);
	if (strcmp(present->state, "live") != 0)
		plan_note(plan, "path-down", SEVERITY_WARNING, present->controller,
			  "Check the link, the target and its filter.",
			  "The path to %s exists, but is %s.",
			  fabric_address_format(&request->target).text, present->state);
}

void connection_plan(const struct path_requests *requests, const struct fabric_paths *paths,
		     struct plan *plan)
{
	bool has_tls = false;

	check_multipath(requests, plan);
	if (requests->count && !sysfs_exists(AT_FDCWD, "/sys/module/nvme_tcp"))
		plan_add_run(plan, &(struct step){ .id = "module", .subject = "nvme-tcp" },
			     WORDS("modprobe", "nvme-tcp"), NULL);
	for (size_t i = 0; i < requests->count; i++) {
		plan_path(&requests->items[i], paths, plan);
		has_tls |= requests->items[i].keys[KEY_TLS][0];
	}
	if (has_tls)
		keys_review_tlshd(plan);
}

void connection_plan_settings(const struct path_requests *requests,
			      const struct fabric_paths *paths, struct plan *plan)
{
	const size_t first = plan->count;
	struct strings subsystems = { 0 };

	for (size_t i = 0; i < requests->count; i++) {
		const struct path_request *request = &requests->items[i];
		const struct fabric_path *path = path_request_find(request, paths);

		if (!path)
			continue;
		path_keys_hide(path, plan);
		if (request->policy[0] && !strings_contain(&subsystems, path->subsystem))
			plan_path_policy(plan, path->subsystem, request->policy);
		strings_add(&subsystems, path->subsystem);
		if (path->queue_size != request->queue_size)
			plan_note(
				plan, "queue-size", SEVERITY_INFO, path->controller,
				"The target may grant smaller queues than requested, and an existing path keeps its queue size.",
				"%s has queues of %" PRIu64 " commands, not %u.", path->controller,
				path->queue_size, request->queue_size);
	}
	plan_make_extra(plan, first);
	strings_free(&subsystems);
}
