/* SPDX-License-Identifier: (MIT OR GPL-2.0-only) */
/*
 * The maps of the XDP filter. They stay pinned across upgrades, so any change to a layout, a size
 * or a number here needs a new FILTER_PIN_FORMAT and code that takes over the old one. A new map
 * does not, nor does a use for spare room, as long as what an older program left there is harmless.
 */
#pragma once

#include <linux/types.h>

#define FILTER_PIN_FORMAT 1

#define FILTER_MAX_PREFIXES 65536
#define FILTER_MAX_LISTENERS 255
#define FILTER_MAX_TAGS 32
#define FILTER_MAX_EXTENSIONS 32
#define FILTER_HANDSHAKES 65536
#define FILTER_SOURCES 16384
#define FILTER_PEERS 16384
#define FILTER_MAX_TIMED_DENIALS 128
#define FILTER_FLOWS 32768
#define FILTER_INITIATORS 1024
#define FILTER_HOSTS 4096
#define FILTER_NQN_SIZE 224
#define FILTER_SNAP_LENGTH 256

/* In network order. IPv4 is held as ::ffff:a.b.c.d. */
union filter_address {
	__u8 bytes[16];
	__u32 words[4];
	__u64 halves[2];
};

enum filter_protocol {
	FILTER_TCP,
	FILTER_UDP,
	FILTER_PROTOCOLS
};

enum filter_first_bytes {
	FIRST_BYTES_COUNT,
	FIRST_BYTES_DROP,
	FIRST_BYTES_OFF,
	FIRST_BYTES_CHOICES
};

/* The slots of the array of maps. Frames read FALLBACK only once the trial in CURRENT is over. */
enum filter_slot {
	FILTER_SLOT_CURRENT,
	FILTER_SLOT_FALLBACK,
	FILTER_SLOTS
};

struct filter_settings {
	__u64 expires_ns; /* CLOCK_MONOTONIC; 0 unless on trial */
	__u64 serial;	  /* names the pinned text of this policy */
	__u8 enforce;
	__u8 first_bytes;
	__u8 accounting;
	__u8 listener_count;
	__u32 timed_denial_count;
};

/* A run of sorted, disjoint ranges. */
struct filter_list {
	__u32 first;
	__u32 count;
};

struct filter_listener {
	union filter_address address;
	struct filter_list ipv4, ipv6;
	__u16 port;
	__u8 protocol;
	__u8 any_address;
	__u8 next;	/* on the same port, or 0; the one for any address comes last */
	__u8 allowlist; /* a number that the ports of one allowlist share */
	__u8 reserved[2];
};

/* Inclusive, in host order, high half first. */
struct filter_range4 {
	__u32 low, high;
};

struct filter_range6 {
	__u64 low[2], high[2];
};

/* On each source's new connections. All zeros is no limit. */
struct filter_limit {
	__u64 interval_ns; /* between two of them */
	__u64 burst_ns;	   /* how far a source may be ahead of that */
};

/* It takes the place of two IPv6 ranges. A denial for good is only a gap in the ranges. */
struct filter_timed_denial {
	struct filter_range6 range; /* of one prefix; IPv4 as ::ffff:a.b.c.d */
	__u64 until_ns;		    /* CLOCK_MONOTONIC */
	__u8 allowlist, is_ipv6;
	__u8 reserved[22];
};

/*
 * Divides a list's span of addresses into buckets of equal width. An address's key is its low half
 * if the whole list has one high half, and otherwise its high half.
 */
struct filter_buckets {
	__u64 lowest_key;
	__u32 first, count; /* in `starts`, where one more entry follows them */
	__u8 shift;	    /* from the key's distance above the lowest, to its bucket */
	__u8 has_low_keys;
};

#define FILTER_INDEX_ENTRIES (2 * FILTER_MAX_PREFIXES)

/* Narrows a search to a few ranges. Tables without one are searched whole, with the same result. */
struct filter_index {
	struct filter_buckets lists[FILTER_MAX_LISTENERS + 1][2]; /* by allowlist and is_ipv6 */
	/* The first range of its list that ends in this bucket or later, or else the list's last.
	 */
	__u16 starts[FILTER_INDEX_ENTRIES + 1];
};

struct filter_tables {
	struct filter_settings settings;
	union {
		struct filter_listener listeners[FILTER_MAX_LISTENERS + 1]; /* from 1 */
		struct {
			struct filter_limit limit;
			/* In bytes: a place among the unused ranges, or 0 for no index. */
			__u32 index_at;
		};
	};
	__u8 ports[FILTER_PROTOCOLS][65536]; /* first listener, or 0 */
	struct filter_range4 ipv4[FILTER_MAX_PREFIXES];
	union {
		struct filter_range6 ipv6[FILTER_MAX_PREFIXES];
		struct filter_timed_denial
			timed_denials[FILTER_MAX_PREFIXES / 2]; /* from the end */
	};
};

enum filter_reason {
	REASON_ALLOWED,
	REASON_OTHER_TRAFFIC,
	REASON_LATER_FRAGMENT,
	REASON_MALFORMED,
	REASON_NOT_ALLOWED,
	REASON_HIDDEN_DESTINATION,
	REASON_TOO_MANY_TAGS,
	REASON_BAD_FIRST_BYTES,
	REASON_TOO_MANY_CONNECTIONS,
	FILTER_REASONS
};

enum filter_verdict {
	VERDICT_PASSED,
	VERDICT_WOULD_DROP,
	VERDICT_DROPPED,
	FILTER_VERDICTS
};

enum filter_handshake {
	HANDSHAKE_SYN,
	HANDSHAKE_ICREQ,
	HANDSHAKE_TLS,
	HANDSHAKE_BAD,
	HANDSHAKE_UNCHECKED,
	HANDSHAKE_OUTCOMES
};

struct filter_tally {
	__u64 frames, bytes;
};

/* The arrays have room to spare for later releases. */
struct filter_counters {
	struct filter_tally tallies[16][4]; /* by reason and verdict */
	__u64 handshakes[8];
	__u64 accounting_overflows;
	__u64 reserved[7];
};

/* An allowed source. Times are CLOCK_MONOTONIC. */
struct filter_peer {
	__u64 seen_ns; /* renewed once an epoch */
	__u64 syns, syns_over_limit;
	__u64 free_ns;		     /* when it will have made up for its connections so far */
	__u64 second_ns, busiest_ns; /* when each of these two seconds began */
	__u32 second_syns,
		busiest_syns; /* the latest second, and the busiest within FILTER_LATELY_NS */
	__u64 refusal_ns; /* of the last connection that ended right after its Connect command */
	__u32 refusals;	  /* such connections, with less than FILTER_LATELY_NS between them */
	__u32 reserved[7];
};

#define FILTER_LATELY_NS (120 * 1000000000ULL)

/* What a host sends up to the end of its Connect command: an ICReq, a command, and its data. */
#define FILTER_ICREQ_BYTES 128
#define FILTER_CONNECT_BYTES (FILTER_ICREQ_BYTES + 72 + 1024)

#define FILTER_RECENT_PEERS 512

/* TCP from this source to this destination was allowed. `stamp` has the port, serial and epoch. */
struct filter_recent {
	__u64 stamp;
	union filter_address source, destination;
};

struct filter_cpu {
	struct filter_counters counters;
	struct filter_recent recent[FILTER_RECENT_PEERS];
};

#define FILTER_SOURCE_SLOT_BITS 9
#define FILTER_SOURCE_PROBES 4

/* A refused source's count is its row in `sources`, plus its slots on all CPUs. */
struct filter_source_slot {
	__u64 period; /* in which this CPU last counted in the row; 0 if the slot is free */
	union filter_address address;
	struct filter_tally tally;
};

struct filter_cpu_sources {
	__u64 epoch; /* in which the slots were last emptied into their rows */
	struct filter_source_slot slots[(1 << FILTER_SOURCE_SLOT_BITS) + FILTER_SOURCE_PROBES - 1];
};

/* How often a CPU has begun and ended emptying its slots. A reader that overlaps one tries again.
 */
struct filter_source_moves {
	__u64 begun, ended;
};

#define FILTER_PDU_TYPES 15

/*
 * A full table reuses the rows that have had no frame for this long. A connected host sends a
 * keep-alive every few seconds, and by then a scrape has read a departed host's last counts.
 */
#define FILTER_DEPARTED_NS (600 * 1000000000LL)

enum filter_queue_kind {
	QUEUE_KIND_ADMIN,
	QUEUE_KIND_IO,
	QUEUE_KINDS
};

/* Only 64-bit counters, but for `seen_ns`. */
struct filter_initiator {
	__u64 connections;
	__u64 tls_connections;
	__u64 lost_step;	 /* connections */
	__u64 unfollowed_frames; /* with data, on connections that are not followed */
	__u64 pdus[FILTER_PDU_TYPES];
	__s64 seen_ns; /* CLOCK_MONOTONIC_COARSE, to the second; 0 from an older program */
	__u64 commands[QUEUE_KINDS][256];
};

/* What belongs to no row, so that the rows and this always add up to all that was counted. */
struct filter_unlisted {
	__u64 sequence; /* odd while rows are being moved here; a reader then tries again */
	__u64 departed; /* how many rows have been moved here */
	__s64 initiators_full_until_ns, hosts_full_until_ns; /* no row is looked for before then */
	struct filter_initiator counts; /* of the departed, and of those that found no row */
};

struct filter_host {
	union filter_address address;
	char nqn[FILTER_NQN_SIZE]; /* the peer's bytes, padded with zeros */
};

struct filter_flow_key {
	union filter_address source, destination;
	__u16 source_port, port;
	__u32 reserved;
};

#define FILTER_HEADER_SIZE 56

struct filter_flow {
	struct filter_host host;
	__u8 header[FILTER_HEADER_SIZE];
	__s64 host_seen_ns; /* when it last renewed its row of `hosts` */
	__u32 first_sequence;
	__u32 pdu_start, pdu_end;
	__u32 cursor; /* the sequence number of the next byte to read */
	__u32 busy;
	__u8 have; /* bytes of the header or of the NQN */
	__u8 has_new_nqn;
	__u8 phase;
	__u8 queue_kind;
};

/* What the parser found. Ports are in host order. */
struct filter_frame {
	union filter_address source, destination;
	__u32 length;
	__u32 sequence;
	__u32 payload_offset, payload_length;
	__u16 source_port, port;
	__u8 protocol;
	__u8 tcp_flags;
	__u16 flags;
};

#define FRAME_ADDRESSES 0x01
#define FRAME_IPV6 0x02
#define FRAME_PORTS 0x04
#define FRAME_SEGMENT 0x08  /* a whole TCP segment: sequence, flags and payload are set */
#define FRAME_FRAGMENT 0x10 /* the first one */
#define FRAME_ROUTED 0x20   /* a source route may change the destination */

/* Frames are sent to the ring only until the lease ends, so a killed watcher costs nothing. */
struct filter_watch {
	__u64 until_ns;
	__u64 per_second;
};

struct filter_event {
	__u64 time_ns; /* CLOCK_MONOTONIC */
	struct filter_frame frame;
	__u32 ifindex;
	__u16 captured;
	__u8 reason, verdict;
	__u8 bytes[FILTER_SNAP_LENGTH];
};
