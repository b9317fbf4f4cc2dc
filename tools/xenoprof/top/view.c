// SPDX-License-Identifier: GPL-2.0-or-later
#include "top/view.h"

void view_init(struct view *view)
{
	*view = (struct view){ .domid = UNKNOWN_ID, .pid = UNKNOWN_ID };
}

void view_deinit(struct view *view)
{
	g_clear_pointer(&view->snapshot, snapshot_destroy);
	g_free(view->notice);
}

const struct top_domain *view_domain(const struct view *view)
{
	const GArray *domains = view->snapshot->domains;

	for (size_t i = 0; i < domains->len; i++)
		if (g_array_index(domains, struct top_domain, i).domid == view->domid)
			return &g_array_index(domains, struct top_domain, i);
	return NULL;
}

/* A snapshot interns its texts, so they can be compared by pointer. */
static unsigned int hash_row(const void *data)
{
	const struct top_row *row = data;

	return g_direct_hash(row->symbol) * 31 + g_direct_hash(row->image) * 7 +
	       g_direct_hash(row->process) + row->domid * 65599 + row->pid;
}

static gboolean rows_equal(const void *left, const void *right)
{
	const struct top_row *a = left, *b = right;

	return a->domid == b->domid && a->pid == b->pid && a->mode == b->mode &&
	       a->process == b->process && a->image == b->image && a->symbol == b->symbol;
}

static int compare_rows(const void *left, const void *right)
{
	const struct top_row *a = left, *b = right;

	return (a->percent < b->percent) - (a->percent > b->percent);
}

/* @reduce drops a row by returning false, or clears the fields that must not tell rows apart. */
static GArray *merge_rows(const struct view *view,
			  bool (*reduce)(const struct view *view, struct top_row *row))
{
	const GArray *rows = view->snapshot->rows;
	g_autoptr(GHashTable) seen = g_hash_table_new(hash_row, rows_equal);

	/* Preallocated, so that the rows never move. */
	GArray *merged = g_array_sized_new(false, false, sizeof(struct top_row), rows->len);

	for (size_t i = 0; i < rows->len; i++) {
		struct top_row row = g_array_index(rows, struct top_row, i), *same;

		if ((view->modes && !(view->modes & 1 << row.mode)) || !reduce(view, &row))
			continue;
		same = g_hash_table_lookup(seen, &row);
		if (same) {
			same->samples += row.samples;
			same->percent += row.percent;
		} else {
			g_array_append_val(merged, row);
			g_hash_table_add(seen,
					 &g_array_index(merged, struct top_row, merged->len - 1));
		}
	}
	g_array_sort(merged, compare_rows);
	return merged;
}

static bool to_process(const struct view *view, struct top_row *row)
{
	row->mode = NR_MODES;
	row->image = row->symbol = NULL;
	return row->domid == view->domid && row->pid != UNKNOWN_ID;
}

static bool to_symbol(const struct view *view, struct top_row *row)
{
	bool is_shown = (view->level < LEVEL_DOMAIN || row->domid == view->domid) &&
			(view->level < LEVEL_PROCESS || row->pid == view->pid);

	row->pid = UNKNOWN_ID;
	return is_shown;
}

GArray *view_processes(const struct view *view)
{
	return merge_rows(view, to_process);
}

GArray *view_symbols(const struct view *view)
{
	return merge_rows(view, to_symbol);
}

/* The ids of what the arrow keys choose from, each once. */
static GArray *list_choices(const struct view *view)
{
	GArray *ids = g_array_new(false, false, sizeof(uint32_t));
	const GArray *domains = view->snapshot->domains;
	g_autoptr(GArray) processes = view->level == LEVEL_DOMAIN ? view_processes(view) : NULL;
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; view->level == LEVEL_HOST && i < domains->len; i++)
		g_array_append_val(ids, g_array_index(domains, struct top_domain, i).domid);
	for (size_t i = 0; processes && i < processes->len; i++) {
		uint32_t pid = g_array_index(processes, struct top_row, i).pid;

		if (g_hash_table_add(seen, GUINT_TO_POINTER(pid)))
			g_array_append_val(ids, pid);
	}
	return ids;
}

/* If the selection is not listed, the first item is chosen.  Returns false if the list is empty. */
static bool move_choice(struct view *view, int by)
{
	uint32_t *chosen = view->level == LEVEL_HOST ? &view->domid : &view->pid;
	g_autoptr(GArray) ids = list_choices(view);
	int at = 0;

	for (int i = 0; i < (int)ids->len; i++)
		if (g_array_index(ids, uint32_t, i) == *chosen)
			at = CLAMP(i + by, 0, (int)ids->len - 1);
	if (ids->len)
		*chosen = g_array_index(ids, uint32_t, at);
	return ids->len;
}

static void go_to(struct view *view, enum level level)
{
	if (level == LEVEL_HOST)
		view->pid = UNKNOWN_ID;
	view->level = level;
	view->skipped = 0;
	move_choice(view, 0);
}

void view_update(struct view *view, struct snapshot *snapshot)
{
	const struct top_domain *domain = view->snapshot ? view_domain(view) : NULL;
	g_autofree char *name = g_strdup(domain ? domain->name : "the domain");

	g_clear_pointer(&view->snapshot, snapshot_destroy);
	view->snapshot = snapshot;
	domain = view_domain(view);
	if (view->level != LEVEL_HOST && (!domain || domain->has_ended)) {
		g_free(view->notice);
		view->notice = g_strdup_printf("%s has gone", name);
		go_to(view, LEVEL_HOST);
	}
	move_choice(view, 0);
}

static void navigate(struct view *view, enum action action)
{
	switch (action) {
	case ACTION_UP:
		if (!move_choice(view, -1) && view->skipped)
			view->skipped--;
		break;
	case ACTION_DOWN:
		view->skipped += !move_choice(view, 1);
		break;
	case ACTION_OPEN:
		if (move_choice(view, 0))
			go_to(view, view->level + 1);
		break;
	case ACTION_BACK:
		go_to(view, view->level == LEVEL_PROCESS ? LEVEL_DOMAIN : LEVEL_HOST);
		break;
	case ACTION_PAGE_UP:
		view->skipped -= MIN(view->skipped, view->page);
		break;
	case ACTION_PAGE_DOWN:
		view->skipped += view->page;
		break;
	case ACTION_MODE:
		view->modes = view->modes & 1 << MODE_USER ? 0 : view->modes << 1 ?: 1 << MODE_XEN;
		go_to(view, view->level);
		break;
	case ACTION_PAUSE:
		view->is_paused = !view->is_paused;
		break;
	default:
		break;
	}
}

void view_act(struct view *view, enum action action)
{
	g_clear_pointer(&view->notice, g_free);
	if (view->shows_help || action == ACTION_HELP)
		view->shows_help = !view->shows_help;
	else if (view->snapshot)
		navigate(view, action);
}
