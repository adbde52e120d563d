// SPDX-License-Identifier: MIT
#include "trace/direct_reads.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "bpf/direct_read.h"
#include "trace/kernel.h"
#include "trace/kernel_features.h"

static struct bpf_insn cast_call(void)
{
	return (struct bpf_insn){ BPF_JMP | BPF_CALL, .src_reg = BPF_PSEUDO_KFUNC_CALL,
				  .imm = kernel_features()->cast_function };
}

/* The function's presence is not enough: a call to it also needs the JIT compiler. */
static bool can_cast(void)
{
	const struct bpf_insn program[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_1 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_2,
		  .imm = kernel_features()->number_type },
		cast_call(),
		{ BPF_LDX | BPF_MEM | BPF_W, .dst_reg = BPF_REG_0, .src_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	const int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "Dual MIT/GPL", program,
				     G_N_ELEMENTS(program), NULL);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

uint32_t direct_reads_type(void)
{
	const struct kernel_features *features = kernel_features();

	/* Lockdown forbids such reads by a call, and this is not to be a way around it. */
	if (!features->cast_function || kernel_is_locked_down() || !can_cast())
		return 0;
	return (uint32_t)features->number_type;
}

int direct_reads_open(struct bpf_object_skeleton *skeleton,
		      const struct bpf_object_open_opts *options, uint32_t number_type)
{
	const struct bpf_insn placeholder = { BPF_JMP | BPF_CALL, .imm = CAST_PLACEHOLDER };
	const struct bpf_insn call = cast_call();
	const void *original = skeleton->data;
	g_autofree char *copy = NULL;
	char *at, *end;
	int result;

	if (!number_type)
		return bpf_object__open_skeleton(skeleton, options);
	at = copy = g_memdup2(original, skeleton->data_sz);
	end = copy + skeleton->data_sz;
	while ((at = memmem(at, (size_t)(end - at), &placeholder, sizeof(placeholder))))
		memcpy(at, &call, sizeof(call));
	/* libbpf keeps nothing of the file once it is open. */
	skeleton->data = copy;
	result = bpf_object__open_skeleton(skeleton, options);
	skeleton->data = original;
	return result;
}
