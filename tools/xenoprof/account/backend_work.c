// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/backend_work.h"

struct dictionary *sum_backend_work(const struct session *session, const GArray *buckets,
				    struct ledger *ledger)
{
	struct dictionary *all = dictionary_create(sizeof(struct backend_work));
	bool is_timed = ledger->knows_time && ledger->splits_time;

	for (size_t i = 0; i < buckets->len; i++) {
		const struct bucket *bucket = &g_array_index(buckets, struct bucket, i);
		const struct origin *origin = bucket->origin;
		const uint32_t key[] = { origin->domain, origin->serves, origin->service };
		struct backend_work *work;

		if (!origin->serves || origin->event != ledger->time_event ||
		    origin->mode == MODE_IDLE)
			continue;
		work = dictionary_get(all, key, sizeof(key));
		work->worker = session_domain(session, origin->domain);
		work->guest = session_domain(session, origin->serves);
		work->service = origin->service;
		work->samples += bucket->amount.samples;
		work->cpus += is_timed ? bucket->amount.weight *
						 ledger_usage(ledger, WHOLE_WINDOW, work->worker)
							 ->use.per_weight :
					 NAN;
	}
	return all;
}
