/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counting samples by raw key, so that each distinct address is resolved only once. */
#ifndef XENOPROF_ACCOUNT_AGGREGATE_H
#define XENOPROF_ACCOUNT_AGGREGATE_H

#include "session/reader.h"

/* What tells samples apart, besides domain, mode, event and address. */
enum detail {
	DETAIL_VCPU = 1 << 0,
	DETAIL_CPU = 1 << 1,
	DETAIL_PID = 1 << 2,
	DETAIL_ANY_ADDRESS = 1 << 3, /* Also where no symbol can be had. */
	DETAIL_PROCESS = 1 << 4,
};

struct bucket_key {
	uint64_t ip;
	union {
		uint64_t time_ns; /* The last time before the sample that the images changed. */
		uint64_t address; /* In the program. */
	};
	struct image *program; /* Or NULL. */
	const char *process;
	uint32_t domain, vcpu, cpu, pid;
	uint32_t mode, event;
};

struct bucket {
	struct bucket_key key;
	uint64_t samples;
	double weight; /* The sum of their periods. */
	uint64_t irqs_off;
	uint64_t cut_short, cut_in_kernel; /* Stacks; the latter end before user space. */
	bool has_stacks;
	bool is_selected; /* For the report to set. */
};

/* A sample that has just been counted. */
struct counted {
	const struct sample *sample;
	const struct domain *domain;
	const struct process *process; /* Or NULL. */
	const struct bucket_key *key;
	uint32_t bucket; /* An index.  Every pass with the same details gives the same. */
};

typedef void bucket_visitor(void *context, const struct counted *counted);

/* Reads the session's samples.  Returns an array of struct bucket.  @visit may be NULL. */
GArray *aggregate(struct session *session, unsigned int details, bucket_visitor *visit,
		  void *context);

/* By domain key: the sorted times at which images came or went. */
GPtrArray *list_image_changes(const struct session *session);

/* Between two changes, an address in Xen or a kernel always has the same name. */
static inline uint64_t last_image_change(const GPtrArray *changes, const struct sample *sample,
					 enum mode mode)
{
	uint32_t key = mode == MODE_XEN ? XEN_KEY : sample->domain;

	return key < changes->len ? last_time_by(changes->pdata[key], sample->time_ns) : 0;
}

struct location locate_bucket(const struct session *session, const struct bucket_key *key);

#endif
