// SPDX-License-Identifier: GPL-2.0-or-later
#include "oprofile/cpu.h"

#include "events/catalogue.h"
#include "util/text.h"

#define FIRST_ZEN_FAMILY 0x17

#define INTEL_CONFIG_MASK 0xff84ffffULL
#define AMD_CONFIG_MASK 0xfff84ffffULL

static const struct cpu_type {
	const char *name;
	uint32_t driver, family, counters;
} cpu_types[] = {
	{ "i386/arch_perfmon", XENOPROF2_DRIVER_INTEL, 0, 2 },
	{ "x86-64/family17h", XENOPROF2_DRIVER_AMD, FIRST_ZEN_FAMILY, 6 },
	{ "x86-64/family15h", XENOPROF2_DRIVER_AMD, 0x15, 6 },
	{ "x86-64/family10", XENOPROF2_DRIVER_AMD, 0, 4 },
	{ "timer", XENOPROF2_DRIVER_NONE, 0, 0 },
};

const char *op_cpu_type(const struct xenoprof2_pmu *pmu)
{
	for (size_t i = 0; i < G_N_ELEMENTS(cpu_types) && op_has_counters(pmu); i++)
		if (cpu_types[i].driver == pmu->driver && cpu_types[i].family <= pmu->family)
			return cpu_types[i].name;
	return "timer";
}

bool op_find_cpu_type(const char *type, struct xenoprof2_pmu *pmu_ret, GError **error)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(cpu_types); i++) {
		const struct cpu_type *cpu = &cpu_types[i];

		g_string_append_printf(known, "%s%s", i ? ", " : "", cpu->name);
		if (g_ascii_strcasecmp(type, cpu->name))
			continue;
		*pmu_ret = (struct xenoprof2_pmu){
			.driver = cpu->driver,
			.family = cpu->family,
			.state = cpu->counters ? XENOPROF2_PMU_USABLE : XENOPROF2_PMU_ABSENT,
			.general = cpu->counters,
			.general_free = cpu->counters,
			.config_mask = cpu->driver == XENOPROF2_DRIVER_AMD ? AMD_CONFIG_MASK :
									     INTEL_CONFIG_MASK,
		};
		return true;
	}
	return fail_usage(error, "no CPU type \"%s\"; choose from: %s", type, known->str);
}

/* OProfile's aliases are in capitals, with Intel's before AMD's. */
static const char *name_for(const struct generic_event *event, bool is_amd)
{
	const char *name = NULL;

	for (const char *const *alias = event->aliases; *alias; alias++)
		if (g_ascii_isupper(**alias) && (!name || is_amd))
			name = *alias;
	return name ?: event->name;
}

static void write_event(FILE *out, const char *name, const char *description)
{
	fprintf(out, "%s: (counter: all)\n\t%s (min count: %d)\n", name, description,
		XENOPROF2_MIN_PERIOD);
}

static void write_mask_title(FILE *out, unsigned int usual)
{
	fprintf(out, "\tUnit masks (default 0x%x)\n\t----------\n", usual);
}

static void write_model_events(FILE *out)
{
	g_autoptr(GArray) entries = catalogue_list();
	bool has_title = false;

	for (size_t i = 0; i < entries->len; i++) {
		const struct catalogue_entry *entry =
			&g_array_index(entries, struct catalogue_entry, i);
		g_autofree char *text = g_strjoin(":", entry->name, entry->unit_mask, NULL);
		uint64_t config, usual = 0;

		if (find_generic_event(entry->name))
			continue;
		if (!entry->unit_mask) {
			write_event(out, entry->name, entry->description);
			has_title = false;
		} else if (catalogue_encode(text, &config, NULL)) {
			if (!has_title) {
				catalogue_encode(entry->name, &usual, NULL);
				write_mask_title(out, op_unit_mask(usual));
			}
			has_title = true;
			fprintf(out, "\t0x%02x: (name=%s) %s\n", op_unit_mask(config),
				entry->unit_mask, entry->description);
		}
	}
}

void op_write_events(FILE *out, const struct xenoprof2_pmu *pmu, bool with_model)
{
	if (!op_has_counters(pmu)) {
		fputs("Using timer interrupt.\n", out);
		return;
	}
	fprintf(out, "oprofile: available events for CPU type \"%s\"\n\n", op_cpu_type(pmu));
	for (const struct generic_event *event = generic_events; event->name; event++) {
		uint64_t config = generic_config(event, pmu);

		if (!config)
			continue;
		write_event(out, name_for(event, pmu->driver == XENOPROF2_DRIVER_AMD),
			    event->description);
		if (op_unit_mask(config)) {
			write_mask_title(out, op_unit_mask(config));
			fprintf(out, "\t0x%02x: No unit mask\n", op_unit_mask(config));
		}
	}
	if (with_model)
		write_model_events(out);
}

static bool was_recorded_on(const struct session *session, const char *vendor)
{
	return session->info.device && g_str_has_prefix(session->info.device, vendor);
}

/* An event's name in a session includes its config, unless that is the default config. */
static uint64_t config_of(const struct session *session, const char *text, const char *name)
{
	const struct generic_event *generic = find_generic_event(name);
	const char *term = strstr(text, "/config=");
	uint64_t config = 0;

	if (term)
		return g_ascii_strtoull(term + strlen("/config="), NULL, 16);
	if (generic)
		return was_recorded_on(session, "intel") ? generic->intel : 0;
	return *name == 'r' && parse_hex(name + 1, &config) ? config : 0;
}

struct op_event op_event_of(const struct session *session, uint32_t index)
{
	const struct event *from = &session->events[index];
	const char *text = from->name ?: CLOCK_EVENT;
	g_autofree char *name = g_strndup(text, strcspn(text, "/:"));
	const struct generic_event *generic = find_generic_event(name);

	if (!strcmp(text, CLOCK_EVENT))
		return (struct op_event){ .name = g_strdup(OP_TIMER), .is_timer = true };
	return (struct op_event){
		.name = g_strdup(generic && !strchr(name, '_') ?
					 name_for(generic, was_recorded_on(session, "amd")) :
					 name),
		.description = generic ? generic->description : "an event of this CPU model",
		.unit_mask = op_unit_mask(config_of(session, text, name)),
		.period = from->period,
	};
}

/* Estimated from the cycles of the domains that kept all their samples; 0 if there are none. */
static double estimate_mhz(const struct account *account)
{
	const struct session *session = account->session;
	g_autofree double *by_domain = g_new0(double, session->by_key->len);
	double cycles = 0, awake_ns = 0;
	uint32_t event = 0;

	/* The filter may have left the cycles without a column. */
	while (event < MAX_EVENTS && g_strcmp0(session->events[event].kind, "cycles"))
		event++;
	for (size_t i = 0; i < account->buckets->len; i++) {
		const struct bucket *bucket = &g_array_index(account->buckets, struct bucket, i);

		if (bucket->origin->event == event)
			by_domain[bucket->origin->domain] += bucket->amount.weight;
	}
	for (size_t i = 0; i < account->entries->len; i++) {
		const struct domain_entry *entry = account_entry(account, i);

		if (entry->tally.samples && !entry->tally.lost && !entry->tally.filtered) {
			cycles += by_domain[entry->domain->key];
			awake_ns += entry->use.cpus * account->ledger->whole.covered_ns;
		}
	}
	return awake_ns > 0 && account->ledger->is_metered ? 1e3 * cycles / awake_ns : 0;
}

char *op_describe_cpu(const struct account *account)
{
	const struct session *session = account->session;
	const char *first = session->events[account->columns.events[0]].name;
	g_autofree char *type = escape_for_terminal(!first || !strcmp(first, CLOCK_EVENT) ?
							    "CPU with timer interrupt" :
						    session->info.device ?:
									   "unknown");

	return g_strdup_printf("CPU: %s, speed %.0f MHz (estimated)", type, estimate_mhz(account));
}
