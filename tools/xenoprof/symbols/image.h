/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A piece of code as it lay in a domain's address space, and where its names came from. */
#ifndef XENOPROF_SYMBOLS_IMAGE_H
#define XENOPROF_SYMBOLS_IMAGE_H

#include "symbols/symtab.h"

#define TIME_FOREVER UINT64_MAX

/* Of one domain.  Debian's kernel takes 3 MiB. */
#define MAX_DOMAIN_SYMBOL_BYTES (32 << 20)
#define MAX_MODULES 4096

#define FOUND_LIVE "the running system"

enum image_kind {
	IMAGE_MAIN, /* The kernel, or Xen. */
	IMAGE_MODULE,
};

struct image {
	enum image_kind kind;
	char *name;
	struct symtab *table;
	uint64_t base; /* The address of the table's offset 0. */
	uint64_t start, end; /* All that is its own, with a symbol or not. */
	uint64_t from_ns, until_ns; /* When it may have been there. */

	char *file;
	char *found_by;
	char *build_id; /* The file's. */
	bool verified; /* It is known to be what was running. */
	uint64_t slide;
	char *slide_found_by; /* NULL if the slide was not measured. */
};

/* Takes a reference to @table.  The image spans the table, and all time. */
struct image *image_create(enum image_kind kind, const char *name, struct symtab *table,
			   uint64_t base);
void image_destroy(struct image *image);
typedef struct image Image;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_destroy)

/* A list that owns its images.  Each domain has one, and it is all that names its code. */
GPtrArray *image_list_create(void);

struct location {
	const struct image *image; /* Or NULL. */
	const struct symbol *symbol; /* Or NULL. */
};

/* Where two images may both have been at an address, neither names it. */
struct location locate(const GPtrArray *images, uint64_t address, uint64_t time_ns);

/* The last main image in the list, or NULL. */
const struct image *main_image(const GPtrArray *images);

#endif
