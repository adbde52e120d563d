// SPDX-License-Identifier: MIT
/*
 * `bench serve`: the client's side of a run that writes. It checks the device as `bench run` does,
 * holds it exclusively, and starts a fio server that alone has a link to it by its token.
 */
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "bench/cmd.h"
#include "bench/cmd_write_check.h"
#include "bench/fio_server.h"
#include "plan/cmd_full_read.h"
#include "util/auto_close.h"

struct serve_options {
	char address[sizeof(((struct fio_client *)NULL)->address)];
	bool wipes;
};

static int check_device(struct invocation *invocation, bool wipes, struct candidate *candidate)
{
	struct error *error = &invocation->error;
	const char *path = invocation->operands.items[0];
	int result = drive_find(path, &candidate->drive, error);
	struct token token;

	candidate->may_hold_data = true;
	if (result)
		return result;
	if (!candidate->drive.is_remote ||
	    !g_str_has_prefix(candidate->drive.wwid, NAMESPACE_WWID_PREFIX))
		return error_set(
			error, -EINVAL, "unfit-drive",
			"%s is refused: it is not a namespace with a UUID on a fabric; for a local device, use 'bench run'",
			candidate->drive.name);
	result = write_check_drive(candidate, error);
	if (result)
		return result;
	if (!invocation->token)
		return error_set(error, -EPERM, "needs-token", "%s",
				 bench_claim_offer(candidate->drive.node).text);
	candidate->may_hold_data = wipes;
	token = token_of(TOKEN_PURPOSE, candidate, 1);
	result = bench_check_contents_and_token(candidate, &token, invocation->token, error);
	if (result)
		return result;
	result = read_in_full(candidate, 1, candidate->drive.size_bytes, error);
	return result ? result : write_check_again(candidate, error);
}

static int serve(struct invocation *invocation, void *own)
{
	const struct serve_options *options = own;
	struct error *error = &invocation->error, line;
	struct candidate candidate = { 0 };
	auto_close int device = -1;
	int result;

	if (!child_is_installed("fio"))
		return error_set(error, -ENOENT, "program-missing",
				 "fio is not installed, or not in PATH");
	result = check_device(invocation, options->wipes, &candidate);
	if (result)
		return result;
	device = open(candidate.drive.node, O_RDWR | O_EXCL | O_CLOEXEC);
	if (device < 0)
		return error_set(error, -errno, "device-in-use", "cannot open %s exclusively: %s",
				 candidate.drive.node, strerror(errno));
	error_set_text(
		&line,
		"serving %s on %s until Ctrl-C; fio runs the jobs and commands of anyone who connects",
		candidate.drive.node, options->address);
	say(line.text);
	return fio_serve(options->address, device, invocation->token, candidate.drive.wwid, error);
}

static int parse_address(const struct option_value *value, struct error *error)
{
	return fio_address_parse(value->text, value->field,
				 sizeof(((struct serve_options *)NULL)->address), error);
}

/* fio has no authentication, so there is no default. */
static int check(struct invocation *invocation, void *own)
{
	const struct serve_options *options = own;

	if (invocation->token && !options->address[0])
		return error_set(
			&invocation->error, -EINVAL, "missing-option",
			"--listen is needed: an address that only trusted hosts can reach");
	return 0;
}

#define OPTIONS_TYPE struct serve_options
static const struct option_row option_rows[] = {
	OPT_CUSTOM("listen", address, "ADDRESS", parse_address,
		   "where fio listens: HOST, HOST:PORT or sock:PATH"),
	OPT_TOKEN("agree to the writes; run without --token to see the token"),
	OPT_FLAG("wipe", wipes, "overwrite a device that holds data; that data is lost"),
	{ 0 },
};

const struct command bench_serve_verb = {
	.name = "serve",
	.summary = "let 'bench run --clients' write to a device through this host",
	.description =
		"Checks that DEVICE may be overwritten, holds it, and runs a fio server until it\n"
		"is stopped. A run that only reads needs just 'fio --server'. Whoever can reach\n"
		"a fio server can run commands as its user.\n",
	.examples =
		"  sudo nvmescope bench serve /dev/nvme1n1 --listen 10.0.0.5 --token 3f9c01d2e4b7\n",
	.options = option_rows,
	.operands = "DEVICE",
	.least = 1,
	.most = 1,
	.size = sizeof(struct serve_options),
	.check = check,
	.run = serve,
};
