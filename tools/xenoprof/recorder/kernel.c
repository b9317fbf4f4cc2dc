// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/kernel.h"

#include "arch/native.h"
static void note_change(struct kernel *kernel)
{
	static uint64_t last_version;

	kernel->version = ++last_version;
}

void kernel_init(struct kernel *kernel)
{
	*kernel = (struct kernel){ .images = image_list_create() };
	note_change(kernel);
}

void kernel_deinit(struct kernel *kernel)
{
	kernel_facts_clear(&kernel->facts);
	g_clear_pointer(&kernel->note, g_free);
	g_clear_pointer(&kernel->images, g_ptr_array_unref);
}

void kernel_facts_copy(struct kernel_facts *to, const struct kernel_facts *from)
{
	*to = *from;
	to->build_id = g_strdup(from->build_id);
	to->release = g_strdup(from->release);
	to->found_by = g_strdup(from->found_by);
}

void kernel_set_facts(struct kernel *kernel, const struct kernel_facts *facts)
{
	kernel_facts_clear(&kernel->facts);
	kernel_facts_copy(&kernel->facts, facts);
	kernel->has_facts = true;
	note_change(kernel);
}

void kernel_set_note(struct kernel *kernel, const char *note)
{
	g_free(kernel->note);
	kernel->note = g_strdup(note);
	note_change(kernel);
}

void kernel_add_image(struct kernel *kernel, struct image *image)
{
	g_ptr_array_add(kernel->images, image_ref(image));
	if (image->kind == IMAGE_MAIN)
		kernel->main = image;
	note_change(kernel);
}

void kernel_end_image(struct kernel *kernel, struct image *image, uint64_t time_ns)
{
	image->until_ns = time_ns;
	if (kernel->main == image)
		kernel->main = NULL;
	for (size_t i = kernel->images->len; time_ns > KEEP_NS && i--;)
		if (((const struct image *)kernel->images->pdata[i])->until_ns < time_ns - KEEP_NS)
			g_ptr_array_remove_index(kernel->images, i);
	note_change(kernel);
}

static bool holds(const struct image *image, uint64_t address)
{
	return image && address >= image->start && address < image->end;
}

const struct image *kernel_find_image(const struct kernel *kernel, uint64_t address)
{
	const struct image *image = kernel->main;

	/* Search the newest image first, since it has replaced any image that it overlaps. */
	for (size_t i = kernel->images->len, steps = MAX_MODULES;
	     !holds(image, address) && i && steps; steps--)
		image = kernel->images->pdata[--i];
	return holds(image, address) ? image : NULL;
}

enum code_verdict kernel_find_rule(const struct kernel *kernel, uint64_t address,
				   struct unwind_rule *rule_ret)
{
	const struct image *image = kernel_find_image(kernel, address);

	if (image) {
		*rule_ret = rules_find(image->rules, address - image->rules_base);
		return CODE_KNOWN;
	}

	/* Generated code, such as BPF, lies among the modules. */
	return !kernel->images->len || address >= NATIVE_KERNEL_CODE_START ? CODE_POSSIBLE :
									     CODE_NONE;
}
