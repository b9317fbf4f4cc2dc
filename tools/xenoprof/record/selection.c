// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/selection.h"

#define NO_UUID "00000000-0000-0000-0000-000000000000"

struct chosen_file {
	const struct domain *domain;
	const struct symbol_file *file;
};

struct selection {
	GPtrArray *present;
	GPtrArray *wanted; /* NULL for all. */
	GArray *files;
};

static bool select_domains(struct selection *selection, char *const *specs, GError **error)
{
	selection->wanted = g_ptr_array_new();
	for (; *specs; specs++) {
		GPtrArray *found = find_domains(selection->present, *specs, "on this host", error);

		if (!found)
			return false;
		g_ptr_array_extend_and_steal(selection->wanted, found);
	}
	return true;
}

static bool select_files(struct selection *selection, const GArray *choices, GError **error)
{
	for (size_t i = 0; i < choices->len; i++) {
		const struct file_choice *choice = &g_array_index(choices, struct file_choice, i);
		g_autoptr(GPtrArray) found = find_domains(
			selection->present, choice->domain,
			"on this host (for one that boots later, give --vmlinux to report)", error);

		if (!found)
			return false;
		if (choice->file->kind == FILE_MODULE)
			return fail_usage(
				error,
				"%s is a module, and those are found while recording; give it to report",
				choice->file->path);
		for (size_t j = 0; j < found->len; j++) {
			struct chosen_file chosen = { found->pdata[j], choice->file };

			g_array_append_val(selection->files, chosen);
		}
	}
	return true;
}

struct selection *selection_create(GPtrArray *present, char *const *specs,
				   const struct symbol_choices *choices, GError **error)
{
	struct selection *selection = g_new0(struct selection, 1);

	selection->present = g_ptr_array_ref(present);
	selection->files = g_array_new(false, false, sizeof(struct chosen_file));
	if ((specs && !select_domains(selection, specs, error)) ||
	    (choices && !select_files(selection, choices->kernels, error)))
		g_clear_pointer(&selection, selection_destroy);
	return selection;
}

void selection_destroy(struct selection *selection)
{
	if (!selection)
		return;
	g_clear_pointer(&selection->wanted, g_ptr_array_unref);
	g_array_unref(selection->files);
	g_ptr_array_unref(selection->present);
	g_free(selection);
}

static bool is_same(const struct domain *named, const struct domain *domain)
{
	return !strcmp(named->name, domain->name) ||
	       (!g_strcmp0(named->uuid, domain->uuid) && strcmp(named->uuid, NO_UUID));
}

bool selection_wants(const struct selection *selection, const struct domain *domain)
{
	if (!selection->wanted || domain->domid == IDLE_DOMID)
		return true;
	for (size_t i = 0; i < selection->wanted->len; i++)
		if (is_same(selection->wanted->pdata[i], domain))
			return true;
	return false;
}

const struct symbol_file *selection_file(const struct selection *selection,
					 const struct domain *domain)
{
	for (size_t i = selection->files->len; i--;) {
		const struct chosen_file *chosen =
			&g_array_index(selection->files, struct chosen_file, i);

		if (is_same(chosen->domain, domain))
			return chosen->file;
	}
	return NULL;
}
