// SPDX-License-Identifier: MIT
#include "filter/policy_file.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "filter/names.h"
#include "util/array_size.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/text.h"
#include "util/units.h"

#define MAX_LIMIT 1000000

enum key {
	KEY_NONE,
	KEY_VERSION,
	KEY_FIRST_BYTES,
	KEY_ACCOUNTING,
	KEY_NEW_CONNECTIONS,
	KEY_PORT,
	KEY_ALLOW,
	KEY_DENY,
	KEYS
};

static const char *const key_names[KEYS] = {
	"", "version", "first_bytes", "accounting", "new_connections", "port", "allow", "deny"
};

struct reader {
	struct policy *policy;
	const char *text;     /* which ini_read() cuts up */
	const char *uncut;    /* a copy, for its comments */
	size_t listener_line; /* where the open listener began, or 0 */
	bool is_in_settings;
	enum key last_key;
	bool was_set[KEYS];
};

/*
 * No peer has an address in 0/8 or 255/8. If it were read as one host, "0.0.0.0" or the second half
 * of "10.0.0.0 255.0.0.0" would shut out the hosts that were meant.
 */
int policy_parse_prefix(const char *word, struct prefix *prefix, struct error *error)
{
	const struct in6_addr *address = &prefix->address;
	int result = prefix_parse(word, prefix, error);

	if (result || strchr(word, '/'))
		return result;
	if (IN6_IS_ADDR_UNSPECIFIED(address) ||
	    (address_is_ipv4(address) &&
	     (address->s6_addr[12] == 0 || address->s6_addr[12] == 255)))
		return error_set(
			error, -EINVAL, "wildcard-address",
			"'%.64s' is a mask or a wildcard, not a host: write a network as 192.0.2.0/24, and everyone as 0.0.0.0/0 or ::/0",
			word);
	return 0;
}

static int add_port(struct policy *policy, const char *word, struct error *error)
{
	struct endpoint port;
	int result = endpoint_parse(word, &port, error);

	if (result)
		return result;
	return policy_add_port(policy, &port, error);
}

static struct listener *open_listener(const struct policy *policy)
{
	return &policy->listeners[policy->listener_count - 1];
}

static int add_prefix(struct policy *policy, const char *word, const char *comment,
		      struct error *error)
{
	struct prefix prefix;
	int result = policy_parse_prefix(word, &prefix, error);

	if (result)
		return result;
	listener_set_comment(open_listener(policy), &prefix, comment);
	return policy_add_prefix(policy, &prefix, error);
}

static int add_list(struct policy *policy, char *list, bool of_ports, const char *comment,
		    struct error *error)
{
	for (const char *word; (word = ini_next_word(&list));) {
		int result = of_ports ? add_port(policy, word, error)
				      : add_prefix(policy, word, comment, error);

		if (result)
			return result;
	}
	return 0;
}

int policy_add_list(struct policy *policy, char *list, bool of_ports, struct error *error)
{
	return add_list(policy, list, of_ports, NULL, error);
}

/* "CIDR... [until TIME]". One whose time has passed is left out. */
static int add_denials(struct policy *policy, char *list, const char *comment, struct error *error)
{
	g_autoptr(GArray) prefixes = g_array_new(false, false, sizeof(struct prefix));
	struct denial denial = { .until_unix_ns = 0 };
	const char *word;
	int result = 0;

	while ((word = ini_next_word(&list)) && strcasecmp(word, "until") != 0) {
		result = policy_parse_prefix(word, &denial.prefix, error);
		if (result)
			return result;
		g_array_append_val(prefixes, denial.prefix);
	}
	if (word && (!prefixes->len || !(word = ini_next_word(&list)) ||
		     parse_time(word, &denial.until_unix_ns) || ini_next_word(&list)))
		return error_set(
			error, -EINVAL, "bad-value",
			"'until' goes between the addresses and one time: write deny = 192.0.2.7 until 2026-01-31T23:59:59Z");
	if (word && denial.until_unix_ns <= clock_ns(CLOCK_REALTIME))
		return 0;
	for (guint i = 0; i < prefixes->len && !result; i++) {
		const struct denial *earlier;

		denial.prefix = g_array_index(prefixes, struct prefix, i);
		earlier = listener_own_denial(open_listener(policy), &denial.prefix);
		/* Of two denials of one prefix, the longer holds. */
		if (!earlier || earlier->until_unix_ns - 1 < denial.until_unix_ns - 1)
			result = policy_put_denial(policy, open_listener(policy), denial, comment,
						   error);
	}
	return result;
}

int connection_limit_parse(const char *text, struct connection_limit *limit, struct error *error)
{
	g_auto(GStrv) parts = g_strsplit(text, ":", 2);
	uint64_t rate, burst;

	*limit = (struct connection_limit){ 0 };
	if (!strcasecmp(text, "off"))
		return 0;
	if (!parts[0] || parse_u64(g_strstrip(parts[0]), &rate) ||
	    parse_u64(g_strstrip(parts[parts[1] != NULL]), &burst) || !rate || !burst ||
	    rate > MAX_LIMIT || burst > MAX_LIMIT)
		return error_set(
			error, -EINVAL, "bad-value",
			"'%.64s' is neither RATE[:BURST], with whole numbers from 1 to %d, nor 'off'",
			text, MAX_LIMIT);
	*limit = (struct connection_limit){ (uint32_t)rate, (uint32_t)burst };
	return 0;
}

struct figure connection_limit_format(struct connection_limit limit)
{
	struct figure figure = { "off" };

	if (limit.per_second)
		snprintf(figure.text, sizeof(figure.text), "%u:%u", limit.per_second, limit.burst);
	return figure;
}

struct phrase denial_format(const struct denial *denial)
{
	struct phrase phrase = { "" };

	WRITE(phrase.text, "%s", prefix_format(&denial->prefix).text);
	if (denial->until_unix_ns)
		WRITE(phrase.text, " until %.19sZ", format_time(denial->until_unix_ns).text);
	return phrase;
}

/* In "a ; b", b may be a comment or more of the list. A wrong guess would shut a host out. */
static int take_list(const struct reader *reader, struct ini_line *line, enum key key,
		     struct error *error)
{
	const bool of_ports = key == KEY_PORT;
	g_autofree char *remark = NULL;
	const char *comment = reader->uncut + (line->value - reader->text) + strlen(line->value);
	char start[128], *rest = start;
	const char *word = NULL;
	struct endpoint port;
	struct prefix prefix;

	comment += strcspn(comment, ";#\r\n");
	if (*comment == ';') {
		size_t length = strcspn(comment, "#\r\n");

		text_copy(start, length < sizeof(start) ? length + 1 : sizeof(start), comment);
		word = ini_next_word(&rest);
	}
	if (word &&
	    !(of_ports ? endpoint_parse(word, &port, error) : prefix_parse(word, &prefix, error)))
		return error_set(
			error, -EINVAL, "ambiguous-comment",
			"'%s' after ' ;' may be a comment or part of the list: put ',' before it to include it, or '#' to make it a comment",
			word);
	if (*comment == '#' || *comment == ';')
		remark = g_strndup(comment + 1, strcspn(comment + 1, "\r\n"));
	if (key == KEY_DENY)
		return add_denials(reader->policy, line->value, remark, error);
	return add_list(reader->policy, line->value, of_ports, remark, error);
}

static int read_lines(struct reader *reader, char *text, const char *name,
		      int (*take)(void *reader, struct ini_line *line, struct error *error),
		      struct error *error)
{
	g_autofree char *uncut = g_strdup(text);

	reader->text = text;
	reader->uncut = uncut;
	return ini_read(text, name, take, reader, error);
}

static int take_setting(struct reader *reader, enum key key, struct ini_line *line,
			struct error *error)
{
	size_t choice;
	int result;

	if (reader->was_set[key])
		return error_set(error, -EINVAL, "given-twice", "%s is set twice: keep one",
				 line->key);
	reader->was_set[key] = true;
	if (key == KEY_VERSION)
		return ini_take_version(line, POLICY_VERSION, error);
	if (reader->listener_line)
		return error_set(
			error, -EINVAL, "wrong-section",
			"%s applies to all listeners: move it to the top of the file, or under [filter]",
			line->key);
	if (key == KEY_NEW_CONNECTIONS)
		return connection_limit_parse(ini_whole_value(line), &reader->policy->limit, error);
	if (key == KEY_ACCOUNTING)
		return ini_take_switch(line, &reader->policy->accounting, error);
	result = ini_take_choice(line, first_bytes_names, FIRST_BYTES_CHOICES, &choice, error);
	reader->policy->first_bytes = (enum filter_first_bytes)choice;
	return result;
}

static int close_listener(struct reader *reader, struct error *error)
{
	size_t line = reader->listener_line;
	int result = line ? policy_end_listener(reader->policy, error) : 0;

	reader->listener_line = 0;
	if (result)
		error_set(error, result, error->id,
			  "the listener on line %zu gets the default ports, but %s", line,
			  error->text);
	return result;
}

static int take_heading(struct reader *reader, struct ini_line *line, struct error *error)
{
	const char *kind = ini_next_word(&line->section), *name = ini_next_word(&line->section);
	int result = close_listener(reader, error);

	reader->last_key = KEY_NONE;
	reader->is_in_settings = kind && !name && strcasecmp(kind, "filter") == 0;
	if (result || reader->is_in_settings)
		return result;
	if (!kind || strcasecmp(kind, "listener") != 0 || ini_next_word(&line->section))
		return error_set(
			error, -EINVAL, "wrong-section",
			"unknown section: write [filter], or [listener NAME] with a name of one word");
	reader->listener_line = line->number;
	return policy_begin_listener(reader->policy, name ? name : DEFAULT_LISTENER_NAME, error);
}

static enum key find_key(const char *name)
{
	for (enum key key = KEY_VERSION; key < KEYS; key++)
		if (strcmp(name, key_names[key]) == 0)
			return key;
	return strcmp(name, "ports") == 0 ? KEY_PORT : KEY_NONE;
}

static int take_line(void *context, struct ini_line *line, struct error *error)
{
	struct reader *reader = context;
	enum key key = line->key ? find_key(line->key) : reader->last_key;

	if (line->section)
		return take_heading(reader, line, error);
	if (line->key && key == KEY_NONE)
		return error_set(
			error, -EINVAL, "unknown-key",
			"unknown key '%.64s': use port, allow, deny, first_bytes, accounting, new_connections or version",
			line->key);
	/* A line without a key continues the list above it. */
	if (!line->key && key < KEY_PORT)
		return error_set(
			error, -EINVAL, "bad-line",
			"'%.64s' is not KEY = VALUE: put 'allow =' before addresses, and '#' before a comment",
			line->value);
	reader->last_key = key;
	if (key < KEY_PORT)
		return take_setting(reader, key, line, error);
	if (reader->is_in_settings)
		return error_set(error, -EINVAL, "wrong-section",
				 "%s belongs under [listener NAME]", line->key);
	if (!reader->listener_line) {
		int result = policy_begin_listener(reader->policy, DEFAULT_LISTENER_NAME, error);

		if (result)
			return result;
		reader->listener_line = line->number;
	}
	return take_list(reader, line, key, error);
}

int policy_read_text(char *text, const char *name, struct policy *policy, struct error *error)
{
	struct reader reader = { .policy = policy };
	int result = read_lines(&reader, text, name, take_line, error);

	if (result)
		return result;
	policy->sets_first_bytes = reader.was_set[KEY_FIRST_BYTES];
	policy->sets_limit = reader.was_set[KEY_NEW_CONNECTIONS];
	policy->sets_accounting = reader.was_set[KEY_ACCOUNTING];
	result = close_listener(&reader, error);
	if (result)
		return error_set(error, result, error->id, "%s: %s", name, error->text);
	if (!policy->listener_count)
		return error_set(error, -EINVAL, "empty-allowlist",
				 "%s has no listener: it needs at least a line 'allow = CIDR'",
				 name);
	return 0;
}

int policy_read_file(const char *path, struct policy *policy, struct error *error)
{
	g_autofree char *text = NULL;
	int result = file_read_text(path, &text, error);

	if (result)
		return result;
	return policy_read_text(text, path, policy, error);
}

static int take_allow_line(void *reader, struct ini_line *line, struct error *error)
{
	if (line->section || line->key)
		return error_set(
			error, -EINVAL, "wrong-file-type",
			"an allow file may contain only addresses: give a policy file with --policy");
	return take_list(reader, line, KEY_ALLOW, error);
}

int policy_add_allow_file(struct policy *policy, const char *path, struct error *error)
{
	size_t before = policy_prefix_count(policy);
	g_autofree char *text = NULL;
	int result = file_read_text(path, &text, error);

	if (result)
		return result;
	result = read_lines(&(struct reader){ .policy = policy }, text, path, take_allow_line,
			    error);
	if (result)
		return result;
	if (policy_prefix_count(policy) == before)
		return error_set(error, -EINVAL, "empty-allowlist",
				 "%s contains no address: is it the right file?", path);
	return 0;
}

enum text_part {
	WITH_CHECKS = 1,
	WITH_COMMENTS = 2,
};

static void append_entry(GString *text, const char *key, const char *value, const char *comment,
			 unsigned int parts)
{
	g_string_append_printf(text, "%s = %s", key, value);
	if (comment[0] && (parts & WITH_COMMENTS))
		g_string_append_printf(text, "  # %s", comment);
	g_string_append_c(text, '\n');
}

static void append_listener(GString *text, const struct listener *listener, unsigned int parts)
{
	g_string_append_printf(text, "\n[listener %s]\n", listener->name);
	for (size_t i = 0; i < listener->port_count; i++)
		append_entry(text, "port", endpoint_format(&listener->ports[i]).text, "", parts);
	for (size_t i = 0; i < listener->allowed_count; i++)
		append_entry(text, "allow", prefix_format(&listener->allowed[i]).text,
			     listener_comment(listener, &listener->allowed[i]), parts);
	for (guint i = 0; i < listener->denials->len; i++) {
		const struct denial *denial = &g_array_index(listener->denials, struct denial, i);

		append_entry(text, "deny", denial_format(denial).text, denial->comment, parts);
	}
}

static char *to_text(const struct policy *policy, unsigned int parts)
{
	GString *text = g_string_new(NULL);

	g_string_append_printf(text, "version = %d\n", POLICY_VERSION);
	if (parts & WITH_CHECKS)
		g_string_append_printf(text, "first_bytes = %s\naccounting = %s\n",
				       first_bytes_names[policy->first_bytes],
				       policy->accounting ? "on" : "off");
	/* Only if it is set, so that a policy without one keeps its hash. */
	if ((parts & WITH_CHECKS) && policy->limit.per_second)
		append_entry(text, "new_connections", connection_limit_format(policy->limit).text,
			     "", parts);
	for (size_t i = 0; i < policy->listener_count; i++)
		append_listener(text, &policy->listeners[i], parts);
	return g_string_free(text, false);
}

char *policy_to_text(const struct policy *policy)
{
	return to_text(policy, WITH_CHECKS | WITH_COMMENTS);
}

char *policy_listeners_to_text(const struct policy *policy)
{
	return to_text(policy, WITH_COMMENTS);
}

struct policy_hash policy_hash(const struct policy *policy)
{
	g_autofree char *text = to_text(policy, WITH_CHECKS);
	struct policy_hash hash = { "" };

	if (policy->listener_count)
		snprintf(hash.text, sizeof(hash.text), "%016llx",
			 (unsigned long long)text_hash(0, text));
	return hash;
}
