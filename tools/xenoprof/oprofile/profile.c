// SPDX-License-Identifier: GPL-2.0-or-later
#include "oprofile/profile.h"

#include "util/text.h"

/* What is known while one session is read. */
struct pass {
	struct op_profile *profile;
	enum op_side side;
	const struct op_spec *spec;
	const struct account *account;
	struct op_event events[MAX_EVENTS]; /* Those that are not chosen have no name. */
	struct op_column *last_columns[MAX_EVENTS];
	struct function_table functions;
	struct dictionary *rows; /* By function, domain and process. */
	bool is_too_wide;
};

struct cached_row {
	struct op_row *row;
	bool is_chosen; /* By this pass's specification. */
};

struct op_profile *op_profile_create(const struct op_options *options)
{
	struct op_profile *profile = g_new0(struct op_profile, 1);

	profile->options = options;
	profile->columns = g_ptr_array_new();
	profile->rows = g_ptr_array_new();
	profile->warnings = g_ptr_array_new_with_free_func(g_free);
	profile->texts = g_string_chunk_new(1 << 16);
	profile->known_columns = dictionary_create(sizeof(struct op_column));
	profile->known_rows = dictionary_create(sizeof(struct op_row));
	profile->details = dictionary_create(sizeof(struct op_row));
	profile->calls = dictionary_create(sizeof(struct op_call));
	return profile;
}

static void clear_row(void *data, G_GNUC_UNUSED void *unused)
{
	struct op_row *row = data;

	g_clear_pointer(&row->amounts, g_array_unref);
	g_clear_pointer(&row->details, g_ptr_array_unref);
	g_clear_pointer(&row->calls[CALLERS], g_ptr_array_unref);
	g_clear_pointer(&row->calls[CALLEES], g_ptr_array_unref);
}

void op_profile_destroy(struct op_profile *profile)
{
	g_ptr_array_foreach(profile->known_rows->values, clear_row, NULL);
	g_ptr_array_foreach(profile->details->values, clear_row, NULL);
	for (size_t i = 0; i < profile->calls->values->len; i++)
		g_array_unref(((struct op_call *)profile->calls->values->pdata[i])->amounts);
	dictionary_destroy(profile->calls);
	dictionary_destroy(profile->details);
	dictionary_destroy(profile->known_rows);
	dictionary_destroy(profile->known_columns);
	g_string_chunk_free(profile->texts);
	g_clear_pointer(&profile->total, g_array_unref);
	g_ptr_array_unref(profile->warnings);
	g_ptr_array_unref(profile->rows);
	g_ptr_array_unref(profile->columns);
	g_free(profile->cpu_line);
	g_free(profile);
}

static void add_to_slot(op_amounts **amounts, uint32_t slot, struct amount amount)
{
	if (!*amounts)
		*amounts = g_array_new(false, true, sizeof(amount));
	if (slot >= (*amounts)->len)
		g_array_set_size(*amounts, slot + 1);
	g_array_index(*amounts, struct amount, slot).samples += amount.samples;
	g_array_index(*amounts, struct amount, slot).weight += amount.weight;
}

void op_amounts_add(op_amounts **sum, const op_amounts *amounts)
{
	for (uint32_t slot = 0; amounts && slot < amounts->len; slot++)
		add_to_slot(sum, slot, op_amount(amounts, slot));
}

static void append(GPtrArray **list, void *item)
{
	*list = *list ?: g_ptr_array_new();
	g_ptr_array_add(*list, item);
}

/* Equal texts give one pointer. */
static const char *keep_text(struct op_profile *profile, const char *text)
{
	g_autofree char *safe = escape_for_terminal(text);

	return g_string_chunk_insert_const(profile->texts, safe);
}

/* NULL if there are too many. */
static struct op_column *find_column(struct pass *pass, const struct sample *sample)
{
	struct op_profile *profile = pass->profile;
	unsigned int separation = profile->options->separation;
	const struct op_event *event = &pass->events[sample->event];
	struct op_column *column = pass->last_columns[sample->event];
	uint32_t cpu = separation & SEPARATE_CPU ? sample->cpu : UNKNOWN_ID;
	uint32_t tgid = separation & SEPARATE_TGID ? sample->pid : UNKNOWN_ID;
	uint32_t tid = separation & SEPARATE_TID ? sample->tid : UNKNOWN_ID;
	const char *modes = strrchr(event_name(pass->account->session, sample->event), ':');
	const uint64_t key[] = {
		(uintptr_t)event->name,
		event->period,
		cpu,
		tgid,
		tid,
		separation & SEPARATE_UNIT_MASK ? event->unit_mask : 0,
		modes ? g_str_hash(modes) : 0,
	};

	if (column && column->cpu == cpu && column->tgid == tgid && column->tid == tid)
		return column;
	if (pass->is_too_wide)
		return NULL;
	column = dictionary_get(profile->known_columns, key, sizeof(key));
	if (!column->event.name) {
		*column =
			(struct op_column){ *event, cpu, tgid, tid, 2 * profile->columns->len, {} };
		g_ptr_array_add(profile->columns, column);
		pass->is_too_wide = profile->columns->len > OP_MAX_COLUMNS;
	}
	return pass->last_columns[sample->event] = column;
}

static const char *find_line(struct pass *pass, const struct domain *domain, enum mode mode,
			     const struct image *image, uint64_t address)
{
	const struct domain *owner = mode == MODE_XEN ? pass->account->session->xen : domain;
	const char *place = NULL, *slash;

	if (!pass->profile->options->with_lines)
		return NULL;
	if (image)
		place = source_line_of(pass->functions.names, &owner->facts, image, address).place;
	slash = place && !pass->profile->options->long_names ? strrchr(place, '/') : NULL;
	return keep_text(pass->profile, slash ? slash + 1 : place ?: "(no location information)");
}

static const char *symbol_of(const struct function *function)
{
	return function->location.symbol || function->mode == MODE_IDLE ? function->name :
									  OP_NO_SYMBOLS;
}

static struct op_row *find_named_row(struct pass *pass, const struct domain *domain,
				     const struct function *function, const struct op_image *image)
{
	struct op_profile *profile = pass->profile;
	const struct op_options *options = profile->options;
	const struct symbol *symbol = options->with_symbols ? function->location.symbol : NULL;
	uint64_t start = symbol ? image->source->base + symbol->offset : 0;

	/* Programs parse the names of a guest's parts, so those are never paths. */
	bool is_long = options->long_names && image->path && *image->path == '/' &&
		       !strcmp(image->name, image->source->name);
	const char *name = is_long ? image->path : image->name;
	struct op_row wanted = {
		.app = keep_text(profile, strcmp(image->app, image->name) ? image->app : name),
		.image = keep_text(profile, name),
		.symbol = keep_text(profile, options->with_symbols ? symbol_of(function) : ""),
		.address = symbol ? op_file_address(image->source, start) : 0,
	};

	/* Two modules, or two files of one, can each have a function of one name. */
	bool is_exact = symbol && !options->is_diff;
	const uint64_t key[] = { (uintptr_t)wanted.app, (uintptr_t)wanted.image,
				 (uintptr_t)wanted.symbol, is_exact ? wanted.address : 0,
				 is_exact ? (uintptr_t)keep_text(profile, image->source->name) :
					    0 };
	struct op_row *row = dictionary_get(profile->known_rows, key, sizeof(key));

	if (!row->app) {
		*row = wanted;
		row->line = find_line(pass, domain, function->mode, symbol ? image->source : NULL,
				      start);
	}
	return row;
}

bool op_is_chosen(const struct op_options *options, const struct op_spec *spec,
		  const struct op_image *image, const char *symbol)
{
	return op_spec_has_image(spec, image) &&
	       !(options->without_dependents && image->is_dependent) &&
	       (!options->symbols || op_matches(options->symbols, symbol)) &&
	       !op_matches(options->excluded_symbols, symbol);
}

/* Makes @frame's address that of its image. */
static const struct function *find_function(struct pass *pass, const struct counted *counted,
					    struct frame *frame)
{
	const struct function *function = function_of_frame(
		&pass->functions, counted->domain, counted->process, counted->sample, *frame);
	const struct mapping *mapping =
		program_mapping(counted->process, *frame, counted->sample->time_ns);

	frame->ip -= mapping ? mapping->bias : 0;
	return function;
}

static const struct cached_row *find_row(struct pass *pass, const struct counted *counted,
					 const struct function *function, uint64_t address)
{
	unsigned int separation = pass->profile->options->separation;
	const char *process =
		counted->process && separation & SEPARATE_LIB ? counted->process->name : NULL;

	/* All that lies in no image is one function, yet its address can tell kernel from module.
	 */
	bool by_address = function->mode == MODE_KERNEL && !function->location.image;
	const uint64_t key[] = { function->id, counted->domain->key, (uintptr_t)process,
				 by_address ? address : 0 };
	struct cached_row *cached = dictionary_get(pass->rows, key, sizeof(key));
	struct location location = { function->location.image, function->location.symbol, address };
	g_auto(OpImage) image = {};

	if (cached->row)
		return cached;
	image = op_image_of(pass->account->session, counted->domain, process, function->mode,
			    location, separation);
	cached->row = find_named_row(pass, counted->domain, function, &image);
	cached->is_chosen =
		op_is_chosen(pass->profile->options, pass->spec, &image, symbol_of(function));
	if (cached->is_chosen && !cached->row->is_chosen) {
		cached->row->is_chosen = true;
		g_ptr_array_add(pass->profile->rows, cached->row);
	}
	return cached;
}

static struct op_row *find_detail(struct pass *pass, const struct domain *domain,
				  struct op_row *row, const struct function *function,
				  uint64_t address)
{
	const struct image *image = function->location.image;
	const uint64_t key[] = { (uintptr_t)row, op_file_address(image, address) };
	struct op_row *detail = dictionary_get(pass->profile->details, key, sizeof(key));

	if (!detail->amounts) {
		detail->address = key[1];
		detail->line = find_line(pass, domain, function->mode, image, address);
		append(&row->details, detail);
	}
	return detail;
}

static void add_calls(struct pass *pass, const struct counted *counted, struct op_row *callee,
		      uint32_t slot, struct amount amount)
{
	uint64_t serial = ++pass->profile->samples_seen;

	for (unsigned int i = 0; i < counted->sample->depth; i++) {
		struct frame frame = counted->sample->stack[i];
		const struct function *function = find_function(pass, counted, &frame);
		struct op_row *caller = find_row(pass, counted, function, frame.ip)->row;
		struct op_row *const ends[] = { [CALLERS] = caller, [CALLEES] = callee };
		struct op_call *call = dictionary_get(pass->profile->calls, ends, sizeof(ends));

		if (!call->amounts) {
			memcpy(call->ends, ends, sizeof(ends));
			append(&callee->calls[CALLERS], call);
			append(&caller->calls[CALLEES], call);
		}
		/* Recursion counts once. */
		if (call->last_sample != serial)
			add_to_slot(&call->amounts, slot, amount);
		call->last_sample = serial;
		callee = caller;
	}
}

static void add_sample(void *context, const struct counted *counted)
{
	struct pass *pass = context;
	struct op_profile *profile = pass->profile;
	const struct sample *sample = counted->sample;
	const struct op_event *event = &pass->events[sample->event];
	struct amount amount = counted->amount;
	struct frame frame = { sample->ip, sample->mode };
	const struct function *function;
	const struct cached_row *leaf;
	struct op_column *column;
	uint32_t slot;

	if (!event->name || !amount.samples || !op_spec_has_sample(pass->spec, sample))
		return;
	function = find_function(pass, counted, &frame);
	leaf = find_row(pass, counted, function, frame.ip);
	if (!(leaf->is_chosen || profile->options->with_calls) ||
	    !(column = find_column(pass, sample)))
		return;
	slot = column->slot + pass->side;
	column->all.samples++;
	column->all.weight += amount.weight;

	if (profile->options->with_calls)
		add_calls(pass, counted, leaf->row, slot, amount);
	if (!leaf->is_chosen)
		return;
	profile->samples[pass->side]++;
	add_to_slot(&profile->total, slot, amount);
	add_to_slot(&leaf->row->amounts, slot, amount);
	if (profile->options->with_addresses)
		add_to_slot(
			&find_detail(pass, counted->domain, leaf->row, function, frame.ip)->amounts,
			slot, amount);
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

static bool choose_op_events(struct pass *pass, GError **error)
{
	const struct account *account = pass->account;
	char **names = op_spec_texts(pass->spec, TAG_EVENT);
	g_autoptr(GString) known = g_string_new(NULL);
	bool has_any = false;

	for (size_t i = 0; i < account->columns.count; i++) {
		uint32_t index = account->columns.events[i];
		struct op_event event = op_event_of(account, index);
		g_autofree char *name = event.name;

		g_string_append_printf(known, "%s%s:%" PRIu64 ":0x%02x", i ? ", " : "", name,
				       event.period, event.unit_mask);
		if ((names && !is_named(names, &event, event_name(account->session, index))) ||
		    !op_spec_has_number(pass->spec, TAG_COUNT, event.period) ||
		    !op_spec_has_number(pass->spec, TAG_UNIT_MASK, event.unit_mask))
			continue;
		event.name = (char *)keep_text(pass->profile, name);
		pass->events[index] = event;
		has_any = true;

		/* Programs count the columns, so an event without samples keeps its own. */
		if (!(pass->profile->options->separation & (SEPARATE_CPU | SEPARATE_TGID)))
			find_column(pass, &(struct sample){ .event = index });
	}
	return has_any || fail(error, "no such event in %s; choose from (event:count:unit-mask) %s",
			       account->session->path, known->str);
}

static void add_warning(struct op_profile *profile, const char *text)
{
	if (!g_ptr_array_find_with_equal_func(profile->warnings, text, g_str_equal, NULL))
		g_ptr_array_add(profile->warnings, g_strdup(text));
}

static void take_warnings(struct op_profile *profile, const struct account *account)
{
	const char *images = images_without_lines(account->set.names);
	g_autofree char *no_lines = g_strdup_printf(
		"no source lines for %s; name a directory of files with DWARF, with --image-path",
		images ?: "");

	for (size_t i = 0; i < account->warnings->len; i++)
		add_warning(profile, account->warnings->pdata[i]);
	if (images)
		add_warning(profile, no_lines);
	add_finder_warnings(profile->warnings, account->options->symbols->finder);
	if (profile->options->with_calls && !account->has_stacks)
		add_warning(
			profile,
			"the session has no call stacks; record with opcontrol --callgraph=DEPTH");
}

static int compare_ids(uint32_t a, uint32_t b)
{
	return (a > b) - (a < b);
}

/* The sort is stable, so events stay in their order. */
static int compare_columns(const void *left, const void *right)
{
	const struct op_column *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_ids(a->cpu, b->cpu)	     ?:
		       compare_ids(a->tgid, b->tgid) ?:
						       compare_ids(a->tid, b->tid);
}

bool op_profile_add(struct op_profile *profile, enum op_side side, struct session *session,
		    const struct symbol_choices *choices, const struct op_spec *spec,
		    GError **error)
{
	const struct filter filter = { .domains = op_spec_texts(spec, TAG_DOMAIN) };
	const struct account_options options = { .filter = &filter, .symbols = choices };
	g_autoptr(Account) account = account_create(session, &options, error);
	g_autoptr(Dictionary) rows = dictionary_create(sizeof(struct cached_row));
	struct pass pass = { profile, side, spec, account, .rows = rows };

	if (!account || !choose_op_events(&pass, error))
		return false;
	function_table_init(&pass.functions, session, account->set.names);
	visit_selected_samples(account, NULL, add_sample, &pass);
	function_table_deinit(&pass.functions);
	if (pass.is_too_wide)
		return fail(
			error,
			"the report would have over %d columns; use --merge, or choose with cpu:, tgid: or tid:",
			OP_MAX_COLUMNS);

	g_ptr_array_sort(profile->columns, compare_columns);
	profile->cpu_line = profile->cpu_line ?: op_describe_cpu(account);
	take_warnings(profile, account);
	return true;
}
