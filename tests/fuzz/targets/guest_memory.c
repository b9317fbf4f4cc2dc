// SPDX-License-Identifier: GPL-2.0-or-later
/* A sound guest, in which the input overwrites page tables, kallsyms, BTF, modules and ORC. */
#include "../../unit/fake_guest.h"
#include "../fuzz.h"
#include "unwind/orc.h"

/* Enough for the sound guest.  The real allowance would only make each run slower. */
#define MAX_PAGES 1200

static void read_guest(struct fake_guest *guest, GQueue *known_kernels)
{
	g_autoptr(GHashTable) none = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) loaded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							     (GDestroyNotify)g_ptr_array_unref);
	struct kernel_facts facts = {};
	struct guest_kernel kernel;
	g_autoptr(SymbolFile) file = find_guest_kernel(
		known_kernels, fake_guest_memory(guest, MAX_PAGES), &kernel, &facts, NULL);

	g_assert(guest->frames_read <= MAX_PAGES);
	if (file) {
		g_autoptr(Image) image =
			place_file(file, &facts, (struct placement){ .force = true }, NULL);

		guest_modules_read(&kernel, &(struct module_layout){},
				   fake_guest_memory(guest, MAX_PAGES), none, loaded, NULL);
		image->orc = (struct orc_place){ FAKE_FREE + 1024, FAKE_FREE + 1536, 64 };
		orc_from_memory(image, fake_guest_memory(guest, MAX_PAGES));
	}
	kernel_facts_clear(&facts);
}

static struct fake_guest *sound_guest(GQueue *known_kernels)
{
	static struct fake_guest *guest;

	if (!guest) {
		guest = fake_guest_create();
		fake_load_module(guest, 0);
		fake_load_module(guest, 1);
	}

	/* So that tables which are left alone need not be searched for again. */
	if (!known_kernels->length)
		read_guest(guest, known_kernels);
	return guest;
}

void fuzz(struct cursor input)
{
	static GQueue known_kernels;
	struct fake_guest *guest = sound_guest(&known_kernels);
	uint8_t *pages[] = { fake_at(guest, FAKE_TABLES),
			     fake_at(guest, FAKE_BTF),
			     fake_at(guest, FAKE_MODULE_LIST),
			     fake_at(guest, FAKE_FREE),
			     (uint8_t *)fake_table(guest, FAKE_ROOT),
			     (uint8_t *)fake_table(guest, 5) };
	uint8_t saved[G_N_ELEMENTS(pages)][GUEST_PAGE_SIZE];

	for (size_t i = 0; i < G_N_ELEMENTS(pages); i++)
		memcpy(saved[i], pages[i], GUEST_PAGE_SIZE);
	while (cursor_left(&input)) {
		uint8_t *page = pages[cursor_uint(&input, 1) % G_N_ELEMENTS(pages)];
		size_t offset = cursor_uint(&input, 2) % GUEST_PAGE_SIZE;
		size_t size = cursor_uint(&input, 1);
		struct cursor bytes = cursor_take(&input, MIN(size, GUEST_PAGE_SIZE - offset));

		memcpy(page + offset, bytes.next, cursor_left(&bytes));
	}

	read_guest(guest, &known_kernels);
	for (size_t i = 0; i < G_N_ELEMENTS(pages); i++)
		memcpy(pages[i], saved[i], GUEST_PAGE_SIZE);
}
