// SPDX-License-Identifier: MIT
#include "model/block_stack.h"

#include <stdio.h>
#include <string.h>

/* Far deeper than real stacks; it only bounds the walk of a tree that was read as it changed. */
#define MAX_STACK_DEPTH 8

const struct stacked_device *block_stack_find(const struct block_stack *stack, uint32_t number)
{
	for (size_t i = 0; number && i < stack->device_count; i++)
		if (stack->devices[i].number == number)
			return &stack->devices[i];
	return NULL;
}

const struct stacked_device *block_stack_whole(const struct block_stack *stack, uint32_t number)
{
	const struct stacked_device *device = block_stack_find(stack, number);

	return device && device->whole != number ? block_stack_find(stack, device->whole) : device;
}

const struct stacked_device *block_stack_find_diskseq(const struct block_stack *stack,
						      uint64_t diskseq)
{
	for (size_t i = 0; diskseq && i < stack->device_count; i++)
		if (stack->devices[i].diskseq == diskseq)
			return &stack->devices[i];
	return NULL;
}

/* "/" counts as empty, so that the rest of a path keeps its slash. */
static size_t directory_length(const char *directory)
{
	return strcmp(directory, "/") ? strlen(directory) : 0;
}

static bool shows(const struct mounted_device *mount, const char *path)
{
	const size_t length = directory_length(mount->root);

	return !strncmp(path, mount->root, length) && (!path[length] || path[length] == '/');
}

const struct mounted_device *block_stack_mount(const struct block_stack *stack, uint32_t number,
					       const char *path)
{
	const struct mounted_device *best = NULL;

	for (size_t i = 0; i < stack->mount_count; i++) {
		const struct mounted_device *mount = &stack->mounts[i];

		if (mount->number == number && (!path || shows(mount, path)) &&
		    (!best || strlen(mount->root) < strlen(best->root)))
			best = mount;
	}
	return best;
}

bool device_has_member(const struct stacked_device *device, uint32_t whole)
{
	for (size_t i = 0; i < device->member_count; i++)
		if (device->members[i] == whole)
			return true;
	return false;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static bool reaches_within(const struct block_stack *stack, uint32_t upper, uint32_t lower,
			   int depth)
{
	const struct stacked_device *device;

	if (upper == lower)
		return true;
	device = depth ? block_stack_find(stack, upper) : NULL;
	for (size_t i = 0; device && i < device->member_count; i++)
		if (reaches_within(stack, device->members[i], lower, depth - 1))
			return true;
	return false;
}

bool block_stack_reaches(const struct block_stack *stack, uint32_t upper, uint32_t lower)
{
	return reaches_within(stack, upper, lower, MAX_STACK_DEPTH);
}

void block_stack_name_device(const struct block_stack *stack, uint32_t number, char *text,
			     size_t size)
{
	const struct stacked_device *device = block_stack_find(stack, number);

	if (device)
		text_copy(text, size, device->label);
	else if (number)
		snprintf(text, size, "%u:%u", number >> 20, number & (DEVICE_NUMBER(1, 0) - 1));
	else
		text[0] = '\0';
}

void block_stack_name_mount(const struct block_stack *stack, uint32_t number, char *text,
			    size_t size)
{
	const struct mounted_device *mount = block_stack_mount(stack, number, NULL);

	if (mount)
		text_copy_printable(text, size, mount->target);
	else
		block_stack_name_device(stack, number, text, size);
}

static void name_regular_file(const struct block_stack *stack, uint32_t number,
			      const struct path_names *names, char *text, size_t size)
{
	const struct joined_path path = path_from_names(names);
	const struct mounted_device *mount =
		block_stack_mount(stack, number, names->is_whole ? path.text : "");
	const char *gap = names->is_whole ? "" : "/...";
	g_autofree char *full = NULL;
	char device[DEVICE_LABEL_SIZE];

	if (mount) {
		full = g_strdup_printf("%.*s%s%s", (int)directory_length(mount->target),
				       mount->target, gap,
				       path.text + directory_length(mount->root));
	} else {
		block_stack_name_device(stack, number, device, sizeof(device));
		full = g_strconcat(device, ":", gap, path.text, NULL);
	}
	text_copy_printable(text, size, full[0] ? full : "/");
}

static void name_node(const struct block_stack *stack, uint32_t number, char *text, size_t size)
{
	const struct stacked_device *device = block_stack_find(stack, number);
	const char *directory = "/dev/block/";
	char label[DEVICE_LABEL_SIZE];

	if (device)
		directory = strcmp(device->name, device->label) ? "/dev/mapper/" : "/dev/";
	block_stack_name_device(stack, number, label, sizeof(label));
	snprintf(text, size, "%s%s", directory, label);
}

void block_stack_name_file(const struct block_stack *stack, uint32_t number, bool is_block_device,
			   const struct path_names *names, char *text, size_t size)
{
	if (is_block_device)
		name_node(stack, number, text, size);
	else
		name_regular_file(stack, number, names, text, size);
}

void block_stack_free(struct block_stack *stack)
{
	for (size_t i = 0; i < stack->device_count; i++)
		g_free(stack->devices[i].members);
	for (size_t i = 0; i < stack->mount_count; i++) {
		g_free(stack->mounts[i].root);
		g_free(stack->mounts[i].target);
	}
	g_free(stack->devices);
	g_free(stack->mounts);
	*stack = (struct block_stack){ 0 };
}
