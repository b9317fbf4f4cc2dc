/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How and when a session was recorded, and what its source can see. */
#ifndef XENOPROF_SESSION_INFO_H
#define XENOPROF_SESSION_INFO_H

#include "util/boot.h"
#include "util/cursor.h"
#include "util/moment.h"

/* These are stored as bit numbers. */
enum capability {
	SEES_XEN, /* Xen's work for a domain. */
	SEES_XEN_ITSELF, /* Xen's work while no domain runs. */
	SEES_IRQS_OFF,
	SEES_HALTED_CPUS,
	SEES_NMI_HANDLERS, /* And firmware. */
	SEES_OWN_VCPU, /* The vCPU on which the recorder runs. */
	SEES_OTHER_DOMAINS,
	SEES_MANY_GUESTS,
	SEES_HVM_ADDRESSES,
	COUNTS_EVENTS, /* A period is a count of some event, and not a time in ns. */
	NR_CAPABILITIES,
};

#define ALL_CAPABILITIES ((1U << NR_CAPABILITIES) - 1)

/* What each of our sources can see.  Files of the first release have only the source's name. */
#define SEES_ALL_BUT(bits) (ALL_CAPABILITIES & ~(1U << SEES_NMI_HANDLERS | (bits)))
#define COUNTERS_CAPABILITIES SEES_ALL_BUT(1U << SEES_HALTED_CPUS)
#define NMI_TIMER_CAPABILITIES SEES_ALL_BUT(1U << COUNTS_EVENTS)
#define TIMER_CAPABILITIES SEES_ALL_BUT(1U << COUNTS_EVENTS | 1U << SEES_IRQS_OFF)
#define CLASSIC_CAPABILITIES                                                                   \
	SEES_ALL_BUT(1U << SEES_HALTED_CPUS | 1U << SEES_XEN_ITSELF | 1U << SEES_MANY_GUESTS | \
		     1U << SEES_HVM_ADDRESSES)
#define POLL_CAPABILITIES \
	(1U << SEES_OTHER_DOMAINS | 1U << SEES_MANY_GUESTS | 1U << SEES_HVM_ADDRESSES)

extern const char *const capability_names[NR_CAPABILITIES];

struct session_info {
	char *source;
	char *device; /* What drove the source, or NULL. */
	char *host;
	uint64_t rate; /* In Hz, or 0 if unknown. */
	uint64_t cpus; /* Or 0 if unknown. */
	int64_t started_ns; /* By the wall clock, since 1970; or 0 if unknown. */
	uint64_t stack_depth; /* The most frames that were asked for; 0 without -g. */
	char *arch; /* As uname has it. */
	char *backend;
	uint64_t capabilities;

	/* Set by the reader.  If false, the session's clock records stand still during a pause. */
	bool has_timed_clocks;

	/* The start by the time since boot, which nobody can set.  boot_id is NULL if unknown. */
	char *boot_id;
	int64_t uptime_ns;

	/* Only set if a rotation made the session, and so may delete it. */
	char *series_name; /* The session's own name. */
	uint64_t series_number; /* Higher than that of any earlier session; 0 if unknown. */
};

/* An implausibly late start counts as unknown. */
static inline int64_t start_from_seconds(uint64_t seconds)
{
	return seconds < MAX_MOMENT_NS / NS_PER_SECOND ? seconds * NS_PER_SECOND : 0;
}

/* The source of a session that was imported from a perf.data, and its device if it has guests. */
#define PERF_SOURCE "linux-perf"
#define KVM_DEVICE "KVM"

/* Such a session is of Linux.  Its domain 0 is the host, whose kernel is also the hypervisor. */
static inline bool is_from_perf(const struct session_info *info)
{
	return info->source && !strcmp(info->source, PERF_SOURCE);
}

/* What the views call the code of MODE_XEN: in a sentence, as a mode, and as an image. */
struct hypervisor_names {
	const char *title, *mode, *image;
};

const struct hypervisor_names *hypervisor_names(const struct session_info *info);

static inline bool source_can(const struct session_info *info, enum capability capability)
{
	return info->capabilities >> capability & 1;
}

/*
 * Fills in the architecture, backend and capabilities that go with the source's name.
 * A source that is not one of ours is taken to see everything.
 */
void session_info_describe_source(struct session_info *info);

/* Sets the start to @clocks, and the architecture to this machine's. */
void session_info_start(struct session_info *info, struct clocks clocks);

void session_info_copy(struct session_info *to, const struct session_info *from);
void session_info_clear(struct session_info *info);

void encode_info(GByteArray *body, const struct session_info *info);
void decode_info(struct cursor *c, struct session_info *info);

/* The stored info at @c byte for byte, but without the name that lets rotation delete it. */
void copy_info_without_series(GByteArray *body, struct cursor c);

/* A sentence on what the source cannot see, or NULL. */
char *describe_blind_spots(const struct session_info *info);

#endif
