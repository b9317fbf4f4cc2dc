/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Exact counts for each domain, with no sampling. */
#ifndef XENOPROF_RECORD_METER_H
#define XENOPROF_RECORD_METER_H

#include "events/spec.h"
#include "host/profiler.h"
#include "session/reading.h"

/*
 * Returns once Xen counts.  With no @events it counts the usual ones, as many as
 * fit.  With @domains, readings have only those; the total is the host's still.
 */
struct meter *meter_start(char *const *events, char *const *domains, GError **error);
void meter_destroy(struct meter *meter);
typedef struct meter Meter;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Meter, meter_destroy)

/* Why some events are not counted, or NULL. */
const char *meter_warning(const struct meter *meter);

/* Call it a few times a second, to learn the names of domains that live briefly. */
bool meter_follow_domains(struct meter *meter, GError **error);

/* What was counted since the last reading.  It is valid until the next. */
const struct reading *meter_read(struct meter *meter, GError **error);

#endif
