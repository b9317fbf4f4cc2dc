// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>

/* Back references let a short mangled name expand without bound. */
#define MAX_MANGLED 1024
#define MAX_DEMANGLED 4096

#define VERSION_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.-"

struct output {
	char text[MAX_DEMANGLED];
	size_t length;
	jmp_buf too_long;
};

static void append(const char *text, size_t length, void *data)
{
	struct output *output = data;

	if (length > sizeof(output->text) - output->length)
		longjmp(output->too_long, 1);
	memcpy(output->text + output->length, text, length);
	output->length += length;
}

static char *demangle_unversioned(const char *name)
{
	const int options = DMGL_PARAMS | DMGL_ANSI;
	struct output output;

	if (setjmp(output.too_long))
		return NULL;

	/* Rust's older names are valid C++ names too, so Rust goes first. */
	output.length = 0;
	if (rust_demangle_callback(name, options, append, &output))
		return g_strndup(output.text, output.length);
	output.length = 0;
	if (cplus_demangle_v3_callback(name, options, append, &output))
		return g_strndup(output.text, output.length);
	return NULL;
}

const char *symbol_version(const char *name)
{
	const char *at = strchr(name, '@'), *version;

	if (!at || at == name || !strcmp(at, "@plt"))
		return NULL;
	version = at + 1 + (at[1] == '@');
	return *version && !version[strspn(version, VERSION_CHARACTERS)] ? at : NULL;
}

char *demangle(const char *name)
{
	size_t length = strcspn(name, "@");
	g_autofree char *mangled = NULL, *readable = NULL;

	if ((!g_str_has_prefix(name, "_Z") && !g_str_has_prefix(name, "_R")) ||
	    length > MAX_MANGLED)
		return NULL;
	mangled = g_strndup(name, length);
	readable = demangle_unversioned(mangled);
	return readable ? g_strconcat(readable, name + length, NULL) : NULL;
}
