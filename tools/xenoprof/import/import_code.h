/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The imported lines that tell what code lay where: images, programs and processes. */
#ifndef XENOPROF_IMPORT_IMPORT_CODE_H
#define XENOPROF_IMPORT_IMPORT_CODE_H

#include "import/fields.h"
#include "session/records.h"

struct imported_code *imported_code_create(struct stream *stream);
void imported_code_destroy(struct imported_code *code);

void import_image(struct imported_code *code, const struct domain *domain,
		  const struct fields *line);
void import_program(struct imported_code *code, const struct domain *domain,
		    const struct fields *line);
void import_process_event(struct imported_code *code, const struct domain *domain,
			  const struct fields *line);

/* Lines come in any order, so the processes' records are written only at the end. */
void imported_code_finish(struct imported_code *code);

#endif
