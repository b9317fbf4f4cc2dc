/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text that stands for a location: its function, demangled, and its source line. */
#ifndef XENOPROF_ACCOUNT_NAMES_H
#define XENOPROF_ACCOUNT_NAMES_H

#include "session/model.h"
#include "symbols/choices.h"

/* Marks are pseudo-frames that stand for no code.  They use these values in place of a mode. */
#define MODE_CUT_SHORT NR_MODES /* The missing callers of a truncated stack. */
#define MODE_UNSEEN (NR_MODES + 1) /* Measured work that the source cannot sample. */
#define NR_MODES_AND_MARKS (NR_MODES + 2)

/* NULL for a mark. */
static inline const char *mode_name(enum mode mode)
{
	return mode < NR_MODES ? mode_names[mode] : NULL;
}

/* For people to read.  Programs get mode_name(), which is the same for any hypervisor. */
static inline const char *mode_title(const struct session_info *info, enum mode mode)
{
	return mode == MODE_XEN ? hypervisor_names(info)->mode : mode_name(mode);
}

/* The strings that the functions below return are valid until names_destroy(). */
struct names *names_create(const struct session_info *info, const struct symbol_choices *choices);
void names_destroy(struct names *names);

const char *function_name(struct names *names, struct location location);

/* For any mode or mark but MODE_XEN, whose name depends on the session. */
const char *bracketed_mode(enum mode mode);

/* The image's name, or else the mode in brackets. */
const char *image_name(const struct names *names, struct location location, enum mode mode);

/* The function, or else its image in brackets. */
const char *frame_name(struct names *names, struct location location, enum mode mode);

struct line_text {
	const char *place, *inlined; /* As in struct source_line; NULL if unknown. */
};

/* @facts are those of the domain that the image is in. */
struct line_text source_line_of(struct names *names, const struct kernel_facts *facts,
				const struct image *image, uint64_t address);

/* The names of the images for which no DWARF was found, or NULL. */
const char *images_without_lines(const struct names *names);

#endif
