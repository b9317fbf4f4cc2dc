/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What opcontrol remembers, in a file of KEY=value lines like OProfile's daemonrc. */
#ifndef XENOPROF_OPROFILE_SETTINGS_H
#define XENOPROF_OPROFILE_SETTINGS_H

#include "oprofile/images.h"
#include "util/file.h"

/* The settings that the daemon was started with. */
#define OP_DAEMON_SETTINGS RUN_DIR "/daemonrc"

/* Each is NULL or 0 if it was not set.  Paths are absolute. */
struct op_settings {
	char *session_dir;
	char **events;
	unsigned int separation;
	char *vmlinux, *xen;
	char **kernels; /* Each is DOMAIN=FILE. */
	char *image_filter;
	uint32_t depth, buffer_samples;

	/* Only a daemon's file has these. */
	char *active, *passive;
	uint32_t force_symbols;
};

struct op_settings op_settings_copy(const struct op_settings *settings);
void op_settings_clear(struct op_settings *settings);
typedef struct op_settings OpSettings;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpSettings, op_settings_clear)

/* The path of the user's settings file. */
char *op_settings_path(void);

/* A file that does not exist has no settings. */
bool op_settings_load(struct op_settings *settings, const char *path, GError **error);
bool op_settings_save(const struct op_settings *settings, const char *path, GError **error);

/* The file's text. */
char *op_settings_format(const struct op_settings *settings);

/* Replaces any earlier kernel of @domain. */
void op_settings_set_kernel(struct op_settings *settings, const char *domain, const char *path);

static inline const char *op_session_dir(const struct op_settings *settings)
{
	return settings->session_dir ?: DEFAULT_SESSION_DIR;
}

#endif
