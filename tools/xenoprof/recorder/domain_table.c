// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/domain_table.h"

#include "recorder/own_agent.h"

#define MAX_STEP_NS 10000000000

void domain_table_init(struct domain_table *domains, struct platform *platform)
{
	*domains = (struct domain_table){ .platform = platform,
					  .watch = symbol_watch_create(platform),
					  .all = g_ptr_array_new(),
					  .by_key = g_hash_table_new(NULL, NULL),
					  .by_domid = g_hash_table_new(NULL, NULL),
					  .by_helper = g_hash_table_new(NULL, NULL) };
}

static bool is_guest(const struct host_domain *host_domain)
{
	return host_domain->domain->type != DOMAIN_UNKNOWN;
}

static void index_devices(struct domain_table *domains, const struct host_domain *host_domain)
{
	const struct devices *devices = host_domain->devices;
	struct host_domain *stub =
		devices->stub_domid ? find_guest(domains, devices->stub_domid) : NULL;

	if (stub && stub != host_domain && !is_own_domain(domains, stub))
		stub->target = host_domain;
	for (size_t i = 0; i < devices->helpers->len; i++)
		g_hash_table_insert(
			domains->by_helper,
			GUINT_TO_POINTER(g_array_index(devices->helpers, struct helper, i).pid),
			(void *)host_domain);
}

static void index_guests(struct domain_table *domains)
{
	g_hash_table_remove_all(domains->by_domid);
	g_hash_table_remove_all(domains->by_helper);
	for (size_t i = 0; i < domains->all->len; i++) {
		struct host_domain *host_domain = host_domain_at(domains, i);

		host_domain->target = NULL;
		if (is_guest(host_domain) && !host_domain->is_gone)
			g_hash_table_insert(domains->by_domid,
					    GUINT_TO_POINTER(host_domain->domain->domid),
					    host_domain);
	}
	for (size_t i = 0; i < domains->all->len; i++)
		if (host_domain_at(domains, i)->devices && !host_domain_at(domains, i)->is_gone)
			index_devices(domains, host_domain_at(domains, i));
}

static void unlink_guest(struct domain_table *domains, struct host_domain *host_domain)
{
	if (is_own_domain(domains, host_domain))
		g_clear_pointer(&domains->own_agent, own_agent_stop);
	g_clear_pointer(&host_domain->link, guest_link_destroy);
}

static void remove_domain(struct domain_table *domains, size_t index)
{
	struct host_domain *host_domain = g_ptr_array_remove_index(domains->all, index);

	unlink_guest(domains, host_domain);
	g_clear_pointer(&host_domain->inspection, inspection_destroy);
	g_hash_table_remove(domains->by_key, GUINT_TO_POINTER(host_domain->domain->key));
	devices_unref(host_domain->devices);
	scheduling_clear(&host_domain->scheduling);
	domain_destroy(host_domain->domain);
	g_free(host_domain);
}

void domain_table_note_gone(struct domain_table *domains, struct host_domain *host_domain)
{
	host_domain->is_gone = host_domain->is_named = true;
	symbol_watch_end(domains->watch, host_domain->domain->key);
	domains->platform->forget_name(domains->platform, host_domain->domain->domid);
	domains->is_swept = false;
	index_guests(domains);
}

void domain_table_clear(struct domain_table *domains)
{
	for (size_t i = domains->all->len; i--;) {
		domain_table_note_gone(domains, host_domain_at(domains, i));
		remove_domain(domains, i);
	}
}

void domain_table_deinit(struct domain_table *domains)
{
	symbol_watch_destroy(domains->watch);
	g_hash_table_unref(domains->by_helper);
	g_hash_table_unref(domains->by_domid);
	g_hash_table_unref(domains->by_key);
	g_ptr_array_unref(domains->all);
}

static void follow_name(struct domain_table *domains, struct host_domain *host_domain)
{
	g_autofree char *name = NULL;

	if (host_domain->is_gone || !is_guest(host_domain) ||
	    !domains->platform->find_name(domains->platform, host_domain->domain->domid, &name) ||
	    (host_domain->is_named && (!name || !strcmp(name, host_domain->domain->name))))
		return;
	if (name) {
		g_free(host_domain->domain->name);
		host_domain->domain->name = g_steal_pointer(&name);
	}
	host_domain->is_named = true;
	host_domain->renamings++;
	domains->version++;
}

/* Our own domain has no front ends, and what it is blocked on is not known. */
static void follow_devices(struct domain_table *domains, struct host_domain *host_domain)
{
	struct devices *before = host_domain->devices;

	if (host_domain->is_gone || !is_guest(host_domain) || is_own_domain(domains, host_domain))
		return;
	host_domain->devices =
		domains->platform->find_devices(domains->platform, host_domain->domain->domid);
	host_domain->are_rings_set &= host_domain->devices == before;
	devices_unref(before);
}

static void add_domains(struct domain_table *domains, GPtrArray *new_domains)
{
	for (size_t i = 0; i < new_domains->len; i++) {
		struct host_domain *host_domain = g_new0(struct host_domain, 1);

		host_domain->domain = g_steal_pointer(&new_domains->pdata[i]);
		host_domain->is_named = !is_guest(host_domain);
		host_domain->had_room = -1;
		g_ptr_array_add(domains->all, host_domain);
		g_hash_table_insert(domains->by_key, GUINT_TO_POINTER(host_domain->domain->key),
				    host_domain);
		domains->version++;
	}
	g_ptr_array_set_size(new_domains, 0);
}

static void show_to_inspections(struct domain_table *domains, const struct batch *batch)
{
	for (size_t i = 0; i < domains->all->len; i++) {
		const struct host_domain *host_domain = host_domain_at(domains, i);

		if (host_domain->inspection)
			inspection_add_batch(host_domain->inspection, batch,
					     host_domain->needs.has_inspected_stacks,
					     host_domain->needs.sysroot);
	}
}

void domain_table_update(struct domain_table *domains, struct batch *batch)
{
	if (batch->new_domains->len) {
		add_domains(domains, batch->new_domains);
		domain_table_follow_store(domains);
	}
	show_to_inspections(domains, batch);
	for (size_t i = 0; i < batch->scheduling_changes->len; i++) {
		struct scheduling_change *change =
			&g_array_index(batch->scheduling_changes, struct scheduling_change, i);
		struct host_domain *host_domain = find_host_domain(domains, change->key);

		if (!host_domain)
			continue;
		scheduling_clear(&host_domain->scheduling);
		host_domain->scheduling = scheduling_copy(&change->scheduling);
	}
}

GPtrArray *domain_table_list_guests(const struct domain_table *domains)
{
	GPtrArray *guests = g_ptr_array_new();

	for (size_t i = 0; i < domains->all->len; i++)
		if (is_guest(host_domain_at(domains, i)) && !host_domain_at(domains, i)->is_gone)
			g_ptr_array_add(guests, host_domain_at(domains, i)->domain);
	return guests;
}

void domain_table_follow_store(struct domain_table *domains)
{
	/* Recordings wait for the names, so the names are requested before the devices. */
	for (size_t i = 0; i < domains->all->len; i++)
		follow_name(domains, host_domain_at(domains, i));
	for (size_t i = 0; i < domains->all->len; i++)
		follow_devices(domains, host_domain_at(domains, i));
	index_guests(domains);
}

bool domain_table_is_named(const struct domain_table *domains)
{
	for (size_t i = 0; i < domains->all->len; i++)
		if (!host_domain_at(domains, i)->is_named)
			return false;
	return true;
}

static void link_guest(struct domain_table *domains, struct host_domain *host_domain,
		       struct backend *backend, struct xenoprof2_terms invitation, uint64_t now_ns)
{
	const struct needs *needs = &host_domain->needs;
	bool is_new = false;

	if (host_domain->link && !needs->is_awaited &&
	    (!needs->is_invited || guest_link_needs_restart(host_domain->link, needs->invited_ns)))
		unlink_guest(domains, host_domain);
	if (!host_domain->link && needs->is_invited && !host_domain->is_gone) {
		host_domain->link = guest_link_create(backend, host_domain->domain,
						      is_own_domain(domains, host_domain), now_ns);
		is_new = true;
	}
	if (!host_domain->link)
		return;

	invitation.flags = XENOPROF2_TERMS_SET;
	if (!needs->is_invited || guest_link_is_stopped(host_domain->link))
		invitation.flags |= XENOPROF2_TERMS_STOPPED;
	invitation.flags |= (needs->wants_rules ? XENOPROF2_TERMS_STACKS : 0) |
			    (needs->wants_kernel ? XENOPROF2_TERMS_KERNEL : 0) |
			    (needs->is_urgent ? XENOPROF2_TERMS_URGENT : 0) |
			    (needs->is_watched ? XENOPROF2_TERMS_LIVE : 0);
	guest_link_offer(host_domain->link, &invitation, needs->may_keep_samples);
	if (is_new && is_own_domain(domains, host_domain) && backend->ops->has_agents &&
	    domains->platform->has_driver(domains->platform))
		domains->own_agent = own_agent_start();
}

static void inspect_guest(struct domain_table *domains, struct host_domain *host_domain,
			  struct backend *backend)
{
	const struct needs *needs = &host_domain->needs;

	if (host_domain->inspection &&
	    (!needs->is_inspected ||
	     inspection_needs_restart(host_domain->inspection, &needs->inspected_kernel,
				      needs->inspected_ns)))
		g_clear_pointer(&host_domain->inspection, inspection_destroy);
	if (!host_domain->inspection && needs->is_inspected && !host_domain->is_gone)
		host_domain->inspection = inspection_create(
			domains->platform, backend, host_domain->domain, &needs->inspected_kernel,
			symbol_watch_fd(domains->watch));
}

static void set_rings(struct host_domain *host_domain, struct backend *backend)
{
	if (!host_domain->devices || host_domain->are_rings_set || !backend->ops->set_device_rings)
		return;
	backend->ops->set_device_rings(backend, host_domain->domain->key,
				       host_domain->devices->rings);
	host_domain->are_rings_set = true;
}

void domain_table_meet_needs(struct domain_table *domains, struct backend *backend,
			     struct xenoprof2_terms invitation, uint64_t now_ns)
{
	for (size_t i = domains->all->len; i--;) {
		struct host_domain *host_domain = host_domain_at(domains, i);

		if (host_domain->is_gone && !host_domain->users) {
			remove_domain(domains, i);
			continue;
		}
		link_guest(domains, host_domain, backend, invitation, now_ns);
		inspect_guest(domains, host_domain, backend);
		set_rings(host_domain, backend);
	}
	if (!domains->is_swept) {
		g_autoptr(GPtrArray) guests = domain_table_list_guests(domains);

		symbol_watch_sweep(domains->watch, guests);
		domains->is_swept = true;
	}
}

bool domain_table_poll_providers(struct domain_table *domains, uint64_t now_ns)
{
	bool has_more = false;

	for (size_t i = 0; i < domains->all->len; i++) {
		const struct host_domain *host_domain = host_domain_at(domains, i);

		if (host_domain->link)
			has_more |= guest_link_receive(host_domain->link, now_ns);
		if (host_domain->inspection)
			inspection_collect_results(host_domain->inspection, now_ns);
	}
	return has_more;
}

bool domain_table_awaits_own_agent(const struct domain_table *domains)
{
	g_autofree char *failure =
		domains->own_agent ? own_agent_failure(domains->own_agent) : NULL;

	for (size_t i = 0; domains->own_agent && !failure && i < domains->all->len; i++)
		if (is_own_domain(domains, host_domain_at(domains, i)))
			return guest_link_awaits_progress(host_domain_at(domains, i)->link);
	return false;
}

void domain_table_step_own_agent(struct domain_table *domains, bool is_urgent, uint64_t now_ns)
{
	if (!domains->own_agent)
		return;
	for (size_t i = 0; i < domains->all->len; i++)
		is_urgent |= host_domain_at(domains, i)->needs.is_urgent;
	if (!is_urgent && !domains->has_own_samples && now_ns < domains->own_step_ns + MAX_STEP_NS)
		return;
	domains->has_own_samples = false;
	domains->own_step_ns = now_ns;
	own_agent_step(domains->own_agent);
}

char *host_domain_warning(const struct domain_table *domains, const struct host_domain *host_domain)
{
	g_autofree char *reason = NULL;

	if (domains->own_agent && is_own_domain(domains, host_domain))
		reason = own_agent_failure(domains->own_agent);
	return host_domain->link ? guest_link_warning(host_domain->link, reason) : NULL;
}
