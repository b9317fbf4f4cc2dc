// SPDX-License-Identifier: GPL-2.0-or-later
#include "oprofile/profile.h"

#include "util/text.h"

/* What is known while one account is added. */
struct pass {
	struct op_profile *profile;
	enum op_side side;
	const struct op_selection *selection;
	const struct account *account;
	struct op_event events[MAX_EVENTS]; /* Their names are escaped, and owned by the profile. */
	struct op_column *last_columns[MAX_EVENTS];
	struct dictionary *rows; /* By function, domain and process. */
	struct dictionary *cells;
	bool is_too_wide;
};

struct cached_row {
	struct op_row *row;
	bool is_chosen; /* By this pass's specification. */
};

/* A node of the call graph. */
struct cell_node {
	struct op_row *row;
	struct op_column *column;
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
	add_amount(&g_array_index(*amounts, struct amount, slot), amount);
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

/* Escapes and interns @text, so that equal texts have one pointer. */
static const char *keep_text(struct op_profile *profile, const char *text)
{
	g_autofree char *safe = escape_for_terminal(text);

	return g_string_chunk_insert_const(profile->texts, safe);
}

/* NULL if there are too many columns. */
static struct op_column *find_column(struct pass *pass, const struct origin *origin)
{
	struct op_profile *profile = pass->profile;
	unsigned int separation = profile->options->separation;
	const struct op_event *event = &pass->events[origin->event];
	struct op_column *column = pass->last_columns[origin->event];
	uint32_t cpu = separation & SEPARATE_CPU ? origin->cpu : UNKNOWN_ID;
	uint32_t tgid = separation & SEPARATE_TGID ? origin->pid : UNKNOWN_ID;
	uint32_t tid = separation & SEPARATE_TID ? origin->tid : UNKNOWN_ID;
	const char *modes = strrchr(event_name(pass->account->session, origin->event), ':');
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
	return pass->last_columns[origin->event] = column;
}

static const char *find_line(struct pass *pass, const struct origin *origin, enum mode mode,
			     const struct image *image, uint64_t address)
{
	const struct domain *owner = mode == MODE_XEN ?
					     session_hypervisor(pass->account->session) :
					     session_domain(pass->account->session, origin->domain);
	const char *place = NULL, *slash;

	if (!pass->profile->options->with_lines)
		return NULL;
	if (image)
		place = source_line_of(pass->account->set.names, &owner->facts, image, address)
				.place;
	slash = place && !pass->profile->options->long_names ? strrchr(place, '/') : NULL;
	return keep_text(pass->profile, slash ? slash + 1 : place ?: "(no location information)");
}

static struct op_row *find_named_row(struct pass *pass, const struct origin *origin, enum mode mode,
				     struct location location, const struct op_code *code)
{
	struct op_profile *profile = pass->profile;
	const struct op_options *options = profile->options;
	const struct op_image *image = &code->image;
	const struct symbol *symbol = options->with_symbols ? location.symbol : NULL;
	uint64_t start = symbol ? image->source->base + symbol->offset : 0;

	/* Scripts parse names such as domain1-kernel, so those are never replaced by paths. */
	bool is_long = options->long_names && image->path && *image->path == '/' &&
		       !strcmp(image->name, image->source->name);
	const char *name = is_long ? image->path : image->name;
	struct op_row wanted = {
		.app = keep_text(profile, strcmp(image->app, image->name) ? image->app : name),
		.image = keep_text(profile, name),
		.symbol = keep_text(profile, options->with_symbols ? code->symbol : ""),
		.address = symbol ? op_file_address(image->source, start) : 0,
	};

	/*
	 * Two modules, or two source files of one module, can each have a function of the same
	 * name.
	 */
	bool is_exact = symbol && !options->is_diff;
	const uint64_t key[] = { (uintptr_t)wanted.app, (uintptr_t)wanted.image,
				 (uintptr_t)wanted.symbol, is_exact ? wanted.address : 0,
				 is_exact ? (uintptr_t)keep_text(profile, image->source->name) :
					    0 };
	struct op_row *row = dictionary_get(profile->known_rows, key, sizeof(key));

	if (!row->app) {
		*row = wanted;
		row->line = find_line(pass, origin, mode, symbol ? image->source : NULL, start);
	}
	return row;
}

/* For a frame of @mode, in a sample of @origin. */
static const struct cached_row *find_row(struct pass *pass, const struct origin *origin,
					 enum mode mode, struct location location)
{
	const uint64_t key[] = { (uintptr_t)location.image,
				 (uintptr_t)location.symbol,
				 location.is_kernel_text,
				 mode,
				 origin->domain,
				 (uintptr_t)origin->process };
	struct cached_row *cached = dictionary_get(pass->rows, key, sizeof(key));
	struct op_code code;

	if (cached->row)
		return cached;
	code = op_code_of(pass->selection, pass->account->set.names, origin, mode, location);
	*cached = (struct cached_row){ find_named_row(pass, origin, mode, location, &code),
				       code.is_chosen };
	op_image_clear(&code.image);
	if (cached->is_chosen && !cached->row->is_chosen) {
		cached->row->is_chosen = true;
		g_ptr_array_add(pass->profile->rows, cached->row);
	}
	pass->profile->has_rows[pass->side] |= cached->is_chosen;
	return cached;
}

static struct op_row *find_detail(struct pass *pass, const struct origin *origin,
				  struct op_row *row, struct location location)
{
	const uint64_t key[] = { (uintptr_t)row,
				 op_file_address(location.image, location.address) };
	struct op_row *detail = dictionary_get(pass->profile->details, key, sizeof(key));

	if (!detail->amounts) {
		detail->address = key[1];
		detail->line =
			find_line(pass, origin, origin->mode, location.image, location.address);
		append(&row->details, detail);
	}
	return detail;
}

static void add_bucket(struct pass *pass, const struct bucket *bucket)
{
	struct op_profile *profile = pass->profile;
	const struct origin *origin = bucket->origin;
	struct location location = locate_bucket(pass->account->session, bucket);
	const struct cached_row *leaf = find_row(pass, origin, origin->mode, location);
	struct op_column *column;
	uint32_t slot;

	if (!(leaf->is_chosen || profile->options->with_calls) ||
	    !(column = find_column(pass, origin)))
		return;
	add_amount(&column->all, bucket->amount);
	if (!leaf->is_chosen)
		return;
	slot = column->slot + pass->side;
	add_to_slot(&profile->total, slot, bucket->amount);
	add_to_slot(&leaf->row->amounts, slot, bucket->amount);
	if (profile->options->with_addresses && origin->mode != MODE_UNSEEN)
		add_to_slot(&find_detail(pass, origin, leaf->row, location)->amounts, slot,
			    bucket->amount);
}

static void *name_node(void *context, const struct origin *origin, const struct function *function)
{
	struct pass *pass = context;
	struct cell_node wanted;

	/* OProfile has no name for the callers that a stack does not reach. */
	if (function->mode == MODE_CUT_SHORT)
		return NULL;
	wanted =
		(struct cell_node){ find_row(pass, origin, function->mode, function->location)->row,
				    find_column(pass, origin) };
	return memcpy(dictionary_get(pass->cells, &wanted, sizeof(wanted)), &wanted,
		      sizeof(wanted));
}

static void add_call(struct pass *pass, const struct call *counted)
{
	const struct cell_node *caller = counted->ends[CALLERS]->subject;
	const struct cell_node *callee = counted->ends[CALLEES]->subject;
	struct op_row *const ends[] = { [CALLERS] = caller->row, [CALLEES] = callee->row };
	struct op_call *call = dictionary_get(pass->profile->calls, ends, sizeof(ends));

	if (!call->amounts) {
		memcpy(call->ends, ends, sizeof(ends));
		append(&callee->row->calls[CALLERS], call);
		append(&caller->row->calls[CALLEES], call);
	}
	add_to_slot(&call->amounts, callee->column->slot + pass->side, counted->amount);
}

static void add_calls(struct pass *pass)
{
	struct call_table table;

	call_table_init(&table, pass->account->stacks, name_node, pass);
	for (size_t i = 0; i < table.calls->values->len; i++)
		add_call(pass, table.calls->values->pdata[i]);
	call_table_deinit(&table);
}

static void add_events(struct pass *pass)
{
	const struct event_columns *columns = &pass->account->columns;

	for (size_t i = 0; i < columns->count; i++) {
		uint32_t index = columns->events[i];

		pass->events[index] = pass->selection->events[index];
		pass->events[index].name =
			(char *)keep_text(pass->profile, pass->events[index].name);

		/* Scripts count the columns, so an event without samples keeps its column. */
		if (!(pass->profile->options->separation & (SEPARATE_CPU | SEPARATE_TGID)))
			find_column(pass, &(struct origin){ .event = index });
	}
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

bool op_profile_add(struct op_profile *profile, enum op_side side,
		    const struct op_selection *selection, GError **error)
{
	const struct account *account = selection->account;
	g_autoptr(Dictionary) rows = dictionary_create(sizeof(struct cached_row));
	g_autoptr(Dictionary) cells = dictionary_create(sizeof(struct cell_node));
	struct pass pass = { profile, side, selection, account, .rows = rows, .cells = cells };

	add_events(&pass);
	for (size_t i = 0; i < account->buckets->len; i++)
		if (g_array_index(account->buckets, struct bucket, i).is_selected)
			add_bucket(&pass, &g_array_index(account->buckets, struct bucket, i));
	if (pass.is_too_wide)
		return fail(
			error,
			"the report would have over %d columns; use --merge, or choose with cpu:, tgid: or tid:",
			OP_MAX_COLUMNS);

	if (account->stacks)
		add_calls(&pass);
	g_ptr_array_sort(profile->columns, compare_columns);
	profile->cpu_line = profile->cpu_line ?: op_describe_cpu(account);
	take_warnings(profile, account);
	return true;
}
