// SPDX-License-Identifier: MIT
/* Requests that a drive has not answered, or answered only after a long stall. */
#include "checks/rules.h"
#include "util/file.h"

#define ID "stuck-io"
#define HUNG_NS (1.0 * NS_PER_S)
#define STALL_NS (2.0 * NS_PER_S)
#define STALL_OVER_MEDIAN 100
#define SHORT_STALL_OVER_MEDIAN 10000
/* A disk may have to spin up, and its elevator can pass a request over for seconds. */
#define ROTATIONAL_FACTOR 10

static double time_factor(const struct profile *drive)
{
	return drive->disk->rotational ? ROTATIONAL_FACTOR : 1;
}

static void report(struct rule_context *context, struct profile *drive, struct finding *finding)
{
	if (drive->array)
		WRITE(finding->evidence, " It is a member of %s.", drive->array->disk->device);
	suggest_kernel_log(finding, drive->disk);
	drive->is_faulty = true;
	rule_context_report(context, finding);
}

/* A deep queue on a slow drive has old requests too, but no older than those that complete. */
static bool check_hang(struct rule_context *context, struct profile *drive)
{
	struct inflight inflight = rule_context_inflight(context, drive);
	struct finding finding = finding_about(ID, SEVERITY_CRITICAL, drive->disk);
	struct histogram done = rows_sum(drive->rows, ALL_OPS);
	double age_ns = (double)inflight.oldest_ns;

	if (inflight.is_moving || age_ns < HUNG_NS * time_factor(drive) ||
	    age_ns < 2 * percentile_ns(&done, 90))
		return false;
	finding.weight = age_ns;
	if (inflight.queue == NO_PATH_QUEUE) {
		WRITE(finding.evidence,
		      "%s has no usable path, and %s for one, the oldest for at least %s.",
		      drive->disk->device,
		      inflight.count == 1 ? "1 I/O waits"
					  : path_of("%u I/Os wait", inflight.count).text,
		      format_ns(age_ns).text);
		WRITE(finding.remedy,
		      "They go on when a path is back, and fail once the last controller is given up or disconnected.");
		report(context, drive, &finding);
		return true;
	}
	WRITE(finding.evidence,
	      "%s has left a request unanswered for %s, on queue %u, and has %s in flight.",
	      disk_phrase(drive->disk).text, format_ns(age_ns).text, inflight.queue,
	      counted(inflight.count, "request").text);
	WRITE(finding.remedy,
	      "Check whether the kernel is timing out the request. Do not write to the drive's queue settings: such a write blocks until the drive answers.");
	report(context, drive, &finding);
	return true;
}

static bool is_stall(const struct profile *drive, const struct histogram *done)
{
	const double longest_ns = percentile_ns(done, 100);
	const double over_median = ratio(longest_ns, percentile_ns(done, 50));

	if (histogram_count(done) < MIN_SAMPLES)
		return longest_ns >= STALL_NS * time_factor(drive);
	return (longest_ns >= STALL_NS * time_factor(drive) && over_median >= STALL_OVER_MEDIAN) ||
	       (longest_ns >= STUCK_NS * time_factor(drive) &&
		over_median >= SHORT_STALL_OVER_MEDIAN);
}

/* Discards and passthrough commands can take seconds on a healthy drive. */
static void check_stall(struct rule_context *context, struct profile *drive)
{
	struct finding finding = finding_about(ID, SEVERITY_WARNING, drive->disk);
	struct histogram done = rows_sum(drive->rows, DATA_OPS);
	double longest_ns = percentile_ns(&done, 100), median_ns = percentile_ns(&done, 50);

	if (rule_context_inflight(context, drive).is_moving || !is_stall(drive, &done))
		return;
	finding.weight = longest_ns;
	WRITE(finding.evidence,
	      "%s stalled and then answered: a request took %s, while the median of %s requests is %s.",
	      disk_phrase(drive->disk).text, format_ns(longest_ns).text,
	      format_count(histogram_count(&done)).text, format_ns(median_ns).text);
	WRITE(finding.remedy, "Look for a timeout or a reset. If it happens again, %s.",
	      disk_is_tcp(drive->disk) ? "run 'nvmescope diagnose' on its target"
				       : "replace the drive or its link");
	report(context, drive, &finding);
}

void check_stuck_io(struct rule_context *context)
{
	if (!context->snapshot->knows_inflight)
		rule_context_skip(context, ID, NULL, "what is in flight was not measured");
	FOR_EACH_PROFILE(drive, context)
		if (!drive->is_array && !check_hang(context, drive) && !drive->is_faulty &&
		    !drive->has_fabric_cause)
			check_stall(context, drive);
}
