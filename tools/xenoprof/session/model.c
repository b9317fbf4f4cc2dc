// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/model.h"

#define MAX_NAMES_IN_ERROR 12

/* For one domain.  Past this limit, each new entry replaces the last. */
#define MAX_SCHEDULINGS 10000

const char *const mode_names[NR_MODES] = { "xen", "kernel", "user", "idle" };
const char *const count_names[NR_COUNTS] = { "lost",	 "filtered",  "throttled",
					     "awake_ns", "asleep_ns", "profiler_ns" };
const char *const service_names[NR_SERVICES] = { NULL, "network", "disk", "device-model" };
const char *const domain_type_names[NR_DOMAIN_TYPES] = { NULL, "pv", "hvm" };

void binary_clear(struct binary *binary)
{
	g_free(binary->path);
	g_free(binary->build_id);
}

void event_clear(struct event *event)
{
	g_free(event->name);
	g_free(event->kind);
	*event = (struct event){};
}

static char *default_name(uint32_t domid)
{
	if (domid == IDLE_DOMID)
		return g_strdup("idle");
	if (domid == UNATTACHED_DOMID)
		return g_strdup("unattached");
	return g_strdup_printf("Domain-%" PRIu32, domid);
}

struct domain *domain_create(uint32_t key, uint32_t domid, const char *name)
{
	struct domain *domain = g_new0(struct domain, 1);

	domain->key = key;
	domain->domid = domid;
	domain->name = name ? g_strdup(name) : default_name(domid);
	domain->images = image_list_create();
	domain->programs = image_list_create();
	return domain;
}

void domain_destroy(struct domain *domain)
{
	if (!domain)
		return;
	g_free(domain->name);
	g_free(domain->uuid);
	kernel_facts_clear(&domain->facts);
	g_ptr_array_unref(domain->images);
	g_free(domain->no_symbols_reason);
	g_clear_pointer(&domain->schedulings, g_array_unref);
	g_ptr_array_unref(domain->programs);
	process_table_destroy(domain->processes);
	g_clear_pointer(&domain->process_events, g_array_unref);
	g_clear_pointer(&domain->process_names, g_string_chunk_free);
	g_free(domain->sysroot);
	g_free(domain);
}

bool domain_add_process_event(struct domain *domain, const struct process_event *event)
{
	struct process_event kept = *event;

	domain->processes = domain->processes ?: process_table_create();
	if (!domain->process_events) {
		domain->process_events = g_array_new(false, false, sizeof(kept));
		domain->process_names = g_string_chunk_new(1024);
	}
	if (domain->process_events->len == MAX_PROCESS_EVENTS)
		return false;
	/* Better no names from here on than stale ones. */
	if (domain->process_events->len == MAX_PROCESS_EVENTS - 1)
		kept = (struct process_event){ .change = PROCESSES_UNKNOWN,
					       .time_ns = kept.time_ns };
	kept.name = keep_process_name(domain->process_names, kept.name);
	kept.container = keep_process_name(domain->process_names, kept.container);
	g_array_append_val(domain->process_events, kept);
	process_table_apply(domain->processes, &kept);
	return true;
}

void domain_add_scheduling(struct domain *domain, struct scheduling *scheduling)
{
	GArray *all = domain->schedulings;
	const struct scheduling *last =
		all ? &g_array_index(all, struct scheduling, all->len - 1) : NULL;

	if (last &&
	    (last->time_ns > scheduling->time_ns || !schedulings_differ(last, scheduling))) {
		scheduling_clear(scheduling);
		return;
	}
	if (!all) {
		all = domain->schedulings = g_array_new(false, false, sizeof(*scheduling));
		g_array_set_clear_func(all, (GDestroyNotify)scheduling_clear);
	}
	if (all->len == MAX_SCHEDULINGS)
		g_array_set_size(all, all->len - 1);
	g_array_append_vals(all, scheduling, 1);
	*scheduling = (struct scheduling){};
}

void domain_forget_processes(struct domain *domain)
{
	if (!domain->process_events)
		return;
	g_clear_pointer(&domain->process_events, g_array_unref);
	g_clear_pointer(&domain->process_names, g_string_chunk_free);
	domain->has_unread_processes = false;
	process_table_empty(domain->processes);
}

static void destroy_element(void *domain)
{
	domain_destroy(domain);
}

GPtrArray *domain_list_create(void)
{
	return g_ptr_array_new_with_free_func(destroy_element);
}

static bool has_id(const struct domain *domain, const char *spec)
{
	uint64_t domid;

	if (g_ascii_string_to_unsigned(spec, 10, 0, UINT32_MAX, &domid, NULL))
		return domain->domid == domid;
	if (!g_ascii_strcasecmp(spec, "dom0"))
		return domain->domid == 0;
	return domain->uuid && !g_ascii_strcasecmp(domain->uuid, spec);
}

static char *list_names(const GPtrArray *domains)
{
	GString *names = g_string_new(NULL);
	size_t shown = 0;

	for (size_t i = 0; i < domains->len && shown <= MAX_NAMES_IN_ERROR; i++) {
		const struct domain *domain = domains->pdata[i];

		if (domain->domid == UNATTACHED_DOMID)
			continue;
		if (shown++ == MAX_NAMES_IN_ERROR)
			g_string_append(names, ", ...");
		else
			g_string_append_printf(names, "%s%s (%" PRIu32 ")", names->len ? ", " : "",
					       domain->name, domain->domid);
	}
	return g_string_free(names, false);
}

GPtrArray *find_domains(const GPtrArray *domains, const char *spec, const char *where,
			GError **error)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new();
	g_autofree char *names = NULL;

	/* Ids first: a domain must not get another's symbols by taking its id for a name. */
	for (int by_name = 0; by_name < 2 && !found->len; by_name++) {
		for (size_t i = 0; i < domains->len; i++) {
			struct domain *domain = domains->pdata[i];

			if (by_name ? !strcmp(domain->name, spec) : has_id(domain, spec))
				g_ptr_array_add(found, domain);
		}
	}
	if (found->len)
		return g_steal_pointer(&found);

	names = list_names(domains);
	return fail_null(error, "no domain \"%s\" %s; choose from: %s", spec, where,
			 *names ? names : "(none)");
}
