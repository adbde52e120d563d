// SPDX-License-Identifier: MIT
/* Drives that are given more than they can do: their queue is deep, and it moves. */
#include <string.h>

#include "checks/baseline_latency.h"
#include "checks/flat_rate.h"
#include "checks/rules.h"

#define ID "drive-saturated"
#define BUSY_DEPTH 8
#define BUSY_OVER_BASELINE 2
#define FLASH_WARNING_NS (20.0 * NS_PER_MS)
/* A spinning disk with a full queue of 32 takes about 200 ms, and sorts it to do more. */
#define SPINNING_WARNING_NS (500.0 * NS_PER_MS)
#define OLDEST_OVER_WARNING 10
#define MAIN_USER_SHARE 0.2

struct load {
	const struct profile *drive;
	struct histogram done; /* its reads and writes */
	double median_ns, slowdown;
};

/* The cgroup or initiator with the most time in flight. */
struct main_user {
	char name[sizeof(((struct row_key *)NULL)->owner)];
	double share;
};

static struct main_user find_main_user(struct rows rows)
{
	struct main_user user = { "", 0 };
	struct snapshot owners = { 0 };
	const double total_ns = (double)rows_sum(rows, ALL_OPS).sum_ns;

	for (size_t i = 0; i < rows.count; i++)
		snapshot_add(&owners, &rows.items[i]->key, BY_CGROUP | BY_INITIATOR,
			     &rows.items[i]->histogram);
	for (size_t i = 0; i < owners.row_count; i++) {
		const struct row *row = owners.rows[i];
		const double share = ratio((double)row->histogram.sum_ns, total_ns);

		if (!owner_is_named(row->key.owner) || share <= user.share)
			continue;
		text_copy(user.name, sizeof(user.name), row->key.owner);
		user.share = share;
	}
	snapshot_free(&owners);
	return user;
}

/* The target's I/O reaches the drive in the root cgroup, so its initiators say more. */
static void describe_users(struct rule_context *context, const struct profile *drive,
			   struct finding *finding)
{
	const struct profile *served = drive->array ? drive->array : drive;
	const struct main_user cgroup = find_main_user(drive->rows);
	const struct main_user initiator =
		find_main_user(rows_of_disk(context->snapshot, STAGE_TARGET, served->diskseq));

	if (initiator.name[0] && (!cgroup.name[0] || !strcmp(cgroup.name, "/")))
		WRITE(finding->evidence,
		      " The initiator %s has %s of the target's I/O in flight on %s.",
		      initiator.name, percent(initiator.share).text, served->disk->device);
	else if (cgroup.name[0])
		WRITE(finding->evidence, " The cgroup %s has %s of the I/O in flight%s.",
		      name_or_path(cgroup_names_find(&context->window->cgroup_names, cgroup.name),
				   cgroup.name),
		      percent(cgroup.share).text,
		      cgroup.share < MAIN_USER_SHARE ? ", and no other has more" : "");
	else
		WRITE(finding->evidence, " The source of the load was not measured.");
}

static void describe_rate(const struct flat_rate *flat, struct finding *finding)
{
	if (!flat->is_known) {
		WRITE(finding->evidence,
		      " There were too few intervals to tell if the rate is flat.");
		return;
	}
	if (flat->iops <= 0 && flat->bytes_per_s <= 0) {
		WRITE(finding->evidence, " The rate varies from second to second.");
		return;
	}
	WRITE(finding->evidence, " The rate is flat at ");
	if (flat->iops > 0)
		WRITE(finding->evidence, "%s IOPS%s", format_number(flat->iops).text,
		      flat->bytes_per_s > 0 ? " and " : "");
	if (flat->bytes_per_s > 0)
		WRITE(finding->evidence, "%sB/s", format_bytes(flat->bytes_per_s).text);
	WRITE(finding->evidence, ", which suggests a rate limit.");
}

static void report(struct rule_context *context, const struct load *load, enum severity severity,
		   size_t others)
{
	const struct profile *drive = load->drive;
	const struct flat_rate flat = flat_rate_of(drive->known);
	const struct inflight inflight = rule_context_inflight(context, drive);
	const bool is_flat = flat.iops > 0 || flat.bytes_per_s > 0;
	struct finding finding = finding_about(ID, severity, drive->disk);

	finding.weight = load->median_ns;
	WRITE(finding.evidence, "%s", disk_phrase(drive->disk).text);
	if (drive->array)
		WRITE(finding.evidence, ", a member of %s,", drive->array->disk->device);
	WRITE(finding.evidence,
	      " is %s: it does %s IOPS and %sB/s with %s requests in flight, and the median latency of its %s reads and writes is %s.",
	      severity == SEVERITY_WARNING ? "at its limit" : "busy",
	      format_number(flat.iops > 0 ? flat.iops : drive->iops).text,
	      format_bytes(flat.bytes_per_s > 0 ? flat.bytes_per_s : drive->bytes_per_s).text,
	      format_number(drive->depth).text, format_count(histogram_count(&load->done)).text,
	      format_ns(load->median_ns).text);
	if (inflight.is_moving)
		WRITE(finding.evidence,
		      " At the end, the oldest request had waited %s, but the queue was still moving.",
		      format_ns((double)inflight.oldest_ns).text);
	describe_rate(&flat, &finding);
	describe_users(context, drive, &finding);
	if (others)
		WRITE(finding.evidence, " %s %s busy too.", counted(others, "other drive").text,
		      others == 1 ? "is" : "are");
	WRITE(finding.remedy, "%s less I/O at once, or spread the load over more drives.%s",
	      severity == SEVERITY_WARNING
		      ? "Requests are queuing for the drive. Submit"
		      : "This is normal under load. If latency matters, submit",
	      is_flat ? " If it is a cloud volume, compare the rate with the volume's and the instance's limits."
		      : "");
	suggest_trace(&finding, drive->disk, "--by cgroup");
	rule_context_report(context, &finding);
}

/* A queue that md's own I/O fills is reported with the resync. */
static bool is_filled_by_md(const struct profile *drive)
{
	double background_ns = 0, all_ns = 0;

	for (size_t i = 0; i < drive->rows.count; i++) {
		const struct row *row = drive->rows.items[i];

		all_ns += (double)row->histogram.sum_ns;
		background_ns += row->key.is_background ? (double)row->histogram.sum_ns : 0;
	}
	return 2 * background_ns > all_ns;
}

/* A limit that begins late in the span does not move the median, but ages the I/O in flight. */
static bool is_at_limit(const struct rule_context *context, const struct load *load)
{
	const struct inflight inflight = rule_context_inflight(context, load->drive);
	const double warning_ns =
		disk_is_spinning(load->drive->disk) ? SPINNING_WARNING_NS : FLASH_WARNING_NS;

	return load->median_ns >= warning_ns ||
	       (inflight.is_moving &&
		(double)inflight.oldest_ns >= OLDEST_OVER_WARNING * warning_ns);
}

void check_saturated_drives(struct rule_context *context)
{
	struct load busiest = { 0 };
	size_t busy_count = 0;

	if (!rule_context_has(context, ID, BIT(STAGE_DEVICE) | BY_DEVICE | BY_OP))
		return;
	FOR_EACH_PROFILE(drive, context) {
		struct load load = { .drive = drive };

		if (drive->is_array || drive->is_faulty || drive->has_fabric_cause ||
		    !profile_has_queue(drive) || is_filled_by_md(drive))
			continue;
		load.done = rows_sum(drive->rows, DATA_OPS);
		if (histogram_count(&load.done) < MIN_SAMPLES) {
			rule_context_skip(context, ID, drive->disk, TOO_FEW_SAMPLES);
			continue;
		}
		load.median_ns = percentile_ns(&load.done, 50);
		load.slowdown = ratio(load.median_ns, rows_baseline_ns(drive->rows, DATA_OPS));
		if (is_at_limit(context, &load)) {
			report(context, &load, SEVERITY_WARNING, 0);
		} else if (profile_weighted_depth(drive) >= BUSY_DEPTH &&
			   load.slowdown >= BUSY_OVER_BASELINE) {
			busy_count++;
			if (load.median_ns > busiest.median_ns)
				busiest = load;
		}
	}
	/* One note covers all busy drives, and beside a real problem it would only distract. */
	if (busiest.drive && !findings_have_problem(&context->diagnosis->findings))
		report(context, &busiest, SEVERITY_INFO, busy_count - 1);
}
