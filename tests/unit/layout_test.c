// SPDX-License-Identifier: MIT
/* Nodes with switches and sockets, which the lab's flat bus lacks. */
#include <errno.h>
#include <stdlib.h>

#include "array/creation.h"
#include "array/replacement.h"
#include "support.h"

#define MOST 64

static const struct layout_options usual = { "data", .set_size = 12, .copies = 2,
					     .spares = DEFAULT_SPARES, .chunk_kib = 512 };
static struct candidate drives[MOST];

static void put_drive(size_t i, unsigned int socket, unsigned int port)
{
	struct drive *drive = &drives[i].drive;

	drives[i] = (struct candidate){ .drive = { .size_bytes = 3840000000000,
						   .sector_bytes = 4096 } };
	text_append(drive->name, sizeof(drive->name), "nvme%zun1", i);
	text_append(drive->wwid, sizeof(drive->wwid), "eui.%zu", i);
	text_append(drive->route, sizeof(drive->route),
		    "pci0000:%u0/0000:%u0:0%u.0/0000:01:00.0/%02zx", socket, socket, port, i);
}

static struct layout lay_out(const struct layout_options *options, size_t count)
{
	struct layout layout;
	struct error error;

	if (layout_make(&layout, options, drives, count, &error))
		fail_msg("%zu drives: %s", count, error.text);
	return layout;
}

static size_t count_confined(const struct layout *layout)
{
	size_t confined = 0;

	for (size_t i = 0; i < layout->set_count; i++)
		for (uint32_t j = 0; j < layout->sets[i].member_count; j += 2)
			confined += !strcmp(layout->sets[i].drives[j].domain,
					    layout->sets[i].drives[j + 1].domain);
	return confined;
}

static bool has_note(const struct layout *layout, const char *id)
{
	struct plan plan = { 0 };
	bool has = false;

	layout_review(layout, &plan);
	for (size_t i = 0; i < plan.notes.count; i++)
		has |= !strcmp(plan.notes.items[i].id, id);
	plan_free(&plan);
	return has;
}

static void twenty_four_drives_are_twelve_ten_and_two_across_the_sockets(void **state)
{
	struct layout layout;

	(void)state;
	for (unsigned int i = 0; i < 24; i++)
		put_drive(i, i % 2, i % 4 / 2);
	layout = lay_out(&usual, 24);
	assert_int_equal(layout.set_count, 2);
	assert_int_equal(layout.sets[0].member_count, 12);
	assert_int_equal(layout.sets[1].member_count, 10);
	assert_int_equal(layout.sets[0].spare_count, 1);
	assert_int_equal(layout.sets[1].spare_count, 1);
	assert_int_equal(layout.sets[0].usable_bytes, 6 * 3840000000000);
	assert_int_equal(count_confined(&layout), 0);
	for (size_t i = 0; i < 2; i++)
		for (uint32_t j = 0; j < layout.sets[i].member_count; j += 2)
			assert_memory_not_equal(layout.sets[i].drives[j].drive.route,
						layout.sets[i].drives[j + 1].drive.route,
						strlen("pci0000:00"));
	assert_false(has_note(&layout, "mirror-in-one-domain"));
	layout_free(&layout);
}

static size_t largest_domain(const struct layout *layout, size_t *members)
{
	const struct candidate *all[MOST];
	size_t largest = 0;

	*members = 0;
	for (size_t i = 0; i < layout->set_count; i++)
		for (uint32_t j = 0; j < layout->sets[i].member_count; j++)
			all[(*members)++] = &layout->sets[i].drives[j];
	for (size_t i = 0; i < *members; i++) {
		size_t same = 0;

		for (size_t j = 0; j < *members; j++)
			same += !strcmp(all[i]->domain, all[j]->domain);
		largest = same > largest ? same : largest;
	}
	return largest;
}

static void check_any_node(size_t count, uint64_t *seed)
{
	unsigned int ports = 1 + (unsigned int)(random_next(seed) % 4);
	struct layout layout;
	size_t members, largest;
	struct token token;

	for (size_t i = 0; i < count; i++)
		put_drive(i, 0, (unsigned int)(random_next(seed) % ports));
	layout = lay_out(&usual, count);
	largest = largest_domain(&layout, &members);
	assert_int_equal(members + layout.spare_count, count);
	assert_true(count <= 4 || layout.spare_count >= layout.set_count);
	for (size_t i = 0; i < layout.set_count; i++)
		assert_in_range(layout.sets[i].member_count, 2, 12);
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < i; j++)
			assert_string_not_equal(drives[i].drive.wwid, drives[j].drive.wwid);
	/* No pairing can do better than this. */
	assert_int_equal(count_confined(&layout),
			 largest > members / 2 ? largest - members / 2 : 0);
	assert_int_equal(has_note(&layout, "mirror-in-one-domain"), largest > members / 2);

	/* They are in another order now, and after a boot they have other names. */
	token = layout_token(&layout);
	layout_free(&layout);
	for (size_t i = 0; i < count; i++)
		drives[i].drive.name[0] = 'x';
	layout = lay_out(&usual, count);
	assert_string_equal(layout_token(&layout).text, token.text);
	drives[count - 1].drive.wwid[0] = 'x';
	assert_string_not_equal(layout_token(&layout).text, token.text);
	layout_free(&layout);
}

static void mirrors_span_domains_as_far_as_any_pairing_can(void **state)
{
	uint64_t seed = 1;

	(void)state;
	for (size_t round = 0; round < 10; round++)
		for (size_t count = 2; count <= MOST; count++)
			check_any_node(count, &seed);
}

static void a_spare_fits_any_member_and_sector_sizes_must_agree(void **state)
{
	struct layout_options options = usual;
	struct layout layout;
	struct error error;

	(void)state;
	for (unsigned int i = 0; i < 5; i++)
		put_drive(i, 0, i);
	drives[1].drive.size_bytes *= 2;
	drives[2].drive.size_bytes *= 2;
	layout = lay_out(&usual, 5);
	assert_int_equal(drives[4].drive.size_bytes, 2 * 3840000000000);
	assert_true(has_note(&layout, "mixed-sizes"));
	layout_free(&layout);

	options.spares = 2;
	assert_int_equal(layout_make(&layout, &options, drives, 5, &error), -EINVAL);
	assert_error(error, "bad-layout", "--spares");
	options.spares = 4;
	assert_int_equal(layout_make(&layout, &options, drives, 5, &error), -EINVAL);
	assert_error(error, "bad-layout", "");
	drives[3].drive.sector_bytes = 512;
	assert_int_equal(layout_make(&layout, &usual, drives, 5, &error), -EINVAL);
	assert_error(error, "sector-size-mismatch", "");
}

static void two_paths_or_namespaces_of_one_drive_are_not_two_drives(void **state)
{
	struct drive a = { "nvme0n1", .number = 1, .identity.serial = "S1", .wwid = "eui.1" };
	struct drive b = { "nvme1n1", .number = 2, .identity.serial = "S1", .wwid = "eui.1" };
	struct error error;

	(void)state;
	assert_int_equal(write_check_distinct(&a, &b, &error), -EINVAL);
	assert_error(error, "same-drive", "");
	b.wwid[4] = '2';
	assert_int_equal(write_check_distinct(&a, &b, &error), -EINVAL);
	assert_error(error, "same-drive", "serial");
	b.identity.serial[1] = '2';
	assert_int_equal(write_check_distinct(&a, &b, &error), 0);
}

/* Users keep tokens in scripts and playbooks, so the text that is hashed must not change. */
static void tokens_stay_the_same_between_releases(void **state)
{
	struct replacement replacement = { .array_uuid = "5f2a", .old.identity.serial = "S1" };
	struct layout layout;

	(void)state;
	put_drive(0, 0, 0);
	put_drive(1, 0, 1);
	drives[1].contents = (struct contents){ .summary = "xfs", .digest = "0123456789ab" };
	layout = lay_out(&usual, 2);
	assert_string_equal(layout_token(&layout).text, "efcef69bd9a2");
	layout_free(&layout);

	replacement.new_drive = drives[0];
	assert_string_equal(replacement_token(&replacement).text, "d8989f7dcca0");
}

static void kernels_from_6_19_are_warned_of(void **state)
{
	static const char *const releases[] = { "5.14.0-570.el9", "6.2.0", "6.18.44", "6.19.0-rc1",
						"6.19",		  "7.0.1", "10.1" };

	(void)state;
	for (size_t i = 0; i < sizeof(releases) / sizeof(*releases); i++) {
		struct plan plan = { 0 };

		creation_note_kernel(releases[i], "data", &plan);
		assert_int_equal(plan.notes.count, i >= 3);
		plan_free(&plan);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(twenty_four_drives_are_twelve_ten_and_two_across_the_sockets),
		cmocka_unit_test(mirrors_span_domains_as_far_as_any_pairing_can),
		cmocka_unit_test(a_spare_fits_any_member_and_sector_sizes_must_agree),
		cmocka_unit_test(two_paths_or_namespaces_of_one_drive_are_not_two_drives),
		cmocka_unit_test(tokens_stay_the_same_between_releases),
		cmocka_unit_test(kernels_from_6_19_are_warned_of),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
