// SPDX-License-Identifier: GPL-2.0-or-later
#include "oprofile/settings.h"

#include <errno.h>

#include "util/file.h"
#include "util/text.h"

#define MAX_FILE_SIZE (1 << 20)

enum type { TEXT, NUMBER, SEPARATION, LIST };

#define AT(member) offsetof(struct op_settings, member)

static const struct key {
	const char *name; /* For a list, each item's number is appended. */
	enum type type;
	size_t offset;
	unsigned int bits;
	const char *unset; /* The value that stands for NULL. */
} keys[] = {
	{ "SESSION_DIR", TEXT, .offset = AT(session_dir) },
	{ "CHOSEN_EVENTS_", LIST, .offset = AT(events) },
	{ "SEPARATE_LIB", SEPARATION, AT(separation), .bits = SEPARATE_LIB },
	{ "SEPARATE_KERNEL", SEPARATION, AT(separation), .bits = SEPARATE_KERNEL },
	{ "SEPARATE_THREAD", SEPARATION, AT(separation), .bits = SEPARATE_TID | SEPARATE_TGID },
	{ "SEPARATE_CPU", SEPARATION, AT(separation), .bits = SEPARATE_CPU },
	{ "VMLINUX", TEXT, AT(vmlinux), .unset = "none" },
	{ "DOMAIN_VMLINUX_", LIST, .offset = AT(kernels) },
	{ "XENIMAGE", TEXT, AT(xen), .unset = "none" },
	{ "IMAGE_FILTER", TEXT, .offset = AT(image_filter) },
	{ "CPU_BUF_SIZE", NUMBER, .offset = AT(buffer_samples) },
	{ "CALLGRAPH", NUMBER, .offset = AT(depth) },
	{ "ACTIVE_DOMAINS", TEXT, .offset = AT(active) },
	{ "PASSIVE_DOMAINS", TEXT, .offset = AT(passive) },
	{ "FORCE_SYMBOLS", NUMBER, .offset = AT(force_symbols) },
	{},
};

#define VALUE(type, settings, key) G_STRUCT_MEMBER(type, settings, (key)->offset)

struct op_settings op_settings_copy(const struct op_settings *settings)
{
	struct op_settings copy = *settings;

	for (const struct key *key = keys; key->name; key++)
		if (key->type == TEXT)
			VALUE(char *, &copy, key) = g_strdup(VALUE(char *, settings, key));
		else if (key->type == LIST)
			VALUE(char **, &copy, key) = g_strdupv(VALUE(char **, settings, key));
	return copy;
}

void op_settings_clear(struct op_settings *settings)
{
	for (const struct key *key = keys; key->name; key++)
		if (key->type == TEXT)
			g_free(VALUE(char *, settings, key));
		else if (key->type == LIST)
			g_strfreev(VALUE(char **, settings, key));
	*settings = (struct op_settings){};
}

char *op_settings_path(void)
{
	return g_build_filename(g_get_home_dir(), ".oprofile", "daemonrc", NULL);
}

static void append(char ***list, const char *item)
{
	size_t length = *list ? g_strv_length(*list) : 0;

	*list = g_renew(char *, *list, length + 2);
	(*list)[length] = g_strdup(item);
	(*list)[length + 1] = NULL;
}

void op_settings_set_kernel(struct op_settings *settings, const char *domain, const char *path)
{
	g_autofree char *start = g_strconcat(domain, "=", NULL),
			*item = g_strconcat(start, path, NULL);
	g_auto(GStrv) earlier = g_steal_pointer(&settings->kernels);

	for (char **other = earlier; other && *other; other++)
		if (!g_str_has_prefix(*other, start))
			append(&settings->kernels, *other);
	append(&settings->kernels, item);
}

static bool set_value(struct op_settings *settings, const struct key *key, const char *value)
{
	uint64_t number = 0;

	if (key->type == TEXT) {
		g_clear_pointer(&VALUE(char *, settings, key), g_free);
		if (*value && g_ascii_strcasecmp(value, key->unset ?: ""))
			VALUE(char *, settings, key) = g_strdup(value);
	} else if (key->type == LIST) {
		if (*value)
			append(&VALUE(char **, settings, key), value);
	} else if (*value && !g_ascii_string_to_unsigned(value, 10, 0, UINT32_MAX, &number, NULL)) {
		return false;
	} else if (key->type == NUMBER) {
		VALUE(uint32_t, settings, key) = number;
	} else if (number) {
		settings->separation |= key->bits;
	}
	return true;
}

/* OProfile's own file has more keys, which mean nothing here. */
static bool read_line(struct op_settings *settings, char *line)
{
	char *value = strchr(g_strstrip(line), '=');

	if (!*line || *line == '#')
		return true;
	if (!value)
		return false;
	*value++ = '\0';
	g_strchomp(line);
	g_strchug(value);
	for (const struct key *key = keys; key->name; key++)
		if (!g_ascii_strncasecmp(line, key->name, strlen(key->name) + (key->type != LIST)))
			return set_value(settings, key, value);
	return true;
}

bool op_settings_load(struct op_settings *settings, const char *path, GError **error)
{
	g_autoptr(GBytes) bytes = NULL;
	g_autofree char *text = NULL;
	size_t number = 1;

	if (access(path, F_OK) && (errno == ENOENT || errno == ENOTDIR))
		return true;
	if (!(bytes = read_file(path, MAX_FILE_SIZE, error)))
		return false;
	if (g_bytes_get_size(bytes) > MAX_FILE_SIZE)
		return fail(error, "%s is over 1 MiB, so it holds no settings; remove it", path);
	if (!(text = decode_text(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes))))
		return fail(error, "%s is not text, so it holds no settings; remove it", path);

	for (char *rest = text, *line; (line = next_text_line(&rest)); number++)
		if (!read_line(settings, line))
			return fail(error,
				    "line %zu of %s is not a setting; fix it, or remove the file",
				    number, path);
	return true;
}

char *op_settings_format(const struct op_settings *settings)
{
	GString *text = g_string_new(NULL);

	for (const struct key *key = keys; key->name; key++) {
		if (key->type == TEXT && (VALUE(char *, settings, key) || key->unset))
			g_string_append_printf(text, "%s=%s\n", key->name,
					       VALUE(char *, settings, key) ?: key->unset);
		if (key->type == NUMBER && VALUE(uint32_t, settings, key))
			g_string_append_printf(text, "%s=%" PRIu32 "\n", key->name,
					       VALUE(uint32_t, settings, key));
		if (key->type == SEPARATION)
			g_string_append_printf(text, "%s=%d\n", key->name,
					       !!(settings->separation & key->bits));
		if (key->type != LIST)
			continue;
		for (char **list = VALUE(char **, settings, key), **item = list; item && *item;
		     item++)
			g_string_append_printf(text, "%s%td=%s\n", key->name, item - list, *item);
	}
	g_string_append_printf(text, "NR_CHOSEN=%u\n",
			       settings->events ? g_strv_length(settings->events) : 0);
	return g_string_free(text, false);
}

bool op_settings_save(const struct op_settings *settings, const char *path, GError **error)
{
	g_autofree char *dir = g_path_get_dirname(path), *text = op_settings_format(settings);
	g_autoptr(GError) failure = NULL;

	if (g_mkdir_with_parents(dir, 0700))
		return fail_file(error, "create", dir);
	return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
					&failure) ||
	       fail(error, "cannot remember the settings: %s; check %s", failure->message, dir);
}
