// SPDX-License-Identifier: MIT
#include "checks/print_audit.h"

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

static int finish(struct table *table, FILE *stream, size_t columns)
{
	fputc('\n', stream);
	return table_finish(table, stream, columns);
}

static int print_drives(FILE *stream, const struct inventory *inventory, size_t columns)
{
	struct table table = { 0 };

	add_columns(&table, (const char *const[]){ "DRIVE", "SERIAL", "MODEL", "FIRMWARE", "LINK",
						   "NUMA", "USED", "WRITTEN", NULL });
	for (size_t i = 0; i < inventory->drive_count; i++) {
		const struct inventory_drive *drive = &inventory->drives[i];
		struct figure used = { "" }, written = { "" };

		if (drive->is_pcie && !drive->wear_failure.text[0]) {
			WRITE(used.text, "%u%%", drive->wear.used_percent);
			WRITE(written.text, "%.1f TB", drive->wear.written_bytes / 1e12);
		}
		add_text(&table, drive->disk->is_path ? drive->disk->name : drive->disk->device);
		add_text(&table, drive->disk->serial);
		add_text(&table, drive->disk->model);
		add_text(&table, drive->disk->firmware);
		add_text(&table, drive->is_pcie ? pcie_link_format(drive->pci.link).text
						: drive->disk->transport);
		add_number(&table, drive->pci.numa_node);
		add_text(&table, used.text);
		add_text(&table, written.text);
	}
	return finish(&table, stream, columns);
}

static int print_queues(FILE *stream, const struct inventory *inventory, size_t columns)
{
	struct table table = { 0 };

	add_columns(&table, (const char *const[]){ "DRIVE", "QUEUE", "TYPE", "CPUS", "IRQ",
						   "IRQ CPU", "INTERRUPTS", NULL });
	for (size_t i = 0; i < inventory->drive_count; i++) {
		const struct inventory_drive *drive = &inventory->drives[i];

		for (uint32_t number = 0; number < drive->disk->queues.count; number++) {
			const struct hw_queue *queue = &drive->disk->queues.items[number];
			const struct interrupt *interrupt =
				interrupts_find(&inventory->interrupts, (uint64_t)queue->irq);

			add_text(&table,
				 drive->disk->is_path ? drive->disk->name : drive->disk->device);
			add_number(&table, (int)number);
			add_text(&table, queue_type_name(queue->type));
			add_text(&table, queue->cpus);
			add_number(&table, queue->irq);
			add_number(&table, drive->irq_cpus[number]);
			add_text(&table, interrupt ? format_count(interrupt->count).text : "");
		}
	}
	return finish(&table, stream, columns);
}

static int print_nics(FILE *stream, const struct inventory *inventory, size_t columns)
{
	struct table table = { 0 };

	add_columns(&table,
		    (const char *const[]){ "NIC", "Mb/s", "MTU", "LINK", "NUMA", "IRQS", NULL });
	for (size_t i = 0; i < inventory->nic_count; i++) {
		const struct inventory_nic *nic = &inventory->nics[i];

		add_text(&table, nic->name);
		add_text(&table, nic->mbit_per_s ? format_count(nic->mbit_per_s).text : "");
		add_number(&table, (int)nic->mtu);
		add_text(&table, pcie_link_format(nic->pci.link).text);
		add_number(&table, nic->pci.numa_node);
		add_number(&table, (int)nic->irq_count);
	}
	return finish(&table, stream, columns);
}

int audit_print_text(FILE *stream, const struct audit *audit, bool with_queues, size_t columns)
{
	const struct inventory *inventory = audit->inventory;
	size_t problems = 0;
	int result = 0;

	for (size_t i = 0; i < audit->findings.count; i++)
		problems += audit->findings.items[i].severity >= SEVERITY_WARNING;
	fprintf(stream, "%s and %s: %s, %s, %s\n", counted(problems, "problem").text,
		counted(audit->findings.count - problems, "note").text,
		counted(inventory->drive_count, "drive").text,
		counted(inventory->arrays.count, "array").text,
		counted(inventory->nic_count, "NIC").text);
	if (inventory->drive_count)
		result = print_drives(stream, inventory, columns);
	if (!result && inventory->drive_count && with_queues)
		result = print_queues(stream, inventory, columns);
	if (!result && inventory->nic_count)
		result = print_nics(stream, inventory, columns);
	findings_print(stream, &audit->findings, columns);
	fputs(audit->unchecked.count ? "\n" : "", stream);
	for (size_t i = 0; i < audit->unchecked.count; i++)
		print_wrapped(stream, "not checked: ", audit->unchecked.items[i], columns);
	return result;
}
