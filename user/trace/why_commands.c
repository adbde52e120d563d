// SPDX-License-Identifier: MIT
#include "trace/why_commands.h"

#include <bpf/libbpf.h>
#include <sys/mman.h>

#include "model/evidence.h"
#include "trace/hook_object.h"
#include "why_initiator.skel.h"
#include "why_target.skel.h"

#define SENT_SETS (1U << SENT_SET_BITS)

static void add_sent_command(const struct why_initiator_bpf *bpf, uint64_t key, GArray *commands)
{
	const struct why_request request = { ASK_OPERATION, key };
	struct sent_command command;

	if (!key || !kernel_run_program(bpf->progs.answer_sent_command, &request, sizeof(request)))
		return;
	command = bpf->bss->answer.sent;
	command.end_ns = NOT_YET;
	g_array_append_val(commands, command);
}

void sent_commands_list(const struct hook *hook, uint64_t before_ns, GArray *commands)
{
	const struct why_initiator_bpf *bpf = hook ? hook->object : NULL;
	const size_t size = SENT_SETS * sizeof(struct sent_set);
	struct sent_set *sets = bpf ? mmap(NULL, size, PROT_READ, MAP_SHARED,
					   bpf_map__fd(bpf->maps.sent_commands), 0)
				    : MAP_FAILED;

	if (sets == MAP_FAILED)
		return;
	for (const volatile struct sent_set *set = sets; set < sets + SENT_SETS; set++)
		for (int way = 0; way < SET_WAYS; way++)
			if (set->keys[way] && set->slots[way].start_ns < before_ns)
				add_sent_command(bpf, set->keys[way], commands);
	munmap(sets, size);
}

bool received_command_read(const struct hook *hook, uint64_t key, struct operation_record *record)
{
	const struct why_target_bpf *bpf = hook ? hook->object : NULL;
	const struct why_request request = { ASK_OPERATION, key };

	if (!bpf ||
	    !kernel_run_program(bpf->progs.answer_received_command, &request, sizeof(request)))
		return false;
	*record = bpf->bss->answer.operation;
	record->result = 0;
	return true;
}
