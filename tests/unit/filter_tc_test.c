// SPDX-License-Identifier: MIT
/* The filter's place among other programs at tc ingress, on `lo` of a new network namespace. */
#include <bpf/bpf.h>
#include <linux/pkt_cls.h>
#include <sched.h>
#include <sys/mount.h>

#include "filter/running.h"
#include "filter/tc.h"
#include "support.h"
#include "util/array_size.h"
#include "util/auto_close.h"

static struct error error;

static int load_other(void)
{
	const struct bpf_insn code[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = TC_ACT_OK },
					 { .code = BPF_JMP | BPF_EXIT } };

	return bpf_prog_load(BPF_PROG_TYPE_SCHED_CLS, "other", "MIT", code, ARRAY_SIZE(code), NULL);
}

static void reopen(struct running *running, size_t link_count)
{
	running_close(running);
	assert_int_equal(running_open_links(running, DEFAULT_PIN_DIR, PINS_CREATE, &error), 0);
	assert_int_equal(running->links.count, link_count);
}

static void a_program_in_front_is_noticed_and_the_filter_goes_first_again(void **state)
{
	auto_close int other = load_other();
	auto_close int other_link = -1;
	struct links plan = { 0 };
	struct running running;
	struct program program;

	(void)state;
	if (program_check_privilege(&error))
		skip();
	assert_int_equal(unshare(CLONE_NEWNS | CLONE_NEWNET), 0);
	assert_int_equal(mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
	assert_int_equal(mount("bpf", "/sys/fs/bpf", "bpf", 0, NULL), 0);
	assert_int_equal(program_load(&program, PROGRAM_TC, NULL, &error), 0);
	assert_int_equal(running_open_links(&running, DEFAULT_PIN_DIR, PINS_CREATE, &error), 0);
	assert_int_equal(pins_reset(&running.pins, &error), 0);
	links_add(&plan, (struct link){ *nics_find(&running.nics, "lo"), HOOK_TC, .fd = -1 });
	assert_int_equal(links_attach(&plan, &running.pins,
				      (int[PROGRAM_KINDS]){ [PROGRAM_TC] = program.fd }, &error),
			 0);
	links_close(&plan);
	reopen(&running, 1);
	assert_true(links_are_first(&running.links));

	/* Without tcx, it would take the filter's own handle. The guest tests that kind. */
	if (!running.links.items[0].is_classic_tc) {
		other_link = tc_attach(&running.links.items[0].nic, other, &error);
		assert_true(other_link >= 0);
		reopen(&running, 1);
		assert_int_equal(running.links.items[0].programs_before, 1);
		assert_int_equal(links_put_first(&running.links, &running.pins, &error), 0);
		reopen(&running, 1);
		assert_true(links_are_first(&running.links));
	}
	assert_int_equal(link_detach(&running.links.items[0], &running.pins, &error), 0);
	reopen(&running, 0);
	assert_int_equal(running_check_absent(&running, &error), 0);
	running_close(&running);
	program_close(&program);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_program_in_front_is_noticed_and_the_filter_goes_first_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
