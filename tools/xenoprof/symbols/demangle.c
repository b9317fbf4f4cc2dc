// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>

/* Back references let a short name stand for an endless one. */
#define MAX_MANGLED 1024
#define MAX_DEMANGLED 4096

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

char *demangle(const char *name)
{
	const int options = DMGL_PARAMS | DMGL_ANSI;
	struct output output;

	if ((!g_str_has_prefix(name, "_Z") && !g_str_has_prefix(name, "_R")) ||
	    strlen(name) > MAX_MANGLED)
		return NULL;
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
