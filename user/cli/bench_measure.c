// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "bench/schema.h"
#include "cli/bench.h"
#include "cli/bench_claim.h"
#include "cli/signals.h"
#include "diagnose/audit.h"
#include "trace/names.h"
#include "view/bench.h"

static int choose_engine(const struct bench_options *options, struct campaign *campaign,
			 struct error *error)
{
	struct engine *engine = &campaign->rig.engine;

	*engine = (struct engine){ options->engine, options->is_polled, 0 };
	campaign->rig.budget_bytes = options->budget_bytes;
	if (options->wants_huge_pages)
		engine->huge_page_bytes =
			host_meminfo_bytes(&campaign->inventory.host, "Hugepagesize");
	if (options->wants_huge_pages && !engine->huge_page_bytes)
		return error_set(error, -EOPNOTSUPP, "no-huge-pages",
				 "--huge-pages: this kernel has none");
	return 0;
}

/* Unless stages were asked for, a run goes on without them and says why. `host` is the tracer's. */
static int start_tracing(const struct bench_options *options, struct campaign *campaign,
			 struct host *host, struct error *error)
{
	struct tracer_options tracing = { host, &campaign->target.selection, options->features,
					  .report_gap = say, .only_failures = true };
	struct run *run = campaign_run(campaign);
	struct error note;
	int result = 0;

	if (!options->features)
		return 0;
	if (!campaign->target.disks.count)
		result = error_set(error, -ENODEV, "no-drive", "there is no drive below %s",
				   campaign->target.label);
	if (!result)
		result = host_open(host, "/", error);
	if (!result)
		result = tracer_open(&campaign->rig.tracer, &tracing, error);
	for (uint32_t stage = 0; !result && stage < STAGE_COUNT; stage++)
		if (tracer_topology(campaign->rig.tracer).measured & BIT(stage))
			WRITE(run->stages, "%s%s", run->stages[0] ? ", " : "", feature_word(stage));
	if (!result || options->names_stages)
		return result;
	tracer_close(campaign->rig.tracer);
	campaign->rig.tracer = NULL;
	error_set_text(&note, "The stages were not traced: %s.", error->text);
	return strings_add(&run->notes, note.text) ? error_no_memory(error) : 0;
}

static int check_links(struct campaign *campaign, struct error *error)
{
	struct audit audit = { .inventory = &campaign->inventory };
	struct run *run = campaign_run(campaign);

	for (size_t i = 0; i < campaign->inventory.drive_count; i++) {
		const struct stocked_drive *drive = &campaign->inventory.drives[i];

		if (strings_contain(&campaign->target.drives, drive->disk->device))
			audit_link(&audit, drive->disk->device, drive->disk->address, &drive->pci);
	}
	run->findings = audit.findings;
	return audit.result ? error_no_memory(error) : 0;
}

static int check_budget(const struct campaign *campaign, struct error *error)
{
	struct outlook outlook = campaign_outlook(campaign);
	uint64_t bytes = outlook.fill_bytes + outlook.precondition_bytes + REGION_UNIT_BYTES;

	if (!campaign->rig.budget_bytes || bytes <= campaign->rig.budget_bytes)
		return 0;
	return error_set(
		error, -EDQUOT, "write-limit",
		"filling and preconditioning alone write %s, which is over --max-write: see --size and --no-precondition",
		bytes_figure((double)bytes).text);
}

static int show_plan(struct invocation *invocation, const struct campaign *campaign)
{
	int result = verb_open_output(invocation, NULL);

	return result ? result
		      : output_flush(&invocation->output,
				     outlook_print(invocation->output.stream, campaign,
						   invocation->as_json, ""),
				     &invocation->error);
}

static void say_where(const struct campaign *campaign)
{
	uint64_t overrun = rig_overrun_bytes(&campaign->rig);
	struct error line;

	if (overrun)
		say(path_of("fio wrote %s more than --max-write allows",
			    bytes_figure((double)overrun).text)
			    .text);
	error_set_text(&line, "%sthe results are in %s%s",
		       campaign->rig.is_over_budget ? "stopped at --max-write; " : "",
		       campaign->folder.text,
		       campaign_run(campaign)->is_finished ? ""
							   : "; the same command resumes the run");
	say(line.text);
}

static int go(struct invocation *invocation, const struct bench_options *options,
	      struct campaign *campaign, const struct bench_claim *claim)
{
	struct progress progress = { campaign, .is_terminal = isatty(STDERR_FILENO) };
	struct error *error = &invocation->error;
	struct watchdog watchdog = { 0 };
	int result = campaign_make_folder(campaign, error);

	if (!result)
		result = bench_claim_watch(claim, &watchdog, error);
	if (result)
		return result;
	outlook_print(stderr, campaign, false, OWN_CHATTER);
	campaign->rig.wait = progress_wait;
	campaign->rig.context = &progress;
	signals_catch();
	result = campaign_go(campaign, error);
	progress_end(&progress);
	watchdog_stop(&watchdog);
	if (!result || campaign->benchmarks.results.count)
		say_where(campaign);
	RESULT_TEXT(campaign_run(campaign)->source, campaign->folder.text);
	invocation->has_problem = benchmarks_have_problem(&campaign->benchmarks);
	return result ? result
		      : report_write(&options->form,
				     &(struct report_inputs){ .benchmarks = &campaign->benchmarks },
				     error);
}

static int check_options(struct invocation *invocation, struct bench_options *options)
{
	struct error *error = &invocation->error;

	options->form.as_json = invocation->as_json;
	options->form.output_path = invocation->output_path;
	if (options->is_polled && strcmp(options->engine, "io_uring") != 0)
		return verb_refuse_usage(invocation, "conflicting-options",
					 "--poll needs --engine io_uring");
	invocation->is_usage_error = report_check_form(&options->form, error);
	return invocation->is_usage_error
		       ? -EINVAL
		       : report_check_targets(&options->form, &(struct strings){ 0 }, error);
}

int bench_measure(struct invocation *invocation, void *own)
{
	struct error *error = &invocation->error;
	struct bench_options *options = own;
	struct host traced = { .root = -1 };
	struct campaign campaign;
	struct bench_claim claim = { &campaign, .token = invocation->token };
	int result = check_options(invocation, options);

	if (result)
		return result;
	result = campaign_begin(&campaign, &options->wishes, error);
	if (!result)
		result = bench_aim(invocation, options, &campaign);
	if (!result && claim.token)
		result = bench_claim_vet(&claim, options->wipes, error);
	if (!result)
		result = choose_engine(options, &campaign, error);
	if (!result)
		result = campaign_plan(&campaign, options->features, error);
	if (!result)
		result = campaign_find_folder(&campaign, options->results_folder, error);
	if (!result && claim.token)
		result = bench_claim_check_token(&claim, error);
	if (!result)
		result = check_budget(&campaign, error);
	if (!result && !invocation->is_dry_run && !child_is_installed("fio"))
		result = error_set(error, -ENOENT, "program-missing",
				   "fio is not installed, or not in PATH");
	if (!result && !invocation->is_dry_run)
		result = start_tracing(options, &campaign, &traced, error);
	if (!result && !invocation->is_dry_run && claim.token)
		result = bench_claim_take(&claim, error);
	if (!result && options->wishes.kind != CAMPAIGN_RUN)
		result = check_links(&campaign, error);
	if (!result)
		result = invocation->is_dry_run ? show_plan(invocation, &campaign)
						: go(invocation, options, &campaign, &claim);
	tracer_close(campaign.rig.tracer);
	host_close(&traced);
	campaign_free(&campaign);
	return result;
}
