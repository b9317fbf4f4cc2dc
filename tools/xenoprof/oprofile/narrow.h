/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XENOPROF_OPROFILE_NARROW_H
#define XENOPROF_OPROFILE_NARROW_H

#include "oprofile/profile.h"
#include "account/account.h"

/* Leaves only the profile's samples and events, so that the shares are those of opreport. */
bool op_narrow_account(struct account *account, const struct op_profile *profile,
		       const struct op_spec *spec, GError **error);

#endif
