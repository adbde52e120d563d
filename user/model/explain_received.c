// SPDX-License-Identifier: MIT
/* A command's time in the target's socket: before it is read, for a write's data, and to be sent.
 */
#include <string.h>

#include "model/explainer.h"

struct command_key *command_key_of(const struct command_identity *identity, const char *subsystem,
				   const char *initiator)
{
	struct command_key *key = g_new(struct command_key, 1);

	*key = (struct command_key){ .controller_id = identity->controller_id,
				     .queue = identity->queue,
				     .id = identity->id,
				     .initiator_port = identity->port,
				     .opcode = identity->opcode,
				     .namespace_id = identity->namespace_id,
				     .block = identity->block,
				     .stream_from = identity->stream_from,
				     .stream_to = identity->stream_to };
	WRITE(key->subsystem, "%s", subsystem);
	WRITE(key->initiator, "%s", initiator);
	return key;
}

static void blame_address(struct wait *wait, const __be32 *words)
{
	struct in6_addr address;

	memcpy(&address, words, sizeof(address));
	WRITE(wait->culprit, "%s", address_format(&address).text);
}

static void add_wait_for_cpu(struct explainer *explainer, struct span *parent, uint64_t from_ns,
			     uint64_t to_ns)
{
	struct span *span = add_span(explainer, parent, LAYER_CPU, CAUSE_CPU, from_ns, to_ns);

	if (!span)
		return;
	WRITE(span->wait.name, "%s", parent->wait.name);
	WRITE(span->detail, "the queue's worker got no CPU");
}

/* One worker serves the queue, so whatever holds it up holds up each of its commands. */
static void add_worker(struct explainer *explainer, struct span *parent)
{
	const struct received_command *command = &explainer->record->command;

	for (guint i = 0; i < explainer->sleeps->len; i++) {
		const struct sleep *sleep = explainer->sleeps->pdata[i];
		struct span *span;

		if (sleep->key != command->queue_key)
			continue;
		add_wait_for_cpu(explainer, parent, sleep->woken_ns, sleep->end_ns);
		span = add_span(explainer, parent, LAYER_SLEEP, CAUSE_TARGET, sleep->start_ns,
				sleep->woken_ns);
		if (!span)
			continue;
		blame_address(&span->wait, command->ends.local);
		WRITE(span->wait.name, "%s", parent->wait.name);
		WRITE(span->detail, "the queue's worker waited for: %s",
		      sleep->stack.site.name ? sleep->stack.site.name : sleep->stack.function);
	}
	if (command->worker_due_ns)
		add_wait_for_cpu(explainer, parent, command->worker_due_ns, NOT_YET);
}

struct stretch {
	const char *name;
	enum cause cause;
	uint64_t from_ns, to_ns;
};

static void add_stretch(struct explainer *explainer, struct stretch stretch)
{
	const struct socket_ends *ends = &explainer->record->command.ends;
	struct span *span = add_span(explainer, &explainer->operation->root, LAYER_SOCKET,
				     stretch.cause, stretch.from_ns, stretch.to_ns);

	if (!span)
		return;
	WRITE(span->wait.name, "%s", stretch.name);
	blame_address(&span->wait, stretch.cause == CAUSE_NETWORK ? ends->peer : ends->local);
	add_worker(explainer, span);
}

void add_socket_spans(struct explainer *explainer)
{
	const struct operation_record *record = explainer->record;
	const struct received_command *command = &record->command;
	struct operation *operation = explainer->operation;
	const struct span *root = &operation->root;
	uint64_t submitted_ns = command->completed_ns ? command->completed_ns : NOT_YET;
	char subsystem[NQN_LABEL_SIZE];

	text_escape(subsystem, sizeof(subsystem), command->subsystem, ESCAPE_NON_ASCII);
	operation->root.command =
		command_key_of(&command->identity, subsystem, operation->victim.initiator);
	operation->root.command->ns = root->duration_ns;
	for (size_t i = 0; i < root->child_count; i++)
		submitted_ns = MIN(submitted_ns, span_from_ns(explainer, &root->children[i]));
	if (command->awaits_data)
		add_stretch(explainer, (struct stretch){ "receiving data", CAUSE_NETWORK,
							 command->parsed_ns, submitted_ns });
	else if (root->child_count)
		add_stretch(explainer, (struct stretch){ "submitting", CAUSE_TARGET,
							 command->parsed_ns, submitted_ns });
	add_stretch(explainer, (struct stretch){ WAIT_IN_SOCKET, CAUSE_TARGET, record->start_ns,
						 command->parsed_ns });
	if (command->completed_ns)
		add_stretch(explainer, (struct stretch){ "sending",
							 command->is_socket_behind ? CAUSE_NETWORK
										   : CAUSE_TARGET,
							 command->completed_ns, NOT_YET });
}
