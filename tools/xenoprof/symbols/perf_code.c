// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/perf_code.h"

#include "arch/architecture.h"
#include "symbols/segments.h"

bool anchor_at_stext(struct kernel_facts *facts, const struct symbol_file *file, GError **error)
{
	const struct linux_layout *layout = &likely_architecture(facts->text_start)->linux_image;
	uint64_t text = symbol_list_address(file->list, "_text");
	uint64_t stext = symbol_list_address(file->list, "_stext");

	if (g_strcmp0(facts->found_by, PERF_TEXT_ANCHOR) || !stext)
		return true;
	/* Where the two are usually equal, they are if that gives a possible slide. */
	if (!text && (layout->stext_offset || (facts->text_start - stext) % layout->alignment))
		return fail(error,
			    "%s lacks _text, by which perf placed the kernel; name its whole map",
			    file->path);
	facts->text_start += text ? stext - text : 0;
	g_free(facts->found_by);
	facts->found_by = g_strdup(PERF_STEXT_ANCHOR);
	return true;
}

void name_bare_modules(GPtrArray *images, const struct symbol_file *file,
		       const struct kernel_facts *facts, struct placement how)
{
	g_autoptr(GPtrArray) listed = NULL;

	if (!is_of_this_boot(file, facts))
		return;
	how.is_live = false;
	listed = listed_modules(file, how);
	for (size_t i = 0; i < images->len; i++) {
		struct image *bare = images->pdata[i];

		for (size_t j = 0;
		     bare->kind == IMAGE_MODULE && !bare->table->count && j < listed->len; j++) {
			struct image *named = listed->pdata[j];

			if (named->start != bare->start || strcmp(named->name, bare->name))
				continue;
			named->from_ns = bare->from_ns;
			named->until_ns = bare->until_ns;
			named->build_id = named->build_id ?: g_strdup(bare->build_id);
			images->pdata[i] = image_ref(named);
			image_unref(bare);
			break;
		}
	}
}

bool place_by_offset(struct image *program, const struct symbol_file *file)
{
	g_autoptr(Elf) elf = file->elf ? open_elf(file->elf, NULL) : NULL;
	const struct code_segments code = find_code_segments(elf);

	for (size_t i = 0; i < code.count; i++) {
		uint64_t slide = code.at[i].p_offset - code.at[i].p_vaddr;

		if (i && slide != program->slide)
			return false;
		program->slide = slide;
	}
	return code.count;
}

void add_symbols_of_file(struct image *program, const struct symbol_file *file,
			 const char *found_by)
{
	g_autoptr(Symtab) both = NULL;
	uint64_t base;
	struct symtab *table = symbol_file_table(file, &base);

	/* A debug file has no PLT stubs. */
	base += is_by_offset(program) ? program->slide : 0;
	both = symtab_overlay(table, base, program->table, program->base, &base);
	program_set_symbols(program, both, base, !file->is_stripped);
	g_free(program->file);
	g_free(program->found_by);
	program->file = g_strdup(file->path);
	program->found_by = g_strdup(found_by);
	program->verified = program->build_id;
}
