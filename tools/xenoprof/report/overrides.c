// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/overrides.h"

static bool replace_images(struct domain *domain, const struct symbol_file *file,
			   struct placement how, GError **error)
{
	g_autoptr(GPtrArray) images = place_file(file, &domain->facts, how, error);
	const struct image *old = main_image(domain->images);
	struct image *new;

	if (!images) {
		g_prefix_error(error, "%s: ", domain->name);
		return false;
	}

	/* Modules that were seen during the recording are better than a file's. */
	if (domain->images->len > !!old)
		g_ptr_array_set_size(images, 1);

	new = images->pdata[0];
	if (old) {
		new->from_ns = old->from_ns;
		new->until_ns = old->until_ns;
		g_ptr_array_remove(domain->images, (void *)old);
	}
	g_ptr_array_extend_and_steal(domain->images, g_steal_pointer(&images));
	return true;
}

bool apply_symbol_choices(struct session *session, const struct symbol_choices *choices,
			  GError **error)
{
	struct placement how = { .found_by = "--xen", .force = choices->force };

	if (choices->xen && !replace_images(session->xen, choices->xen, how, error))
		return false;

	how.found_by = "--vmlinux";
	for (size_t i = 0; i < choices->kernels->len; i++) {
		const struct file_choice *choice =
			&g_array_index(choices->kernels, struct file_choice, i);
		g_autoptr(GPtrArray) domains =
			find_domains(session->domains, choice->domain, "in the session", error);

		if (!domains)
			return false;
		for (size_t j = 0; j < domains->len; j++)
			if (!replace_images(domains->pdata[j], choice->file, how, error))
				return false;
	}
	return true;
}
