// SPDX-License-Identifier: MIT
#include "filter_fixture.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/pkt_cls.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "filter/policy_file.h"
#include "filter/tables.h"
#include "support.h"

static struct error error;

static void must(int result)
{
	if (result < 0)
		fail_msg("%s", error.text);
}

int fixture_setup(void **fixture)
{
	cpu_set_t one;

	/* What the program remembers is per CPU. */
	CPU_ZERO(&one);
	CPU_SET((size_t)sched_getcpu(), &one);
	*fixture = g_new0(struct fixture, 1);
	return sched_setaffinity(0, sizeof(one), &one);
}

int fixture_teardown(void **state)
{
	struct fixture *fixture = *state;

	counts_free(&fixture->counts);
	program_close(&fixture->program);
	g_free(fixture);
	return 0;
}

void fixture_load(struct fixture *fixture, enum buffering buffering)
{
	if (program_check_privilege(&error) || buffering < program_buffering())
		skip();
	must(program_load_xdp(&fixture->program, buffering, NULL, &error));
}

void fixture_load_tc(struct fixture *fixture)
{
	if (program_check_privilege(&error))
		skip();
	must(program_load(&fixture->program, PROGRAM_TC, NULL, &error));
}

void fixture_install(struct fixture *fixture, enum filter_slot slot, const char *policy,
		     bool enforce, uint64_t expires_ns)
{
	const struct filter_settings settings = { .expires_ns = expires_ns,
						  .serial = ++fixture->serial,
						  .enforce = enforce };
	struct policy parsed = { 0 };
	g_autofree char *text = g_strdup(policy);
	int tables;

	must(policy_read_text(text, "policy", &parsed, &error));
	tables = tables_create(&parsed, &settings, &error);
	must(tables);
	must(tables_install(fixture->program.maps[MAP_SLOTS], slot, tables, &error));
	close(tables);
	policy_free(&parsed);
}

void fixture_remove_index(struct fixture *fixture)
{
	struct filter_settings settings;
	const int map =
		tables_open(fixture->program.maps[MAP_SLOTS], FILTER_SLOT_CURRENT, &settings);
	struct filter_tables *tables =
		mmap(NULL, sizeof(*tables), PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);

	assert_ptr_not_equal(tables, MAP_FAILED);
	assert_int_not_equal(tables->index_at, 0);
	memset((char *)tables + tables->index_at, 0, sizeof(struct filter_index));
	tables->index_at = 0;
	munmap(tables, sizeof(*tables));
	close(map);
}

static uint32_t run_once(const struct fixture *fixture, const struct frame *frame, uint32_t linear)
{
	struct xdp_md context = { .data_end = linear };
	LIBBPF_OPTS(bpf_test_run_opts, run, .data_in = frame->bytes,
		    .data_size_in = (__u32)frame->size);
	int result = -EINVAL;

	if (linear && linear < frame->size) {
		run.ctx_in = &context;
		run.ctx_size_in = sizeof(context);
		result = bpf_prog_test_run_opts(fixture->program.fd, &run);
		run.ctx_in = NULL;
		run.ctx_size_in = 0;
	}
	if (result == -EINVAL)
		result = bpf_prog_test_run_opts(fixture->program.fd, &run);
	assert_int_equal(result, 0);
	return run.retval;
}

struct judgement fixture_run(struct fixture *fixture, const struct frame *frame, uint32_t linear)
{
	const struct filter_counters before = fixture->totals;
	uint32_t action = run_once(fixture, frame, linear);
	struct judgement judgement = { 0 };
	uint64_t frames = 0, bytes = 0;

	must(counts_read_totals(fixture->program.maps, &fixture->totals, &error));
	for (enum filter_reason reason = 0; reason < FILTER_REASONS; reason++) {
		for (enum filter_verdict verdict = 0; verdict < FILTER_VERDICTS; verdict++) {
			const struct filter_tally *old = &before.tallies[reason][verdict];
			const struct filter_tally *new = &fixture->totals.tallies[reason][verdict];

			frames += new->frames - old->frames;
			bytes += new->bytes - old->bytes;
			if (new->frames != old->frames)
				judgement = (struct judgement){ reason, verdict };
		}
	}
	assert_int_equal(frames, 1);
	assert_int_equal(bytes, frame->size);
	if (fixture->program.tc_object)
		assert_int_equal((int32_t)action, judgement.verdict == VERDICT_DROPPED
							  ? TC_ACT_SHOT
							  : TC_ACT_UNSPEC);
	else
		assert_int_equal(action,
				 judgement.verdict == VERDICT_DROPPED ? XDP_DROP : XDP_PASS);
	return judgement;
}

struct judgement fixture_send(struct fixture *fixture, const struct packet *packet)
{
	static struct frame frame;

	frame_build(&frame, packet);
	return fixture_run(fixture, &frame, 0);
}

const struct filter_counts *fixture_counts(struct fixture *fixture)
{
	counts_free(&fixture->counts);
	must(counts_read(fixture->program.maps, &fixture->counts, &error));
	return &fixture->counts;
}

struct in6_addr address_of(const char *text)
{
	struct in6_addr address = { 0 };

	must(address_parse(text, &address, &error));
	return address;
}
