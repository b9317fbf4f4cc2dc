// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/subjects.h"

#include "recorder/own_agent.h"

#define MAX_STEP_NS 10000000000

void subjects_init(struct subjects *subjects, struct platform *platform)
{
	*subjects = (struct subjects){ .platform = platform,
				       .watch = symbol_watch_create(platform),
				       .all = g_ptr_array_new(),
				       .by_key = g_hash_table_new(NULL, NULL),
				       .by_domid = g_hash_table_new(NULL, NULL),
				       .by_helper = g_hash_table_new(NULL, NULL) };
}

static bool is_guest(const struct subject *subject)
{
	return subject->domain->type != DOMAIN_UNKNOWN;
}

static void index_devices(struct subjects *subjects, const struct subject *subject)
{
	const struct devices *devices = subject->devices;
	struct subject *stub =
		devices->stub_domid ? find_guest(subjects, devices->stub_domid) : NULL;

	if (stub && stub != subject && !is_own_domain(subjects, stub))
		stub->target = subject;
	for (size_t i = 0; i < devices->helpers->len; i++)
		g_hash_table_insert(
			subjects->by_helper,
			GUINT_TO_POINTER(g_array_index(devices->helpers, struct helper, i).pid),
			(void *)subject);
}

static void index_guests(struct subjects *subjects)
{
	g_hash_table_remove_all(subjects->by_domid);
	g_hash_table_remove_all(subjects->by_helper);
	for (size_t i = 0; i < subjects->all->len; i++) {
		struct subject *subject = subject_at(subjects, i);

		subject->target = NULL;
		if (is_guest(subject) && !subject->is_gone)
			g_hash_table_insert(subjects->by_domid,
					    GUINT_TO_POINTER(subject->domain->domid), subject);
	}
	for (size_t i = 0; i < subjects->all->len; i++)
		if (subject_at(subjects, i)->devices && !subject_at(subjects, i)->is_gone)
			index_devices(subjects, subject_at(subjects, i));
}

static void unlink_guest(struct subjects *subjects, struct subject *subject)
{
	if (is_own_domain(subjects, subject))
		g_clear_pointer(&subjects->own_agent, own_agent_stop);
	g_clear_pointer(&subject->link, guest_link_destroy);
}

static void remove_subject(struct subjects *subjects, size_t index)
{
	struct subject *subject = g_ptr_array_remove_index(subjects->all, index);

	unlink_guest(subjects, subject);
	g_clear_pointer(&subject->inspection, inspection_destroy);
	g_hash_table_remove(subjects->by_key, GUINT_TO_POINTER(subject->domain->key));
	devices_unref(subject->devices);
	scheduling_clear(&subject->scheduling);
	domain_destroy(subject->domain);
	g_free(subject);
}

void subjects_note_gone(struct subjects *subjects, struct subject *subject)
{
	subject->is_gone = subject->is_named = true;
	symbol_watch_end(subjects->watch, subject->domain->key);
	subjects->platform->forget_name(subjects->platform, subject->domain->domid);
	subjects->is_swept = false;
	index_guests(subjects);
}

void subjects_empty(struct subjects *subjects)
{
	for (size_t i = subjects->all->len; i--;) {
		subjects_note_gone(subjects, subject_at(subjects, i));
		remove_subject(subjects, i);
	}
}

void subjects_deinit(struct subjects *subjects)
{
	symbol_watch_destroy(subjects->watch);
	g_hash_table_unref(subjects->by_helper);
	g_hash_table_unref(subjects->by_domid);
	g_hash_table_unref(subjects->by_key);
	g_ptr_array_unref(subjects->all);
}

static void follow_name(struct subjects *subjects, struct subject *subject)
{
	g_autofree char *name = NULL;

	if (subject->is_gone || !is_guest(subject) ||
	    !subjects->platform->find_name(subjects->platform, subject->domain->domid, &name) ||
	    (subject->is_named && (!name || !strcmp(name, subject->domain->name))))
		return;
	if (name) {
		g_free(subject->domain->name);
		subject->domain->name = g_steal_pointer(&name);
	}
	subject->is_named = true;
	subject->renamings++;
	subjects->version++;
}

/* Our own domain has no front ends, and what it is blocked on is not known. */
static void follow_devices(struct subjects *subjects, struct subject *subject)
{
	struct devices *before = subject->devices;

	if (subject->is_gone || !is_guest(subject) || is_own_domain(subjects, subject))
		return;
	subject->devices =
		subjects->platform->find_devices(subjects->platform, subject->domain->domid);
	subject->are_rings_set &= subject->devices == before;
	devices_unref(before);
}

static void add_subjects(struct subjects *subjects, GPtrArray *new_domains)
{
	for (size_t i = 0; i < new_domains->len; i++) {
		struct subject *subject = g_new0(struct subject, 1);

		subject->domain = g_steal_pointer(&new_domains->pdata[i]);
		subject->is_named = !is_guest(subject);
		subject->had_room = -1;
		g_ptr_array_add(subjects->all, subject);
		g_hash_table_insert(subjects->by_key, GUINT_TO_POINTER(subject->domain->key),
				    subject);
		subjects->version++;
	}
	g_ptr_array_set_size(new_domains, 0);
}

static void show_to_inspections(struct subjects *subjects, const struct batch *batch)
{
	for (size_t i = 0; i < subjects->all->len; i++) {
		const struct subject *subject = subject_at(subjects, i);

		if (subject->inspection)
			inspection_see(subject->inspection, batch,
				       subject->needs.has_inspected_stacks, subject->needs.sysroot);
	}
}

void subjects_take_news(struct subjects *subjects, struct batch *batch)
{
	if (batch->new_domains->len) {
		add_subjects(subjects, batch->new_domains);
		subjects_follow_store(subjects);
	}
	show_to_inspections(subjects, batch);
	for (size_t i = 0; i < batch->scheduling_changes->len; i++) {
		struct scheduling_change *change =
			&g_array_index(batch->scheduling_changes, struct scheduling_change, i);
		struct subject *subject = find_subject(subjects, change->key);

		if (!subject)
			continue;
		scheduling_clear(&subject->scheduling);
		subject->scheduling = scheduling_copy(&change->scheduling);
	}
}

GPtrArray *subjects_list_guests(const struct subjects *subjects)
{
	GPtrArray *domains = g_ptr_array_new();

	for (size_t i = 0; i < subjects->all->len; i++)
		if (is_guest(subject_at(subjects, i)) && !subject_at(subjects, i)->is_gone)
			g_ptr_array_add(domains, subject_at(subjects, i)->domain);
	return domains;
}

void subjects_follow_store(struct subjects *subjects)
{
	/* Recordings wait for the names, so the names are requested before the devices. */
	for (size_t i = 0; i < subjects->all->len; i++)
		follow_name(subjects, subject_at(subjects, i));
	for (size_t i = 0; i < subjects->all->len; i++)
		follow_devices(subjects, subject_at(subjects, i));
	index_guests(subjects);
}

bool subjects_are_named(const struct subjects *subjects)
{
	for (size_t i = 0; i < subjects->all->len; i++)
		if (!subject_at(subjects, i)->is_named)
			return false;
	return true;
}

static void link_guest(struct subjects *subjects, struct subject *subject, struct backend *backend,
		       struct xenoprof2_terms terms, uint64_t now_ns)
{
	const struct needs *needs = &subject->needs;
	bool is_new = false;

	if (subject->link && !needs->is_awaited &&
	    (!needs->is_invited || guest_link_is_spent(subject->link, needs->invited_ns)))
		unlink_guest(subjects, subject);
	if (!subject->link && needs->is_invited && !subject->is_gone) {
		subject->link = guest_link_create(backend, subject->domain,
						  is_own_domain(subjects, subject), now_ns);
		is_new = true;
	}
	if (!subject->link)
		return;

	terms.flags = XENOPROF2_TERMS_SET;
	if (!needs->is_invited || guest_link_is_stopped(subject->link))
		terms.flags |= XENOPROF2_TERMS_STOPPED;
	terms.flags |= (needs->wants_rules ? XENOPROF2_TERMS_STACKS : 0) |
		       (needs->wants_kernel ? XENOPROF2_TERMS_KERNEL : 0) |
		       (needs->is_urgent ? XENOPROF2_TERMS_URGENT : 0) |
		       (needs->is_watched ? XENOPROF2_TERMS_LIVE : 0);
	guest_link_offer(subject->link, &terms, needs->may_keep_samples);
	if (is_new && is_own_domain(subjects, subject) && backend->ops->has_agents &&
	    subjects->platform->has_driver(subjects->platform))
		subjects->own_agent = own_agent_start();
}

static void inspect_guest(struct subjects *subjects, struct subject *subject,
			  struct backend *backend)
{
	const struct needs *needs = &subject->needs;

	if (subject->inspection &&
	    (!needs->is_inspected ||
	     inspection_is_spent(subject->inspection, &needs->inspected_kernel,
				 needs->inspected_ns)))
		g_clear_pointer(&subject->inspection, inspection_destroy);
	if (!subject->inspection && needs->is_inspected && !subject->is_gone)
		subject->inspection = inspection_create(subjects->platform, backend,
							subject->domain, &needs->inspected_kernel,
							symbol_watch_fd(subjects->watch));
}

static void set_rings(struct subject *subject, struct backend *backend)
{
	if (!subject->devices || subject->are_rings_set || !backend->ops->set_device_rings)
		return;
	backend->ops->set_device_rings(backend, subject->domain->key, subject->devices->rings);
	subject->are_rings_set = true;
}

void subjects_meet_needs(struct subjects *subjects, struct backend *backend,
			 struct xenoprof2_terms terms, uint64_t now_ns)
{
	for (size_t i = subjects->all->len; i--;) {
		struct subject *subject = subject_at(subjects, i);

		if (subject->is_gone && !subject->users) {
			remove_subject(subjects, i);
			continue;
		}
		link_guest(subjects, subject, backend, terms, now_ns);
		inspect_guest(subjects, subject, backend);
		set_rings(subject, backend);
	}
	if (!subjects->is_swept) {
		g_autoptr(GPtrArray) guests = subjects_list_guests(subjects);

		symbol_watch_sweep(subjects->watch, guests);
		subjects->is_swept = true;
	}
}

bool subjects_hear_providers(struct subjects *subjects, uint64_t now_ns)
{
	bool has_more = false;

	for (size_t i = 0; i < subjects->all->len; i++) {
		const struct subject *subject = subject_at(subjects, i);

		if (subject->link)
			has_more |= guest_link_hear(subject->link, now_ns);
		if (subject->inspection)
			inspection_take_news(subject->inspection, now_ns);
	}
	return has_more;
}

bool subjects_await_own_agent(const struct subjects *subjects)
{
	g_autofree char *trouble =
		subjects->own_agent ? own_agent_trouble(subjects->own_agent) : NULL;

	for (size_t i = 0; subjects->own_agent && !trouble && i < subjects->all->len; i++)
		if (is_own_domain(subjects, subject_at(subjects, i)))
			return guest_link_awaits_progress(subject_at(subjects, i)->link);
	return false;
}

void subjects_step_own_agent(struct subjects *subjects, bool is_urgent, uint64_t now_ns)
{
	if (!subjects->own_agent)
		return;
	for (size_t i = 0; i < subjects->all->len; i++)
		is_urgent |= subject_at(subjects, i)->needs.is_urgent;
	if (!is_urgent && !subjects->has_own_samples &&
	    now_ns < subjects->own_step_ns + MAX_STEP_NS)
		return;
	subjects->has_own_samples = false;
	subjects->own_step_ns = now_ns;
	own_agent_step(subjects->own_agent);
}

char *subject_trouble(const struct subjects *subjects, const struct subject *subject)
{
	g_autofree char *reason = NULL;

	if (subjects->own_agent && is_own_domain(subjects, subject))
		reason = own_agent_trouble(subjects->own_agent);
	return subject->link ? guest_link_trouble(subject->link, reason) : NULL;
}
