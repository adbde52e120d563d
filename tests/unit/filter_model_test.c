// SPDX-License-Identifier: MIT
/*
 * The BPF program against a model, over generated policies and frames. The model shares no code
 * with the filter: it knows how each frame was made, and compares addresses bit by bit.
 */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>

#include "filter/names.h"
#include "filter/policy_file.h"
#include "filter_fixture.h"
#include "support.h"
#include "util/array_size.h"

#define POLICIES 40
#define FRAMES_PER_POLICY 500
#define MAX_LISTS 4
#define MAX_RULES 300
#define MAX_DOORS 12

struct rule {
	struct in6_addr address;
	unsigned int bits; /* of 128 */
	enum {
		ALLOW,
		DENY,
		DENY_FOR_NOW,
		DENY_ENDED,
		RULE_KINDS
	} kind;
};

struct door {
	struct in6_addr address;
	bool is_for_any_address;
	uint8_t protocol;
	uint16_t port;
	size_t list;
};

struct model {
	struct rule rules[MAX_LISTS][MAX_RULES];
	size_t rule_counts[MAX_LISTS], list_count;
	struct door doors[MAX_DOORS];
	size_t door_count;
};

static uint64_t seed;
static const uint16_t ports[] = { 4420, 8009, 4791, 1, 65535, 0x4411 };

static unsigned int below(size_t limit)
{
	return (unsigned int)((random_next(&seed) >> 16) % limit);
}

static bool is_ipv4(const struct in6_addr *address)
{
	return IN6_IS_ADDR_V4MAPPED(address);
}

static bool bit_of(const struct in6_addr *address, unsigned int bit)
{
	return address->s6_addr[bit / 8] >> (7 - bit % 8) & 1;
}

static void flip(struct in6_addr *address, unsigned int bit)
{
	address->s6_addr[bit / 8] ^= (uint8_t)(0x80 >> bit % 8);
}

/* Bytes come from a few values, so that prefixes overlap, touch and reach both ends. */
static struct in6_addr any_address(bool of_ipv4)
{
	static const uint8_t values[] = { 0, 1, 0x7f, 0x80, 0xff };
	struct in6_addr address;

	for (size_t i = 0; i < sizeof(address); i++)
		address.s6_addr[i] = values[below(sizeof(values))];
	if (of_ipv4)
		memcpy(&address, (uint8_t[12]){ [10] = 0xff, 0xff }, 12);
	else if (is_ipv4(&address))
		flip(&address, 0);
	return address;
}

static struct in6_addr own_address(bool of_ipv4)
{
	static const char *const texts[2][3] = { { "2001:db8::1", "2001:db8:1::1",
						   "2001:db8::2:0:1" },
						 { "192.0.2.1", "192.0.2.3", "0.0.0.1" } };

	return address_of(texts[of_ipv4][below(3)]);
}

static void print_address(FILE *stream, const struct in6_addr *address)
{
	char text[INET6_ADDRSTRLEN];

	if (is_ipv4(address))
		fputs(inet_ntop(AF_INET, &address->s6_addr[12], text, sizeof(text)), stream);
	else
		fprintf(stream, "%s", inet_ntop(AF_INET6, address, text, sizeof(text)));
}

static void add_rule(struct model *model, size_t list, FILE *stream)
{
	static const char *const endings[RULE_KINDS] = { "", "", " until 2200-01-01T00:00:00Z",
							 " until 2020-01-01T00:00:00Z" };
	struct rule *rule = &model->rules[list][model->rule_counts[list]++];
	bool of_ipv4 = below(2);
	unsigned int width = of_ipv4 ? 32 : 128;
	unsigned int length = below(200) ? width - below(width * 3 / 4) : below(3);

	rule->address = any_address(of_ipv4);
	rule->bits = 128 - width + length;
	for (unsigned int bit = rule->bits; bit < 128; bit++)
		if (bit_of(&rule->address, bit))
			flip(&rule->address, bit);
	rule->kind = below(12) ? ALLOW : below(RULE_KINDS);
	fputs(rule->kind == ALLOW ? "allow = " : "deny = ", stream);
	print_address(stream, &rule->address);
	fprintf(stream, "/%u%s\n", length, endings[rule->kind]);
}

/* Returns false if that door exists already. */
static bool add_door(struct model *model, size_t list, FILE *stream)
{
	struct door door = { own_address(below(2)), below(2), below(4) ? IPPROTO_TCP : IPPROTO_UDP,
			     ports[below(ARRAY_SIZE(ports) - 1)], list };

	for (size_t i = 0; i < model->door_count; i++) {
		const struct door *other = &model->doors[i];

		if (other->port == door.port && other->protocol == door.protocol &&
		    other->is_for_any_address == door.is_for_any_address &&
		    (door.is_for_any_address || IN6_ARE_ADDR_EQUAL(&other->address, &door.address)))
			return false;
	}
	model->doors[model->door_count++] = door;
	fprintf(stream, "port = %s/", door.protocol == IPPROTO_TCP ? "tcp" : "udp");
	if (!door.is_for_any_address) {
		fputc('[', stream);
		print_address(stream, &door.address);
		fputs("]:", stream);
	}
	fprintf(stream, "%u\n", door.port);
	return true;
}

static char *make_policy(struct model *model)
{
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	*model = (struct model){ .list_count = 1 + below(MAX_LISTS) };
	fprintf(stream, "accounting = %s\n", below(4) ? "off" : "on");
	for (size_t list = 0; list < model->list_count; list++) {
		fprintf(stream, "[listener l%zu]\n", list);
		for (unsigned int left = 1 + below(MAX_DOORS / MAX_LISTS); left;)
			left -= add_door(model, list, stream);
		for (unsigned int left = below(below(2) ? MAX_RULES : 4); left; left--)
			add_rule(model, list, stream);
	}
	fclose(stream);
	return text;
}

/* In a rule, at one of its ends, or one bit outside it. */
static struct in6_addr make_source(const struct model *model, size_t list, bool of_ipv4)
{
	for (size_t tries = model->rule_counts[list] ? below(6) : 0; tries; tries--) {
		const struct rule *rule = &model->rules[list][below(model->rule_counts[list])];
		struct in6_addr address = rule->address;
		unsigned int fill = below(3);

		for (unsigned int bit = rule->bits; bit < 128; bit++)
			if (fill == 2 ? below(2) : fill)
				flip(&address, bit);
		if (rule->bits > (of_ipv4 ? 96 : 0) && !below(4))
			flip(&address, rule->bits - 1);
		if (is_ipv4(&address) == of_ipv4)
			return address;
	}
	return any_address(of_ipv4);
}

static unsigned int how_many(unsigned int limit)
{
	return below(3) ? 0 : below(8) ? 1 + below(2) : limit - 1 + below(4);
}

static void add_oddities(struct packet *packet)
{
	static const uint8_t extensions[] = { IPPROTO_HOPOPTS, IPPROTO_DSTOPTS, IPPROTO_ROUTING,
					      IPPROTO_AH, IPPROTO_FRAGMENT };

	packet->tags = how_many(FILTER_MAX_TAGS);
	packet->is_source_routed = !below(12);
	packet->option_words = packet->is_source_routed ? 2 + below(9) : how_many(8);
	packet->fragment = below(4) ? WHOLE : below(3) ? FIRST_FRAGMENT : LATER_FRAGMENT;
	packet->has_no_length = !below(20);
	packet->chain_length = how_many(FILTER_MAX_EXTENSIONS - 1);
	for (unsigned int i = 0; i < packet->chain_length; i++)
		packet->chain[i] = extensions[below(sizeof(extensions))];
}

static struct packet make_packet(const struct model *model, size_t most_payload)
{
	const struct door *door = &model->doors[below(model->door_count)];
	bool of_ipv4 = below(4) && !door->is_for_any_address ? is_ipv4(&door->address) : below(2);
	struct packet packet = {
		.source = make_source(model, below(4) ? door->list : below(model->list_count),
				      of_ipv4),
		.destination = below(2) && of_ipv4 == is_ipv4(&door->address)
				       ? door->address
				       : own_address(of_ipv4),
		.protocol = below(8) ? door->protocol : (uint8_t[]){ 1, 6, 17, 58, 132 }[below(5)],
		.source_port = ports[below(ARRAY_SIZE(ports))],
		.port = below(8) ? door->port : ports[below(ARRAY_SIZE(ports))],
		.tcp_flags = 0x10,
		.tcp_option_words = below(11),
		.payload_size = below(2) ? below(most_payload) : 0,
		.padding = below(2) ? below(20) : 0,
	};

	if (below(3))
		add_oddities(&packet);
	return packet;
}

static bool allows(const struct model *model, size_t list, const struct in6_addr *source)
{
	bool matches[RULE_KINDS] = { false };

	for (size_t i = 0; i < model->rule_counts[list]; i++) {
		const struct rule *rule = &model->rules[list][i];
		unsigned int bit = 0;

		while (bit < rule->bits && bit_of(source, bit) == bit_of(&rule->address, bit))
			bit++;
		if (bit == rule->bits && is_ipv4(source) == is_ipv4(&rule->address))
			matches[rule->kind] = true;
	}
	return matches[ALLOW] && !matches[DENY] && !matches[DENY_FOR_NOW];
}

static enum filter_reason judge_doors(const struct model *model, const struct packet *packet,
				      bool shows_ports)
{
	bool is_certain = shows_ports && !packet->is_source_routed;
	const struct door *chosen = NULL;

	for (size_t i = 0; i < model->door_count; i++) {
		const struct door *door = &model->doors[i];

		if (shows_ports &&
		    (door->port != packet->port || door->protocol != packet->protocol))
			continue;
		if (!packet->is_source_routed && !door->is_for_any_address &&
		    !IN6_ARE_ADDR_EQUAL(&door->address, &packet->destination))
			continue;
		if (!is_certain && !allows(model, door->list, &packet->source))
			return REASON_HIDDEN_DESTINATION;
		if (!chosen || chosen->is_for_any_address)
			chosen = door;
	}
	if (!is_certain || !chosen)
		return REASON_OTHER_TRAFFIC;
	return allows(model, chosen->list, &packet->source) ? REASON_ALLOWED : REASON_NOT_ALLOWED;
}

static enum filter_reason predict(const struct model *model, const struct packet *packet,
				  bool ends_before_ports)
{
	unsigned int extensions =
		packet->chain_length + packet->is_source_routed + (packet->fragment != WHOLE);

	if (packet->tags > FILTER_MAX_TAGS)
		return REASON_TOO_MANY_TAGS;
	if (packet->fragment == LATER_FRAGMENT)
		return REASON_LATER_FRAGMENT;
	if (!is_ipv4(&packet->source) && extensions > FILTER_MAX_EXTENSIONS)
		return judge_doors(model, packet, false);
	if (packet->protocol != IPPROTO_TCP && packet->protocol != IPPROTO_UDP)
		return REASON_OTHER_TRAFFIC;
	if (ends_before_ports && packet->fragment == WHOLE)
		return REASON_MALFORMED;
	return judge_doors(model, packet, !ends_before_ports);
}

/* `explain` and the check for live connections must agree with the program too. */
static void compare_user_space(const struct model *model, const struct policy *policy,
			       struct packet packet)
{
	const struct endpoint target = { packet.destination, packet.port,
					 packet.protocol == IPPROTO_UDP };

	packet.is_source_routed = false;
	packet.protocol = target.is_udp ? IPPROTO_UDP : IPPROTO_TCP;
	assert_int_equal(policy_match(policy, &packet.source, &target).reason,
			 judge_doors(model, &packet, true));
}

static enum filter_reason try_frame(struct fixture *fixture, const struct model *model,
				    const struct packet *packet, bool enforce, bool may_split)
{
	static struct frame frame;
	bool ends_before_ports = !below(10);
	enum filter_reason expected = predict(model, packet, ends_before_ports);
	enum filter_verdict refusal = enforce ? VERDICT_DROPPED : VERDICT_WOULD_DROP;

	frame_build(&frame, packet);
	if (ends_before_ports && below(2))
		frame_end_packet(&frame, frame.transport_at + 1 + below(3));
	else if (ends_before_ports)
		frame.size = frame.transport_at + below(4);
	else if (!below(10)) /* as a short snap length leaves it */
		frame.size = frame.transport_at + 4 + below(frame.size - frame.transport_at - 3);

	/* The second run finds the peer remembered. The third has next to no linear area. */
	for (int run = 0; run < 2 + may_split; run++) {
		struct judgement got =
			fixture_run(fixture, &frame, run == 2 ? 1 + below(2) * below(94) : 0);

		if (got.reason != expected)
			fail_msg("run %d at seed %#lx: %s, but the model says %s", run, seed,
				 reason_names[got.reason], reason_names[expected]);
		assert_int_equal(got.verdict,
				 expected >= REASON_NOT_ALLOWED ? refusal : VERDICT_PASSED);
	}
	return expected;
}

static void compare(struct fixture *fixture, bool is_multi_buffer)
{
	size_t seen[FILTER_REASONS] = { 0 };
	static struct model model;

	seed = 0x4421 - is_multi_buffer;
	for (int i = 0; i < POLICIES; i++) {
		char *text = make_policy(&model);
		struct policy policy = { 0 };
		bool enforce = below(4);
		struct error error;

		fixture_install(fixture, FILTER_SLOT_CURRENT, text, enforce, 0);
		if (i % 5 == 4)
			fixture_remove_index(fixture);
		assert_int_equal(policy_read_text(text, "policy", &policy, &error), 0);
		for (int j = 0; j < FRAMES_PER_POLICY; j++) {
			struct packet packet = make_packet(&model, is_multi_buffer ? 9000 : 1400);

			seen[try_frame(fixture, &model, &packet, enforce, is_multi_buffer)]++;
			compare_user_space(&model, &policy, packet);
		}
		policy_free(&policy);
		free(text);
	}
	for (enum filter_reason reason = 0; reason < REASON_BAD_FIRST_BYTES; reason++)
		if (seen[reason] < 100)
			fail_msg("only %zu frames were %s", seen[reason], reason_names[reason]);
}

static void the_multi_buffer_program_agrees_with_the_model(void **fixture)
{
	fixture_load(*fixture, MULTI_BUFFER);
	compare(*fixture, true);
}

static void the_single_buffer_program_agrees_with_the_model(void **fixture)
{
	fixture_load(*fixture, SINGLE_BUFFER);
	compare(*fixture, false);
}

/* It gets the same frames as the single-buffer program. */
static void the_tc_program_agrees_with_the_model(void **fixture)
{
	fixture_load_tc(*fixture);
	compare(*fixture, false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(the_multi_buffer_program_agrees_with_the_model),
		fixture_test(the_single_buffer_program_agrees_with_the_model),
		fixture_test(the_tc_program_agrees_with_the_model),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
