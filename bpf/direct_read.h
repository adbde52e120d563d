/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
#pragma once

/*
 * No helper has this number. The loader turns each call to it into one to bpf_rdonly_cast(), where
 * the kernel has that. Elsewhere the calls are never reached, and every verifier accepts them. A
 * weak kfunc would do the same, but with libbpf 1.1 Linux 5.15 refuses the whole program.
 */
#define CAST_PLACEHOLDER 0x0ca57ca5
