/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of "script" share: how a line is made, and how it names its domain. */
#ifndef XENOPROF_EXPORT_SCRIPT_LINES_H
#define XENOPROF_EXPORT_SCRIPT_LINES_H

#include <stdio.h>

#include "session/reader.h"
#include "util/text.h"

struct script {
	FILE *out;
	const struct session *session;
	GHashTable *generations; /* By domain, for those that have been written. */
	GHashTable *uses; /* By domid: how many domains have had it. */
	GHashTable *hit; /* The symbols that samples lie in. */
};

/* These leave out a value that is NULL or 0. */
void set_text(json_t *object, const char *name, const char *text);
void set_address(json_t *object, const char *name, uint64_t address);
void set_count(json_t *object, const char *name, uint64_t count);

/* The domain's line must have been written. */
void set_domain(const struct script *script, json_t *object, const struct domain *domain);
json_t *line_about(const struct script *script, const char *type, const struct domain *domain);

/* An object that names the domain with @key.  It may write that domain's line. */
json_t *domain_reference(struct script *script, uint32_t key);

/* Takes ownership of @line. */
void write_line(const struct script *script, json_t *line);

/* Does nothing if the domain's line has been written. */
void write_domain(struct script *script, const struct domain *domain);

#endif
