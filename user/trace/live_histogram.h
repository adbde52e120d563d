/* SPDX-License-Identifier: MIT */
/* Reading the histograms that the BPF programs count in, while they do. */
#pragma once

#include "model/histogram.h"

/* For skipping the many that were never used. */
bool live_histogram_was_written(const volatile struct live_histogram *live);
/* Reads each counter once. */
void live_histogram_read(const volatile struct live_histogram *live, struct histogram *into);
/*
 * Takes 2^31 samples out of each bucket that has more, so that it does not overflow. Returns false
 * if there is none. The caller must add `taken` to all its later readings.
 */
bool live_histogram_drain(volatile struct live_histogram *live, struct histogram *taken);
