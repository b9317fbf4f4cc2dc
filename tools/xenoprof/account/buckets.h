/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table that counts samples by origin and address.  It uses nothing of the session. */
#ifndef XENOPROF_ACCOUNT_BUCKETS_H
#define XENOPROF_ACCOUNT_BUCKETS_H

#include "account/events.h"

struct bucket {
	uint64_t address; /* In the program's file, if the origin has one. */
	const struct origin *origin;
	struct amount amount;
	double squares; /* The sum of the squared weights. */
	uint64_t irqs_off;
	uint32_t previous; /* The origin's previous bucket: an index plus 1, or 0. */
	bool is_selected; /* For the account to set. */
};

/* The parts of a sample that its bucket needs. */
struct increment {
	uint64_t address;
	const struct origin *origin;
	double weight;
	uint32_t bucket; /* An index, set when it is counted. */
	uint8_t samples; /* 0 for MODE_UNSEEN, else 1. */
	bool has_irqs_off;
};

struct bucket_table {
	GArray *buckets; /* In the order of their first samples. */

	/*
	 * Open addressing.  A slot's bits within slot_mask are an index into buckets plus 1; its
	 * upper bits are those of the hash.
	 */
	uint32_t *slots;
	size_t slot_mask;
};

void bucket_table_init(struct bucket_table *table);

/* Larger batches are faster, since their cache misses overlap. */
void bucket_table_count(struct bucket_table *table, struct increment *increments, size_t count);

/* Frees all but the buckets, which it returns. */
GArray *bucket_table_finish(struct bucket_table *table);

#endif
