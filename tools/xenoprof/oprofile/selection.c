// SPDX-License-Identifier: GPL-2.0-or-later
#include "oprofile/selection.h"

struct op_code op_code_of(const struct op_selection *selection, struct names *names,
			  const struct origin *origin, enum mode mode, struct location location)
{
	const struct op_options *options = selection->options;
	struct op_code code = {
		.image = op_image_of(selection->session,
				     session_domain(selection->session, origin->domain),
				     origin->process, mode, location, options->separation),
		.symbol = location.symbol || mode >= MODE_IDLE ? frame_name(names, location, mode) :
								 OP_NO_SYMBOLS,
	};

	code.is_chosen = op_spec_has_image(selection->spec, &code.image) &&
			 !(options->without_dependents && code.image.is_dependent) &&
			 (!options->symbols || op_matches(options->symbols, code.symbol)) &&
			 !op_matches(options->excluded_symbols, code.symbol);
	return code;
}

static bool is_chosen_code(const void *selection, struct names *names, const struct origin *origin,
			   struct location location)
{
	struct op_code code = op_code_of(selection, names, origin, origin->mode, location);

	op_image_clear(&code.image);
	return code.is_chosen;
}

static bool is_named(char *const *names, const struct op_event *event, const char *recorded_as)
{
	const struct generic_event *generic = find_generic_event(event->name);

	for (; *names; names++)
		if (!g_ascii_strcasecmp(*names, event->name) ||
		    !g_ascii_strcasecmp(*names, recorded_as) ||
		    (generic && generic == find_generic_event(*names)))
			return true;
	return false;
}

static bool is_chosen_event(const struct op_selection *selection, const struct op_event *event,
			    uint32_t index)
{
	char **names = op_spec_texts(selection->spec, TAG_EVENT);

	return (!names || is_named(names, event, event_name(selection->session, index))) &&
	       op_spec_has_number(selection->spec, TAG_COUNT, event->period) &&
	       op_spec_has_number(selection->spec, TAG_UNIT_MASK, event->unit_mask);
}

static void choose_op_events(struct op_selection *selection)
{
	for (uint32_t i = 0; i < MAX_EVENTS; i++) {
		struct op_event event = op_event_of(selection->session, i);

		if (is_chosen_event(selection, &event, i))
			selection->events[i] = event;
		else
			g_free(event.name);
	}
}

/* If no event is chosen, the account falls back on event 0, which must be refused here. */
static bool check_events(const struct op_selection *selection, GError **error)
{
	const struct session *session = selection->session;
	g_autoptr(GString) known = g_string_new(NULL);

	if (selection->events[selection->account->columns.events[0]].name)
		return true;
	for (uint32_t i = 0; i < MAX_EVENTS; i++) {
		struct op_event event = op_event_of(session, i);
		g_autofree char *name = event.name;

		if (!i || session->events[i].name)
			g_string_append_printf(known, "%s%s:%" PRIu64 ":0x%02x", i ? ", " : "",
					       name, event.period, event.unit_mask);
	}
	return fail(error, "no such event in %s; choose from (event:count:unit-mask) %s",
		    session->path, known->str);
}

/* NULL if the tag lets all pass. */
static GArray *list_ids(const struct op_spec *spec, enum op_tag tag)
{
	const GArray *numbers = spec->numbers[tag];
	GArray *ids = numbers ? g_array_new(false, false, sizeof(uint32_t)) : NULL;

	for (size_t i = 0; numbers && i < numbers->len; i++)
		if (g_array_index(numbers, uint64_t, i) <= UINT32_MAX)
			g_array_append_vals(ids, &(uint32_t){ g_array_index(numbers, uint64_t, i) },
					    1);
	return ids;
}

static void fill_filter(struct op_selection *selection)
{
	const struct op_spec *spec = selection->spec;

	selection->filter = (struct filter){
		.domains = g_strdupv(op_spec_texts(spec, TAG_DOMAIN)),
		.cpus = list_ids(spec, TAG_CPU),
		.pids = list_ids(spec, TAG_TGID),
		.tids = list_ids(spec, TAG_TID),
		.predicate = selection->options->narrows_account ? is_chosen_code : NULL,
		.predicate_context = selection,
	};
	for (uint32_t i = 0; i < MAX_EVENTS; i++)
		selection->filter.excluded_events |= (uint64_t)!selection->events[i].name << i;
}

static unsigned int details_for(const struct op_options *options)
{
	return (options->separation & SEPARATE_LIB ? DETAIL_PROCESS : 0) |
	       (options->separation & SEPARATE_CPU ? DETAIL_CPU : 0) |
	       (options->separation & SEPARATE_TGID ? DETAIL_PID : 0) |
	       (options->separation & SEPARATE_TID ? DETAIL_THREAD : 0) |
	       (options->with_addresses ? DETAIL_ANY_ADDRESS : 0);
}

struct op_selection *op_selection_create(struct session *session,
					 const struct symbol_choices *choices,
					 const struct op_spec *spec,
					 const struct op_options *options, GError **error)
{
	g_autoptr(OpSelection) selection = g_new(struct op_selection, 1);

	*selection = (struct op_selection){
		.options = options,
		.spec = spec,
		.session = session,
		.account_options = { .filter = &selection->filter,
				     .is_relative = options->narrows_account,
				     .symbols = choices,
				     .with_stacks = options->with_calls,
				     .details = details_for(options) },
	};
	choose_op_events(selection);
	fill_filter(selection);
	selection->account = account_create(session, &selection->account_options, error);
	return selection->account && check_events(selection, error) ? g_steal_pointer(&selection) :
								      NULL;
}

void op_selection_destroy(struct op_selection *selection)
{
	account_destroy(selection->account);
	filter_clear(&selection->filter);
	for (uint32_t i = 0; i < MAX_EVENTS; i++)
		g_free(selection->events[i].name);
	g_free(selection);
}
