// SPDX-License-Identifier: MIT
/*
 * The time to build a scrape of a full node, and its series. docs/performance.md has the method.
 * Exits with 3 if it misses a target.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "export/scrape.h"
#include "full-node.h"
#include "model/names.h"
#include "util/array_size.h"

#define DRIVES 24
#define ROUNDS 15
#define TARGET_MS 50
#define TARGET_GROWTH 12 /* for ten times the drives */
#define TARGET_SERIES 5000

static const struct mode {
	const char *name;
	unsigned int drives;
	uint32_t features;
	bool is_compact;
} modes[] = {
	{ "default", DRIVES, DEFAULT_STAGES, false },
	{ "default, 240 drives", 10 * DRIVES, DEFAULT_STAGES, false },
	{ "--compact", DRIVES, DEFAULT_STAGES, true },
	{ "--by queue", DRIVES, DEFAULT_STAGES | BY_QUEUE, false },
};

struct cost {
	double ms;
	uint64_t series;
	off_t bytes;
};

static void report(const char *line)
{
	warnx("%s", line);
}

static struct scraper scraper_of(const struct full_node *node, bool is_compact)
{
	return (struct scraper){ .tracer = node->tracer,
				 .places = { "/nonexistent", "/nonexistent" },
				 .is_compact = is_compact,
				 .report = report };
}

static int compare_times(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static struct cost measure(struct scraper *scraper, enum topic topic)
{
	struct cost cost = { 0 };
	double ms[ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		struct answer answer;
		struct error error;
		uint64_t start_ns;
		int body;

		/* As the exporter does between scrapes. */
		tracer_follow(scraper->tracer, &error);
		start_ns = clock_ns(CLOCK_MONOTONIC);
		body = scraper_answer(scraper, &(struct question){ .topic = topic }, &answer);
		ms[round] = (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) / NS_PER_MS;
		if (body < 0 || !answer.is_ok)
			errx(1, "the scrape failed");
		cost.bytes = lseek(body, 0, SEEK_END);
		close(body);
	}
	qsort(ms, ROUNDS, sizeof(*ms), compare_times);
	cost.ms = ms[ROUNDS / 2];
	cost.series = scraper->series;
	return cost;
}

int main(void)
{
	struct cost costs[ARRAY_SIZE(modes)][2];
	bool is_missed = false;

	printf("%-20s %-9s %8s %8s %9s\n", "mode", "format", "ms", "series", "KiB");
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		struct full_node node;
		struct scraper scraper;

		full_node_open(&node, modes[i].drives, modes[i].features);
		full_node_do_io(&node, 1000);
		scraper = scraper_of(&node, modes[i].is_compact);
		for (enum topic topic = TOPIC_TEXT; topic <= TOPIC_PROTOBUF; topic++) {
			const struct cost *cost = &costs[i][topic];

			costs[i][topic] = measure(&scraper, topic);
			printf("%-20s %-9s %8.1f %8llu %9lld\n", modes[i].name,
			       topic == TOPIC_TEXT ? "text" : "protobuf", cost->ms,
			       (unsigned long long)cost->series, (long long)cost->bytes >> 10);
		}
		scraper_free(&scraper);
		full_node_close(&node);
	}
	for (enum topic topic = TOPIC_TEXT; topic <= TOPIC_PROTOBUF; topic++)
		is_missed |= costs[0][topic].ms >= TARGET_MS ||
			     costs[1][topic].ms > TARGET_GROWTH * costs[0][topic].ms ||
			     costs[2][topic].series >= TARGET_SERIES;
	printf("targets: under %d ms by default, at most %d times that for 240 drives, under %d series with --compact: %s\n",
	       TARGET_MS, TARGET_GROWTH, TARGET_SERIES, is_missed ? "missed" : "met");
	return is_missed ? 3 : 0;
}
