/* SPDX-License-Identifier: MIT */
/* One refused frame of `watch`: a line of text, a line of JSON, or a pcap record. */
#pragma once

#include <stdio.h>

#include "filter/watch.h"

void filter_frame_print(FILE *stream, const struct refused_frame *refused, bool as_json);

/* Writes the file's header. The stream stays the caller's to flush and close. */
struct pcap_dumper *filter_capture_begin(FILE *stream);
void filter_capture_add(struct pcap_dumper *capture, const struct refused_frame *refused);
