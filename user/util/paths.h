/* SPDX-License-Identifier: MIT */
/* Where nvmescope keeps its own files. */
#pragma once

#define DEFAULT_STATE_DIR "/var/lib/nvmescope"
#define DEFAULT_HISTORY_DIR DEFAULT_STATE_DIR "/history"
#define HISTORY_FILE "history.db"
/* The sync limits that `array rebuild` must restore. A boot restores them by itself. */
#define LIMITS_DIR "/run/nvmescope"
/* In a benchmark's directory. */
#define RESULTS_FILE "results.json"
