// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/slide_search.h"

#include "arch/architecture.h"
#include "symbols/segments.h"

/* Its modules lie outside its window. */
#define X86_LINUX (x86_64_architecture.linux_image)

#define MAX_ADDRESSES (1 << 16)
#define MAX_DECODED 256
#define MAX_FUNCTION_SIZE (32 << 10)
#define INT3 0xcc

/*
 * About 3 in 10 bytes of code start an instruction, so a wrong slide passes with 16 addresses once
 * in 30,000 tries.  The true one misses only where Linux has patched its code.
 */
#define MIN_DECODED 16
#define PROVEN_SHARE 0.8
#define RIVAL_SHARE 0.65

struct search {
	const struct domain *domain;
	GHashTable *addresses;
	bool is_x86;

	const struct symtab *table;
	uint64_t base;
	uint64_t text_start, text_end, init_start, init_end;
	Elf *elf; /* NULL without code, or a decoder. */
};

static void note_sample(void *context, const struct domain *domain, const struct sample *sample)
{
	struct search *search = context;

	if (domain == search->domain && sample->mode == MODE_KERNEL &&
	    (!search->is_x86 || is_in_window(X86_LINUX.window, sample->ip)) &&
	    g_hash_table_size(search->addresses) < MAX_ADDRESSES)
		g_hash_table_add(search->addresses, GSIZE_TO_POINTER(sample->ip));
}

static bool is_in_code(const struct search *search, uint64_t address)
{
	return (address >= search->text_start && address < search->text_end) ||
	       (address >= search->init_start && address < search->init_end);
}

static size_t count_in_code(const struct search *search, const GList *addresses, uint64_t slide)
{
	size_t count = 0;

	for (; addresses; addresses = addresses->next)
		count += is_in_code(search, GPOINTER_TO_SIZE(addresses->data) - slide);
	return count;
}

static bool starts_instruction(const struct search *search, uint64_t address)
{
	const struct symbol *symbol = symtab_find(search->table, address - search->base);
	uint64_t wanted = symbol ? address - search->base - symbol->offset : UINT64_MAX, at = 0;
	struct cursor code;

	if (wanted > MAX_FUNCTION_SIZE)
		return false;
	code = loaded_bytes(search->elf, search->base + symbol->offset, symbol->size);
	while (at < wanted && at < cursor_left(&code))
		at += x86_instruction_size(cursor_at(code, at));
	/* Each byte of the padding between functions is an instruction, but none of them runs. */
	return at == wanted && at < cursor_left(&code) && cursor_uint_at(code, at, 1) != INT3;
}

static double share_at_instructions(const struct search *search, const GList *addresses,
				    uint64_t slide)
{
	double hits = 0, count = 0;

	for (; addresses && count < MAX_DECODED; addresses = addresses->next, count++)
		hits += starts_instruction(search, GPOINTER_TO_SIZE(addresses->data) - slide);
	return hits / count;
}

enum verdict { SLIDE_UNKNOWN, SLIDE_ASSUMED, SLIDE_PROVEN };

static enum verdict judge(const struct search *search, uint64_t *slide_ret)
{
	g_autoptr(GList) addresses = g_hash_table_get_keys(search->addresses);
	size_t count = g_hash_table_size(search->addresses), nr_fitting = 0;
	bool decodes = search->elf && count >= MIN_DECODED;
	double best = -1, rival = 0;

	*slide_ret = 0;
	/* Elsewhere modules cannot be told apart, but a kernel that moves goes very far. */
	if (!search->is_x86 || !count)
		return !count || count_in_code(search, addresses, 0) ? SLIDE_ASSUMED :
								       SLIDE_UNKNOWN;

	for (uint64_t start = X86_LINUX.window.start; start < X86_LINUX.window.end;
	     start += X86_LINUX.alignment) {
		uint64_t slide = start - (search->text_start & -X86_LINUX.alignment);
		double share;

		if (!is_in_code(search, GPOINTER_TO_SIZE(addresses->data) - slide) ||
		    count_in_code(search, addresses, slide) < count)
			continue;
		nr_fitting++;
		share = decodes ? share_at_instructions(search, addresses, slide) : 0;
		rival = MAX(rival, MIN(share, best));
		if (share > best) {
			best = share;
			*slide_ret = slide;
		}
	}
	if (best >= PROVEN_SHARE && rival < RIVAL_SHARE)
		return SLIDE_PROVEN;
	if (count_in_code(search, addresses, 0) == count) {
		*slide_ret = 0;
		return SLIDE_ASSUMED;
	}
	return nr_fitting == 1 && !decodes ? SLIDE_ASSUMED : SLIDE_UNKNOWN;
}

static void describe_code(struct search *search, const struct symbol_file *file)
{
	search->table = symbol_file_table(file, &search->base);
	search->text_start = symbol_list_address(file->list, "_stext") ?: search->base;
	search->text_end = symbol_list_address(file->list, "_etext") ?:
				   search->base + symtab_span(search->table);
	search->init_start = symbol_list_address(file->list, "_sinittext");
	search->init_end = search->init_start ? symbol_list_address(file->list, "_einittext") : 0;
	search->is_x86 = is_in_window(X86_LINUX.window, search->text_start);
}

bool search_for_slide(struct session *session, struct domain *domain,
		      const struct symbol_file *file)
{
	g_autoptr(GHashTable) addresses = g_hash_table_new(NULL, NULL);
	g_autoptr(Elf) elf =
		file->has_code && x86_instruction_size ? open_elf(file->elf, NULL) : NULL;
	struct search search = { domain, addresses, .elf = elf };
	enum verdict verdict;
	uint64_t slide;

	describe_code(&search, file);
	session_visit(
		session,
		&(struct session_visitor){ .sample = note_sample, .sample_outside = note_sample },
		&search);
	verdict = judge(&search, &slide);

	/* A file without _stext can only be used where it is. */
	if (verdict == SLIDE_UNKNOWN || (slide && !symbol_list_address(file->list, "_stext"))) {
		session_warn(
			session,
			"the samples of %s do not show where KASLR put %s, or it is another kernel, so its names are not used; give the vmlinuz that ran, or a copy of /proc/kallsyms from the same boot",
			domain->name, file->path);
		return false;
	}
	if (verdict == SLIDE_ASSUMED && g_hash_table_size(addresses))
		session_warn(
			session,
			"the KASLR slide of %s is assumed, since its samples fit %s; the names are right if that is the kernel that ran%s",
			domain->name, file->path,
			slide ? "" : ", at the addresses that it had then");
	if (verdict == SLIDE_PROVEN || slide) {
		domain->facts.text_start = search.text_start + slide;
		g_free(domain->facts.found_by);
		domain->facts.found_by =
			g_strdup(verdict == SLIDE_PROVEN ?
					 "the only place that fits the sampled instructions" :
					 "the only place that holds all samples");
	}
	return true;
}
