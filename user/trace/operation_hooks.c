// SPDX-License-Identifier: MIT
#include "trace/operation_hooks.h"

#include <bpf/libbpf.h>

#include "file.skel.h"
#include "model/syscalls.h"
#include "sys/access.h"
#include "trace/hook_object.h"
#include "trace/kernel_features.h"
#include "why.skel.h"
#include "why_initiator.skel.h"
#include "why_target.skel.h"

/* The programs of bpf/operation.bpf.h, which each object that includes it has by these names. */
static struct bpf_program *program_named(const struct hook *hook, const char *name)
{
	return bpf_object__find_program_by_name(hook->programs.object, name);
}

/*
 * If the kernel itself lacks the point, libbpf searches the modules. Without CAP_SYS_ADMIN that
 * gives EPERM once, and then ESRCH. A point in a module may then exist, and attaching says why not.
 */
static bool may_have_point(const struct hook *hook, struct bpf_program *program, const char *point)
{
	const int result = bpf_program__set_attach_target(program, 0, point);

	if (result != -ESRCH && result != -EPERM)
		return true;
	return hook_kinds[hook->id].module && !access_has(CAP_SYS_ADMIN);
}

/* Returns false if the kernel lacks its tracepoints. */
static bool use_io_uring(struct hook *hook)
{
	struct bpf_program *submitted = program_named(hook, "uring_submitted");
	const char *point = "io_uring_submit_req";

	if (!may_have_point(hook, submitted, point))
		point = kernel_features()->has_current_io_uring ? "io_uring_submit_sqe" : NULL;
	if (!point) {
		strings_add(&hook->missing,
			    "io_uring is not traced: that needs Linux 6.0, with CONFIG_IO_URING");
		return false;
	}
	use(hook, program_named(hook, "uring_completed"));
	use_on(hook, submitted, point);
	return true;
}

static void use_syscalls(struct hook *hook)
{
	use(hook, program_named(hook, "syscall_left"));
	use(hook, program_named(hook, "syscall_entered"));
}

/*
 * Uses all of the programs, or none if the kernel lacks one's function. `names` ends with NULL.
 * `without` says what is then missing.
 */
static void use_functions(struct hook *hook, const char *const *names, const char *without)
{
	for (const char *const *name = names; *name; name++) {
		struct bpf_program *program = program_named(hook, *name);
		const char *function = strchr(bpf_program__section_name(program), '/') + 1;
		struct error warning;

		if (may_have_point(hook, program, function))
			continue;
		error_set_text(&warning, "%s: this kernel has no function %s", without, function);
		strings_add(&hook->missing, warning.text);
		return;
	}
	for (const char *const *name = names; *name; name++)
		use(hook, program_named(hook, *name));
}

#define PROGRAMS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static void use_request_functions(struct hook *hook)
{
	use_functions(hook, PROGRAMS("uring_finished"),
		      "io_uring is timed until the application takes the result");
	use_functions(hook, PROGRAMS("aio_ended", "aio_read_began", "aio_write_began"),
		      "libaio is not traced");
	use_functions(hook, PROGRAMS("aio_fsync_ended", "aio_fsync_runs", "aio_fsync_began"),
		      "libaio's fsync is not traced");
}

static int open_file_object(struct hook *hook, const struct hook_context *context)
{
	OPEN_OBJECT(file);
	bpf->rodata->syscalls = syscall_table();
	bpf->rodata->has_selection = context->has_selection;
	return 0;
}

int open_file(struct hook *hook, const struct hook_context *context)
{
	const int result = open_file_object(hook, context);

	if (result)
		return result;
	use_syscalls(hook);
	use_io_uring(hook);
	return 0;
}

int open_file_functions(struct hook *hook, const struct hook_context *context)
{
	const int result = open_file_object(hook, context);

	if (result)
		return result;
	use_request_functions(hook);
	return share_maps_of(context->hooks[HOOK_FILE], hook);
}

static int open_why_object(struct hook *hook, const struct hook_context *context)
{
	OPEN_OBJECT(why);
	bpf->rodata->syscalls = syscall_table();
	bpf->rodata->settings = *context->why;
	return 0;
}

int open_why(struct hook *hook, const struct hook_context *context)
{
	const int result = open_why_object(hook, context);
	const struct why_bpf *bpf = hook->object;

	if (result)
		return result;
	use(hook, bpf->progs.request_ended);
	use(hook, bpf->progs.bio_ended);
	use(hook, bpf->progs.bio_arrived);
	use(hook, bpf->progs.bio_passed_on);
	use(hook, bpf->progs.task_woken);
	use(hook, bpf->progs.task_switched);
	use_syscalls(hook);
	if (use_io_uring(hook))
		use(hook, bpf->progs.uring_handed_over);
	use(hook, bpf->progs.visit_task);
	programs_add_unattached(&hook->programs, bpf->progs.why_answer);
	return 0;
}

int open_why_functions(struct hook *hook, const struct hook_context *context)
{
	const int result = open_why_object(hook, context);

	if (result)
		return result;
	use_functions(hook, PROGRAMS("bio_throttled"), "waits for io.max are unexplained");
	use_functions(hook, PROGRAMS("direct_io_finished", "direct_io_finishes"),
		      "waits after an asynchronous direct write are unexplained");
	use_request_functions(hook);
	return share_maps_of(context->hooks[HOOK_WHY], hook);
}

int open_why_initiator(struct hook *hook, const struct hook_context *context)
{
	OPEN_OBJECT(why_initiator);
	bpf->rodata->settings = *context->why;
	use(hook, bpf->progs.command_ended);
	use(hook, bpf->progs.command_prepared);
	programs_add_unattached(&hook->programs, bpf->progs.answer_sent_command);
	return share_maps_of(context->hooks[HOOK_WHY], hook);
}

int open_why_target(struct hook *hook, const struct hook_context *context)
{
	OPEN_OBJECT(why_target);
	bpf->rodata->settings = *context->why;
	use(hook, bpf->progs.command_completed);
	use(hook, bpf->progs.command_parsed);
	programs_add_unattached(&hook->programs, bpf->progs.answer_received_command);
	return share_maps_of(context->hooks[HOOK_WHY], hook);
}

int open_why_target_functions(struct hook *hook, const struct hook_context *context)
{
	OPEN_OBJECT(why_target);
	bpf->rodata->settings = *context->why;
	use_functions(hook, PROGRAMS("worker_stopped", "worker_started", "data_arrived"),
		      "the target's waits in its sockets are not measured");
	use_functions(hook, PROGRAMS("command_answered"),
		      "the target's time to send an answer is not measured");
	return share_maps_of(context->hooks[HOOK_WHY_TARGET], hook);
}
