/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What OProfile calls the code that a sample lies in: domain1-kernel, xen-unknown and so on. */
#ifndef XENOPROF_OPROFILE_IMAGES_H
#define XENOPROF_OPROFILE_IMAGES_H

#include "session/reader.h"

enum op_separation {
	SEPARATE_LIB = 1 << 0,
	SEPARATE_KERNEL = 1 << 1,
	SEPARATE_TID = 1 << 2,
	SEPARATE_TGID = 1 << 3,
	SEPARATE_CPU = 1 << 4,
	SEPARATE_UNIT_MASK = 1 << 5,
};

/* The lists of --separate and of --merge. */
bool op_parse_separation(const char *list, unsigned int *bits_ret, GError **error);
bool op_parse_merging(const char *list, unsigned int *bits_ret, GError **error);

/* Its names are not escaped. */
struct op_image {
	char *name;
	char *app; /* The application that it is charged to, most often the image itself. */

	/* These are borrowed, and may be NULL. */
	const struct image *source;
	const char *path;
	const char *process; /* Only set if the image is charged to the process. */
	bool is_dependent; /* The image is charged to the process, but is not its main program. */
};

/* @process may be NULL. */
struct op_image op_image_of(const struct session *session, const struct domain *domain,
			    const char *process, enum mode mode, struct location location,
			    unsigned int separation);
void op_image_clear(struct op_image *image);
typedef struct op_image OpImage;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpImage, op_image_clear)

/* Whether @process, which Linux may have truncated, is the name of @file. */
bool op_runs_program(const char *process, const char *file);

/* An address of @image, as nm and objdump show it.  In a module, an offset in its code. */
uint64_t op_file_address(const struct image *image, uint64_t address);

#endif
