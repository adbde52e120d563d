// SPDX-License-Identifier: MIT
#include "filter/replay.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/if_ether.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

/* libpcap's classic BPF has the same name for its instructions as the kernel's eBPF. */
#define bpf_insn classic_bpf_insn
#define bpf_program classic_bpf_program
#include <pcap/pcap.h>
#undef bpf_insn
#undef bpf_program

#include <bpf/bpf.h>

#include "filter/tables.h"
#include "util/array_size.h"
#include "util/memory.h"

/* What BPF_PROG_TEST_RUN takes: most of a page, and 16 more with multi-buffer frames. */
#define MAX_SINGLE_BUFFER 3072U
#define MAX_MULTI_BUFFER (MAX_SINGLE_BUFFER + 16 * 4096U)
#define ETHERTYPE_OFFSET 12
#define FROM_IP_VERSION (-1)

static const struct link_type {
	int number;
	uint32_t header_size;
	int type_offset;
} link_types[] = {
	{ DLT_EN10MB, ETH_HLEN, ETHERTYPE_OFFSET },
	{ DLT_LINUX_SLL, 16, 14 }, /* tcpdump -i any */
	{ DLT_LINUX_SLL2, 20, 0 },
	{ DLT_RAW, 0, FROM_IP_VERSION },
	{ DLT_IPV4, 0, FROM_IP_VERSION },
	{ DLT_IPV6, 0, FROM_IP_VERSION },
	{ DLT_NULL, 4, FROM_IP_VERSION },
	{ DLT_LOOP, 4, FROM_IP_VERSION },
};

struct player {
	const struct link_type *link_type;
	enum program_kind kind;
	struct program program;
	uint32_t max_size;
	uint64_t frames, runts;
	unsigned char frame[MAX_MULTI_BUFFER];
};

int replay_load(struct program *program, enum program_kind kind, const struct policy *policy,
		bool enforce, struct error *error)
{
	int result = program_load(program, kind, NULL, error), tables;

	if (result)
		return result;
	tables = tables_create(policy, &(struct filter_settings){ .enforce = enforce }, error);
	if (tables < 0)
		return tables;
	result = tables_install(program->maps[MAP_SLOTS], FILTER_SLOT_CURRENT, tables, error);
	close(tables);
	return result;
}

/* Returns the size of the Ethernet frame that it made. */
static uint32_t to_ethernet(struct player *player, const unsigned char *bytes, uint32_t size)
{
	const struct link_type *link_type = player->link_type;
	uint16_t type;

	size -= link_type->header_size;
	if (size > player->max_size - ETH_HLEN)
		size = player->max_size - ETH_HLEN;
	memcpy(player->frame + ETH_HLEN, bytes + link_type->header_size, size);
	if (link_type->type_offset == FROM_IP_VERSION)
		type = htons(size && player->frame[ETH_HLEN] >> 4 == 6 ? ETH_P_IPV6 : ETH_P_IP);
	else
		memcpy(&type, bytes + link_type->type_offset, sizeof(type));
	memcpy(player->frame + ETHERTYPE_OFFSET, &type, sizeof(type));
	return ETH_HLEN + size;
}

static int play(struct player *player, pcap_t *capture, const char *path, struct replay *replay,
		struct error *error)
{
	const uint32_t header_size = player->link_type->header_size;
	const unsigned char *bytes;
	struct pcap_pkthdr *header;
	int state;

	while ((state = pcap_next_ex(capture, &header, &bytes)) == 1) {
		LIBBPF_OPTS(bpf_test_run_opts, run, .data_in = player->frame);
		int result;

		player->frames++;
		if (header->caplen < header_size) {
			player->runts++;
			replay->truncated_frames++;
			continue;
		}
		run.data_size_in = to_ethernet(player, bytes, header->caplen);
		replay->truncated_frames += run.data_size_in - ETH_HLEN + header_size < header->len;
		result = bpf_prog_test_run_opts(player->program.fd, &run);
		if (result)
			return program_error(result, "run a frame through the program", error);
	}
	replay->is_cut_short = state == PCAP_ERROR;
	if (replay->is_cut_short)
		error_set_text(&replay->damage,
			       "%s is damaged after frame %" PRIu64
			       " (%s): only the frames up to there were replayed",
			       path, player->frames, pcap_geterr(capture));
	return 0;
}

static int play_capture(struct player *player, pcap_t *capture, const char *path,
			struct policy policy, struct replay *replay, struct error *error)
{
	int result;

	for (size_t i = 0; i < ARRAY_SIZE(link_types); i++)
		if (link_types[i].number == pcap_datalink(capture))
			player->link_type = &link_types[i];
	if (!player->link_type)
		return error_set(
			error, -EINVAL, "wrong-file-type",
			"%s has frames of the unsupported type %s: capture on an Ethernet interface",
			path, pcap_datalink_val_to_description_or_dlt(pcap_datalink(capture)));
	player->max_size = player->kind == PROGRAM_XDP && program_buffering() == MULTI_BUFFER
				   ? MAX_MULTI_BUFFER
				   : MAX_SINGLE_BUFFER;
	policy.accounting = true;
	/* The frames do not come at their own pace. */
	policy.limit = (struct connection_limit){ 0 };
	result = replay_load(&player->program, player->kind, &policy, true, error);
	if (result)
		goto out;
	result = play(player, capture, path, replay, error);
	if (result)
		goto out;
	result = counts_read(player->program.maps, &replay->counts, error);
	/* The kernel runs no frame that is shorter than an Ethernet header. */
	replay->counts.totals.tallies[REASON_MALFORMED][VERDICT_PASSED].frames += player->runts;
out:
	program_close(&player->program);
	return result;
}

static ssize_t read_gzip(void *file, char *bytes, size_t size)
{
	int count = gzread(file, bytes, size < INT_MAX ? (unsigned int)size : INT_MAX), status;

	/* Only gzerror() tells a truncated stream from a complete one. */
	gzerror(file, &status);
	errno = EIO;
	return !count && status != Z_OK ? -1 : count;
}

static int close_gzip(void *file)
{
	return gzclose(file) == Z_OK ? 0 : EOF;
}

/* zlib also reads a file that is not compressed. */
static int open_capture(const char *path, pcap_t **capture, struct error *error)
{
	gzFile file = strcmp(path, "-") ? gzopen(path, "re") : gzdopen(STDIN_FILENO, "r");
	char cause[PCAP_ERRBUF_SIZE];
	FILE *stream;

	if (!file)
		return error_set(error, -errno, "cannot-read", "cannot read %s: %s", path,
				 strerror(errno));
	stream = fopencookie(file, "r",
			     (cookie_io_functions_t){ .read = read_gzip, .close = close_gzip });
	memory_require(stream);
	*capture = pcap_fopen_offline(stream, cause);
	if (*capture)
		return 0;
	fclose(stream);
	return error_set(error, -EINVAL, "wrong-file-type",
			 "cannot read %s: %s; it must be a pcap or pcapng file, plain or gzipped",
			 path, cause);
}

int replay_file(const char *path, const struct policy *policy, enum program_kind kind,
		struct replay *replay, struct error *error)
{
	g_autofree struct player *player = g_new0(struct player, 1);
	pcap_t *capture = NULL;
	int result = program_check_privilege(error);

	*replay = (struct replay){ 0 };
	player->kind = kind;
	if (result)
		return result;
	result = open_capture(path, &capture, error);
	if (result)
		return result;
	result = play_capture(player, capture, path, *policy, replay, error);
	pcap_close(capture);
	return result;
}
