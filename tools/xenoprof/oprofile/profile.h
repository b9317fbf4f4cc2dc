/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The buckets and calls of accounts, under OProfile's names and in its columns.  A profile keeps no
 * pointer into a session, so that several can be added up, or two compared.
 */
#ifndef XENOPROF_OPROFILE_PROFILE_H
#define XENOPROF_OPROFILE_PROFILE_H

#include "account/calls.h"
#include "oprofile/selection.h"

#define OP_MAX_COLUMNS 512

/* An event, on one CPU or in one thread if those are separated. */
struct op_column {
	struct op_event event; /* Its name is escaped, and owned by the profile. */
	uint32_t cpu, tgid, tid; /* UNKNOWN_ID if not separated. */
	uint32_t slot; /* The column's index in op_amounts.  A diff's old profile uses slot + 1. */
	struct amount all; /* Summed over both sides. */
};

enum op_side { OP_NEW, OP_OLD };

/* An array of struct amount by slot, which may be short or NULL. */
typedef GArray op_amounts;

static inline struct amount op_amount(const op_amounts *amounts, uint32_t slot)
{
	return amounts && slot < amounts->len ? g_array_index(amounts, struct amount, slot) :
						(struct amount){};
}

void op_amounts_add(op_amounts **sum, const op_amounts *amounts);

/* A symbol, or without symbols an image.  Its texts are escaped. */
struct op_row {
	const char *app, *image, *symbol, *line;
	uint64_t address;
	op_amounts *amounts;
	bool is_chosen; /* Rows that are not chosen appear only as callers and callees. */
	GPtrArray *details; /* Rows for its addresses, or NULL. */
	GPtrArray *calls[NR_DIRECTIONS]; /* Of struct op_call, or NULL. */
};

struct op_call {
	struct op_row *ends[NR_DIRECTIONS];
	op_amounts *amounts;
};

struct op_profile {
	const struct op_options *options;
	char *cpu_line;
	GPtrArray *columns; /* In the order in which they are shown. */
	GPtrArray *rows; /* The chosen rows. */
	op_amounts *total;
	bool has_rows[2]; /* By side. */
	GPtrArray *warnings;

	GStringChunk *texts;
	struct dictionary *known_columns, *known_rows, *details, *calls;
};

struct op_profile *op_profile_create(const struct op_options *options);
void op_profile_destroy(struct op_profile *profile);
typedef struct op_profile OpProfile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpProfile, op_profile_destroy)

bool op_profile_add(struct op_profile *profile, enum op_side side,
		    const struct op_selection *selection, GError **error);

#endif
