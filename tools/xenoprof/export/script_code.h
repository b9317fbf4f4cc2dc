/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines of "script" that tell what code lay where: images, programs and processes. */
#ifndef XENOPROF_EXPORT_SCRIPT_CODE_H
#define XENOPROF_EXPORT_SCRIPT_CODE_H

#include "export/script_lines.h"

/* Replaces each program's id with the number by which lines refer to it. */
void number_programs(const struct session *session);

/* At the end of each part, while its processes are known. */
void write_processes(struct script *script, const struct part *part);

/* Lists the symbols that were hit, so call it after the samples. */
void write_images(struct script *script, const struct domain *domain);

#endif
