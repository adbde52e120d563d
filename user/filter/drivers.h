/* SPDX-License-Identifier: MIT */
/* What NIC drivers need for native XDP, and what they give up for it. */
#pragma once

/* Continues "the driver needs ". */
const char *driver_needs(const char *driver);
/* Continues "while it has XDP, "; NULL if nothing is known. */
const char *driver_loses(const char *driver);
