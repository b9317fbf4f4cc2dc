// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/rows.h"

#include "util/compare.h"

static unsigned int hash_row(const void *data)
{
	const struct row *row = data;
	uint64_t hash = 0;

	for (const struct cell *cell = row->cells; cell < row->cells + NR_KEYS; cell++)
		if (cell->is_known)
			hash = hash * 1000003 + cell->number +
			       (cell->text ? g_str_hash(cell->text) : 0);
	return hash ^ hash >> 32;
}

int compare_cells(const struct cell *left, const struct cell *right)
{
	if (left->is_known != right->is_known)
		return right->is_known - left->is_known;
	return (left->text == right->text ? 0 : g_strcmp0(left->text, right->text)) ?:
		       compare_numbers(left->number, right->number);
}

static gboolean rows_equal(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	for (enum key key = 0; key < NR_KEYS; key++)
		if (compare_cells(&a->cells[key], &b->cells[key]))
			return false;
	return true;
}

void row_set_init(struct row_set *set, const struct session *session, const struct key_list *by,
		  const struct event_columns *columns, const struct symbol_choices *choices)
{
	*set = (struct row_set){
		.session = session,
		.by = by,
		.columns = columns,
		.names = names_create(&session->info, choices),
		.index = g_hash_table_new(hash_row, rows_equal),
		.by_function = dictionary_create(sizeof(struct row *)),
		.rows = g_ptr_array_new(),
	};
}

void row_set_deinit(struct row_set *set)
{
	dictionary_destroy(set->by_function);
	g_hash_table_unref(set->index);
	g_ptr_array_unref(set->rows);
	names_destroy(set->names);
}

double row_percent(const struct row_set *set, const struct row *row)
{
	return column_percent(set->columns, row->amounts, row->column);
}

static struct cell text_cell(const char *text)
{
	return (struct cell){ .is_known = text, .text = text };
}

static struct cell id_cell(uint32_t id)
{
	return (struct cell){ .is_known = id != UNKNOWN_ID, .number = id };
}

static struct cell make_cell(const struct row_set *set, enum key key, const struct origin *from,
			     uint64_t address, struct location location)
{
	const struct domain *domain = session_domain(set->session, from->domain);

	switch (key) {
	case KEY_TIME:
		return (struct cell){ .is_known = true,
				      .number = MAX(interval_start_ns(set->ledger, from->interval),
						    0) };
	case KEY_DOMAIN:
		return (struct cell){ true, domain->name, domain->domid };
	case KEY_SERVES:
		return text_cell(from->serves ? session_domain(set->session, from->serves)->name :
						NULL);
	case KEY_SERVICE:
		return text_cell(service_names[from->service]);
	case KEY_VCPU:
		return id_cell(from->vcpu);
	case KEY_CPU:
		return id_cell(from->cpu);
	case KEY_PID:
		return id_cell(from->pid);
	case KEY_THREAD:
		return id_cell(from->tid);
	case KEY_ADDRESS_SPACE:
		return (struct cell){ .is_known = from->address_space,
				      .number = from->address_space };
	case KEY_PROCESS:
		return text_cell(from->process);
	case KEY_CONTAINER:
		return text_cell(from->container);
	case KEY_EVENT:
		return text_cell(event_name(set->session, from->event));
	case KEY_MODE:
		return text_cell(mode_name(from->mode));
	case KEY_IMAGE:
		if (set->hides_versions && location.image && location.image->kind == IMAGE_MAIN)
			location.image = NULL;
		return text_cell(image_name(set->names, location, from->mode));
	case KEY_SYMBOL:
		if (location.symbol)
			return text_cell(function_name(set->names, location));
		return text_cell(from->mode >= MODE_IDLE ?
					 image_name(set->names, location, from->mode) :
					 NULL);
	case KEY_ADDRESS:
		return (struct cell){ .is_known = from->mode < NR_MODES,
				      .number = address + from->bias };
	default:
		return text_cell(NULL);
	}
}

static void set_line(const struct row_set *set, struct row *row, const struct origin *from,
		     struct location location)
{
	const struct domain *owner = from->mode == MODE_XEN ?
					     session_hypervisor(set->session) :
					     session_domain(set->session, from->domain);
	struct line_text line =
		source_line_of(set->names, &owner->facts, location.image, location.address);

	if (keys_contain(set->by, KEY_LINE))
		row->cells[KEY_LINE] = text_cell(line.place);
	row->cells[KEY_INLINED] = text_cell(line.inlined);
}

bool is_own_work(const struct session *session, const struct origin *origin)
{
	const char *name = origin->process ?: origin->program ? origin->program->name : NULL;

	/* A back end's interrupt can come in any process. */
	return !g_strcmp0(name, OWN_PROCESS_NAME) && !origin->serves &&
	       !session_domain(session, origin->domain)->domid;
}

struct row *row_set_find(struct row_set *set, const struct origin *origin, uint64_t address,
			 struct location location)
{
	size_t column = set->columns->column_of[origin->event];
	struct row wanted = { .is_idle = true,
			      .is_own = true,
			      .waiting = NAN,
			      .blocked = NAN,
			      .column = keys_contain(set->by, KEY_EVENT) ? column : 0 },
		   *row;

	for (size_t i = 0; i < set->by->count; i++)
		wanted.cells[set->by->keys[i]] =
			make_cell(set, set->by->keys[i], origin, address, location);
	if ((wanted.is_unnamed_space = origin->address_space && set->splits_unnamed))
		wanted.cells[KEY_ADDRESS_SPACE] =
			make_cell(set, KEY_ADDRESS_SPACE, origin, address, location);
	if (location.symbol)
		wanted.offset = location.address - location.image->base - location.symbol->offset;
	if (location.symbol && keys_contain(set->by, KEY_INLINED))
		set_line(set, &wanted, origin, location);

	row = g_hash_table_lookup(set->index, &wanted);
	if (!row) {
		row = dictionary_allocate(set->by_function,
					  sizeof(*row) +
						  set->columns->count * sizeof(struct amount));
		*row = wanted;
		row->mode_title = mode_title(&set->session->info, origin->mode);
		if (row->cells[KEY_TIME].is_known) {
			row->seconds =
				ledger_stretch(set->ledger, origin->interval)->covered_ns / 1e9;
			row->is_subsecond = set->ledger->grid.interval_ns % NS_PER_SECOND;
		}
		g_hash_table_add(set->index, row);
		g_ptr_array_add(set->rows, row);
	}
	row->is_idle &= origin->mode == MODE_IDLE;
	row->is_own &= is_own_work(set->session, origin);
	return row;
}

static struct row *row_of_bucket(struct row_set *set, const struct bucket *bucket,
				 struct location location)
{
	const void *key[] = { bucket->origin, location.image, location.symbol };
	struct row **row;

	if (keys_contain(set->by, KEY_ADDRESS) || keys_contain(set->by, KEY_INLINED))
		return row_set_find(set, bucket->origin, bucket->address, location);
	row = dictionary_get(set->by_function, key, sizeof(key));
	return *row = *row ?: row_set_find(set, bucket->origin, bucket->address, location);
}

struct row *row_set_add(struct row_set *set, const struct bucket *bucket, struct location location)
{
	struct row *row = row_of_bucket(set, bucket, location);

	row->samples += bucket->amount.samples;
	add_amount(&row->amounts[set->columns->column_of[bucket->origin->event]], bucket->amount);
	row->irqs_off += bucket->irqs_off;
	return row;
}
