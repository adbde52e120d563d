// SPDX-License-Identifier: MIT
#include "bench/fio_rules.h"

#include <string.h>

#include "util/array_size.h"
#include "util/text.h"

static const struct fio_rule rules[] = {
	{ FIO_TAKEN,
	  " name rw bs bsrange bssplit iodepth numjobs rwmixread rwmixwrite fsync fdatasync flow"
	  " rate_iops runtime ramp_time time_based size ioengine direct buffered stonewall wait_for"
	  " kb_base mem ",
	  NULL },
	{ FIO_PASSED,
	  " ba bs_is_seq_rand rw_sequencer percentage_random random_distribution random_generator"
	  " norandommap softrandommap randrepeat allrandrepeat randseed iodepth_batch iodepth_low"
	  " iodepth_batch_complete_min iodepth_batch_complete_max serialize_overlap io_submit_mode"
	  " thinktime thinktime_spin thinktime_blocks thinktime_blocks_type thinktime_iotime rate"
	  " rate_min rate_iops_min rate_process rate_cycle rate_ignore_thinktime latency_target"
	  " latency_window latency_percentile latency_run max_latency sync sync_file_range end_fsync"
	  " fsync_on_close zero_buffers refill_buffers scramble_buffers buffer_compress_percentage"
	  " buffer_compress_chunk dedupe_percentage dedupe_mode dedupe_global"
	  " dedupe_working_set_percentage cpumask cpus_allowed cpus_allowed_policy"
	  " numa_cpu_nodes numa_mem_policy nice prio prioclass write_hint iomem_align flow_id"
	  " flow_sleep ",
	  NULL },
	{ FIO_PASSED_ENGINE,
	  " fixedbufs registerfiles sqthread_poll sqthread_poll_cpu nonvectored force_async"
	  " userspace_reap cmdprio cmdprio_class cmdprio_percentage cmdprio_bssplit ",
	  NULL },
	{ FIO_IGNORED, " description thread new_group group_reporting exitall_on_error ", NULL },

	{ FIO_OVERRIDDEN,
	  " filename directory filename_format unique_filename opendir nrfiles openfiles filesize"
	  " file_service_type file_append lockfile offset offset_align offset_increment"
	  " allow_mounted_write ",
	  "all I/O goes to the target's test file or range" },
	{ FIO_OVERRIDDEN,
	  " fallocate overwrite create_serialize create_fsync create_on_open create_only"
	  " allow_file_create unlink unlink_each_loop pre_read invalidate fadvise_hint ",
	  "nvmescope creates, fills and removes the test file itself" },
	{ FIO_OVERRIDDEN,
	  " io_size number_ios loops fill_device startdelay exitall exit_what steadystate"
	  " steadystate_duration steadystate_ramp_time steadystate_check_interval ",
	  "the jobs of a workload start together and run for a time; see --runtime and --settle" },
	{ FIO_OVERRIDDEN,
	  " verify do_verify verify_only verify_interval verify_offset verify_pattern verify_fatal"
	  " verify_async verify_async_cpus verify_backlog verify_backlog_batch verifysort"
	  " experimental_verify buffer_pattern ",
	  "the jobs share one file of random data, which is not verified" },
	{ FIO_OVERRIDDEN,
	  " gtod_reduce gtod_cpu disable_lat disable_clat disable_slat disable_bw_measurement"
	  " clat_percentiles lat_percentiles slat_percentiles percentile_list significant_figures"
	  " unified_rw_reporting unit_base disk_util stats clocksource bwavgtime iopsavgtime"
	  " per_job_logs log_avg_msec log_hist_msec log_hist_coarseness log_max_value log_offset"
	  " log_prio log_entries log_compression log_store_compressed log_unix_epoch"
	  " log_compression_cpus log_alternate_epoch log_alternate_epoch_clock_id ",
	  "nvmescope measures and reports every result in the same way" },
	{ FIO_OVERRIDDEN, " continue_on_error ignore_error error_dump nowait ",
	  "any failed I/O makes the result invalid" },
	{ FIO_OVERRIDDEN, " hipri hipri_percentage ", "see --poll" },
	{ FIO_OVERRIDDEN, " hugepage_size ", "see --huge-pages" },
	{ FIO_OVERRIDDEN, " ioscheduler cgroup cgroup_weight cgroup_nodelete lockmem uid gid ",
	  "a benchmark changes no setting of the node, and runs as its user" },

	{ FIO_REFUSED, " exec_prerun exec_postrun program arguments profile ", "runs a program" },
	{ FIO_REFUSED,
	  " write_bw_log write_lat_log write_iops_log write_hist_log write_iolog"
	  " merge_blktrace_file donorname ",
	  "writes another file" },
	{ FIO_REFUSED_IF_ON, " verify_dump verify_state_save ", "writes another file" },
	{ FIO_REFUSED, " read_iolog replay_redirect ", "replays I/O to files of its own choice" },
	{ FIO_REFUSED_IF_ON, " verify_state_load ", "reads another file" },
	{ FIO_REFUSED, " trim_percentage trim_backlog trim_backlog_batch trim_verify_zero ",
	  "trims, so that later workloads would read unwritten blocks" },
	{ FIO_REFUSED,
	  " zonemode zonesize zonerange zoneskip zonecapacity max_open_zones job_max_open_zones ",
	  "is for zones, which bench does not use" },
};

const char *fio_main_name(const char *key)
{
	static const char *const aliases[][2] = {
		{ "readwrite", "rw" },
		{ "blocksize", "bs" },
		{ "blocksize_range", "bsrange" },
		{ "blockalign", "ba" },
		{ "timeout", "runtime" },
		{ "threads", "thread" },
		{ "wait_for_previous", "stonewall" },
		{ "iodepth_batch_submit", "iodepth_batch" },
		{ "iodepth_batch_complete", "iodepth_batch_complete_min" },
		{ "io_limit", "io_size" },
		{ "fill_fs", "fill_device" },
		{ "fileoffset", "offset" },
		{ "nr_files", "nrfiles" },
		{ "iomem", "mem" },
		{ "mem_align", "iomem_align" },
		{ "ratemin", "rate_min" },
		{ "ratecycle", "rate_cycle" },
		{ "disable_bw", "disable_bw_measurement" },
		{ "ss", "steadystate" },
		{ "ss_dur", "steadystate_duration" },
		{ "ss_ramp", "steadystate_ramp_time" },
		{ "ss_interval", "steadystate_check_interval" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (!strcmp(key, aliases[i][0]))
			return aliases[i][1];
	return key;
}

const struct fio_rule *fio_rule_of(const char *name)
{
	char word[64] = "";

	WRITE(word, " %s ", name);
	if (!name[0] || strchr(name, ' ') || strlen(name) > sizeof(word) - 3)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (strstr(rules[i].names, word))
			return &rules[i];
	return NULL;
}
