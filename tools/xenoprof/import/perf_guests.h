/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The virtual machines in a recording of a KVM host.  perf has no record for them: a vCPU is a
 * thread that was sampled in guest mode, or that has QEMU's name for one.  Its process is the
 * guest.
 */
#ifndef XENOPROF_IMPORT_PERF_GUESTS_H
#define XENOPROF_IMPORT_PERF_GUESTS_H

#include "import/perf_fields.h"
#include "session/builder.h"

#define HOST_NAME "host"

/* Their domids count from 1, and must stay below those that have a meaning. */
#define MAX_GUESTS 32000

struct perf_guest {
	uint32_t pid;
	struct domain *domain;
	uint64_t cgroup;
};

struct perf_thread {
	uint32_t pid, tid;
	char *name; /* The latest, or NULL. */
	uint64_t named_ns;

	bool is_vcpu;
	uint64_t vcpu_ns; /* A time at which it was one.  Its tid may be another's before or after.
			   */
	uint64_t from_ns, until_ns;
	uint64_t cgroup;

	/* These are set by perf_guests_finish(). */
	const struct perf_guest *guest; /* The guest that it runs or serves, or NULL. */
	uint32_t vcpu;
	enum service service;
};

struct perf_guests *perf_guests_create(const struct perf_file *file);
void perf_guests_destroy(struct perf_guests *guests);

/* The first pass over the records calls these. */
void perf_guests_note_sample(struct perf_guests *guests, const struct perf_sample *sample);
void perf_guests_note_name(struct perf_guests *guests, uint32_t pid, uint32_t tid, uint64_t time_ns,
			   const char *name);
void perf_guests_note_birth(struct perf_guests *guests, uint32_t pid, uint32_t tid,
			    uint64_t time_ns);
void perf_guests_note_cgroup(struct perf_guests *guests, uint64_t id, const char *path);

/* Adds a domain for each guest.  Returns them in the order of their pids, borrowed; or NULL. */
const GPtrArray *perf_guests_finish(struct perf_guests *guests, struct builder *builder,
				    GError **error);

/* The sample's thread if it runs or serves a guest, or else NULL. */
const struct perf_thread *find_guest_thread(const struct perf_guests *guests,
					    const struct perf_sample *sample);

#endif
