// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/functions.h"

#define FIRST_SLOTS 256
#define LOOK_AHEAD 16

struct space {
	const struct domain *domain;
	struct image *program;
	uint64_t epoch, mode;
	uint32_t id; /* Starts at 1, since 0 marks an empty slot. */
};

static int compare_times(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static GArray *list_changes(const struct domain *domain)
{
	GArray *times = g_array_new(false, false, sizeof(uint64_t));

	for (size_t i = 0; domain && i < domain->images->len; i++) {
		const struct image *image = domain->images->pdata[i];

		if (image->from_ns)
			g_array_append_val(times, image->from_ns);
		if (image->until_ns != TIME_FOREVER)
			g_array_append_val(times, image->until_ns);
	}
	g_array_sort(times, compare_times);
	return times;
}

GPtrArray *list_image_changes(const struct session *session)
{
	GPtrArray *changes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

	for (uint32_t key = 0; key < session->by_key->len; key++)
		g_ptr_array_add(changes, list_changes(session_domain(session, key)));
	return changes;
}

void function_table_init(struct function_table *table, const struct session *session,
			 struct names *names)
{
	*table = (struct function_table){
		.session = session,
		.names = names,
		.changes = list_image_changes(session),
		.functions = dictionary_create(sizeof(struct function)),
		.spaces = dictionary_create(sizeof(struct space)),
		.known = g_new0(struct place, FIRST_SLOTS),
		.known_mask = FIRST_SLOTS - 1,
	};
}

void function_table_deinit(struct function_table *table)
{
	g_free(table->known);
	dictionary_destroy(table->spaces);
	dictionary_destroy(table->functions);
	g_ptr_array_unref(table->changes);
}

const struct function *function_of(struct function_table *table, struct location location,
				   enum mode mode)
{
	const uintptr_t key[] = { (uintptr_t)location.image, (uintptr_t)location.symbol,
				  mode << 1 | location.is_kernel_text };
	const char *name = table->merges_names ? frame_name(table->names, location, mode) : NULL;
	struct function *function = name ? dictionary_get(table->functions, name, strlen(name)) :
					   dictionary_get(table->functions, key, sizeof(key));

	if (!function->name)
		*function = (struct function){
			.id = function_count(table) - 1,
			.mode = mode,
			.location = location,
			.name = frame_name(table->names, location, mode),
			.image = image_name(table->names, location, mode),
		};
	return function;
}

static uint32_t find_space(struct function_table *table, struct space wanted)
{
	const struct space **last = &table->last_spaces[wanted.mode];
	struct space *space;

	if (*last && (*last)->domain == wanted.domain && (*last)->program == wanted.program &&
	    (*last)->epoch == wanted.epoch)
		return (*last)->id;
	*last = space = dictionary_get(table->spaces, &wanted, offsetof(struct space, id));
	if (!space->id) {
		*space = wanted;
		space->id = table->spaces->values->len;
	}
	return space->id;
}

/* For Xen or a kernel.  @epoch is the time of the last change to the domain's images. */
static uint32_t space_of_domain(struct function_table *table, const struct domain *domain,
				enum mode mode, uint64_t epoch)
{
	return find_space(table,
			  (struct space){ .domain = mode == MODE_XEN ? table->session->xen : domain,
					  .epoch = epoch,
					  .mode = mode });
}

/* If @program is NULL, no address in the space has a name. */
static uint32_t space_of_program(struct function_table *table, struct image *program,
				 enum mode mode)
{
	return find_space(table, (struct space){ .program = program, .mode = mode });
}

static uint32_t resolve(struct function_table *table, const struct place *place)
{
	const struct space *space = table->spaces->values->pdata[place->space - 1];
	struct location location = {};

	if (space->domain)
		location =
			session_locate(table->session, space->domain, NULL,
				       (struct frame){ place->address, space->mode }, space->epoch);
	else if (space->program)
		location = locate_in_program(table->session, space->program, place->address);
	return function_of(table, location, space->mode)->id;
}

static size_t first_slot(const struct function_table *table, const struct place *place)
{
	return hash_address((uintptr_t)table->spaces + place->space, place->address) &
	       table->known_mask;
}

static struct place *find_slot(const struct function_table *table, const struct place *place)
{
	for (size_t i = first_slot(table, place);; i = (i + 1) & table->known_mask) {
		struct place *slot = &table->known[i];

		if (!slot->space ||
		    (slot->space == place->space && slot->address == place->address))
			return slot;
	}
}

static void grow(struct function_table *table)
{
	g_autofree struct place *old = table->known;
	size_t count = table->known_mask + 1;

	table->known = g_new0(struct place, 2 * count);
	table->known_mask = 2 * count - 1;
	for (size_t i = 0; i < count; i++)
		if (old[i].space)
			*find_slot(table, &old[i]) = old[i];
}

void find_functions(struct function_table *table, struct place *places, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct place *place = &places[i], *slot = find_slot(table, place);

		if (i + LOOK_AHEAD < count)
			__builtin_prefetch(&table->known[first_slot(table, place + LOOK_AHEAD)]);
		if (slot->space) {
			place->function = slot->function;
			continue;
		}
		place->function = resolve(table, place);
		if (table->known_count >= max_addresses(table->session))
			continue;
		*slot = *place;
		if (++table->known_count > table->known_mask / 2)
			grow(table);
	}
}

/* An address that nothing can name becomes 0, so that such addresses do not fill the cache. */
struct place place_of_frame(struct function_table *table, const struct domain *domain,
			    const struct process *process, const struct sample *sample,
			    struct frame frame)
{
	const struct mapping *mapping;

	if (frame.mode == MODE_XEN || frame.mode == MODE_KERNEL)
		return (struct place){ .address = frame.ip,
				       .space = space_of_domain(table, domain, frame.mode,
								last_image_change(table->changes,
										  sample,
										  frame.mode)) };
	mapping = program_mapping(process, frame, sample->time_ns);
	return (struct place){ .address = mapping ? frame.ip - mapping->bias : 0,
			       .space = space_of_program(table, mapping ? mapping->program : NULL,
							 frame.mode) };
}

const struct function *function_of_frame(struct function_table *table, const struct domain *domain,
					 const struct process *process, const struct sample *sample,
					 struct frame frame)
{
	struct place place = place_of_frame(table, domain, process, sample, frame);

	find_functions(table, &place, 1);
	return function_by_id(table, place.function);
}
