/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Exact counts for each domain, for one subscriber, and their encoding as readings. */
#ifndef XENOPROF_RECORDER_METER_H
#define XENOPROF_RECORDER_METER_H

#include "recorder/selection.h"
#include "recorder/sharing.h"
#include "recorder/domain_table.h"
#include "session/reading.h"

/* Borrows the three pointers.  The meter counts from @from on, and shows the selected domains. */
struct meter *meter_create(struct domain_table *domains, const struct demand *demand,
			   const struct selection *selection, struct boundary from);
void meter_destroy(struct meter *meter);

void meter_add_vcpu_times(struct meter *meter, const struct batch *batch);
void meter_add_counts(struct meter *meter, const struct batch *batch,
		      const struct domain_delta *delta);

/* What was counted since the last reading.  All batches up to @until_ns have been passed on. */
GBytes *meter_read(struct meter *meter, uint64_t until_ns);

struct received_reading {
	struct reading reading;
	char *warning; /* Why some events are not counted, or NULL. */
	GPtrArray *domains;
	GStringChunk *names;
};

struct received_reading *decode_reading(struct cursor c);
void received_reading_free(struct received_reading *received);

#endif
