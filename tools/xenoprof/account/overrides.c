// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/overrides.h"

#include "account/slide_search.h"
#include "symbols/perf_code.h"

static bool has_modules(const struct domain *domain)
{
	for (size_t i = 0; i < domain->images->len; i++)
		if (((const struct image *)domain->images->pdata[i])->kind == IMAGE_MODULE)
			return true;
	return false;
}

static void replace_image(struct domain *domain, const struct image *old, struct image *new)
{
	if (old) {
		new->from_ns = old->from_ns;
		new->until_ns = old->until_ns;
		g_ptr_array_remove(domain->images, (void *)old);
	}
	g_ptr_array_add(domain->images, new);
}

/* perf knows where a guest's kernel lay only if it could read that guest's kallsyms. */
static bool can_be_placed(struct session *session, struct domain *domain,
			  const struct symbol_file *file)
{
	return !is_from_perf(&session->info) || domain->facts.text_start ||
	       search_for_slide(session, domain, file);
}

static bool use_kernel_file(struct session *session, struct domain *domain,
			    const struct symbol_file *file, struct placement how, GError **error)
{
	const struct image *last = main_image(domain->images);
	struct image *image;

	if (!how.force && !can_be_placed(session, domain, file))
		return true;
	if (!anchor_at_stext(&domain->facts, file, how.force ? NULL : error) && !how.force)
		return false;
	if (!(image = place_file(file, &domain->facts, how, error)))
		return false;

	/* A window has the same kernel again after each gap in its symbols. */
	for (size_t i = domain->images->len; i--;) {
		const struct image *old = domain->images->pdata[i];

		if (old != last && old->kind == IMAGE_MAIN && old->start == last->start &&
		    !g_strcmp0(old->build_id, last->build_id))
			replace_image(domain, old, place_file(file, &domain->facts, how, NULL));
	}
	replace_image(domain, last, image);
	g_clear_pointer(&domain->no_symbols_reason, g_free);

	/* Modules that were seen during the recording are better than a file's. */
	if (!has_modules(domain) && is_of_this_boot(file, &domain->facts))
		g_ptr_array_extend_and_steal(domain->images, listed_modules(file, how));
	else if (is_from_perf(&session->info))
		name_bare_modules(domain->images, file, &domain->facts, how);
	return true;
}

/* Places the file wherever the session has a module of that name, or at the user's address. */
static bool use_module_file(struct domain *domain, const struct file_choice *choice,
			    struct placement how, GError **error)
{
	const struct symbol_file *file = choice->file;
	bool is_placed = false;

	for (size_t i = domain->images->len; i--;) {
		const struct image *old = domain->images->pdata[i];
		struct image *image;

		if (old->kind != IMAGE_MODULE || strcmp(old->name, file->module) ||
		    (choice->address && old->start != choice->address))
			continue;
		image = place_module(file, old->start, old->build_id, how, error);
		if (!image)
			return false;
		replace_image(domain, old, image);
		is_placed = true;
	}

	if (!is_placed && choice->address)
		g_ptr_array_add(domain->images,
				place_module(file, choice->address, NULL, how, NULL));
	else if (!is_placed)
		return fail(
			error,
			"the session does not tell where module %s was loaded; add @ADDRESS, from /proc/modules",
			file->module);
	return true;
}

static bool use_choice(struct session *session, const struct file_choice *choice, bool force,
		       GError **error)
{
	g_autoptr(GPtrArray) domains =
		find_domains(session->domains, choice->domain, "in the session", error);
	const struct placement how = { .found_by = "--vmlinux", .force = force };

	for (size_t i = 0; domains && i < domains->len; i++) {
		struct domain *domain = domains->pdata[i];

		if (!(choice->file->kind == FILE_MODULE ?
			      use_module_file(domain, choice, how, error) :
			      use_kernel_file(session, domain, choice->file, how, error))) {
			g_prefix_error(error, "%s: ", domain->name);
			return false;
		}
	}
	return domains;
}

/* perf's facts are complete only once the file is known. */
static bool prepare_found_kernel(struct session *session, struct domain *domain,
				 struct finder *finder)
{
	const struct wanted_file wanted = { .build_id = domain->facts.build_id,
					    .release = domain->facts.release };
	const struct symbol_file *file = is_from_perf(&session->info) && wanted.build_id ?
						 finder_find(finder, &wanted, NULL) :
						 NULL;

	return !file || (can_be_placed(session, domain, file) &&
			 anchor_at_stext(&domain->facts, file, NULL));
}

static void find_kernel(struct session *session, struct domain *domain, struct finder *finder)
{
	struct image *image = prepare_found_kernel(session, domain, finder) ?
				      find_and_place(finder, &domain->facts) :
				      NULL;
	g_autofree char *places = NULL, *reason = NULL;

	if (image) {
		g_ptr_array_add(domain->images, image);
	} else if (domain->facts.build_id) {
		reason = domain->no_symbols_reason;
		places = finder_describe(finder);
		domain->no_symbols_reason =
			g_strdup_printf("%s%sno file in %s has its build-id", reason ?: "",
					reason ? "; " : "", places);
	}
}

static void find_what_is_missing(struct session *session, struct domain *domain,
				 struct finder *finder)
{
	if (!main_image(domain->images))
		find_kernel(session, domain, finder);

	for (size_t i = domain->images->len; i--;) {
		const struct image *old = domain->images->pdata[i];
		const struct wanted_file wanted = image_file(old, &domain->facts, NEED_SYMBOLS);
		const struct symbol_file *file;
		struct placement how = {};
		struct image *image;

		if (old->kind != IMAGE_MODULE || old->table->count)
			continue;
		file = finder_find(finder, &wanted, &how.found_by);
		if (file && file->kind == FILE_MODULE &&
		    (image = place_module(file, old->start, old->build_id, how, NULL)))
			replace_image(domain, old, image);
	}
}

static void add_program_symbols(const struct session *session, struct image *program,
				enum need need)
{
	const struct wanted_file wanted = image_file(program, &(struct kernel_facts){}, need);
	const char *found_by;
	const struct symbol_file *file = finder_find(session->finder, &wanted, &found_by);

	if (file)
		add_symbols_of_file(program, file, found_by);
}

/* A debug file will not do, since its offsets are not the program's. */
static void place_program(const struct session *session, struct image *program)
{
	struct wanted_file wanted = image_file(program, &(struct kernel_facts){}, NEED_CODE);
	const struct symbol_file *file;
	const char *found_by;

	wanted.trusts_sysroot = !program->build_id;
	wanted.last_seen_at = *program->path == '/' ? program->path : NULL;
	if ((!program->build_id && !program->sysroot) ||
	    !(file = finder_find(session->finder, &wanted, &found_by)) ||
	    (!program->build_id && !file->sysroot) || !place_by_offset(program, file))
		return;
	add_symbols_of_file(program, file, found_by);
	if (!program->build_id)
		finder_warn(
			session->finder,
			"perf recorded no build-ids for some programs, so the files in --sysroot are taken on trust; record with --buildid-mmap");
}

static void find_program_symbols(const struct session *session, struct image *program)
{
	if (is_unplaced(program))
		place_program(session, program);
	if (is_unplaced(program))
		return;
	if (!program->has_all_symbols && (program->sysroot || !program->table->count))
		add_program_symbols(session, program, NEED_CODE);
	if (!program->has_all_symbols)
		add_program_symbols(session, program, NEED_SYMBOLS);
}

static bool use_sysroots(struct session *session, const GArray *choices, GError **error)
{
	for (size_t i = 0; i < choices->len; i++) {
		const struct sysroot_choice *choice =
			&g_array_index(choices, struct sysroot_choice, i);
		g_autoptr(GPtrArray) found =
			find_domains(session->domains, choice->domain, "in the session", error);

		if (!found)
			return false;
		for (size_t j = 0; j < found->len; j++) {
			struct domain *domain = found->pdata[j];

			g_free(domain->sysroot);
			domain->sysroot = g_strdup(choice->directory);
		}
	}
	for (size_t i = 0; i < session->domains->len; i++) {
		const struct domain *domain = session->domains->pdata[i];

		for (size_t j = 0; j < domain->programs->len; j++)
			((struct image *)domain->programs->pdata[j])->sysroot = domain->sysroot;
	}
	return true;
}

bool apply_symbol_choices(struct session *session, const struct symbol_choices *choices,
			  GError **error)
{
	const struct placement how = { .found_by = "--xen", .force = choices->force };

	if (!choices->force && !check_chosen_machines(choices, session->info.arch, error))
		return false;
	if (choices->xen && is_from_perf(&session->info))
		return fail(
			error,
			"this session is of Linux, whose kernel is its hypervisor; give --vmlinux %s=FILE in the place of --xen",
			session_hypervisor(session)->name);
	if (choices->xen && !use_kernel_file(session, session->xen, choices->xen, how, error)) {
		g_prefix_error(error, "Xen: ");
		return false;
	}
	for (size_t i = 0; i < choices->kernels->len; i++)
		if (!use_choice(session, &g_array_index(choices->kernels, struct file_choice, i),
				choices->force, error))
			return false;

	if (is_from_perf(&session->info))
		finder_use_perf_cache(choices->finder);
	find_what_is_missing(session, session->xen, choices->finder);
	for (size_t i = 0; i < session->domains->len; i++)
		find_what_is_missing(session, session->domains->pdata[i], choices->finder);
	session->finder = choices->finder;
	session->on_first_hit = find_program_symbols;
	return use_sysroots(session, choices->sysroots, error);
}

const char *file_options(const struct session *session)
{
	return is_from_perf(&session->info) ? "--symbol-path, --sysroot or --vmlinux" :
					      "--symbol-path, --sysroot, --vmlinux or --xen";
}
