/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The few plain sentences with which a report opens, where the figures warrant them. */
#ifndef XENOPROF_ACCOUNT_FINDINGS_H
#define XENOPROF_ACCOUNT_FINDINGS_H

#include "account/account.h"

enum finding_kind {
	FINDING_WAITING,
	FINDING_CAP,
	FINDING_DISK,
	FINDING_DEVICE_MODEL,
	FINDING_BACK_END,
	NR_FINDING_KINDS,
};

extern const char *const finding_kind_names[NR_FINDING_KINDS];

struct finding {
	enum finding_kind kind;
	const struct domain *domain; /* The guest that is slow, or that causes the work. */
	/* The domain that the guest waits behind, or that works for it; or NULL. */
	const struct domain *other;
	double percent;
	char *text; /* Not escaped. */
	char *command; /* A command that shows more detail. */
};

/* The largest first.  @report_command is a command line that reads the same session and window. */
GArray *list_findings(const struct account *account, const char *report_command);

#endif
