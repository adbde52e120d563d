// SPDX-License-Identifier: MIT
/* NICs, irqbalance and huge pages. */
#include "checks/audit_rules.h"
#include "util/parse.h"

#define FABRIC_MBIT_PER_S 25000
#define JUMBO_MTU 9000

static void check_mtu(struct rule_context *context, const struct nic_facts *nic)
{
	struct finding finding = audit_finding("nic-mtu", SEVERITY_INFO, nic->name);

	if (nic->mbit_per_s < FABRIC_MBIT_PER_S || !nic->mtu || nic->mtu >= JUMBO_MTU)
		return;
	WRITE(finding.evidence,
	      "%s runs at %u Gb/s with an MTU of %u. Larger frames cost less CPU per byte.",
	      nic->name, nic->mbit_per_s / 1000, nic->mtu);
	WRITE(finding.remedy,
	      "If it carries NVMe/TCP, use an MTU of 9000, but only once every switch and peer supports it.");
	WRITE(finding.command, "ip link show dev %s", shell_word(nic->name).text);
	rule_context_report(context, &finding);
}

static void check_irqs(struct rule_context *context, const struct nic_facts *nic)
{
	struct finding finding = audit_finding("nic-remote-irqs", SEVERITY_INFO, nic->name);

	if (!nic->remote_irq_count)
		return;
	WRITE(finding.evidence,
	      "%s is on NUMA node %d, but %u of its %u interrupts go to CPUs on other nodes.",
	      nic->name, nic->pci.numa_node, nic->remote_irq_count, nic->irq_count);
	if (nic->irq_count > parse_list_count(nic->local_cpus))
		WRITE(finding.remedy,
		      "Leave them as they are if the NIC carries NVMe/TCP, which runs on the CPUs that handle the interrupts. The NIC's NUMA node has too few CPUs for all of them.");
	else
		WRITE(finding.remedy, "Pin them to the %s, as 'nvmescope tune apply' does.",
		      cpus_phrase(nic->local_cpus).text);
	WRITE(finding.command, "ethtool -l %s", shell_word(nic->name).text);
	rule_context_report(context, &finding);
}

void check_nics(struct rule_context *context)
{
	const struct node_facts *facts = &context->node->facts;

	for (size_t i = 0; i < facts->nic_count; i++) {
		audit_link(context, facts->nics[i].name, "", &facts->nics[i].pci);
		check_mtu(context, &facts->nics[i]);
		check_irqs(context, &facts->nics[i]);
	}
}

static void check_pool(struct rule_context *context, const struct huge_pages *pool)
{
	struct finding finding = audit_finding("idle-huge-pages", SEVERITY_INFO, "memory");

	if (!pool->reserved || pool->free < pool->reserved)
		return;
	WRITE(finding.evidence, "%s of memory is reserved as pages of %s, and none is in use.",
	      format_bytes((double)pool->reserved * (double)pool->page_bytes).text,
	      format_bytes((double)pool->page_bytes).text);
	WRITE(finding.remedy,
	      "Free them unless a program needs them. fio uses them only with iomem=mmaphuge or shmhuge.");
	WRITE(finding.command, "grep Huge /proc/meminfo");
	rule_context_report(context, &finding);
}

void check_huge_pages(struct rule_context *context)
{
	for (size_t i = 0; i < context->node->facts.pool_count; i++)
		check_pool(context, &context->node->facts.pools[i]);
}

void check_irqbalance(struct rule_context *context)
{
	static const struct finding irqbalance = {
		"irqbalance",
		SEVERITY_INFO,
		.subject = "irqbalance",
		.evidence =
			"irqbalance is running. It cannot move NVMe interrupts, but it undoes any pinning of NIC interrupts.",
		.remedy =
			"If you pin NIC interrupts, stop irqbalance, or exclude them with --banirq.",
		.command = "systemctl status irqbalance",
	};

	if (context->node->facts.irqbalance_pid[0])
		rule_context_report(context, &irqbalance);
}
