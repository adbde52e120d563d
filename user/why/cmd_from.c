// SPDX-License-Identifier: MIT
#include "why/cmd.h"
#include "why/saved.h"

static const struct operation *operation_at(const struct saved_operations *saved, guint index)
{
	return &g_array_index(saved->operations, struct operation, index);
}

static int write_timeline(const struct saved_operations *saved, const char *path,
			  struct error *error)
{
	uint64_t begin_ns = saved->summary.unix_ns;
	struct event_timeline timeline;
	struct output output = { 0 };
	int result = output_open_whole(&output, path, 0666, error);

	for (guint i = 0; i < saved->operations->len; i++)
		begin_ns = MIN(begin_ns, operation_at(saved, i)->unix_ns -
						 operation_at(saved, i)->root.duration_ns);
	if (!result) {
		event_timeline_begin(&timeline, output.stream, begin_ns);
		for (guint i = 0; i < saved->operations->len; i++)
			event_timeline_add(&timeline, operation_at(saved, i));
		event_timeline_end(&timeline);
	}
	return output_close(&output, result, error);
}

static int print_saved(struct invocation *invocation, const struct saved_operations *saved)
{
	const struct why_view *view = invocation->as_json ? &why_json_view : &why_text_view;
	size_t columns;
	int result = command_open_output(invocation, &columns);

	if (result)
		return result;
	for (guint i = 0; i < saved->operations->len; i++)
		view->print_operation(invocation->output.stream, operation_at(saved, i));
	view->print_summary(invocation->output.stream, &saved->summary);
	return command_flush(invocation);
}

int why_from_files(struct invocation *invocation, const struct why_options *options)
{
	const struct saved_choice choice = { options->choice.over_ns, options->choice.pids,
					     options->choice.pid_count, options->cgroup };
	struct saved_operations saved = { 0 };
	int result = 0;

	for (size_t i = 0; i < options->saved.count && !result; i++)
		result = saved_operations_read(&saved, options->saved.items[i], &choice,
					       &invocation->error);
	if (result)
		goto out;
	for (size_t i = 0; i < saved.notes.count; i++)
		say(saved.notes.items[i]);
	saved_operations_join(&saved);
	saved_operations_sort(&saved);
	if (options->timeline_path)
		result = write_timeline(&saved, options->timeline_path, &invocation->error);
	if (!result)
		result = print_saved(invocation, &saved);
out:
	saved_operations_free(&saved);
	return result;
}
