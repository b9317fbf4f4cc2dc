// SPDX-License-Identifier: GPL-2.0-or-later
#include "oprofile/narrow.h"

#include "util/text.h"

static bool is_chosen(const struct op_profile *profile, const struct op_spec *spec,
		      const struct account *account, const struct bucket_key *key)
{
	struct location location = locate_bucket(account->session, key);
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

	if (op_spec_has_sample(recount->spec, counted->sample)) {
		bucket->samples++;
		bucket->weight += counted->sample->period ?: 1;
	}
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
	const char *events[MAX_EVENTS + 1] = {};

	for (size_t i = 0, count = 0; i < account->columns.count; i++)
		if (has_event(profile, account, account->columns.events[i]))
			events[count++] = event_name(account->session, account->columns.events[i]);
	for (size_t i = 0; i < account->buckets->len; i++) {
		buckets[i].is_selected &= is_chosen(profile, spec, account, &buckets[i].key);
		buckets[i].weight = buckets[i].samples = 0;
	}
	visit_selected_samples(account, recount_sample,
			       &(struct recount){ spec, account->buckets });

	account->columns = (struct event_columns){};
	if (!choose_events(&account->columns, account->session, account->buckets, (char **)events,
			   error))
		return false;
	for (size_t i = 0; i < account->buckets->len; i++)
		buckets[i].is_selected =
			buckets[i].samples && account->columns.column_of[buckets[i].key.event] >= 0;
	return true;
}
