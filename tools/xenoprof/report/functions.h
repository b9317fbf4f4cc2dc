/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions that frames lie in.  Each distinct address is resolved once. */
#ifndef XENOPROF_REPORT_FUNCTIONS_H
#define XENOPROF_REPORT_FUNCTIONS_H

#include "report/dictionary.h"
#include "report/names.h"
#include "session/reader.h"

/* The outermost frame of a stack that does not reach its start.  It has no mode. */
#define CUT_SHORT_NAME "[cut short]"
#define MODE_CUT_SHORT NR_MODES

/* A symbol of one image, or all of an image or a mode that has none. */
struct function {
	uint32_t id; /* Its index in the table. */
	enum mode mode;
	struct location location; /* Of the first address that was seen. */
	const char *name, *image; /* Never NULL, and not escaped. */
};

struct function_table {
	const struct session *session;
	struct names *names; /* Borrowed. */
	struct dictionary *functions, *addresses;
};

void function_table_init(struct function_table *table, const struct session *session,
			 struct names *names);
void function_table_deinit(struct function_table *table);

static inline size_t function_count(const struct function_table *table)
{
	return table->functions->values->len;
}

static inline const struct function *function_by_id(const struct function_table *table, size_t id)
{
	return table->functions->values->pdata[id];
}

const struct function *function_of(struct function_table *table, struct location location,
				   enum mode mode);

/* In Xen or a kernel.  @epoch is the last change of that domain's images. */
const struct function *function_in_domain(struct function_table *table, const struct domain *domain,
					  struct frame frame, uint64_t epoch);
const struct function *function_in_program(struct function_table *table, struct image *program,
					   uint64_t address);

#endif
