/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fields of the JSON report that tell why a guest is slow. */
#ifndef XENOPROF_REPORT_WAITS_JSON_H
#define XENOPROF_REPORT_WAITS_JSON_H

#include <jansson.h>

#include "account/account.h"

/* In a domain's object. */
void set_vcpu_times(json_t *object, const struct account *account, const struct domain *domain);

json_t *waits_json(const struct account *account);
json_t *findings_json(const GArray *findings);

#endif
