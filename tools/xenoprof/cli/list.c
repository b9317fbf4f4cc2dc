// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/cli.h"
#include "events/catalogue.h"
#include "events/generic.h"
#include "events/pmu.h"
#include "events/spec.h"
#include "report/table.h"
#include "subscriber/connection.h"

static const struct poptOption options[] = { IGNORED_SESSION_OPTIONS, LAST_OPTIONS };

static bool matches(const char *name, const char *word)
{
	return !word || strcasestr(name, word);
}

static struct table *event_table(const char *title)
{
	struct table *table = table_create();

	table_column(table, title, ALIGN_LEFT);
	table_overflow(table, OVERFLOW_KEEP); /* Users must be able to type the names. */
	table_column(table, "Counts", ALIGN_LEFT);
	table_overflow(table, OVERFLOW_WRAP);
	return table;
}

static size_t list_generic(const struct xenoprof2_pmu *pmu, const char *word)
{
	g_autoptr(Table) table = event_table("Generic event");
	size_t count = 0;

	if (matches(CLOCK_EVENT, word)) {
		table_cell(table, CLOCK_EVENT);
		table_cell(table, "time, with no counter");
		count++;
	}
	for (const struct generic_event *event = generic_events; event->name; event++) {
		g_autofree char *aliases = g_strjoinv(", ", (char **)event->aliases);

		if (pmu->state != XENOPROF2_PMU_USABLE || !generic_config(event, pmu) ||
		    !(matches(event->name, word) || matches(aliases, word)))
			continue;
		table_cell(table, "%s", event->name);
		table_cell(table, *aliases ? "%s (also %s)" : "%s%s", event->description, aliases);
		count++;
	}
	if (count) {
		putchar('\n');
		table_write(table, stdout, wants_colour());
	}
	return count;
}

/* Unit masks run to thousands, so they are shown only for events that were asked for. */
static size_t list_catalogue(const char *word)
{
	g_autoptr(Table) table = event_table(catalogue_title() ?: "");
	g_autoptr(GArray) entries = catalogue_list();
	size_t count = 0;

	for (size_t i = 0; i < entries->len; i++) {
		const struct catalogue_entry *entry =
			&g_array_index(entries, struct catalogue_entry, i);

		if (!matches(entry->name, word) || (entry->unit_mask && !word))
			continue;
		table_cell(table, entry->unit_mask ? "%s:%s" : "%s%s", entry->name,
			   entry->unit_mask ?: "");
		table_cell(table, "%s", entry->description);
		count++;
	}
	if (count) {
		putchar('\n');
		table_write(table, stdout, wants_colour());
	}
	if (!word)
		puts(count ? "\n\"xenoprof list NAME\" shows an event's unit masks.  Raw codes are rUUEE." :
			     "\nlibpfm4 has no events for this CPU model.  Raw codes are rUUEE.");
	return count;
}

static void print_counters(const struct survey *survey)
{
	const struct xenoprof2_pmu *pmu = &survey->pmu;
	bool is_stock = survey->counters && survey->lack;
	g_autofree char *driver =
		is_stock ? g_strdup(survey->counters->name) : pmu_driver_name(pmu);
	g_autofree char *capacity = pmu_capacity(pmu);
	g_autoptr(GError) reason = NULL;

	if (pmu->state == XENOPROF2_PMU_USABLE)
		printf("Counters: %s, %s\n", driver, capacity);
	if (pmu_check(pmu, true, &reason))
		return;
	if (is_stock)
		puts("Counters: this Xen can use none here; the one that \"make xen\" builds knows more CPUs");
	else
		printf("Counters: %s\n", reason->message);
}

bool command_list(const char **argv, GError **error)
{
	g_auto(GStrv) words = NULL;
	g_autoptr(Connection) connection = NULL;
	g_autoptr(Survey) survey = NULL;
	size_t count;

	if (!parse_arguments(argv, (struct syntax){ options, "[WORD]", 0, 1 }, &words, error) ||
	    !(connection = connection_open(true, error)) ||
	    !(survey = connection_survey(connection, true, error)))
		return false;

	print_counters(survey);
	count = list_generic(&survey->pmu, *words);
	if (survey->pmu.state == XENOPROF2_PMU_USABLE)
		count += list_catalogue(*words);
	return count ||
	       fail(error, "no event here has \"%s\" in its name; try a shorter word", *words);
}
