// SPDX-License-Identifier: MIT
#include <errno.h>

#include "fabric/psk.h"
#include "support.h"
#include "sys/target_tls.h"
#include "util/array_size.h"

/* The bytes from 0 to 31, and from 0 to 47, with their checksums. */
#define SHORT "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh+KfiaR:"
#define LONG "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8gISIjJCUmJygpKissLS4vcSEgBQ==:"
#define KEY "DHHC-1:00:" SHORT
#define OTHER_KEY "DHHC-1:02:" LONG

/* The expected keys are from OpenSSL's TLS13-KDF. */
static void tls_keys_are_derived_as_the_standard_says(void **state)
{
	static const char *const cases[][2] = {
		{ TLS_PREFIX "00:" SHORT,
		  "18cb373c3f15c5978a0bab26bfbb5e5dbb12ce4dbfcc26343139376fe5ecc811 NVMe1R01 nqn.h nqn.s 551kXlBWB1lEkkwAd2foTvCDvwcDbLHJsQ4PObPveN0=" },
		{ TLS_PREFIX "01:" SHORT,
		  "78a0482604123b3474dd5f465fc4561b8b6d14103341d12d6401f08d5fee269c NVMe1R01 nqn.h nqn.s lSY7u2wIUAn+oR1c/hzNM+l0Kn5nw8L1BNsRMH92vM8=" },
		{ TLS_PREFIX "02:" LONG,
		  "5a141a7333aae7b9110c9cbeafd4a2c8c41a8e455789e8d12198ac4b7abbf6b5ae5abfba501a4a18591fde78f3368840 NVMe1R02 nqn.h nqn.s PVsvi3/H6plhkGjb9NxbC6GbDvpo449l5cIiHqsVtecRPMTQAKkcvOdQrGVV3iqT" },
		{ TLS_PREFIX "01:" LONG,
		  "ed3f97a0005a651c8a94b7a224d94b59762cfddddc33e3b0fcd2f22fc99eefd6ec79116a5694aa194e16468628367a76 NVMe1R02 nqn.h nqn.s z1ZWp5mfog106AS26PkOxOkWo6B2jn0+d/KmCmwaxV3AcA72u/eoa27p2Q4sYXQQ" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct path key = psk_derive(cases[i][0], "nqn.h", "nqn.s", PSK_STANDARD);

		assert_string_equal(key.text, cases[i][1]);
		assert_true(tls_key_is_for(key.text, "nqn.h", "nqn.s"));
		assert_false(tls_key_is_for(key.text, "nqn.h", "nqn."));
	}
}

/* As `nvme check-tls-key --identity 1` of nvme-cli 2.13 prints them. */
static void the_other_derivation_has_the_identities_of_nvme_cli(void **state)
{
	const struct path first =
		psk_derive(TLS_PREFIX "01:" SHORT, "nqn.h", "nqn.s", PSK_UNPREFIXED);
	const struct path second =
		psk_derive(TLS_PREFIX "02:" LONG, "nqn.h", "nqn.s", PSK_UNPREFIXED);

	(void)state;
	assert_string_equal(tls_key_identity(first.text),
			    "NVMe1R01 nqn.h nqn.s II11MZe3B9aJHMWGb0x7yP5YLcPFgbqEHTIi1DBpab0=");
	assert_string_equal(
		tls_key_identity(second.text),
		"NVMe1R02 nqn.h nqn.s BZ5u7ztfH9dZG0zUlx3GvZCTimdBptT7sC2KUm23UAPm2Lp+Ea1C2sJ1gEAiVMye");
}

static int read_text(const char *root, const char *text, struct key_file *file, struct error *error)
{
	static struct path path;

	path = path_of("%s/keys", root);
	tree_write(root, "keys", text);
	return key_file_read(path.text, KEY_DHCHAP, file, error);
}

static void a_key_alone_is_for_one_host_only(void **root)
{
	struct key_file file;
	struct error error;

	assert_int_equal(read_text(*root, "\xef\xbb\xbf  \"" KEY "\" \r\n\r\n", &file, &error), 0);
	assert_string_equal(key_file_find(&file, "nqn.a", true, &error), KEY);
	assert_null(key_file_find(&file, "nqn.a", false, &error));
	assert_error(error, "key-missing", "keys");
	key_file_free(&file);
}

static void a_list_must_name_each_host(void **root)
{
	static const char text[] =
		"# rack 7\rnqn.a\t" KEY " # db\rnqn.ab = " OTHER_KEY "\rnqn.c,None";
	struct key_file file;
	struct error error;

	assert_int_equal(read_text(*root, text, &file, &error), 0);
	assert_string_equal(key_file_find(&file, "nqn.a", false, &error), KEY);
	assert_string_equal(key_file_find(&file, "nqn.ab", true, &error), OTHER_KEY);
	assert_string_equal(key_file_find(&file, "nqn.c", false, &error), "");
	assert_null(key_file_find(&file, "nqn.d", true, &error));
	assert_error(error, "key-missing", "nqn.d");
	key_file_free(&file);
}

static void an_error_has_its_line_and_no_part_of_a_key(void **root)
{
	static const char *const cases[][2] = {
		{ "# nothing\n", "keys" },
		{ "none\n", "keys:1:" },
		{ KEY "\r\n" OTHER_KEY, "keys:2:" },
		{ "nqn.a " KEY "\n" OTHER_KEY, "keys:2:" },
		{ "nqn.a " KEY "\n\nnqn.a " OTHER_KEY, "keys:3:" },
		{ "nqn.a " KEY " " OTHER_KEY, "keys:1:" },
		{ KEY " nqn.a", "keys:1:" },
		{ TLS_PREFIX "01:" SHORT, DHCHAP_PREFIX },
		{ "DHHC-1:04:" SHORT, "hash" },
		{ "DHHC-1:", "hash" },
		{ "DHHC-1:00::", "length" },
		{ "DHHC-1:00:AAECAwQFBgcICQoLDA0ODxAR", "cut short" },
		{ "DHHC-1:00:AAECAwQFBgcICQoLDA0ODxAR:", "length" },
		{ "DHHC-1:00:AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh+KfiaS:", "checksum" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct key_file file;
		struct error error;

		assert_int_equal(read_text(*root, cases[i][0], &file, &error), -EINVAL);
		assert_error(error, "bad-key", cases[i][1]);
		assert_null(strstr(error.text, "AAEC"));
		key_file_free(&file);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tls_keys_are_derived_as_the_standard_says),
		cmocka_unit_test(the_other_derivation_has_the_identities_of_nvme_cli),
		cmocka_unit_test_setup_teardown(a_key_alone_is_for_one_host_only, tree_setup,
						tree_teardown),
		cmocka_unit_test_setup_teardown(a_list_must_name_each_host, tree_setup,
						tree_teardown),
		cmocka_unit_test_setup_teardown(an_error_has_its_line_and_no_part_of_a_key,
						tree_setup, tree_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
