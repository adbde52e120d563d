// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "export/encoding.h"
#include "export/headers.h"
#include "export/listener.h"
#include "exposition.pb-c.h"
#include "support.h"
#include "util/array_size.h"
#include "util/text.h"

#define PROTOBUF \
	"application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited"

static char written[1 << 16];

static size_t write_out(struct metrics *metrics)
{
	int fd = memfd_create("scrape", MFD_CLOEXEC);
	ssize_t size;

	assert_int_equal(metrics_write(metrics, fd), 0);
	size = pread(fd, written, sizeof(written) - 1, 0);
	assert_in_range(size, 1, sizeof(written) - 2);
	written[size] = '\0';
	close(fd);
	metrics_free(metrics);
	return (size_t)size;
}

static void text_keeps_families_together_numbers_exact_and_labels_text(void **state)
{
	const struct labels odd = labels_with(NULL, "model", "a\"} 1\n# \\n");
	struct metrics metrics = { .format = FORMAT_TEXT };

	(void)state;
	metrics_add(&metrics, METRIC_IO_BYTES, &odd, UINT64_MAX);
	metrics_add_billionths(&metrics, METRIC_QUEUE_OLDEST, NULL, 12000000050);
	metrics_add(&metrics, METRIC_IO_BYTES, NULL, 0);
	write_out(&metrics);
	assert_contains(
		written,
		"# TYPE nvmescope_io_bytes_total counter\n"
		"nvmescope_io_bytes_total{model=\"a\\\"} 1\\n# \\\\n\"} 18446744073709551615\n"
		"nvmescope_io_bytes_total 0\n# HELP");
	assert_contains(written, "\nnvmescope_queue_oldest_request_age_seconds 12.00000005\n");
}

static void a_sample_on_a_classic_edge_is_inside_it_and_a_nanosecond_more_is_not(void **state)
{
	(void)state;
	for (size_t i = 0; i < CLASSIC_EDGES; i++) {
		const struct classic_edge *edge = &classic_edges()[i];
		uint64_t ns = (uint64_t)(edge->seconds * 1e9), counts[CLASSIC_EDGES + 1];
		struct histogram histogram = { 0 };

		histogram.buckets[bucket_of_ns(ns)] += 1;
		histogram.buckets[bucket_of_ns(ns + 1)] += 10;
		classic_counts(&histogram, counts);
		assert_int_equal(counts[i], 1);
		assert_int_equal(counts[i + 1], 11);
		assert_int_equal(counts[CLASSIC_EDGES], 11);
		assert_true(strtod(edge->text, NULL) == edge->seconds);
	}
}

/* Users' queries hold them. */
static void the_le_values_stay_as_released(void **state)
{
	struct metrics metrics = { .format = FORMAT_TEXT };
	char edges[1024] = "";

	(void)state;
	metrics_add_histogram(&metrics, METRIC_IO_LATENCY, NULL, &(struct histogram){ 0 });
	write_out(&metrics);
	for (const char *at = strstr(written, "le=\""); at; at = strstr(at + 1, "le=\""))
		text_append(edges, sizeof(edges), "%.*s ", (int)strcspn(at + 4, "\""), at + 4);
	assert_string_equal(
		edges,
		"9.5367431640625e-07 1.9073486328125e-06 3.814697265625e-06 7.62939453125e-06 "
		"1.52587890625e-05 3.0517578125e-05 4.315837287515549e-05 6.103515625e-05 "
		"8.631674575031098e-05 0.0001220703125 0.00017263349150062197 "
		"0.0002052969763803014 0.000244140625 0.00034526698300124393 0.00048828125 "
		"0.0006905339660024879 0.0009765625 0.001953125 0.00390625 0.0078125 0.015625 "
		"0.03125 0.0625 0.125 0.25 1 4 32 +Inf ");
}

static Wire__Family *unpack_only_family(size_t size)
{
	const uint8_t *at = (const uint8_t *)written;
	size_t length = 0;

	for (int shift = 0; shift == 0 || at[-1] & 0x80; shift += 7)
		length |= (size_t)(*at++ & 0x7f) << shift;
	assert_ptr_equal(at + length, written + size);
	return wire__family__unpack(NULL, length, at);
}

/* By the specification: bucket i ends at 2^(i/8) seconds. */
static void expand(const Wire__Histogram *message, struct histogram *histogram)
{
	size_t next = 0;
	int64_t count = 0;
	int index = 0;

	histogram->buckets[bucket_of_ns((uint64_t)(message->zero_threshold * 1e9))] =
		message->zero_count;
	for (size_t i = 0; i < message->n_spans; i++) {
		index += message->spans[i]->offset;
		for (uint32_t j = 0; j < message->spans[i]->length; j++, index++) {
			count += message->deltas[next++];
			histogram->buckets[bucket_of_ns((uint64_t)(exp2(index / 8.0) * 1e9))] =
				(uint64_t)count;
		}
	}
	assert_int_equal(next, message->n_deltas);
}

static void a_native_histogram_reads_back_bucket_for_bucket(void **state)
{
	const struct labels labels = labels_with(NULL, "cgroup", "/a\"\\");
	uint64_t seed = 5;

	(void)state;
	for (uint64_t fullness = 0; fullness <= 200; fullness++) {
		struct metrics metrics = { .format = FORMAT_PROTOBUF };
		struct histogram sent = { 0 }, read = { 0 };
		const Wire__Histogram *message;
		Wire__Family *family;

		for (uint32_t i = 0; i < BUCKET_COUNT; i++)
			if (random_next(&seed) % 200 < fullness)
				sent.buckets[i] = random_next(&seed) >> (10 + i % 54);
		metrics_add_histogram(&metrics, METRIC_IO_LATENCY, NULL, &sent);
		metrics_add_histogram(&metrics, METRIC_IO_LATENCY, &labels, &sent);
		family = unpack_only_family(write_out(&metrics));
		assert_string_equal(family->name, "nvmescope_io_latency_seconds");
		assert_int_equal(family->n_metrics, 2);
		assert_string_equal(family->metrics[1]->labels[0]->value, "/a\"\\");
		message = family->metrics[1]->histogram;
		assert_int_equal(message->count, histogram_count(&sent));
		assert_true(message->schema == 3 && message->n_spans > 0);
		expand(message, &read);
		assert_memory_equal(&read, &sent, sizeof(sent));
		wire__family__free_unpacked(family, NULL);
	}
}

static void the_format_and_the_compression_follow_the_clients_weights(void **state)
{
	(void)state;
	assert_true(headers_prefer_protobuf(PROTOBUF ",text/plain;version=0.0.4;q=0.5,*/*;q=0.1"));
	assert_true(headers_prefer_protobuf(
		"text/plain;q=0.3, Application/Vnd.Google.Protobuf; encoding=\"delimited\"; "
		"proto=io.prometheus.client.MetricFamily; q=0.6"));
	assert_false(headers_prefer_protobuf(PROTOBUF ";q=0.2,text/plain;version=0.0.4;q=0.5"));
	assert_false(headers_prefer_protobuf(PROTOBUF ";q=0"));
	assert_false(headers_prefer_protobuf(PROTOBUF "-text"));
	assert_false(headers_prefer_protobuf("application/openmetrics-text,*/*"));
	assert_false(headers_prefer_protobuf(NULL));

	assert_true(headers_accept_gzip("br, GZIP;q=0.1"));
	assert_true(headers_accept_gzip("*"));
	assert_false(headers_accept_gzip("gzip;q=0, *"));
	assert_false(headers_accept_gzip("gzipped, identity"));
	assert_false(headers_accept_gzip(NULL));
}

static void only_the_whole_token_is_taken(void **state)
{
	static const char *const wrong[] = { NULL,	    "",		  "Bearer ",
					     "Bearer ab",   "Bearer abd", "Bearer abcabc",
					     "Bearer abc ", "Basic abc",  "abc" };

	(void)state;
	assert_true(headers_have_token("bearer  abc", "abc"));
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		assert_false(headers_have_token(wrong[i], "abc"));
}

static void only_an_explicit_address_leaves_loopback(void **state)
{
	static const struct {
		const char *text, *address;
		uint16_t port;
	} good[] = { { "9000", "127.0.0.1", 9000 },	 { "localhost:1", "127.0.0.1", 1 },
		     { ":10164", "::", 10164 },		 { "0.0.0.0:80", "0.0.0.0", 80 },
		     { "[::1]:65535", "::1", 65535 },	 { "[2001:db8::1]", "2001:db8::1", 10164 },
		     { "192.0.2.1", "192.0.2.1", 10164 } };
	static const char *const bad[] = { "",	      ":",     "65536",	      "::1:80", "node7:80",
					   "[::1]80", "[::1:", "192.0.2.1:x", "-1",	"[" };
	struct listen_address where;
	struct error error;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		assert_int_equal(listen_parse(good[i].text, &where, &error), 0);
		assert_string_equal(address_format(&where.address).text, good[i].address);
		assert_int_equal(where.port, good[i].port);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_not_equal(listen_parse(bad[i], &where, &error), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_keeps_families_together_numbers_exact_and_labels_text),
		cmocka_unit_test(
			a_sample_on_a_classic_edge_is_inside_it_and_a_nanosecond_more_is_not),
		cmocka_unit_test(the_le_values_stay_as_released),
		cmocka_unit_test(a_native_histogram_reads_back_bucket_for_bucket),
		cmocka_unit_test(the_format_and_the_compression_follow_the_clients_weights),
		cmocka_unit_test(only_the_whole_token_is_taken),
		cmocka_unit_test(only_an_explicit_address_leaves_loopback),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
