// SPDX-License-Identifier: MIT
#include "export/credential_files.h"

#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "export/protocol.h"
#include "util/auto_close.h"
#include "util/file.h"
#include "util/message.h"

int credential_files_read(const struct credential_files *files, GString *texts, struct error *error)
{
	for (enum credential credential = 0; credential < CREDENTIAL_COUNT; credential++) {
		const char *path = files->paths[credential];
		g_autofree char *text = NULL;
		const int result = path ? file_read_text(path, &text, error) : 0;

		if (result)
			return result;
		g_string_append(texts, text ? text : "");
		g_string_append_c(texts, '\0');
	}
	return 0;
}

static void serve_texts(int socket, const void *files)
{
	struct answer answer = { .is_reload = true };
	g_autoptr(GString) texts = g_string_new(NULL);
	auto_close int fd = memfd_create("credentials", 0);
	struct error error;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	answer.is_ok = !credential_files_read(files, texts, &error);
	if (!answer.is_ok)
		g_string_assign(texts, error.text);
	if (fd >= 0 && !file_write(fd, texts->str, texts->len))
		message_send(socket, &answer, sizeof(answer), fd);
}

/* The server says how the reload went. Without a file, it says that it failed. */
static void pass_on(struct credential_reloader *reloader)
{
	struct answer answer = { .is_reload = true };
	auto_close int fd = -1;

	if (reloader->reader.pid)
		message_receive(reloader->reader.socket, &answer, sizeof(answer), &fd);
	worker_close(&reloader->reader, true);
	reloader->notice_ns = 0;
	message_send(reloader->channel, &answer, sizeof(answer), fd);
}

static void start_reader(struct credential_reloader *reloader)
{
	struct error error;

	reloader->is_due = false;
	if (!worker_start(&reloader->reader, serve_texts, reloader->files, NULL, 0, &error))
		return;
	reloader->report(error.text);
	pass_on(reloader);
}

void credential_reloader_poll(struct credential_reloader *reloader, bool is_requested)
{
	static const struct answer waiting = { .is_waiting = true };
	struct pollfd ready = { .fd = reloader->reader.socket, .events = POLLIN };
	const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	reloader->is_due |= is_requested;
	if (reloader->reader.pid && poll(&ready, 1, 0) > 0)
		pass_on(reloader);
	if (reloader->is_due && (is_requested || !reloader->reader.pid))
		reloader->notice_ns = now_ns + WORKER_NOTICE_NS;
	if (reloader->is_due && !reloader->reader.pid)
		start_reader(reloader);
	if (!reloader->notice_ns || now_ns < reloader->notice_ns)
		return;
	reloader->notice_ns = 0;
	message_send(reloader->channel, &waiting, sizeof(waiting), -1);
}
