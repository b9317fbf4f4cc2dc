/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The fields of one line that is being imported.  The first invalid field sets the error, and later
 * fields read as their defaults, so a caller need check only once.  A field that is null counts as
 * absent.
 */
#ifndef XENOPROF_IMPORT_FIELDS_H
#define XENOPROF_IMPORT_FIELDS_H

#include <jansson.h>

#include "util/error.h"

struct fields {
	const json_t *object;
	GError **error;
};

static inline bool fields_failed(const struct fields *fields)
{
	return *fields->error;
}

/* Complains that @name is not @expected. */
void field_reject(const struct fields *fields, const char *name, const char *expected);

bool field_is_there(const struct fields *fields, const char *name);
void field_require(const struct fields *fields, const char *name);

const char *field_text(const struct fields *fields, const char *name);
bool field_flag(const struct fields *fields, const char *name);
const json_t *field_array(const struct fields *fields, const char *name, size_t max_size);
uint64_t field_number(const struct fields *fields, const char *name, uint64_t max,
		      uint64_t if_absent);

/* A string of hex digits, or a number.  0 if absent. */
uint64_t field_address(const struct fields *fields, const char *name);

/* An index into @names.  0 if absent. */
size_t field_choice(const struct fields *fields, const char *name, const char *const *names,
		    size_t count);

/* For a list: a bit for each index into @names.  0 if absent. */
uint64_t field_choices(const struct fields *fields, const char *name, const char *const *names,
		       size_t count);

/* Replaces @to, if the field is there. */
void field_take_text(char **to, const struct fields *line, const char *name);

#endif
