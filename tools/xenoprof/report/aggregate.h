/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counting samples by raw key, so that each distinct address is resolved only once. */
#ifndef XENOPROF_REPORT_AGGREGATE_H
#define XENOPROF_REPORT_AGGREGATE_H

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
};

/* Reads the session's samples.  Returns an array of struct bucket. */
GArray *aggregate(struct session *session, unsigned int details);

struct location locate_bucket(const struct session *session, const struct bucket_key *key);

#endif
