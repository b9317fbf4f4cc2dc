/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The sample lines of "script".  There are millions, so they are not built as objects.  Each
 * name goes through the JSON library once, and lines are put together from that text.
 */
#ifndef XENOPROF_EXPORT_SCRIPT_SAMPLES_H
#define XENOPROF_EXPORT_SCRIPT_SAMPLES_H

#include "export/script_lines.h"
#include "symbols/choices.h"

struct sample_lines *sample_lines_create(struct script *script,
					 const struct symbol_choices *choices);
void sample_lines_destroy(struct sample_lines *lines);

void write_sample(struct sample_lines *lines, const struct domain *domain,
		  const struct sample *sample);

#endif
