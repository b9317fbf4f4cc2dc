// SPDX-License-Identifier: GPL-2.0-only
/*
 * Spoils what the profiler reads in this guest, for as long as it is loaded.  It
 * claims billions of symbols and ties the list of modules into a loop.  Given
 * rodata_end=ADDRESS, in a PVH guest, it inverts a page of the kallsyms tables instead.
 */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

static unsigned long rodata_end;
module_param(rodata_end, ulong, 0444);

static struct list_head *next_module;
static unsigned int nr_symbols;
static u8 *alias;

static void invert_page(void)
{
	for (size_t i = 0; i < PAGE_SIZE; i++)
		alias[i] ^= 0xff;
}

static int spoil_kallsyms(void)
{
	static const char tokens[] = { '0', 0, '1', 0, '2', 0, '3', 0, '4', 0,
				       '5', 0, '6', 0, '7', 0, '8', 0, '9', 0 };
	const char *at = (const char *)rodata_end - sizeof(tokens);
	struct page *page;

	/* From the end, as other tables have the digits too. */
	while (memcmp(at, tokens, sizeof(tokens)))
		at--;
	page = pfn_to_page(slow_virt_to_phys((void *)(at - 16 * PAGE_SIZE)) >> PAGE_SHIFT);
	alias = vmap(&page, 1, VM_MAP, PAGE_KERNEL);
	if (!alias)
		return -ENOMEM;
	invert_page();
	return 0;
}

static int __init vandal_init(void)
{
	if (rodata_end)
		return spoil_kallsyms();

	nr_symbols = THIS_MODULE->core_kallsyms.num_symtab;
	THIS_MODULE->core_kallsyms.num_symtab = UINT_MAX;
	next_module = THIS_MODULE->list.next;
	THIS_MODULE->list.next = &THIS_MODULE->list;
	return 0;
}

static void __exit vandal_exit(void)
{
	if (rodata_end) {
		invert_page();
		vunmap(alias);
	} else {
		THIS_MODULE->core_kallsyms.num_symtab = nr_symbols;
		THIS_MODULE->list.next = next_module;
	}
}

module_init(vandal_init);
module_exit(vandal_exit);
MODULE_DESCRIPTION("Spoils this guest's symbol tables");
MODULE_LICENSE("GPL");
