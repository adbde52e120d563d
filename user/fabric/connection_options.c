// SPDX-License-Identifier: MIT
/*
 * A path as a command of nvme-cli, or as the line that it would write to the kernel. We write that
 * line ourselves for a path with keys, which nvme-cli takes on its command line, and for a second
 * path to one address, which some of its versions take for the first.
 */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <uuid.h>

#include "fabric/connection.h"
#include "fabric/psk.h"
#include "plan/attribute.h"
#include "sys/sysfs.h"
#include "sys/target_json.h"
#include "sys/target_tls.h"
#include "util/auto_close.h"

#define FABRICS "/dev/nvme-fabrics"
#define LETTERS "-:q:I:w:f:S:C:i:W:P:Q:k:c:l:T:DgG"
#define FIRST_PASSED 6

/* From FIRST_PASSED on, the kernel has the same names, with '_' for '-'. */
static const struct option known_options[] = {
	{ "hostnqn", required_argument, NULL, 'q' },
	{ "hostid", required_argument, NULL, 'I' },
	{ "host-traddr", required_argument, NULL, 'w' },
	{ "host-iface", required_argument, NULL, 'f' },
	{ "dhchap-secret", required_argument, NULL, 'S' },
	{ "dhchap-ctrl-secret", required_argument, NULL, 'C' },
	{ "nr-io-queues", required_argument, NULL, 'i' },
	{ "nr-write-queues", required_argument, NULL, 'W' },
	{ "nr-poll-queues", required_argument, NULL, 'P' },
	{ "queue-size", required_argument, NULL, 'Q' },
	{ "keep-alive-tmo", required_argument, NULL, 'k' },
	{ "reconnect-delay", required_argument, NULL, 'c' },
	{ "ctrl-loss-tmo", required_argument, NULL, 'l' },
	{ "tos", required_argument, NULL, 'T' },
	{ "duplicate-connect", no_argument, NULL, 'D' },
	{ "hdr-digest", no_argument, NULL, 'g' },
	{ "data-digest", no_argument, NULL, 'G' },
	{ "fast_io_fail_tmo", required_argument, NULL, 256 },
	{ "disable-sqflow", no_argument, NULL, 257 },
	{ "tls", no_argument, NULL, 258 },
	{ 0 },
};

static bool take_text(char *to, size_t size, const char *text)
{
	text_copy(to, size, text);
	return nqn_is_valid(text) && strlen(text) < size && !strchr(text, ',');
}

static bool take_key(struct path_request *request, enum key_kind kind, const char *text)
{
	return take_text(request->keys[kind], KEY_TEXT_SIZE, text) &&
	       !key_decode(text, kind, &(struct key_bytes){ 0 });
}

/* Returns whether the value is valid. */
static bool take_option(struct path_request *request, const struct option *option,
			const char *value)
{
	uuid_t uuid;

	switch (option->val) {
	case 'q':
		return take_text(request->host_nqn, sizeof(request->host_nqn), value);
	case 'I':
		if (uuid_parse(value, uuid))
			return false;
		uuid_unparse_lower(uuid, request->host_id);
		return true;
	case 'w':
		return take_text(request->source, sizeof(request->source), value);
	case 'f':
		return take_text(request->interface, sizeof(request->interface), value);
	case 'S':
		return take_key(request, KEY_DHCHAP, value);
	case 'C':
		return take_key(request, KEY_DHCHAP_CTRL, value);
	default:
		strings_add(&request->options,
			    option->has_arg ? path_of("--%s=%s", option->name, value).text
					    : path_of("--%s", option->name).text);
		return true;
	}
}

int path_request_take_options(struct path_request *request, char **words, struct error *error)
{
	/* getopt skips the first word, which is the "--". */
	char **argv = words - 1;
	const int argc = (int)g_strv_length(argv);

	optind = opterr = 0;
	for (int value, next = 1;
	     (value = getopt_long_only(argc, argv, LETTERS, known_options, NULL)) != -1;
	     next = optind) {
		const struct option *option = known_options;

		while (option->name && option->val != value)
			option++;
		if (option->name && !take_option(request, option, optarg))
			return error_set(error, -EINVAL, "bad-value",
					 "the value of nvme-cli's --%s is not valid", option->name);
		if (!option->name && optind > next)
			strings_add(&request->options, argv[next]);
	}
	return 0;
}

static void append_option(GString *line, const char *word, struct plan *plan)
{
	const size_t length = strcspn(word, "=");
	const char *value = word + length + (word[length] != '\0');

	for (const struct option *option = known_options + FIRST_PASSED; option->name; option++) {
		g_autofree char *name = g_strdelimit(g_strdup(option->name), "-", '_');

		if (strcmp(path_of("--%s", option->name).text,
			   path_of("%.*s", (int)length, word).text) != 0 ||
		    value[strspn(value, "-0123456789")])
			continue;
		g_string_append_printf(line, ",%s%s", name, word + length);
		return;
	}
	plan_refuse(
		plan, -EINVAL, "unknown-option",
		"a path with keys, or a second one to an address, is made without nvme-cli, and cannot have its option '%.*s'",
		(int)MIN(strcspn(word, "=:"), 32), word);
}

/* The kernel would log an option that it does not know, with its value. */
static int check_support(int fd, const struct path_request *request, struct error *error)
{
	char names[SYSFS_VALUE_SIZE] = "";

	if (read(fd, names, sizeof(names) - 1) < 0)
		names[0] = '\0';
	if (request->keys[KEY_DHCHAP][0] && !strstr(names, ",dhchap_secret="))
		return error_set(error, -ENOTSUP, "kernel-feature-missing",
				 "a key needs a kernel with CONFIG_NVME_HOST_AUTH");
	if (request->keys[KEY_TLS][0] && !strstr(names, ",tls_key="))
		return error_set(error, -ENOTSUP, "kernel-feature-missing",
				 "TLS needs Linux 6.7 or later, with CONFIG_NVME_TCP_TLS");
	return 0;
}

static int append_keys(GString *line, const struct path_request *request, struct error *error)
{
	long serial;

	if (request->keys[KEY_DHCHAP][0])
		g_string_append_printf(line, ",dhchap_secret=%s", request->keys[KEY_DHCHAP]);
	if (request->keys[KEY_DHCHAP_CTRL][0])
		g_string_append_printf(line, ",dhchap_ctrl_secret=%s",
				       request->keys[KEY_DHCHAP_CTRL]);
	if (!request->keys[KEY_TLS][0])
		return 0;
	serial = tls_key_hold(psk_derive(request->keys[KEY_TLS], path_request_host(request).text,
					 request->nqn, PSK_STANDARD)
				      .text,
			      error);
	g_string_append_printf(line, ",tls,tls_key=%ld", serial);
	return serial < 0 ? (int)serial : 0;
}

/* Linux 6.1 without authentication takes a key, and ignores it. */
static int check_key_taken(int fd, struct error *error)
{
	struct fabric_path path = { .controller = "" };
	char answer[64] = "", number[12] = "";

	if (pread(fd, answer, sizeof(answer) - 1, 0) > 0)
		(void)sscanf(answer, "instance=%11[0-9]", number);
	WRITE(path.controller, "nvme%s", number);
	if (sysfs_exists(AT_FDCWD, fabric_path_file(&path, "dhchap_secret").text))
		return 0;
	attribute_write(fabric_path_file(&path, "delete_controller").text, "1", false, error);
	return error_set(error, -ENOTSUP, "kernel-feature-missing",
			 "a key needs a kernel with CONFIG_NVME_AUTH");
}

static const char *hint_for(const struct path_request *request, int code)
{
	if (code == ECONNREFUSED || code == ETIMEDOUT || code == EHOSTUNREACH ||
	    code == ENETUNREACH)
		return "check the address, the target and its filter";
	if (request->keys[KEY_TLS][0])
		return "check the keys, and that tlshd runs on both sides; the kernel's log has more";
	return "check the keys, and that the target admits this host; the kernel's log has more";
}

static int connect_directly(const struct step *step, struct error *error)
{
	const struct path_request *request = step->context;
	g_autoptr(GString) line = g_string_new(step->value);
	auto_close int fd = open(FABRICS, O_RDWR | O_CLOEXEC);
	int result;

	if (fd < 0)
		return error_set(error, -errno, "cannot-write", "cannot open " FABRICS ": %s",
				 strerror(errno));
	result = check_support(fd, request, error);
	if (!result)
		result = append_keys(line, request, error);
	if (result)
		return result;
	if (write(fd, line->str, line->len) < 0)
		return error_set(error, -errno, "cannot-connect",
				 "cannot connect to %s at %s: %s: %s", request->nqn, step->subject,
				 strerror(errno), hint_for(request, errno));
	return request->keys[KEY_DHCHAP][0] ? check_key_taken(fd, error) : 0;
}

static void add_direct_step(const struct path_request *request, const char *host_id,
			    struct step *step, struct plan *plan)
{
	const struct path host = path_request_host(request);
	g_autoptr(GString) line = g_string_new(NULL);

	if (!nqn_is_valid(host.text) || strchr(host.text, ',') || !g_uuid_string_is_valid(host_id))
		plan_refuse(
			plan, -EINVAL, "missing-option",
			"this path needs the host's NQN and id: give --host-nqn, or check /etc/nvme/hostnqn and hostid");
	g_string_printf(
		line,
		"transport=tcp,traddr=%s,trsvcid=%u,nqn=%s,hostnqn=%s,hostid=%s,queue_size=%u,ctrl_loss_tmo=%d",
		fabric_address_host(&request->target).text, request->target.endpoint.port,
		request->nqn, host.text, host_id, request->queue_size, request->loss_timeout_s);
	if (request->source[0])
		g_string_append_printf(line, ",host_traddr=%s", request->source);
	if (request->interface[0])
		g_string_append_printf(line, ",host_iface=%s", request->interface);
	for (size_t i = 0; i < request->options.count; i++)
		append_option(line, request->options.items[i], plan);
	step->kind = STEP_SET;
	step->path = FABRICS;
	step->value = line->str;
	step->write = connect_directly;
	step->context = (void *)request;
	plan_append(plan, step);
}

static void add_word(struct plan *plan, const char *option, const char *value)
{
	if (value[0])
		plan_add_words(plan, WORDS(plan_text(plan, "--%s=%s", option, value)), NULL);
}

static bool can_go_without_nvme_cli(const struct path_request *request)
{
	g_autoptr(GString) line = g_string_new(NULL);
	struct plan unused = { 0 };

	for (size_t i = 0; i < request->options.count; i++)
		append_option(line, request->options.items[i], &unused);
	return !unused.result && path_request_host(request).text[0];
}

void connection_add_step(const struct path_request *request, const char *host_id, bool has_sibling,
			 struct plan *plan)
{
	const struct address_text name = endpoint_format(&request->target.endpoint);
	struct step step = { .id = "connect", .subject = name.text, .is_extra = true };

	if (request->keys[KEY_DHCHAP][0] || request->keys[KEY_TLS][0] ||
	    (has_sibling && can_go_without_nvme_cli(request))) {
		add_direct_step(request, host_id, &step, plan);
		return;
	}
	plan_add_run(plan, &step, WORDS("nvme", "connect", "--transport=tcp"), NULL);
	add_word(plan, "traddr", fabric_address_host(&request->target).text);
	add_word(plan, "trsvcid", path_of("%u", request->target.endpoint.port).text);
	add_word(plan, "nqn", request->nqn);
	add_word(plan, "queue-size", path_of("%u", request->queue_size).text);
	add_word(plan, "ctrl-loss-tmo", path_of("%d", request->loss_timeout_s).text);
	add_word(plan, "hostnqn", request->host_nqn);
	add_word(plan, "hostid", host_id);
	add_word(plan, "host-traddr", request->source);
	add_word(plan, "host-iface", request->interface);
	for (size_t i = 0; i < request->options.count; i++)
		plan_add_words(plan, WORDS(request->options.items[i]), NULL);
}
