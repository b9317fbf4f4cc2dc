// SPDX-License-Identifier: GPL-2.0-or-later
#include "oprofile/spec.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "util/text.h"

const char *const op_tag_names[NR_TAGS] = {
	"archive",	 "session",   "session-exclude",   "image",
	"image-exclude", "lib-image", "lib-image-exclude", "domain",
	"event",	 "count",     "unit-mask",	   "cpu",
	"tgid",		 "tid",
};

char **op_split_list(const char *list)
{
	GPtrArray *values = g_ptr_array_new();

	do {
		GString *value = g_string_new(NULL);

		for (; *list && *list != ','; list++) {
			list += list[0] == '\\' && list[1] == ',';
			g_string_append_c(value, *list);
		}
		g_ptr_array_add(values, g_string_free(value, false));
	} while (*list++);
	g_ptr_array_add(values, NULL);
	return (char **)g_ptr_array_free(values, false);
}

char **op_split_lists(char **lists)
{
	g_autofree char *joined = lists ? g_strjoinv(",", lists) : NULL;

	return joined ? op_split_list(joined) : NULL;
}

bool op_matches(char *const *patterns, const char *text)
{
	for (; text && patterns && *patterns; patterns++)
		if (!strcmp(*patterns, text) || !fnmatch(*patterns, text, 0))
			return true;
	return false;
}

static void add_text(GPtrArray **texts, const char *text)
{
	if (!*texts)
		*texts = g_ptr_array_new_null_terminated(1, g_free, true);
	g_ptr_array_add(*texts, g_strdup(text));
}

static bool add_number(struct op_spec *spec, enum op_tag tag, const char *text, GError **error)
{
	uint64_t number;

	if (!g_ascii_strcasecmp(text, "all"))
		return true;
	if (!(g_ascii_strncasecmp(text, "0x", 2) ?
		      g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, &number, NULL) :
		      parse_hex(text, &number)))
		return fail_usage(error, "%s:%s is not a number; write %s:N,N", op_tag_names[tag],
				  text, op_tag_names[tag]);
	if (!spec->numbers[tag])
		spec->numbers[tag] = g_array_new(false, false, sizeof(number));
	g_array_append_val(spec->numbers[tag], number);
	return true;
}

/* A session records a program's path with its symbolic links resolved. */
static void add_real_path(GPtrArray **texts, const char *path)
{
	g_autofree char *real = strchr(path, '/') ? realpath(path, NULL) : NULL;

	if (real && strcmp(real, path))
		add_text(texts, real);
}

bool op_spec_add(struct op_spec *spec, enum op_tag tag, const char *list, GError **error)
{
	g_auto(GStrv) values = op_split_list(list);

	for (char **value = values; *value; value++) {
		if (!**value)
			return fail_usage(error, "%s:%s has an empty value; write TAG:VALUE,VALUE",
					  op_tag_names[tag], list);
		if (tag == TAG_ARCHIVE && spec->texts[tag])
			return fail_usage(error, "a profile comes from one archive; name only one");
		if (tag >= TAG_COUNT && !add_number(spec, tag, *value, error))
			return false;
		add_text(&spec->texts[tag], *value);
		if (tag >= TAG_IMAGE && tag <= TAG_LIB_IMAGE_EXCLUDE)
			add_real_path(&spec->texts[tag], *value);
	}
	return true;
}

static bool add_word(struct op_spec *spec, const char *word, GError **error)
{
	g_autofree char *name = g_strndup(word, strcspn(word, ":"));
	int tag = find_name(op_tag_names, NR_TAGS, name);

	if (!strchr(word, ':') || strchr(name, '/'))
		return op_spec_add(spec, TAG_IMAGE, word, error);
	if (tag < 0)
		return fail_usage(
			error,
			"no tag \"%s\"; choose archive, session, session-exclude, image, image-exclude, lib-image, lib-image-exclude, domain, event, count, unit-mask, cpu, tgid or tid",
			name);
	return op_spec_add(spec, tag, word + strlen(name) + 1, error);
}

static bool fail_braces(GError **error)
{
	return fail_usage(
		error,
		"the braces do not enclose two profiles; write { OLD } { NEW }, each brace as a word");
}

bool op_specs_parse(struct op_specs *specs, char *const *words, GError **error)
{
	size_t closed = 0;
	bool is_open = false;

	for (; *words; words++) {
		bool opens = !strcmp(*words, "{") || !strcmp(*words, "{}");
		bool closes = !strcmp(*words, "}") || !strcmp(*words, "{}");

		if (opens ? is_open || closed == 2 : closes ? !is_open : **words == '{')
			return fail_braces(error);
		is_open = (is_open || opens) && !closes;
		closed += closes;
		for (size_t side = 0; side < 2 && !opens && !closes; side++)
			if ((!is_open || side == closed) &&
			    !add_word(&specs->sides[side], *words, error))
				return false;
	}

	/* A lone pair of braces is compared with what the shared words choose. */
	specs->count = closed ? 2 : 1;
	return !is_open || fail_braces(error);
}

void op_specs_clear(struct op_specs *specs)
{
	for (struct op_spec *spec = specs->sides; spec < specs->sides + 2; spec++) {
		for (enum op_tag tag = 0; tag < NR_TAGS; tag++) {
			g_clear_pointer(&spec->texts[tag], g_ptr_array_unref);
			g_clear_pointer(&spec->numbers[tag], g_array_unref);
		}
		g_clear_pointer(&spec->build_ids, g_ptr_array_unref);
	}
}

static void add_session(GPtrArray *names, const struct op_spec *spec, const char *name)
{
	if (!op_matches(op_spec_texts(spec, TAG_SESSION_EXCLUDE), name) &&
	    !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
		g_ptr_array_add(names, g_strdup(name));
}

static void add_matching_sessions(GPtrArray *names, const struct op_spec *spec, const char *path,
				  char *pattern)
{
	g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
	const char *file;

	while (dir && (file = g_dir_read_name(dir))) {
		g_autofree char *name =
			g_str_has_suffix(file, SESSION_SUFFIX) ?
				g_strndup(file, strlen(file) - strlen(SESSION_SUFFIX)) :
				NULL;

		if (op_matches((char *[]){ pattern, NULL }, name))
			add_session(names, spec, name);
	}
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

char **op_spec_sessions(const struct op_spec *spec, struct session_name usual, const char **dir_ret,
			GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, g_free, true);
	char **archive = op_spec_texts(spec, TAG_ARCHIVE);
	char **wanted = op_spec_texts(spec, TAG_SESSION);

	*dir_ret = archive ? *archive : usual.dir;
	if (!wanted)
		add_session(names, spec, usual.name);
	for (; wanted && *wanted; wanted++)
		if (strpbrk(*wanted, "*?["))
			add_matching_sessions(names, spec, *dir_ret, *wanted);
		else
			add_session(names, spec, *wanted);

	if (!names->len)
		return fail_null(
			error,
			"no session in %s is left to read; check session: and session-exclude:",
			*dir_ret);
	g_ptr_array_sort(names, compare_names);
	return g_strdupv((char **)names->pdata);
}

void op_spec_identify_files(struct op_spec *spec, struct finder *finder)
{
	for (char **path = op_spec_texts(spec, TAG_IMAGE); path && *path; path++) {
		const struct symbol_file *file =
			strchr(*path, '/') && g_file_test(*path, G_FILE_TEST_IS_REGULAR) ?
				finder_open(finder, *path, NULL) :
				NULL;

		if (file && file->build_id)
			add_text(&spec->build_ids, file->build_id);
	}
}

bool op_spec_has_number(const struct op_spec *spec, enum op_tag tag, uint64_t number)
{
	const GArray *numbers = spec->numbers[tag];

	for (size_t i = 0; numbers && i < numbers->len; i++)
		if (g_array_index(numbers, uint64_t, i) == number)
			return true;
	return !numbers;
}

static bool names_image(char *const *patterns, const struct op_image *image)
{
	return op_matches(patterns, image->name) || op_matches(patterns, image->path) ||
	       (image->source && op_matches(patterns, image->source->name));
}

/* All that is known of a process is its name, which Linux cuts short. */
static bool names_application(char *const *patterns, const struct op_image *image)
{
	if (op_matches(patterns, image->app))
		return true;
	for (; image->process && patterns && *patterns; patterns++) {
		g_autofree char *file = g_path_get_basename(*patterns);

		if (op_runs_program(image->process, file))
			return true;
	}
	return false;
}

bool op_spec_has_image(const struct op_spec *spec, const struct op_image *image)
{
	char **wanted = op_spec_texts(spec, TAG_IMAGE),
	     **libraries = op_spec_texts(spec, TAG_LIB_IMAGE);
	char **excluded = op_spec_texts(spec, TAG_IMAGE_EXCLUDE);
	bool is_same_build = spec->build_ids && image->source &&
			     op_matches((char **)spec->build_ids->pdata, image->source->build_id);

	if (names_image(excluded, image) || names_application(excluded, image) ||
	    names_image(op_spec_texts(spec, TAG_LIB_IMAGE_EXCLUDE), image) ||
	    (libraries && !names_image(libraries, image)))
		return false;
	return !wanted || is_same_build || names_image(wanted, image) ||
	       names_application(wanted, image);
}
