// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/shorten.h"

#include "util/text.h"

/* In ASCII, since dom0's console is often a serial line. */
#define ELLIPSIS "..."
#define ELLIPSIS_WIDTH (sizeof(ELLIPSIS) - 1)

#define OPERATOR "operator"

/* Brackets nested deeper than this are the first to be folded. */
#define DEEPEST_KEPT 2

/* The length of "operator<<" or the like at @at, whose signs are not brackets; or 0. */
static size_t operator_length(const char *name, const char *at)
{
	const char *signs = at + strlen(OPERATOR);

	if (*at != 'o' || !g_str_has_prefix(at, OPERATOR) ||
	    (at > name && (g_ascii_isalnum(at[-1]) || at[-1] == '_')) || g_ascii_isalnum(*signs) ||
	    *signs == '_')
		return 0;
	return strlen(OPERATOR) + (g_str_has_prefix(signs, "()") ? 2 : strspn(signs, "<>=-/"));
}

/* A bracket at the very start is part of the name itself, as in Rust's "<T as Trait>::f". */
static char *fold_brackets(const char *name, unsigned int kept_depth)
{
	GString *out = g_string_new(NULL);
	const char *folded = NULL;
	unsigned int depth = 0;

	for (const char *at = name; *at;) {
		size_t length = operator_length(name, at) ?: g_str_has_prefix(at, "->") ? 2 : 1;

		if ((*at == '>' || *at == ')') && depth && depth-- == kept_depth + 1) {
			if (at - folded > (ptrdiff_t)ELLIPSIS_WIDTH)
				g_string_append(out, ELLIPSIS);
			else
				g_string_append_len(out, folded, at - folded);
		}
		if (depth <= kept_depth)
			g_string_append_len(out, at, length);
		if ((*at == '<' || *at == '(') && at > name && depth++ == kept_depth)
			folded = at + 1;
		at += length;
	}
	/* An unclosed bracket means that a very long name was truncated earlier. */
	if (depth > kept_depth)
		g_string_append(out, ELLIPSIS);
	return g_string_free(out, false);
}

/* Where a folded name's next scope, directory or word of its return type ends; or NULL. */
static const char *next_part(const char *name)
{
	const char *parameters = strchr(name, '(');

	for (const char *at = name; *at && !operator_length(name, at); at++) {
		if (g_str_has_prefix(at, "::") && at[2])
			return at + 2;
		if (at[1] && (*at == '/' || (*at == ' ' && parameters && at + 1 < parameters)))
			return at + 1;
	}
	return NULL;
}

/* Where a function's own name ends, and its template arguments or parameters begin. */
static size_t own_length(const char *name)
{
	size_t start = operator_length(name, name) ?: 1;

	return *name ? start + strcspn(name + start, "<(") : 0;
}

/* Names often differ only at one end, so keep some of both ends. */
static char *cut_middle(const char *name, size_t width)
{
	size_t room = width - MIN(width, ELLIPSIS_WIDTH), tail_width = display_width(name);
	const char *head_end = skip_columns(name, room - room / 3), *tail = name;

	while (tail_width > room / 3) {
		const char *next = next_character(tail);

		tail_width -= span_width(tail, next);
		tail = next;
	}

	/* The name's own dots would run into the ellipsis. */
	while (head_end > name && head_end[-1] == '.')
		head_end--;
	tail += strspn(tail, ".");
	return g_strdup_printf("%.*s%.*s%s", (int)(head_end - name), name, (int)(width - room),
			       ELLIPSIS, tail);
}

static char *shorten_bare_name(const char *name, size_t width)
{
	g_autofree char *folded = NULL, *own = NULL;
	const char *rest;

	for (int depth = DEEPEST_KEPT; depth >= 0; depth--) {
		g_free(folded);
		folded = fold_brackets(name, depth);
		if (display_width(folded) <= width)
			return g_steal_pointer(&folded);
	}

	rest = folded;
	for (const char *next; (next = next_part(rest));) {
		rest = next;
		if (ELLIPSIS_WIDTH + display_width(rest) <= width)
			return g_strconcat(ELLIPSIS, rest, NULL);
	}

	own = g_strchomp(g_strndup(rest, own_length(rest)));
	if (display_width(own) + ELLIPSIS_WIDTH > width)
		return cut_middle(own, width);
	return g_strconcat(own, ELLIPSIS, NULL);
}

/* Returns the offset or line number at the end of @name, or else the end of @name. */
static const char *trailing_figure(const char *name)
{
	const char *offset = g_strrstr(name, "+0x"), *line = strrchr(name, ':');

	if (offset && !offset[3 + strspn(offset + 3, "0123456789abcdef")])
		return offset;
	if (line && line[1] && !line[1 + strspn(line + 1, "0123456789")])
		return line;
	return name + strlen(name);
}

/* The call graph's blanks and arrow before a name. */
static size_t lead_length(const char *name)
{
	size_t blanks = strspn(name, " ");

	return g_str_has_prefix(name + blanks, "<- ") || g_str_has_prefix(name + blanks, "-> ") ?
		       blanks + strlen("<- ") :
		       blanks;
}

char *shorten_name(const char *name, size_t width)
{
	size_t lead = lead_length(name);
	const char *figure = trailing_figure(name + lead);
	g_autofree char *bare = NULL, *shorter = NULL;

	if (display_width(name) <= width)
		return g_strdup(name);
	/* A partial number would mislead, so drop the number if all of it does not fit. */
	bare = g_strndup(name + lead, figure - name - lead);
	if (lead + ELLIPSIS_WIDTH + strlen(figure) > width)
		figure = "";
	lead = lead + ELLIPSIS_WIDTH > width ? 0 : lead;
	shorter = shorten_bare_name(bare, width - lead - strlen(figure));
	return g_strdup_printf("%.*s%s%s", (int)lead, name, shorter, figure);
}
