// SPDX-License-Identifier: GPL-2.0-or-later
#include "oprofile/narrow.h"

#include "util/text.h"

static bool is_chosen(const struct op_profile *profile, const struct op_spec *spec,
		      const struct account *account, const struct bucket *bucket)
{
	const struct origin *key = bucket->origin;
	struct location location = locate_bucket(account->session, bucket);
	const char *name = location.symbol	  ? function_name(account->set.names, location) :
			   key->mode == MODE_IDLE ? image_name(location, MODE_IDLE) :
						    OP_NO_SYMBOLS;
	g_auto(OpImage) image =
		op_image_of(account->session, session_domain(account->session, key->domain), NULL,
			    key->mode, location, 0);

	return op_is_chosen(profile->options, spec, &image, name);
}

struct recount {
	const struct op_spec *spec;
	GArray *buckets;
};

static void recount_sample(void *context, const struct counted *counted)
{
	const struct recount *recount = context;
	struct bucket *bucket = &g_array_index(recount->buckets, struct bucket, counted->bucket);

	if (op_spec_has_sample(recount->spec, counted->sample))
		add_amount(&bucket->amount, counted->amount);
}

static bool has_event(const struct op_profile *profile, const struct account *account,
		      uint32_t index)
{
	struct op_event event = op_event_of(account, index);
	g_autofree char *name = event.name, *safe = escape_for_terminal(name);

	for (size_t i = 0; i < profile->columns->len; i++) {
		const struct op_event *other =
			&((struct op_column *)profile->columns->pdata[i])->event;

		if (!strcmp(safe, other->name) && event.period == other->period &&
		    event.unit_mask == other->unit_mask)
			return true;
	}
	return false;
}

bool op_narrow_account(struct account *account, const struct op_profile *profile,
		       const struct op_spec *spec, GError **error)
{
	struct bucket *buckets = (struct bucket *)account->buckets->data;
	struct amount totals[MAX_EVENTS] = {};
	const char *events[MAX_EVENTS + 1] = {};

	for (size_t i = 0, count = 0; i < account->columns.count; i++)
		if (has_event(profile, account, account->columns.events[i]))
			events[count++] = event_name(account->session, account->columns.events[i]);
	for (size_t i = 0; i < account->buckets->len; i++) {
		buckets[i].is_selected &=
			buckets[i].amount.samples && is_chosen(profile, spec, account, &buckets[i]);
		buckets[i].amount = (struct amount){};
	}
	visit_selected_samples(account, NULL, recount_sample,
			       &(struct recount){ spec, account->buckets });

	for (size_t i = 0; i < account->buckets->len; i++)
		add_amount(&totals[buckets[i].origin->event], buckets[i].amount);
	account->columns = (struct event_columns){};
	if (!choose_events(&account->columns, account->session, totals, (char **)events, error))
		return false;
	for (size_t i = 0; i < account->buckets->len; i++)
		buckets[i].is_selected = buckets[i].amount.samples &&
					 account->columns.column_of[buckets[i].origin->event] >= 0;
	return true;
}
