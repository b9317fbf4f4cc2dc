/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From a symbol file to images: is it the kernel that was running, and where did
 * that lie?  Recording and reporting share this.
 */
#ifndef XENOPROF_SYMBOLS_PLACEMENT_H
#define XENOPROF_SYMBOLS_PLACEMENT_H

#include "symbols/finder.h"
#include "symbols/image.h"

/* What was seen of a running kernel, or of Xen.  Each may be unknown: 0 or NULL. */
struct kernel_facts {
	char *build_id;
	char *release;
	uint64_t text_start, text_end; /* _stext and _etext. */
	uint64_t syscall_entry;
	bool is_pv;
	char *found_by;
};

void kernel_facts_clear(struct kernel_facts *facts);

/* From the symbols of what is running. */
void note_text_bounds(struct kernel_facts *facts, const struct symbol_file *file);

/*
 * Refuses a file that is not Xen's (@for_xen) or not a kernel's.  With @force, it refuses only a
 * file that can name no address.
 */
bool check_file_kind(const struct symbol_file *file, bool for_xen, bool force, GError **error);

/* Refuses a file that is not for @machine, which is as uname has it. */
bool check_file_machine(const struct symbol_file *file, const char *machine, GError **error);

struct placement {
	const char *found_by;
	bool is_live; /* The symbols were read from the running kernel itself. */
	bool force; /* Use the symbols even if they belong to another build. */
};

struct image *place_file(const struct symbol_file *file, const struct kernel_facts *facts,
			 struct placement how, GError **error);

/* Looks for a file with the kernel's build-id.  NULL if there is none. */
struct image *find_and_place(struct finder *finder, const struct kernel_facts *facts);

/*
 * @address is where the module's code begins.  @build_id is that of the module that ran, or NULL.
 */
struct image *place_module(const struct symbol_file *file, uint64_t address, const char *build_id,
			   struct placement how, GError **error);

/* The modules in a copy of /proc/kallsyms.  Their addresses hold only for the boot it came from. */
GPtrArray *listed_modules(const struct symbol_file *file, struct placement how);
bool is_of_this_boot(const struct symbol_file *file, const struct kernel_facts *facts);

/* How to ask the finder for the file behind an image.  It borrows from the arguments. */
struct wanted_file image_file(const struct image *image, const struct kernel_facts *facts,
			      enum need need);

/* Subtract this from an address in @image to get the address in @file. */
uint64_t image_bias(const struct image *image, const struct symbol_file *file,
		    const struct kernel_facts *facts);

#endif
