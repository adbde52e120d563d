// SPDX-License-Identifier: MIT
/* Drives and multipath paths that are slower than their peers, or than any drive should be. */
#include <math.h>
#include <string.h>

#include "checks/flat_rate.h"
#include "checks/peers.h"
#include "checks/rule_health.h"
#include "checks/rule_mirror_lag.h"
#include "checks/rules.h"

#define SLOW_DRIVE "slow-drive"
#define SLOW_PATH "slow-path"

/* Per request, or per 128 KiB, in flight. Local flash reads in a tenth of the first limit. */
#define TOO_SLOW_FOR_FLASH_NS (1.5 * NS_PER_MS)
#define TOO_SLOW_FOR_ANY_NS (10.0 * NS_PER_MS)
#define AWAKE_IOPS 50

static void begin_evidence(const struct rule_context *context, const struct profile *drive,
			   struct finding *finding)
{
	struct mirror_lag mirror_lag = drive->array
					       ? mirror_lag_measure(context, drive->array, drive)
					       : (struct mirror_lag){ 0 };

	if (drive->array && mirror_lag.holds_up_writes) {
		mirror_lag_describe(&mirror_lag, drive->array, drive, finding);
		WRITE(finding->evidence, ", and is ");
	} else if (drive->array) {
		WRITE(finding->evidence, "%s, a member of %s, is ", disk_phrase(drive->disk).text,
		      drive->array->disk->device);
	} else {
		WRITE(finding->evidence, "%s is ", disk_phrase(drive->disk).text);
	}
}

static void describe(const struct profile *drive, const struct comparison *comparison,
		     const char *peers, struct finding *finding)
{
	const struct row *row = comparison->row;
	const struct disk *peer = comparison->peer->disk;

	finding->weight = comparison->excess;
	WRITE(finding->evidence,
	      "%.0fx slower than %s%s. The %s latency of its %s %s is %s at %s IOPS, against %s at %s IOPS on %s",
	      comparison->own_ns / comparison->peer_ns, peers,
	      comparison->percent == 50 ? "" : " in the tail",
	      comparison->percent == 50 ? "median" : "p99",
	      format_count(histogram_count(&row->histogram)).text,
	      io_phrase(row->key.op, row->key.size_class).text, format_ns(comparison->own_ns).text,
	      format_number(drive->iops).text, format_ns(comparison->peer_ns).text,
	      format_number(comparison->peer->iops).text,
	      peer->is_path ? peer->name : peer->device);
	if (comparison->peer_count > 1)
		WRITE(finding->evidence, ", one of %zu comparable peers", comparison->peer_count);
	WRITE(finding->evidence, ".");
}

static void report_drive(struct rule_context *context, struct profile *drive,
			 struct finding *finding)
{
	const double flat_iops = flat_rate_of(drive->known).iops;
	const bool is_explained = finding_blame_throttling(finding, drive->known);

	if (!is_explained && disk_is_tcp(drive->disk)) {
		WRITE(finding->remedy,
		      "It is on another host: run 'nvmescope diagnose' on its target before you replace anything.");
	} else if (!is_explained && disk_is_virtual(drive->disk)) {
		WRITE(finding->remedy,
		      "It is a virtual drive: check its limits and the storage behind it before you replace it.");
		if (flat_iops > 0)
			WRITE(finding->remedy,
			      " Its rate is flat at %s IOPS, which suggests a rate limit.",
			      format_number(flat_iops).text);
	} else if (!is_explained) {
		WRITE(finding->remedy,
		      "Check its temperature, wear, firmware and link. If they do not explain the latency, replace the drive.");
	}
	suggest_health_log(finding, drive->disk);
	drive->is_faulty = true;
	rule_context_report(context, finding);
}

/*
 * The limit for flash applies only if no peer is comparable, and only to a drive that mostly
 * reads, since reads wait for writes. A drive that is seldom used may be waking from a power state.
 */
static double limit_for(const struct profile *drive, const struct comparison *comparison)
{
	const bool mostly_reads = 10 * rows_count(drive->rows, BIT(OP_READ)) >= 9 * drive->ios;

	if (comparison->result == PEERS_KEEPS_UP || !mostly_reads || drive->iops < AWAKE_IOPS ||
	    disk_is_virtual(drive->disk))
		return TOO_SLOW_FOR_ANY_NS;
	return TOO_SLOW_FOR_FLASH_NS;
}

/* With a deep queue most of the latency is queuing, which is reported as saturation instead. */
static bool check_without_peers(struct rule_context *context, struct profile *drive,
				double limit_ns)
{
	struct finding finding = finding_about(SLOW_DRIVE, SEVERITY_WARNING, drive->disk);
	struct histogram done = rows_sum(drive->rows, DATA_OPS);
	double median_ns = percentile_ns(&done, 50);
	double each_ns = median_ns / fmax(drive->busy_depth, drive->busy_bytes / BYTES_PER_REQUEST);

	if (!profile_is_pcie(drive) || drive->disk->rotational || profile_has_queue(drive) ||
	    histogram_count(&done) < MIN_SAMPLES || each_ns < limit_ns)
		return false;
	finding.weight = each_ns / limit_ns;
	begin_evidence(context, drive, &finding);
	WRITE(finding.evidence,
	      "too slow for an NVMe drive. The median latency of its %s reads and writes is %s, with only %s in flight.",
	      format_count(histogram_count(&done)).text, format_ns(median_ns).text,
	      format_number(drive->busy_depth).text);
	report_drive(context, drive, &finding);
	return true;
}

static void skip_unless_compared(struct rule_context *context, const char *id,
				 const struct profile *drive, const struct comparison *comparison)
{
	if (comparison->result == PEERS_TOO_FEW_SAMPLES)
		rule_context_skip(context, id, drive->disk, TOO_FEW_SAMPLES);
	else if (comparison->result == PEERS_NONE_COMPARABLE)
		rule_context_skip(context, id, drive->disk, "no peer did comparable I/O");
}

static void check_drive(struct rule_context *context, struct profile *drive)
{
	struct finding finding = finding_about(SLOW_DRIVE, SEVERITY_WARNING, drive->disk);
	struct comparison comparison = peers_compare(context, drive, PEERS_DRIVES);

	if (comparison.result == PEERS_SLOWER) {
		begin_evidence(context, drive, &finding);
		describe(drive, &comparison, "its peers", &finding);
		report_drive(context, drive, &finding);
	} else if (!check_without_peers(context, drive, limit_for(drive, &comparison))) {
		skip_unless_compared(context, SLOW_DRIVE, drive, &comparison);
	}
}

static void check_path(struct rule_context *context, struct profile *path)
{
	struct finding finding = finding_about(SLOW_PATH, SEVERITY_WARNING, path->disk);
	struct comparison comparison = peers_compare(context, path, PEERS_PATHS);

	skip_unless_compared(context, SLOW_PATH, path, &comparison);
	if (comparison.result != PEERS_SLOWER)
		return;
	begin_evidence(context, path, &finding);
	describe(path, &comparison, "the other paths", &finding);
	WRITE(finding.remedy,
	      "The namespace is fast over another path, so check this path's link, switch and target port.");
	WRITE(finding.command, "nvme list-subsys /dev/%s", shell_word(path->disk->device).text);
	path->is_faulty = true;
	rule_context_report(context, &finding);
}

static bool has_sibling(const struct rule_context *context, const struct profile *path)
{
	FOR_EACH_PROFILE(other, context)
		if (profiles_are_siblings(path, other))
			return true;
	return false;
}

void check_slow_drives(struct rule_context *context)
{
	if (!rule_context_has(context, SLOW_DRIVE, BIT(STAGE_DEVICE) | BY_DEVICE | BY_OP))
		return;
	FOR_EACH_PROFILE(drive, context) {
		if (!drive->is_faulty && has_sibling(context, drive))
			check_path(context, drive);
		if (!drive->is_faulty && !drive->is_array && !drive->has_network_cause)
			check_drive(context, drive);
	}
}
