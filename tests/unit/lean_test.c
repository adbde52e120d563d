// SPDX-License-Identifier: MIT
/*
 * Every kernel that we can boot stamps every disk, so the inspector's answer is replaced at link
 * time. The rest is the real tracer, on this machine's kernel.
 */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "support.h"
#include "trace/tracer.h"

bool __wrap_inspector_finds_no_stamps(struct inspector *inspector, const struct host *host,
				      const struct disk *disk);

bool __wrap_inspector_finds_no_stamps(struct inspector *inspector, const struct host *host,
				      const struct disk *disk)
{
	(void)inspector;
	(void)host;
	return strcmp(disk->name, "bare") == 0;
}

static char coverage_warnings[2048];

static void remember_coverage_warning(const char *gap)
{
	text_append(coverage_warnings, sizeof(coverage_warnings), "%s\n", gap);
}

static void add_disk(const char *root, const char *name, const char *diskseq)
{
	static const char *const attributes[] = { "diskseq", "size", "mq/0/nr_tags" };
	char path[64];

	for (size_t i = 0; i < 3; i++) {
		snprintf(path, sizeof(path), "sys/block/%s/%s", name, attributes[i]);
		tree_write(root, path, i ? "128" : diskseq);
	}
}

static int open_lean(const char *root, const char *named, struct error *error)
{
	struct selection selection = { 0 };
	struct tracer *tracer = NULL;
	struct host host;
	const struct tracer_options options = { &host, &selection,
						BIT(FEATURE_LEAN) | BIT(STAGE_DEVICE),
						.report_coverage_warning =
							remember_coverage_warning };
	int result = host_open(&host, root, error);

	if (named)
		strings_add(&selection.names, named);
	if (!result)
		result = tracer_open(&tracer, &options, error);
	tracer_close(tracer);
	selection_free(&selection);
	host_close(&host);
	return result;
}

static void a_disk_without_stamps_is_refused_if_named_or_alone_and_otherwise_left_out(void **root)
{
	struct error error;

	if (geteuid()) {
		print_message("# loading BPF programs needs root\n");
		skip();
	}
	add_disk(*root, "bare", "4000000001");
	assert_int_equal(open_lean(*root, NULL, &error), -EOPNOTSUPP);
	assert_error(error, "untraceable-device", "bare");

	add_disk(*root, "stamped", "4000000002");
	assert_int_equal(open_lean(*root, "bare", &error), -EOPNOTSUPP);
	assert_int_equal(open_lean(*root, NULL, &error), 0);
	assert_contains(coverage_warnings, "not tracing bare: the kernel records no issue times");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			a_disk_without_stamps_is_refused_if_named_or_alone_and_otherwise_left_out,
			tree_setup, tree_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
