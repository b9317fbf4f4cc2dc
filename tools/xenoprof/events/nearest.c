// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/nearest.h"

#include "events/catalogue.h"
#include "events/generic.h"

#define MAX_LENGTH 64
#define NR_SUGGESTIONS 3

struct candidate {
	const char *name;
	unsigned int distance;
};

static unsigned int edit_distance(const char *a, const char *b)
{
	size_t length = strnlen(b, MAX_LENGTH);
	unsigned int row[MAX_LENGTH + 1];

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 0; i < MAX_LENGTH && a[i]; i++) {
		unsigned int diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			unsigned int replaced =
				diagonal + (fold_name_char(a[i]) != fold_name_char(b[j - 1]));

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

static void consider(GArray *candidates, const char *wanted, const char *name)
{
	g_array_append_vals(candidates, &(struct candidate){ name, edit_distance(wanted, name) },
			    1);
}

static int compare_candidates(const void *a, const void *b)
{
	return (int)((const struct candidate *)a)->distance -
	       (int)((const struct candidate *)b)->distance;
}

char *nearest_event_names(const char *name)
{
	g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
	g_autoptr(GArray) catalogue = catalogue_list();
	GString *text = g_string_new(NULL);

	consider(candidates, name, CLOCK_EVENT);
	for (const struct generic_event *event = generic_events; event->name; event++) {
		consider(candidates, name, event->name);
		for (const char *const *alias = event->aliases; *alias; alias++)
			consider(candidates, name, *alias);
	}
	for (size_t i = 0; i < catalogue->len; i++) {
		const struct catalogue_entry *entry =
			&g_array_index(catalogue, struct catalogue_entry, i);

		if (!entry->unit_mask && !find_generic_event(entry->name))
			consider(candidates, name, entry->name);
	}

	g_array_sort(candidates, compare_candidates);
	for (size_t i = 0; i < NR_SUGGESTIONS; i++)
		g_string_append_printf(text, "%s%s", i ? ", " : "",
				       g_array_index(candidates, struct candidate, i).name);
	return g_string_free(text, false);
}
