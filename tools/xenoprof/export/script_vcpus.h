/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines of "script" that tell where the vCPUs' time went, and the scheduler's settings. */
#ifndef XENOPROF_EXPORT_SCRIPT_VCPUS_H
#define XENOPROF_EXPORT_SCRIPT_VCPUS_H

#include "export/script_lines.h"

void write_vcpu_times(struct script *script, const struct vcpu_times *times);
void write_schedulings(struct script *script, const struct domain *domain);

#endif
