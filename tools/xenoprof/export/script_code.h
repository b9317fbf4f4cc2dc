/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines of "script" that tell what code lay where: images, programs and processes. */
#ifndef XENOPROF_EXPORT_SCRIPT_CODE_H
#define XENOPROF_EXPORT_SCRIPT_CODE_H

#include "export/script_lines.h"

/* Gives each program the number by which lines name it, in the place of its id. */
void number_programs(const struct session *session);

/* At the end of each part, while its processes are known. */
void write_processes(struct script *script, const struct part *part);

/* With the symbols that were hit, and so after the samples. */
void write_images(struct script *script, const struct domain *domain);

#endif
