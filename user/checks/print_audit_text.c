// SPDX-License-Identifier: MIT
#include "checks/print_audit.h"

#include "checks/wording.h"
#include "model/print_findings.h"
#include "util/table.h"

static void add_columns(struct table *table, const char *const *headings)
{
	for (; *headings; headings++)
		table_left_column(table, *headings);
}

static void add_text(struct table *table, const char *text)
{
	table_cell(table, text[0] ? text : "-");
}

/* Negative is unknown. */
static void add_number(struct table *table, int number)
{
	table_cell(table, number < 0 ? "-" : format_count((uint64_t)number).text);
}

static void finish(struct table *table, FILE *stream, size_t columns)
{
	fputc('\n', stream);
	table_finish(table, stream, columns);
}

static void print_drives(FILE *stream, const struct node *node, size_t columns)
{
	struct table table = { 0 };

	add_columns(&table, (const char *const[]){ "DRIVE", "SERIAL", "MODEL", "FIRMWARE", "LINK",
						   "NUMA", "USED", "WRITTEN", NULL });
	FOR_EACH_DRIVE(drive, node) {
		struct figure used = { "" }, written = { "" };

		if (drive->facts->has_wear) {
			WRITE(used.text, "%u%%", drive->facts->wear.used_percent);
			WRITE(written.text, "%.1f TB", drive->facts->wear.written_bytes / 1e12);
		}
		add_text(&table, drive->disk->is_path ? drive->disk->name : drive->disk->device);
		add_text(&table, drive->disk->serial);
		add_text(&table, drive->disk->model);
		add_text(&table, drive->disk->firmware);
		add_text(&table, disk_is_pcie(drive->disk)
					 ? pcie_link_format(drive->facts->pci.link).text
					 : drive->disk->transport);
		add_number(&table, drive->facts->pci.numa_node);
		add_text(&table, used.text);
		add_text(&table, written.text);
	}
	finish(&table, stream, columns);
}

static void print_queues(FILE *stream, const struct node *node, size_t columns)
{
	struct table table = { 0 };

	add_columns(&table, (const char *const[]){ "DRIVE", "QUEUE", "TYPE", "CPUS", "IRQ",
						   "IRQ CPU", "INTERRUPTS", NULL });
	FOR_EACH_DRIVE(drive, node) {
		for (uint32_t number = 0; number < drive->disk->queues.count; number++) {
			const struct hw_queue *queue = &drive->disk->queues.items[number];
			const struct interrupt *interrupt =
				interrupts_find(&node->facts.interrupts, (uint64_t)queue->irq);

			add_text(&table,
				 drive->disk->is_path ? drive->disk->name : drive->disk->device);
			add_number(&table, (int)number);
			add_text(&table, queue_type_name(queue->type));
			add_text(&table, queue->cpus);
			add_number(&table, queue->irq);
			add_number(&table, drive->facts->irq_cpus[number]);
			add_text(&table, interrupt ? format_count(interrupt->count).text : "");
		}
	}
	finish(&table, stream, columns);
}

static void print_nics(FILE *stream, const struct node *node, size_t columns)
{
	struct table table = { 0 };

	add_columns(&table,
		    (const char *const[]){ "NIC", "Mb/s", "MTU", "LINK", "NUMA", "IRQS", NULL });
	for (size_t i = 0; i < node->facts.nic_count; i++) {
		const struct nic_facts *nic = &node->facts.nics[i];

		add_text(&table, nic->name);
		add_text(&table, nic->mbit_per_s ? format_count(nic->mbit_per_s).text : "");
		add_number(&table, (int)nic->mtu);
		add_text(&table, pcie_link_format(nic->pci.link).text);
		add_number(&table, nic->pci.numa_node);
		add_number(&table, (int)nic->irq_count);
	}
	finish(&table, stream, columns);
}

static void print_unchecked(FILE *stream, const struct node *node,
			    const struct diagnosis *diagnosis, size_t columns)
{
	struct strings lines = { 0 };

	audit_list_unchecked(node, diagnosis, &lines);
	if (lines.count)
		fputc('\n', stream);
	for (size_t i = 0; i < lines.count; i++)
		print_wrapped(stream, "not checked: ", lines.items[i], columns);
	strings_free(&lines);
}

void audit_print_text(FILE *stream, const struct node *node, const struct diagnosis *diagnosis,
		      bool with_queues, size_t columns)
{
	const struct findings *findings = &diagnosis->findings;
	size_t drives = node_count_drives(node), problems = 0;

	for (size_t i = 0; i < findings->count; i++)
		problems += findings->items[i].severity >= SEVERITY_WARNING;
	fprintf(stream, "%s and %s: %s, %s, %s\n", counted(problems, "problem").text,
		counted(findings->count - problems, "note").text, counted(drives, "drive").text,
		counted(node->arrays.count, "array").text,
		counted(node->facts.nic_count, "NIC").text);
	if (drives)
		print_drives(stream, node, columns);
	if (drives && with_queues)
		print_queues(stream, node, columns);
	if (node->facts.nic_count)
		print_nics(stream, node, columns);
	findings_print(stream, findings, columns);
	print_unchecked(stream, node, diagnosis, columns);
}
