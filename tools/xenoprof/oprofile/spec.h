/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile specification: the words, such as image:*.so or cpu:1, that choose samples. */
#ifndef XENOPROF_OPROFILE_SPEC_H
#define XENOPROF_OPROFILE_SPEC_H

#include "oprofile/images.h"
#include "symbols/finder.h"

enum op_tag {
	TAG_ARCHIVE,
	TAG_SESSION,
	TAG_SESSION_EXCLUDE,
	TAG_IMAGE,
	TAG_IMAGE_EXCLUDE,
	TAG_LIB_IMAGE,
	TAG_LIB_IMAGE_EXCLUDE,
	TAG_DOMAIN,
	TAG_EVENT,
	TAG_COUNT, /* This tag and those below take numbers. */
	TAG_UNIT_MASK,
	TAG_CPU,
	TAG_TGID,
	TAG_TID,
	NR_TAGS,
};

extern const char *const op_tag_names[NR_TAGS];

/* All zeros chooses all of the default session. */
struct op_spec {
	GPtrArray *texts[NR_TAGS]; /* By tag: a NULL-terminated array, or NULL. */
	GArray *numbers[NR_TAGS];
	GPtrArray *build_ids; /* Of the files that image: names. */
};

/* One specification, or the old and the new one of "SHARED { OLD } { NEW }". */
struct op_specs {
	struct op_spec sides[2];
	size_t count;
};

/* The caller clears @specs, also on failure. */
bool op_specs_parse(struct op_specs *specs, char *const *words, GError **error);
void op_specs_clear(struct op_specs *specs);
typedef struct op_specs OpSpecs;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpSpecs, op_specs_clear)

/* @list has commas between its values, and "\," within one. */
bool op_spec_add(struct op_spec *spec, enum op_tag tag, const char *list, GError **error);

/* NULL if the tag has no value. */
static inline char **op_spec_texts(const struct op_spec *spec, enum op_tag tag)
{
	return spec->texts[tag] ? (char **)spec->texts[tag]->pdata : NULL;
}

/*
 * Returns the names of the sessions that @spec chooses.  *@dir_ret, their directory, is borrowed.
 */
char **op_spec_sessions(const struct op_spec *spec, struct session_name usual, const char **dir_ret,
			GError **error);

/*
 * Reads the build-ids of the files that image: names, so that the same build matches at any path.
 */
void op_spec_identify_files(struct op_spec *spec, struct finder *finder);

/* Each checks only the tags that concern its argument. */
bool op_spec_has_number(const struct op_spec *spec, enum op_tag tag, uint64_t number);
bool op_spec_has_image(const struct op_spec *spec, const struct op_image *image);

/* Splits a comma-separated list, as op_spec_add() does. */
char **op_split_list(const char *list);

/* Splits and joins the lists of an option that can be repeated.  NULL stays NULL. */
char **op_split_lists(char **lists);

/* Matches as a shell glob, or else literally.  @patterns and @text may be NULL. */
bool op_matches(char *const *patterns, const char *text);

#endif
