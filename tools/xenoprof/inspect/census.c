// SPDX-License-Identifier: GPL-2.0-or-later
#include "inspect/census.h"

#define MAX_LIVES 32768
#define MAX_MAPPINGS (1 << 19) /* In all processes together. */

/* A process with no sample for this long is forgotten, and is found again by its next sample. */
#define FORGET_NS 20000000000

/* Once half of the budget is spent, only processes with this many samples are read. */
#define BUSY_SAMPLES 4

struct life {
	struct life_id id;
	char *name;
	uint64_t sampled_ns, looked_ns;

	uint64_t mm, code_pages;
	GArray *map; /* NULL until it is needed. */
};

struct census {
	GHashTable *lives; /* By pid. */
	struct guest_programs *programs;
	size_t nr_mappings;
	uint64_t swept_ns;
};

/* What all steps of a scan need. */
struct visit {
	struct census *census;
	struct linux_view *view;
	struct census_look *look;
	const struct sighting *seen;
};

static void destroy_life(void *data)
{
	struct life *life = data;

	g_clear_pointer(&life->map, g_array_unref);
	g_free(life->name);
	g_free(life);
}

struct census *census_create(bool is_own_domain)
{
	struct census census = { .lives = g_hash_table_new_full(NULL, NULL, NULL, destroy_life),
				 .programs = guest_programs_create(is_own_domain) };

	return g_memdup2(&census, sizeof(census));
}

void census_destroy(struct census *census)
{
	g_hash_table_unref(census->lives);
	guest_programs_destroy(census->programs);
	g_free(census);
}

void census_look_init(struct census_look *look)
{
	*look = (struct census_look){ .sightings = sightings_create(),
				      .events = g_array_new(false, false,
							    sizeof(struct process_event)),
				      .texts = g_string_chunk_new(256),
				      .programs = g_ptr_array_new() };
}

void census_look_clear(struct census_look *look)
{
	g_tree_unref(look->sightings);
	g_array_unref(look->events);
	g_string_chunk_free(look->texts);
	g_ptr_array_unref(look->programs);
}

static void tell(struct census_look *look, struct process_event event)
{
	event.name = event.name ? g_string_chunk_insert(look->texts, event.name) : NULL;
	event.container =
		event.container ? g_string_chunk_insert(look->texts, event.container) : NULL;
	g_array_append_val(look->events, event);
}

/* The caller removes @process from the table. */
static void end_life(struct census *census, struct census_look *look, const struct life *life,
		     uint64_t by_ns)
{
	tell(look, (struct process_event){ PROCESS_GONE, life->id.pid,
					   .time_ns = MIN(life->sampled_ns + 1, by_ns) });
	census->nr_mappings -= life->map ? life->map->len : 0;
}

static uint64_t page_at(const struct sighting *seen, size_t i)
{
	return g_array_index(seen->pages, struct code_page, i).address;
}

/* A stack's callers can be in any mapping, but a new executable mapping changes mm->exec_vm. */
static bool is_map_unchanged(const struct visit *visit, const struct life *life)
{
	g_autoptr(GHashTable) checked = g_hash_table_new(NULL, NULL);

	if (visit->look->with_stacks && life->mm &&
	    (!life->map || view_field(visit->view, life->mm, MM_CODE_PAGES) != life->code_pages))
		return false;
	for (size_t i = 0; i < visit->seen->pages->len; i++) {
		struct mapped_code *code = find_mapped_code(life->map, page_at(visit->seen, i));

		if (!code || code->doubts ||
		    (g_hash_table_add(checked, code) &&
		     !is_still_mapped(visit->view, life->mm, code)))
			return false;
	}
	return true;
}

/*
 * The only cost of a process that has not changed.  These reads only confirm what is known, so the
 * task's identity need not be checked.
 */
static bool is_unchanged(const struct visit *visit, const struct life *life)
{
	g_autofree char *name = read_process_name(visit->view, visit->seen->at.leader);

	return !strcmp(name, life->name) && is_map_unchanged(visit, life) &&
	       check_code_frames(visit->view, NULL, visit->seen);
}

/* Fills in a blank @process.  Returns whether everything read belongs to the sampled process. */
static bool read_life(const struct visit *visit, struct life *life, char **container_ret)
{
	const struct sighting *seen = visit->seen;
	struct linux_view *view = visit->view;

	if (!is_same_life(view, seen->at, seen->id))
		return false;
	life->name = read_process_name(view, seen->at.leader);
	*container_ret = read_container(view, seen->at.leader);
	life->mm = find_mm(view, seen->at);
	if (life->mm && seen->root && !can_own_page_table(view, life->mm, seen->root))
		return false;
	if (life->mm && (seen->root || visit->look->with_stacks) &&
	    visit->census->nr_mappings < MAX_MAPPINGS) {
		life->code_pages = view_field(view, life->mm, MM_CODE_PAGES);
		life->map = read_code_map(view, visit->census->programs, life->mm);
		check_code_frames(view, life->map, seen);
	}

	view_refresh(view);
	if (find_mm(view, seen->at) != life->mm)
		g_clear_pointer(&life->map, g_array_unref);
	return is_same_life(view, seen->at, seen->id);
}

static void take_map(const struct visit *visit, struct life *life, struct life *now)
{
	uint64_t from_ns = life->map ? life->looked_ns : visit->seen->first_ns;

	life->mm = now->mm;
	if (!now->map)
		return;
	compare_code_maps(life->map, now->map,
			  (struct look_interval){ life->id.pid, from_ns, visit->seen->first_ns },
			  visit->look->events);
	visit->census->nr_mappings += (size_t)now->map->len - (life->map ? life->map->len : 0);
	g_clear_pointer(&life->map, g_array_unref);
	life->map = g_steal_pointer(&now->map);
	life->code_pages = now->code_pages;
}

/*
 * @process is NULL for a new process.  Returns the tracked process, or NULL if it is still unknown.
 */
static struct life *look_closely(const struct visit *visit, struct life *life)
{
	const struct sighting *seen = visit->seen;
	struct life *now = g_new0(struct life, 1);
	g_autofree char *container = NULL;

	if (read_life(visit, now, &container)) {
		if (!life || strcmp(life->name, now->name))
			tell(visit->look,
			     (struct process_event){
				     life ? PROCESS_RENAMED : PROCESS_BEGINS, seen->id.pid,
				     .time_ns = life ? seen->last_ns : seen->first_ns,
				     .name = now->name, .container = container });
		if (!life) {
			life = g_new0(struct life, 1);
			life->id = seen->id;
			g_hash_table_insert(visit->census->lives, GUINT_TO_POINTER(seen->id.pid),
					    life);
		}
		g_free(life->name);
		life->name = g_steal_pointer(&now->name);
		take_map(visit, life, now);
	}
	destroy_life(now);
	return life;
}

static void order_tables(struct census_look *look, const struct mapped_code *code)
{
	struct guest_program *program = code ? code->program : NULL;

	if (!program || !program->code.count ||
	    (look->with_stacks ? program->are_rules_ordered : program->are_names_ordered))
		return;
	program->are_names_ordered = true;
	program->are_rules_ordered = look->with_stacks;
	g_ptr_array_add(look->programs, program);
}

static void order_all_tables(const struct visit *visit, const struct life *life)
{
	/*
	 * Skip our own processes, or the profiler's main work would be reading its own libraries.
	 */
	if (!life->map || !strcmp(life->name, OWN_PROCESS_NAME))
		return;
	for (size_t i = 0; i < visit->seen->pages->len; i++)
		order_tables(visit->look, find_mapped_code(life->map, page_at(visit->seen, i)));
	for (size_t i = 0; visit->look->with_stacks && i < life->map->len; i++)
		order_tables(visit->look, mapped_code_at(life->map, i));
}

static void visit_process(const struct visit *visit, bool may_look)
{
	const struct sighting *seen = visit->seen;
	GHashTable *lives = visit->census->lives;
	void *pid = GUINT_TO_POINTER(seen->id.pid);
	struct life *life = g_hash_table_lookup(lives, pid);

	if (life && memcmp(&life->id, &seen->id, sizeof(life->id))) {
		end_life(visit->census, visit->look, life, seen->first_ns);
		g_hash_table_remove(lives, pid);
		life = NULL;
	}
	if (may_look && (life ? !is_unchanged(visit, life) : g_hash_table_size(lives) < MAX_LIVES))
		life = look_closely(visit, life);
	if (!life)
		return;
	life->sampled_ns = seen->last_ns;
	life->looked_ns = visit->look->now_ns;
	order_all_tables(visit, life);
}

static gboolean forget_if_quiet(G_GNUC_UNUSED void *pid, void *data, void *context)
{
	const struct visit *visit = context;
	const struct life *life = data;

	if (life->sampled_ns + FORGET_NS > visit->look->now_ns)
		return false;
	end_life(visit->census, visit->look, life, TIME_FOREVER);
	return true;
}

void census_take_look(struct census *census, struct linux_view *view, struct census_look *look)
{
	g_autoptr(GPtrArray) sightings = list_sightings(look->sightings);
	struct visit visit = { census, view, look, NULL };
	int64_t reserve = view->budget / 2;

	view_refresh(view);
	for (size_t i = 0; i < sightings->len; i++) {
		visit.seen = sightings->pdata[i];
		visit_process(&visit,
			      view->budget > (visit.seen->samples < BUSY_SAMPLES ? reserve : 0));
	}
	view_refresh(view);

	if (look->now_ns > census->swept_ns + FORGET_NS) {
		g_hash_table_foreach_remove(census->lives, forget_if_quiet, &visit);
		census->swept_ns = look->now_ns;
	}
}
