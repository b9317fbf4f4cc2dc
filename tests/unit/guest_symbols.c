// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading symbols from a well-behaved guest, and from a malicious one. */
#include <criterion/criterion.h>
#include <elf.h>

#include "fake_guest.h"

static struct fake_guest *guest;
static GQueue known_kernels;
static struct guest_kernel kernel;
static struct kernel_facts facts;
static GHashTable *loaded;
static GError *error;

static void set_up(void)
{
	guest = fake_guest_create();
	loaded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				       (GDestroyNotify)g_ptr_array_unref);
}

static void tear_down(void)
{
	g_clear_error(&error);
	g_hash_table_unref(loaded);
	kernel_facts_clear(&facts);
	fake_guest_destroy(guest);
	known_kernels_clear(&known_kernels);
}

TestSuite(guest, .init = set_up, .fini = tear_down);

static bool find_kernel_in(struct guest_memory *memory)
{
	g_autoptr(SymbolFile) file = NULL;

	g_clear_error(&error);
	kernel_facts_clear(&facts);
	file = find_guest_kernel(&known_kernels, memory, &kernel, &facts, &error);
	cr_assert_leq(guest->frames_read, GUEST_KERNEL_MAX_PAGES);
	return file;
}

static bool find_kernel(void)
{
	return find_kernel_in(fake_guest_memory(guest, GUEST_KERNEL_MAX_PAGES));
}

static bool read_modules(void)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	bool ok;

	g_clear_error(&error);
	g_hash_table_remove_all(loaded);
	ok = guest_modules_read(&kernel, &(struct module_layout){},
				fake_guest_memory(guest, GUEST_MODULES_MAX_PAGES), known, loaded,
				&error);
	cr_assert_leq(guest->frames_read, GUEST_MODULES_MAX_PAGES);
	return ok;
}

static const char *name_at(uint64_t address)
{
	g_autoptr(GList) lists = g_hash_table_get_values(loaded);

	for (const GList *item = lists; item; item = item->next) {
		struct location location = locate(item->data, address, 0);

		if (location.symbol)
			return symtab_name(location.image->table, location.symbol);
	}
	return "";
}

Test(guest, a_slid_kernel_and_its_modules_are_found)
{
	fake_load_module(guest, 0);
	fake_load_module(guest, 1);
	cr_assert(find_kernel() && read_modules());
	cr_assert_eq(facts.text_start, FAKE_TEXT);
	cr_assert_eq(g_hash_table_size(loaded), 2);
	cr_assert_str_eq(name_at(0xffffffffc000100f), "poll");
	cr_assert_str_eq(name_at(0xffffffffc0001010), "");
}

static struct symbol_file *find_kernel_file(void)
{
	kernel_facts_clear(&facts);
	return find_guest_kernel(&known_kernels, fake_guest_memory(guest, GUEST_KERNEL_MAX_PAGES),
				 &kernel, &facts, NULL);
}

static void *in_tables(const void *pattern, size_t size)
{
	return memmem(fake_at(guest, FAKE_TABLES), GUEST_PAGE_SIZE, pattern, size);
}

/* Moves the kernel as KASLR would, but leaves the pointers in its data unchanged. */
static void slide_by_a_large_page(uint64_t *base)
{
	uint64_t *entries = fake_table(guest, 5);

	memmove(entries + 1, entries, 511 * sizeof(*entries));
	*base += 2 << 20;
}

Test(guest, one_kernel_in_many_guests_is_decoded_once_whatever_their_slides)
{
	uint64_t *base = in_tables(&(uint64_t){ FAKE_TEXT }, 8);
	g_autoptr(SymbolFile) first = find_kernel_file();
	uint64_t frames_at_first = guest->frames_read;

	for (uint64_t slide = 0; slide < 64 << 20; slide += 2 << 20) {
		g_autoptr(SymbolFile) file = find_kernel_file();
		g_autoptr(Image) image = place_file(file, &facts, (struct placement){}, NULL);

		cr_assert_eq(file, first);
		cr_assert_lt(guest->frames_read, frames_at_first / 10);
		cr_assert_eq(image->table, first->table);
		cr_assert_eq(image->base, FAKE_TEXT + slide);
		cr_assert_eq(image->slide, FAKE_TEXT + slide - 0xffffffff81000000);
		cr_assert_eq(kernel.modules, FAKE_MODULE_LIST + slide);
		cr_assert(guest_kernel_is_there(&guest->memory, &kernel));
		slide_by_a_large_page(base);
	}
}

Test(guest, a_guest_cannot_plant_names_for_another)
{
	char *name = in_tables("alpha", 5);

	for (char letter = 'z'; letter >= 'a'; letter--) {
		g_autoptr(SymbolFile) file = (*name = letter, find_kernel_file());

		cr_assert_eq(*symbol_list_at(file->list, 1)->name, letter);
		cr_assert_leq(known_kernels.length, 8);
	}
}

Test(guest, a_kernel_that_has_been_replaced_is_noticed)
{
	cr_assert(find_kernel() && guest_kernel_is_there(&guest->memory, &kernel));
	memset(fake_at(guest, FAKE_TABLES), 0x90, GUEST_PAGE_SIZE);
	cr_assert_not(guest_kernel_is_there(&guest->memory, &kernel));
}

Test(guest, a_vcpu_in_user_mode_with_isolated_tables_still_leads_to_the_kernel)
{
	struct guest_memory *memory = fake_guest_memory(guest, GUEST_KERNEL_MAX_PAGES);

	fake_table(guest, FAKE_ROOT)[0] = 1ULL << 63 | 0x9001;
	fake_table(guest, FAKE_ROOT + 1)[0] = 0x9001;
	guest_set_root(memory, FAKE_ROOT + 1, true);
	cr_assert(find_kernel_in(memory));

	/* Two tables that only happen to be neighbours are no pair. */
	fake_table(guest, FAKE_ROOT + 1)[0] = 0xa001;
	guest_set_root(memory, FAKE_ROOT + 1, true);
	cr_assert_not(find_kernel_in(memory));
}

Test(guest, five_levels_of_tables)
{
	struct guest_memory *memory = fake_guest_memory(guest, GUEST_KERNEL_MAX_PAGES);

	fake_table(guest, 8)[511] = FAKE_ROOT << 12 | 1;
	memory->root = 8;
	memory->levels = 5;
	cr_assert(find_kernel_in(memory));
}

Test(guest, tables_that_point_at_themselves_end_the_search)
{
	for (int i = 0; i < 512; i++)
		fake_table(guest, FAKE_ROOT)[i] = FAKE_ROOT << 12 | 1;
	cr_assert_not(find_kernel());
}

Test(guest, a_count_at_every_place_does_not_make_the_search_quadratic)
{
	/* Each word reads as a count of 65,793, and as names of one letter. */
	uint32_t *words = fake_at(guest, FAKE_TEXT);
	uint8_t *first_token = fake_at(guest, FAKE_TABLES + 80);

	for (size_t i = 0; i < (FAKE_TABLES - FAKE_TEXT) / 4 + 4; i++)
		words[i] = i % 1024 ? 0x01010101 : 0x00010101;
	first_token[2] = 't';
	cr_assert_not(find_kernel());
	cr_assert(strstr(error->message, "damaged"));
}

Test(guest, a_list_of_modules_that_loops_or_is_too_long_is_refused)
{
	struct fake_module *last = fake_load_module(guest, 0);

	cr_assert(find_kernel());
	for (unsigned int n = 1; n <= MAX_MODULES; n++)
		fake_load_module(guest, n);
	cr_assert_not(read_modules());

	last->next = *(uint64_t *)fake_at(guest, FAKE_MODULE_LIST) =
		FAKE_FREE + offsetof(struct fake_module, next);
	cr_assert_not(read_modules());
	cr_assert(strstr(error->message, "no end"));
}

Test(guest, huge_symbol_tables_are_cut_off)
{
	const uint64_t table = FAKE_FREE + (1 << 20), strings = FAKE_FREE + (5 << 20);

	memset(fake_at(guest, strings), 'x', 1 << 20);
	for (unsigned int i = 0; i < 100000; i++)
		((Elf64_Sym *)fake_at(guest, table))[i] =
			(Elf64_Sym){ .st_name = i, .st_value = 0x1000 + i };
	for (unsigned int n = 0; n < 1000; n++) {
		struct fake_module *module = fake_load_module(guest, n);

		module->base = 0x1000;
		module->text_size = 1 << 20;
		module->symtab = table;
		module->num_symtab = n % 2 ? UINT32_MAX : 100000;
		module->strtab = strings;
	}
	cr_assert(find_kernel());
	cr_assert_not(read_modules());
	cr_assert_lt(g_hash_table_size(loaded), 20);
}

/* The test fails through the sanitizers, or the limits on the pages that are read. */
Test(guest, garbage_anywhere_does_no_harm)
{
	const uint64_t places[] = { FAKE_TABLES, FAKE_TABLES + 1024, FAKE_BTF, FAKE_BTF + 200,
				    FAKE_FREE };
	g_autoptr(GRand) random = g_rand_new_with_seed(7);
	int refused = 0;

	fake_load_module(guest, 0);
	cr_assert(find_kernel());
	for (int round = 0; round < 3000; round++) {
		uint64_t place = places[round % G_N_ELEMENTS(places)];
		uint8_t *byte = fake_at(guest, place + g_rand_int_range(random, 0, 200)),
			was = *byte;

		if (place < FAKE_BTF && round > 200)
			continue;
		*byte = g_rand_int(random);
		refused += place < FAKE_BTF ? !find_kernel() : !read_modules();
		*byte = was;
		if (place < FAKE_BTF)
			cr_assert(find_kernel());
	}
	cr_assert_gt(refused, 100);
}
