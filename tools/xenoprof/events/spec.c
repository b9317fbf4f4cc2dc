// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/spec.h"

#include "events/catalogue.h"
#include "events/nearest.h"
#include "util/text.h"

#define XEN_MODES (1 << XENOPROF2_MODE_XEN | 1 << XENOPROF2_MODE_IDLE)
#define KERNEL_MODE (1 << XENOPROF2_MODE_KERNEL)
#define USER_MODE (1 << XENOPROF2_MODE_USER)
#define ALL_MODES (XEN_MODES | KERNEL_MODE | USER_MODE)

/* OProfile's NAME:COUNT:UNITMASK:KERNEL:USER. */
enum position { AT_COUNT, AT_UNIT_MASK, AT_KERNEL, AT_USER, NR_POSITIONS };

struct parse {
	struct event_spec *event;
	GString *name; /* With libpfm4's attributes. */
	enum position position;
	uint64_t unit_mask;
	uint64_t terms; /* The bits from cpu/event=.../ */
	unsigned int chosen_modes;
};

bool check_period(const char *what, uint64_t period, GError **error)
{
	if (period < XENOPROF2_MIN_PERIOD)
		return fail_usage(
			error,
			"%s: a period of %" PRIu64
			" would keep the host busy with nothing but samples; give %d or more, or a rate with -F",
			what, period, XENOPROF2_MIN_PERIOD);
	return period <= XENOPROF2_MAX_PERIOD ||
	       fail_usage(error, "%s: the period is too long; give at most %llu", what,
			  XENOPROF2_MAX_PERIOD);
}

static bool parse_integer(const char *text, uint64_t *value_ret)
{
	if (!g_ascii_strncasecmp(text, "0x", 2))
		return parse_hex(text, value_ret);
	return g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, value_ret, NULL);
}

static bool fail_part(const struct parse *parse, const char *part, GError **error)
{
	return fail_usage(
		error,
		"event %s: \"%s\" is not valid in that position; write NAME[:COUNT[:UNITMASK[:KERNEL[:USER]]]]",
		parse->event->text, part);
}

static bool set_period(struct parse *parse, uint64_t period, GError **error)
{
	parse->event->period = period;
	return check_period(parse->event->text, period, error);
}

static bool read_number(struct parse *parse, const char *part, GError **error)
{
	enum position position = parse->position++;
	uint64_t value;

	if (!parse_integer(part, &value))
		return fail_part(parse, part, error);
	if (position == AT_COUNT)
		return set_period(parse, value, error);
	if (position >= NR_POSITIONS || value > (position == AT_UNIT_MASK ? 0xff : 1))
		return fail_part(parse, part, error);

	if (position == AT_UNIT_MASK)
		parse->unit_mask = value;
	else if (!value)
		parse->event->excluded_modes |=
			position == AT_USER ? USER_MODE : KERNEL_MODE | XEN_MODES;
	return true;
}

static bool read_modifiers(struct parse *parse, const char *part)
{
	if (part[strspn(part, "ukhUK")])
		return false;
	for (; *part; part++) {
		char letter = g_ascii_tolower(*part);

		parse->chosen_modes |= letter == 'u' ? USER_MODE :
				       letter == 'k' ? KERNEL_MODE :
						       XEN_MODES;
	}
	return true;
}

static bool read_parts(struct parse *parse, char *const *parts, GError **error)
{
	for (; *parts; parts++) {
		if (!**parts || (*parts)[strspn(*parts, "pP")] == '\0')
			return fail_part(parse, *parts, error);

		/* Some of libpfm4's unit masks begin with a digit too. */
		if (g_ascii_isdigit(**parts) &&
		    (*parts)[strspn(*parts, "0123456789abcdefABCDEFxX")] == '\0') {
			if (!read_number(parse, *parts, error))
				return false;
		} else if (!read_modifiers(parse, *parts)) {
			g_string_append_printf(parse->name, ":%s", *parts);
			parse->position += parse->position == AT_UNIT_MASK;
		}
	}
	return true;
}

static bool read_term(struct parse *parse, const char *term, GError **error)
{
	static const char *const names[] = { "period", "config", "event", "umask",
					     "edge",   "inv",	 "cmask" };
	static const struct {
		uint64_t max;
		int shift;
	} fields[] = { { UINT64_MAX, 0 }, { UINT64_MAX, 0 }, { 0xfff, 0 }, { 0xff, 8 },
		       { 1, 18 },	  { 1, 23 },	     { 0xff, 24 } };
	g_auto(GStrv) sides = g_strsplit(term, "=", 2);
	int field = *sides ? find_name(names, G_N_ELEMENTS(names), sides[0]) : -1;
	uint64_t value = 1;

	if (field < 0 || (sides[1] && !parse_integer(sides[1], &value)) ||
	    value > fields[field].max)
		return fail_usage(
			error,
			"event %s: \"%s\" is not a valid term; the terms are period, config, event, umask, edge, inv and cmask",
			parse->event->text, term);
	if (!strcmp(names[field], "period"))
		return set_period(parse, value, error);
	if (!strcmp(names[field], "event")) /* AMD keeps the top four bits apart. */
		value = (value & 0xff) | (value >> 8) << 32;
	parse->terms |= value << fields[field].shift;
	return true;
}

/* perf's NAME/TERM,.../MODIFIERS */
static bool read_terms(struct parse *parse, char *const *pieces, GError **error)
{
	g_auto(GStrv) terms = g_strsplit(pieces[1], ",", -1);

	if (!pieces[2] || !read_modifiers(parse, pieces[2] + (*pieces[2] == ':')))
		return fail_usage(
			error,
			"event %s is malformed; write NAME/TERM,.../ and then u, k or h if you like",
			parse->event->text);
	for (char **term = terms; *term; term++)
		if (!read_term(parse, g_strstrip(*term), error))
			return false;
	return true;
}

static bool is_clock(const char *name)
{
	static const char *const names[] = { CLOCK_EVENT, "task-clock", "timer" };

	return find_name(names, G_N_ELEMENTS(names), name) >= 0;
}

static bool look_up(struct parse *parse, const struct xenoprof2_pmu *pmu, GError **error)
{
	const char *text = parse->name->str, *model = strstr(text, "::");
	const char *bare = model ? model + 2 : text;
	g_autofree char *name = g_strndup(text, bare - text + strcspn(bare, ":."));
	const struct generic_event *generic = find_generic_event(text);
	struct event_spec *event = parse->event;
	g_autofree char *nearest = NULL;

	if (is_clock(text)) {
		event->is_clock = true;
		g_string_assign(parse->name, CLOCK_EVENT);
		return true;
	}
	if (generic) {
		event->config = generic_config(generic, pmu);
		if (!strchr(text, '_'))
			g_string_assign(parse->name, generic->name);
		return true;
	}
	if (!g_ascii_strcasecmp(text, "cpu") && parse->terms) {
		event->config = parse->terms;
		parse->terms = 0;
		g_string_printf(parse->name, "r%" PRIx64, event->config);
		return true;
	}
	if (g_ascii_tolower(*text) == 'r' && parse_hex(text + 1, &event->config))
		return true;
	if (catalogue_has(name))
		return catalogue_encode(text, &event->config, error);
	if (find_generic_event(name) || is_clock(name))
		return fail_part(parse, text + strlen(name) + 1, error);

	nearest = nearest_event_names(name);
	return fail_usage(error,
			  "no event \"%s\"; the nearest are %s, and \"xenoprof list\" has all",
			  name, nearest);
}

static void name_event(struct parse *parse, uint64_t plain_config)
{
	struct event_spec *event = parse->event;
	unsigned int modes = ~event->excluded_modes;

	if (event->config != plain_config)
		g_string_append_printf(parse->name, "/config=0x%" PRIx64 "/", event->config);
	if (event->excluded_modes)
		g_string_append_printf(parse->name, ":%s%s%s", modes & USER_MODE ? "u" : "",
				       modes & KERNEL_MODE ? "k" : "",
				       modes & XEN_MODES ? "h" : "");
	event->name = g_strdup(parse->name->str);
}

static bool finish(struct parse *parse, const struct xenoprof2_pmu *pmu, GError **error)
{
	struct event_spec *event = parse->event;
	uint64_t plain_config = event->config;

	if (parse->chosen_modes)
		event->excluded_modes |= ALL_MODES & ~parse->chosen_modes;
	if (event->excluded_modes == ALL_MODES)
		return fail_usage(error, "event %s leaves out every mode; set KERNEL or USER to 1",
				  event->text);
	if (event->is_clock && (event->excluded_modes || event->period))
		return fail_usage(
			error,
			"event %s: the clock has no period and no modes; use -F, and \"report --mode\"",
			event->text);

	if (event->config && parse->unit_mask)
		event->config = (event->config & ~0xff00ULL) | parse->unit_mask << 8;
	if (event->config)
		event->config |= parse->terms;
	event->is_supported =
		event->is_clock || (event->config && pmu->state == XENOPROF2_PMU_USABLE);
	if (event->is_supported && event->config & ~pmu->config_mask)
		return fail_usage(error,
				  "event %s has bits that Xen does not allow: 0x%" PRIx64
				  "; keep within 0x%" PRIx64,
				  event->text, event->config & ~pmu->config_mask, pmu->config_mask);

	if (!event->excluded_modes)
		event->kind = event->is_clock ? CLOCK_EVENT : generic_name(event->config, pmu);
	name_event(parse, plain_config);
	return true;
}

static bool parse_event(struct event_spec *event, const struct xenoprof2_pmu *pmu, GError **error)
{
	g_auto(GStrv) pieces = g_strsplit(event->text, "/", 3);
	g_auto(GStrv) parts = g_regex_split_simple("(?<!:):(?!:)", *pieces ?: "", 0, 0);
	g_autoptr(GString) name = g_string_new(parts ? *parts : NULL);
	struct parse parse = { .event = event, .name = name };

	if (!name->len)
		return fail_usage(error, "an event has no name; see \"xenoprof list\"");
	return read_parts(&parse, parts + 1, error) &&
	       (!pieces[1] || read_terms(&parse, pieces, error)) && look_up(&parse, pmu, error) &&
	       finish(&parse, pmu, error);
}

/* Events with the same name but different periods are renamed to what the user typed. */
static bool tell_apart(GArray *events, GError **error)
{
	bool is_duplicate[XENOPROF2_MAX_EVENTS] = {};

	for (size_t i = 0; i < events->len; i++) {
		for (size_t j = 0; j < i; j++) {
			const struct event_spec *a = event_at(events, i), *b = event_at(events, j);

			if (strcmp(a->name, b->name))
				continue;
			if (a->period == b->period)
				return fail_usage(error, "event %s is named twice; name it once",
						  a->name);
			is_duplicate[i] = is_duplicate[j] = true;
		}
	}
	for (size_t i = 0; i < events->len; i++) {
		if (is_duplicate[i]) {
			g_free(event_at(events, i)->name);
			event_at(events, i)->name = g_strdup(event_at(events, i)->text);
		}
	}
	return true;
}

static void clear_event(void *data)
{
	struct event_spec *event = data;

	g_free(event->text);
	g_free(event->name);
}

/* Up to the next comma that is not between slashes. */
static size_t event_length(const char *list)
{
	bool in_terms = false;
	size_t length = 0;

	for (; list[length] && (in_terms || list[length] != ','); length++)
		in_terms ^= list[length] == '/';
	return length;
}

GArray *parse_events(char *const *lists, const struct xenoprof2_pmu *pmu, GError **error)
{
	g_autoptr(GArray) events = g_array_new(false, true, sizeof(struct event_spec));
	g_autofree char *joined = g_strjoinv(",", (char **)lists);
	const char *rest = joined;

	g_array_set_clear_func(events, clear_event);
	do {
		struct event_spec event = { .text = g_strstrip(
						    g_strndup(rest, event_length(rest))) };

		rest += event_length(rest);
		g_array_append_val(events, event);
	} while (*rest++);

	if (events->len > XENOPROF2_MAX_EVENTS) {
		set_error(error, ERROR_USAGE,
			  "%u events are more than any CPU has counters for; name at most %d",
			  events->len, XENOPROF2_MAX_EVENTS);
		return NULL;
	}
	for (size_t i = 0; i < events->len; i++)
		if (!parse_event(event_at(events, i), pmu, error))
			return NULL;
	return tell_apart(events, error) ? g_steal_pointer(&events) : NULL;
}
