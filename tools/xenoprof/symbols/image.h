/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A piece of code as it lay in a domain's address space, and where its names came from. */
#ifndef XENOPROF_SYMBOLS_IMAGE_H
#define XENOPROF_SYMBOLS_IMAGE_H

#include "symbols/symtab.h"

#define TIME_FOREVER UINT64_MAX

/* The limits for one domain.  Debian's kernel takes 3 MiB. */
#define MAX_DOMAIN_SYMBOL_BYTES (32 << 20)
#define MAX_MODULES 4096

/* The limits for one domain's programs, and for their symbols and unwinding rules. */
#define MAX_PROGRAMS 50000
#define MAX_GUEST_TABLE_BYTES (128 << 20)

/* For code that is in no file. */
#define VDSO_PATH "[vdso]"
#define ANONYMOUS_PATH "[anon]"

/* The kernel shows shared memory as a file. */
static inline bool is_anonymous_path(const char *path)
{
	return g_str_has_prefix(path, "/memfd:") || !strcmp(path, "/dev/zero");
}

#define FOUND_LIVE "the running system"

enum image_kind {
	IMAGE_MAIN, /* The kernel, or Xen. */
	IMAGE_MODULE,
	IMAGE_PROGRAM, /* Or a library.  It uses its file's addresses, wherever it was mapped. */
};

/* Where a running Linux has its ORC tables. */
struct orc_place {
	uint64_t ips, entries, count;
};

struct image {
	enum image_kind kind;
	char *name;
	struct symtab *table;
	uint64_t base; /* The address of the table's offset 0. */
	uint64_t start, end; /* All of the image's addresses, with a symbol or not. */
	uint64_t from_ns, until_ns; /* When the image may have been loaded. */

	char *file;
	char *found_by;
	char *build_id; /* The file's. */
	bool verified; /* It is known to be what was running. */
	uint64_t slide;
	char *slide_found_by; /* NULL if the slide was not measured. */

	/* Only for programs. */
	/* The path inside the domain, which chose it.  Only ever open it in the sysroot. */
	char *path;
	const char *sysroot; /* Borrowed, or NULL. */
	bool has_all_symbols;
	bool was_hit;

	/* Only while stacks are being recorded. */
	struct orc_place orc;
	GArray *rules; /* For unwinding; or NULL. */
	uint64_t rules_base; /* The address of their offset 0. */

	uint32_t id; /* In the session file that it was read from, or last written to. */
};

/* Takes a reference to @table.  The image spans the table, and all time. */
struct image *image_create(enum image_kind kind, const char *name, struct symtab *table,
			   uint64_t base);
struct image *image_ref(struct image *image);
void image_unref(struct image *image);
typedef struct image Image;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_unref)

/* Takes a reference to @table.  Unless @is_whole, a debug file may have more symbols. */
void program_set_symbols(struct image *program, struct symtab *table, uint64_t base, bool is_whole);

/* With no symbols yet. */
struct image *program_create(const char *path);

/* A list that owns its images.  A domain's list is the only source of names for its code. */
GPtrArray *image_list_create(void);

struct location {
	const struct image *image; /* Or NULL. */
	const struct symbol *symbol; /* Or NULL. */
	uint64_t address; /* As the image has it. */
	bool is_kernel_text; /* It has no image, but lies between the kernel's _stext and _etext. */
};

/* If two images may both have been at an address, it gets a name only if they agree. */
struct location locate(const GPtrArray *images, uint64_t address, uint64_t time_ns);

/* The last main image in the list, or NULL. */
const struct image *main_image(const GPtrArray *images);

/* The last of the sorted @times that is not after @time_ns, or 0. */
static inline uint64_t last_time_by(const GArray *times, uint64_t time_ns)
{
	size_t low = 0, high = times->len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (g_array_index(times, uint64_t, middle) <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? g_array_index(times, uint64_t, low - 1) : 0;
}

#endif
