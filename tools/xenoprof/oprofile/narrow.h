/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XENOPROF_OPROFILE_NARROW_H
#define XENOPROF_OPROFILE_NARROW_H

#include "oprofile/profile.h"
#include "report/report.h"

/* Leaves only the profile's samples and events, so that the shares are those of opreport. */
bool op_narrow_report(struct report *report, const struct op_profile *profile,
		      const struct op_spec *spec, GError **error);

#endif
