// SPDX-License-Identifier: MIT
/* Reclaiming rows and checking coverage. The maps are real, and the tests write them in place of
 * the BPF programs. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <unistd.h>

#include "bpf/submit.h"
#include "support.h"
#include "trace/coverage.h"
#include "util/file.h"

#define GONE_DISKSEQ 99

struct fixture {
	struct host host;
	struct selection selection;
	struct traced_disks traced;
	struct details details;
	union detail_row *rows;
};

static void fixture_open(struct fixture *fixture, const char *root, uint32_t features)
{
	struct error error;
	uint32_t count;

	if (geteuid()) {
		print_message("# creating BPF maps needs root\n");
		skip();
	}
	*fixture = (struct fixture){ .traced = { .selection = &fixture->selection,
						 .features = features } };
	tree_write(root, "sys/block/other/diskseq", "1");
	assert_int_equal(host_open(&fixture->host, root, &error), 0);
	assert_int_equal(store_open(&fixture->traced.store, features, UINT64_MAX, &error), 0);
	fixture->rows = (union detail_row *)store_details(fixture->traced.store, &count);
}

static void fixture_close(struct fixture *fixture)
{
	details_free(&fixture->details);
	store_close(fixture->traced.store);
	host_close(&fixture->host);
}

static int map_fd(const struct fixture *fixture, const char *name)
{
	return bpf_object__find_map_fd_by_name(store_object(fixture->traced.store), name);
}

/* Does what add_detail() does, except that a row that loses the race is not queued as free. */
static uint32_t add_row(struct fixture *fixture, enum stage stage, uint32_t diskseq)
{
	const struct detail_key key = { .diskseq = diskseq,
					.stage = (__u8)stage,
					.queue = ANY_QUEUE };
	uint32_t row = FIRST_FREE_DETAIL + (uint32_t)fixture->rows[0].rows_taken++;

	fixture->rows[row].key = key;
	if (!bpf_map_update_elem(map_fd(fixture, "detail_index"), &key, &row, BPF_NOEXIST))
		fixture->rows[0].rows_in_use++;
	return row;
}

/* It takes two checks to find a row idle. */
static void reclaim(struct fixture *fixture)
{
	for (int check = 0; check < 2; check++) {
		details_name_new(&fixture->details, &fixture->host, &fixture->traced);
		fixture->details.reclaimed_ns = 0;
		assert_int_equal(
			details_reclaim(&fixture->details, &fixture->host, &fixture->traced), 0);
	}
}

static void a_row_that_cannot_be_removed_from_the_index_is_not_freed(void **root)
{
	struct fixture fixture;

	fixture_open(&fixture, *root, BIT(STAGE_DEVICE) | BY_SIZE);
	fixture.rows[add_row(&fixture, STAGE_DEVICE, GONE_DISKSEQ)].histogram.buckets[0]++;
	assert_int_equal(bpf_map_freeze(map_fd(&fixture, "detail_index")), 0);
	reclaim(&fixture);
	assert_int_equal(fixture.rows[0].rows_in_use, 1);
	fixture_close(&fixture);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			a_row_that_cannot_be_removed_from_the_index_is_not_freed, tree_setup,
			tree_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
