// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/selection.h"

struct chosen_file {
	const struct domain *domain;
	const struct symbol_file *file; /* NULL for a sysroot. */
	const char *sysroot;
};

struct selection {
	GPtrArray *present;
	GPtrArray *wanted; /* NULL for all. */
	GPtrArray *invited, *inspected;
	GArray *files;
	/* Placeholders for named domains that are absent; NULL if all must exist. */
	GPtrArray *awaited;
};

static GPtrArray *find_named(struct selection *selection, const char *spec, const char *where,
			     GError **error)
{
	GPtrArray *found =
		find_domains(selection->present, spec, where, selection->awaited ? NULL : error);
	struct domain *awaited;

	if (found || !selection->awaited)
		return found;
	awaited = domain_create(0, UNKNOWN_ID, spec);
	awaited->uuid = g_ascii_strdown(spec, -1);
	g_ptr_array_add(selection->awaited, awaited);
	found = g_ptr_array_new();
	g_ptr_array_add(found, awaited);
	return found;
}

static bool select_domains(struct selection *selection, char *const *specs, GPtrArray **chosen,
			   GError **error)
{
	*chosen = g_ptr_array_new();
	for (; specs && *specs; specs++) {
		GPtrArray *found = find_named(selection, *specs, "on this host", error);

		if (!found)
			return false;
		g_ptr_array_extend_and_steal(*chosen, found);
	}
	return true;
}

static bool select_files(struct selection *selection, const GArray *choices, GError **error)
{
	for (size_t i = 0; i < choices->len; i++) {
		const struct file_choice *choice = &g_array_index(choices, struct file_choice, i);
		g_autoptr(GPtrArray) found = find_named(
			selection, choice->domain,
			"on this host (for one that boots later, give --vmlinux to report)", error);

		if (!found)
			return false;
		if (choice->file->kind == FILE_MODULE)
			return fail_usage(
				error,
				"%s is a module, and a recording finds modules by itself; give it to report",
				choice->file->path);
		for (size_t j = 0; j < found->len; j++) {
			struct chosen_file chosen = { found->pdata[j], choice->file, NULL };

			g_array_append_val(selection->files, chosen);
		}
	}
	return true;
}

static bool select_sysroots(struct selection *selection, const GArray *choices, GError **error)
{
	for (size_t i = 0; i < choices->len; i++) {
		const struct sysroot_choice *choice =
			&g_array_index(choices, struct sysroot_choice, i);
		g_autoptr(GPtrArray) found =
			find_named(selection, choice->domain, "on this host", error);

		if (!found)
			return false;
		g_array_append_vals(
			selection->files,
			&(struct chosen_file){ found->pdata[0], NULL, choice->directory }, 1);
	}
	return true;
}

struct selection *selection_create(const GPtrArray *present, const struct request *request,
				   const struct symbol_choices *choices, GError **error)
{
	struct selection *selection = g_new0(struct selection, 1);

	selection->present = domain_list_create();
	for (size_t i = 0; i < present->len; i++) {
		const struct domain *domain = present->pdata[i];
		struct domain *copy = domain_create(0, domain->domid, domain->name);

		copy->uuid = g_strdup(domain->uuid);
		g_ptr_array_add(selection->present, copy);
	}
	selection->awaited = request->flags & REQUEST_AWAITS_DOMAINS ? domain_list_create() : NULL;
	selection->files = g_array_new(false, false, sizeof(struct chosen_file));
	if ((request->domains &&
	     !select_domains(selection, request->domains, &selection->wanted, error)) ||
	    !select_domains(selection, request->active, &selection->invited, error) ||
	    !select_domains(selection, request->inspected, &selection->inspected, error) ||
	    (choices && (!select_files(selection, choices->kernels, error) ||
			 !select_sysroots(selection, choices->sysroots, error))))
		g_clear_pointer(&selection, selection_destroy);
	return selection;
}

void selection_destroy(struct selection *selection)
{
	if (!selection)
		return;
	g_clear_pointer(&selection->wanted, g_ptr_array_unref);
	g_clear_pointer(&selection->invited, g_ptr_array_unref);
	g_clear_pointer(&selection->inspected, g_ptr_array_unref);
	g_array_unref(selection->files);
	g_clear_pointer(&selection->awaited, g_ptr_array_unref);
	g_ptr_array_unref(selection->present);
	g_free(selection);
}

static bool is_same(const struct domain *named, const struct domain *domain)
{
	return !strcmp(named->name, domain->name) || (!named->domid && !domain->domid) ||
	       (has_uuid(domain) && !g_strcmp0(named->uuid, domain->uuid));
}

static void follow(const GPtrArray *stand_ins, const struct domain *domain)
{
	for (size_t i = 0; stand_ins && i < stand_ins->len; i++) {
		struct domain *named = stand_ins->pdata[i];

		if (has_uuid(domain) && !strcmp(named->name, domain->name)) {
			g_free(named->uuid);
			named->uuid = g_strdup(domain->uuid);
		}
	}
}

void selection_follow(struct selection *selection, const struct domain *domain)
{
	follow(selection->present, domain);
	follow(selection->awaited, domain);
}

static bool is_among(const GPtrArray *named, const struct domain *domain)
{
	for (size_t i = 0; i < named->len; i++)
		if (is_same(named->pdata[i], domain))
			return true;
	return false;
}

static void add_absences(GPtrArray *warnings, const GPtrArray *chosen, const GPtrArray *present)
{
	for (size_t i = 0; chosen && i < chosen->len; i++) {
		const struct domain *named = chosen->pdata[i];
		bool is_there = false;

		for (size_t j = 0; j < present->len; j++)
			is_there |= is_same(named, present->pdata[j]);
		if (!is_there)
			g_ptr_array_add(
				warnings,
				g_strdup_printf(
					"no domain %s is on this host now; it is recorded once one has that name or UUID",
					named->name));
	}
}

GPtrArray *selection_absences(const struct selection *selection, const GPtrArray *present)
{
	GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);

	add_absences(warnings, selection->wanted, present);
	add_absences(warnings, selection->invited, present);
	add_absences(warnings, selection->inspected, present);
	add_absences(warnings, selection->awaited, present);
	return warnings;
}

bool selection_invites(const struct selection *selection, const struct domain *domain)
{
	return is_among(selection->invited, domain);
}

bool selection_inspects(const struct selection *selection, const struct domain *domain)
{
	return is_among(selection->inspected, domain);
}

bool selection_wants(const struct selection *selection, const struct domain *domain)
{
	return !selection->wanted || domain->domid == IDLE_DOMID ||
	       is_among(selection->wanted, domain) || selection_invites(selection, domain) ||
	       selection_inspects(selection, domain);
}

static const struct chosen_file *find_choice(const struct selection *selection,
					     const struct domain *domain, bool is_sysroot)
{
	static const struct chosen_file none;

	for (size_t i = selection->files->len; i--;) {
		const struct chosen_file *chosen =
			&g_array_index(selection->files, struct chosen_file, i);

		if (is_same(chosen->domain, domain) && !chosen->file == is_sysroot)
			return chosen;
	}
	return &none;
}

const struct symbol_file *selection_file(const struct selection *selection,
					 const struct domain *domain)
{
	return find_choice(selection, domain, false)->file;
}

const char *selection_sysroot(const struct selection *selection, const struct domain *domain)
{
	return find_choice(selection, domain, true)->sysroot;
}
