// SPDX-License-Identifier: MIT
/* Interrupts, huge pages and poll queues. */
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <unistd.h>

#include "sys/sysfs.h"
#include "tune/tuning.h"
#include "util/file.h"
#include "util/parse.h"

#define MAX_CPUS 8192
#define MODULE_OPTIONS "/etc/modprobe.d"

struct cpu_list {
	uint16_t numbers[MAX_CPUS];
	size_t count;
};

/* Leaves out isolated CPUs, which should get no interrupts. */
static void list_local_cpus(const struct nic_facts *nic, struct cpu_list *cpus)
{
	g_autofree char *online = NULL;
	g_autofree char *isolated = NULL;

	sysfs_read_cpu_list(AT_FDCWD, "/sys/devices/system/cpu/online", &online);
	sysfs_read_cpu_list(AT_FDCWD, "/sys/devices/system/cpu/isolated", &isolated);
	cpus->count = 0;
	for (uint16_t cpu = 0; cpu < MAX_CPUS; cpu++)
		if (parse_list_has(nic->local_cpus, cpu) && parse_list_has(online, cpu) &&
		    !parse_list_has(isolated, cpu))
			cpus->numbers[cpus->count++] = cpu;
}

static struct step irq_setting(struct plan *plan, const struct nic_facts *nic, uint32_t irq)
{
	return (struct step){
		.kind = STEP_SET,
		.id = "nic_irqs",
		.subject = plan_text(plan, "%s irq %u", nic->name, irq),
		.path = plan_text(plan, "/proc/irq/%u/smp_affinity_list", irq),
		.is_extra = true,
	};
}

/*
 * `turn` goes on from one NIC to the next, so that they do not all begin at the same CPU. nvmet-tcp
 * serves a connection on the CPU that takes its interrupt, so two interrupts on one CPU would give
 * it fewer CPUs.
 */
static void pin_nic(const struct tuning *tuning, const struct nic_facts *nic, size_t *turn,
		    struct strings *pinned)
{
	struct plan *plan = tuning->plan;
	struct cpu_list cpus;
	size_t managed = 0;

	list_local_cpus(nic, &cpus);
	if (nic->irq_count > cpus.count)
		plan_note(
			plan, "irqs-exceed-cpus", SEVERITY_INFO, nic->name,
			"Nothing to do: NVMe/TCP runs on the CPUs that handle the interrupts, and pinning would give it fewer CPUs.",
			"%s has %u interrupts, but its NUMA node has CPUs for only %zu, so they are not pinned.",
			nic->name, nic->irq_count, cpus.count);
	for (uint32_t i = 0; i < nic->irq_count; i++) {
		struct step step = irq_setting(plan, nic, nic->irqs[i]);
		const struct step *entry = journal_find(tuning->journal, &step);

		/* The ports of one PCI function share its interrupts. */
		if (strings_contain(pinned, step.path))
			continue;
		strings_add(pinned, step.path);
		if (nic->irq_count > cpus.count) {
			tuning_restore(tuning, step);
			continue;
		}
		step.value = plan_text(plan, "%u", cpus.numbers[(*turn)++ % cpus.count]);
		if (entry && entry->outcome == OUTCOME_MANAGED)
			managed++;
		else
			plan_add(plan, &step);
	}
	if (managed)
		plan_note(
			plan, "managed-irqs", SEVERITY_INFO, nic->name,
			"Nothing to do: the kernel spreads them over the CPUs itself.",
			"The kernel manages %zu of the interrupts of %s, and they are not pinned.",
			managed, nic->name);
}

static void pin_nics(const struct tuning *tuning)
{
	const struct node_facts *facts = &tuning->node->facts;
	struct strings pinned = { 0 };
	size_t turn = 0;

	for (size_t i = 0; i < facts->nic_count; i++) {
		const struct nic_facts *nic = &facts->nics[i];

		if (!nic->irq_count)
			continue;
		if (facts->irqbalance_pid[0])
			plan_note(
				tuning->plan, "irqbalance", SEVERITY_INFO, nic->name,
				"To pin them, stop irqbalance and apply again.",
				"irqbalance is running and would move them back, so the interrupts of %s are not pinned.",
				nic->name);
		else if (nic->pci.numa_node < 0)
			plan_note(
				tuning->plan, "no-numa-node", SEVERITY_INFO, nic->name,
				"Nothing to do on a machine with one NUMA node.",
				"The firmware gives %s no NUMA node, so its interrupts are not pinned.",
				nic->name);
		else
			pin_nic(tuning, nic, &turn, &pinned);
	}
	strings_free(&pinned);
}

static void report_nvme_irqs(const struct tuning *tuning)
{
	size_t queues = 0;

	FOR_EACH_DRIVE(drive, tuning->node) {
		for (uint32_t j = 0; disk_is_pcie(drive->disk) && j < drive->disk->queues.count;
		     j++)
			queues += drive->disk->queues.items[j].irq != NO_IRQ;
	}
	if (queues)
		plan_note(
			tuning->plan, "managed-irqs", SEVERITY_INFO, "nvme",
			"'nvmescope audit --queues' shows where they go.",
			"The kernel manages the interrupts of the %zu NVMe queues, and they cannot be pinned.",
			queues);
}

static void reserve_huge_pages(const struct tuning *tuning, const struct goal *goal)
{
	struct plan *plan = tuning->plan;
	const char *path =
		plan_text(plan, "/sys/kernel/mm/hugepages/hugepages-%" PRIu64 "kB/nr_hugepages",
			  goal->page_kib);
	double available = (double)host_available_memory(tuning->host);
	double kept = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 8;
	double page_bytes = (double)goal->page_kib * 1024;
	uint64_t reserved;

	if (sysfs_read_u64(AT_FDCWD, path, &reserved))
		plan_refuse(
			plan, -EINVAL, "no-huge-pages",
			"huge_pages: this machine has no pages of %s; see /sys/kernel/mm/hugepages",
			format_bytes(page_bytes).text);
	else if (goal->number > reserved &&
		 (double)(goal->number - reserved) * page_bytes > available - kept)
		plan_refuse(
			plan, -ENOMEM, "not-enough-memory",
			"huge_pages: %s more would leave less than an eighth of the memory available; %s is available now",
			format_bytes((double)(goal->number - reserved) * page_bytes).text,
			format_bytes(available).text);
	if (goal->number < reserved)
		plan_note(
			plan, "pool-shrinks", SEVERITY_WARNING, "memory",
			"Give a higher --huge-pages if programs depend on the pool's present size.",
			"The pool of huge pages shrinks from %" PRIu64 " to %" PRIu64 ".", reserved,
			goal->number);
	plan_add(plan, &(struct step){ .kind = STEP_SET,
				       .id = "huge_pages",
				       .subject = plan_text(plan, "%" PRIu64 "kB", goal->page_kib),
				       .path = path,
				       .value = plan_text(plan, "%" PRIu64, goal->number),
				       .is_extra = true });
}

/* The parameter can be written now, but would take effect unexpectedly, at a controller's next
 * reset. */
static void set_poll_queues(const struct tuning *tuning, const struct goal *goal)
{
	bool is_built_in = sysfs_exists(AT_FDCWD, "/sys/module/nvme") &&
			   !sysfs_exists(AT_FDCWD, "/sys/module/nvme/initstate");
	struct plan *plan = tuning->plan;
	struct step step = { .effect = EFFECT_NEXT_BOOT,
			     .id = "poll_queues",
			     .subject = "nvme",
			     .path = MODULE_OPTIONS,
			     .mode = 0755,
			     .is_extra = true };
	uint64_t now;

	sysfs_read_u64(AT_FDCWD, "/sys/module/nvme/parameters/poll_queues", &now);
	if (now != goal->number)
		plan_note(
			plan, "poll-queues-pending", is_built_in ? SEVERITY_WARNING : SEVERITY_INFO,
			"nvme",
			is_built_in
				? "The driver is built in: add nvme.poll_queues=N to the kernel's command line, and reboot."
				: "Rebuild the initramfs (update-initramfs -u, or dracut -f), which loads the driver, and reboot.",
			"The driver runs with %" PRIu64 " poll queues, not %" PRIu64
			". nvmescope does not reset controllers to change that.",
			now, goal->number);
	if (is_built_in)
		return;
	plan_add_dirs(plan, &step);
	step.kind = STEP_FILE;
	step.path = MODULE_OPTIONS "/nvmescope.conf";
	step.value = plan_text(plan, "options nvme poll_queues=%" PRIu64 "\n", goal->number);
	step.mode = 0644;
	plan_add(plan, &step);
}

void tuning_plan_node(const struct tuning *tuning)
{
	const struct goal *goals = tuning->profile->goals;

	if (goals[TUNE_NIC_IRQS].is_set)
		pin_nics(tuning);
	report_nvme_irqs(tuning);
	if (goals[TUNE_HUGE_PAGES].is_set)
		reserve_huge_pages(tuning, &goals[TUNE_HUGE_PAGES]);
	if (goals[TUNE_POLL_QUEUES].is_set)
		set_poll_queues(tuning, &goals[TUNE_POLL_QUEUES]);
}
