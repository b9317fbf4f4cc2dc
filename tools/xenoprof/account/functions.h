/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions that frames lie in.  Each distinct address is resolved once. */
#ifndef XENOPROF_ACCOUNT_FUNCTIONS_H
#define XENOPROF_ACCOUNT_FUNCTIONS_H

#include "util/dictionary.h"
#include "account/names.h"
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

/* An address, among those that one set of images names. */
struct place {
	uint64_t address;
	uint32_t space;
	uint32_t function; /* Its id, once it has been found. */
};

struct function_table {
	const struct session *session;
	struct names *names; /* Borrowed. */
	struct dictionary *functions, *spaces;
	const struct space *last_spaces[MODE_CUT_SHORT + 1];
	struct place *known; /* Open addressing. */
	size_t known_count, known_mask;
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

/* Of Xen or a kernel.  @epoch is the last change of that domain's images. */
uint32_t space_of_domain(struct function_table *table, const struct domain *domain, enum mode mode,
			 uint64_t epoch);

/* With no @program, nothing has a name. */
uint32_t space_of_program(struct function_table *table, struct image *program, enum mode mode);

/* The more at once, the more their cache misses overlap. */
void find_functions(struct function_table *table, struct place *places, size_t count);

/* The same for one address. */
const struct function *function_in_domain(struct function_table *table, const struct domain *domain,
					  struct frame frame, uint64_t epoch);
const struct function *function_in_program(struct function_table *table, struct image *program,
					   uint64_t address);

#endif
