// SPDX-License-Identifier: GPL-2.0-or-later
#include "oprofile/images.h"

#include "account/names.h"

#define LINUX_PROCESS_NAME_MAX 15

struct word {
	const char *name;
	unsigned int bits;
};

static bool parse_words(const char *option, const char *list, const struct word *words,
			const char *choices, unsigned int *bits_ret, GError **error)
{
	g_auto(GStrv) given = g_strsplit(*list ? list : " ", ",", -1);

	*bits_ret = 0;
	for (char **name = given; *name; name++) {
		const struct word *word = words;

		g_strstrip(*name);
		while (word->name && g_ascii_strcasecmp(*name, word->name))
			word++;
		if (!word->name)
			return fail_usage(error, "%s knows no \"%s\"; choose from %s", option,
					  *name, choices);
		*bits_ret |= word->bits;
	}
	return true;
}

bool op_parse_separation(const char *list, unsigned int *bits_ret, GError **error)
{
	static const struct word words[] = {
		{ "none", 0 },
		{ "lib", SEPARATE_LIB },
		{ "library", SEPARATE_LIB },
		{ "kernel", SEPARATE_LIB | SEPARATE_KERNEL },
		{ "thread", SEPARATE_TID | SEPARATE_TGID },
		{ "cpu", SEPARATE_CPU },
		{ "all",
		  SEPARATE_LIB | SEPARATE_KERNEL | SEPARATE_TID | SEPARATE_TGID | SEPARATE_CPU },
		{},
	};

	return parse_words("--separate", list, words, "none, lib, kernel, thread, cpu and all",
			   bits_ret, error);
}

bool op_parse_merging(const char *list, unsigned int *bits_ret, GError **error)
{
	static const struct word words[] = {
		{ "lib", SEPARATE_LIB | SEPARATE_KERNEL },
		{ "cpu", SEPARATE_CPU },
		{ "tid", SEPARATE_TID },
		{ "tgid", SEPARATE_TID | SEPARATE_TGID },
		{ "unitmask", SEPARATE_UNIT_MASK },
		{ "all", UINT_MAX },
		{},
	};

	return parse_words("--merge", list, words, "cpu, lib, tid, tgid, unitmask and all",
			   bits_ret, error);
}

bool op_runs_program(const char *process, const char *file)
{
	return !strncmp(process, file, LINUX_PROCESS_NAME_MAX);
}

uint64_t op_file_address(const struct image *image, uint64_t address)
{
	if (!image)
		return address;
	return address - (image->kind == IMAGE_MODULE ? image->start : image->slide);
}

static const char *host_image(const struct session *session, const struct domain *domain,
			      enum mode mode, const struct image *image)
{
	if (image)
		return image->name;
	if (mode == MODE_XEN && is_from_perf(&session->info))
		return hypervisor_names(&session->info)->mode;
	if (mode == MODE_XEN)
		return main_image(session->xen->images) ? "xen-unknown" : "no-xen";
	if (mode == MODE_KERNEL)
		return main_image(domain->images) ? "vmlinux-unknown" : "no-vmlinux";
	return "domain0-apps";
}

static bool is_kernel_text(const struct domain *domain, struct location location)
{
	if (location.image)
		return location.image->kind == IMAGE_MAIN;
	return domain->facts.text_end ? location.is_kernel_text : !main_image(domain->images);
}

static const char *guest_part(const struct session *session, const struct domain *domain,
			      enum mode mode, struct location location)
{
	if (mode == MODE_XEN && is_from_perf(&session->info))
		return hypervisor_names(&session->info)->mode;
	if (mode == MODE_XEN)
		return location.image || !main_image(session->xen->images) ? "xen" : "xen-unknown";
	if (mode == MODE_KERNEL)
		return is_kernel_text(domain, location) ? "kernel" : "modules";
	return "apps";
}

struct op_image op_image_of(const struct session *session, const struct domain *domain,
			    const char *process, enum mode mode, struct location location,
			    unsigned int separation)
{
	const struct image *source = location.image;
	struct op_image image = { .source = source };
	bool is_guest = domain->domid && domain->domid != IDLE_DOMID;
	bool is_program = source && source->kind == IMAGE_PROGRAM;

	if (mode == MODE_IDLE)
		image.app = g_strdup("xen-idle");
	else if (mode == MODE_UNSEEN)
		image.app = g_strdup_printf("domain%" PRIu32 "-unseen", domain->domid);
	else if (is_guest)
		image.app = g_strdup_printf("domain%" PRIu32 "-%s", domain->domid,
					    guest_part(session, domain, mode, location));
	else
		image.app = g_strdup(host_image(session, domain, mode, source));

	/*
	 * A guest names its own programs, so they are listed under an app name that it cannot
	 * choose.
	 */
	image.name = g_strdup(is_program ? source->name : image.app);
	if (source)
		image.path = is_program ? source->path : source->file;

	if (process && mode < MODE_IDLE &&
	    separation & (mode == MODE_USER ? SEPARATE_LIB : SEPARATE_KERNEL)) {
		image.process = process;
		image.is_dependent = !is_program || !op_runs_program(process, source->name);
		g_free(image.app);
		image.app = is_guest ? g_strdup_printf("domain%" PRIu32 "-apps/%s", domain->domid,
						       process) :
				       g_strdup(process);
	}
	return image;
}

void op_image_clear(struct op_image *image)
{
	g_free(image->name);
	g_free(image->app);
}
