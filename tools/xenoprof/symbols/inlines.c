// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/inlines.h"

#include "symbols/demangle.h"
#include "util/cursor.h"

#define MAX_NESTING 256
#define MAX_REFERENCES 16

struct inlines {
	GArray *functions; /* Of Dwarf_Die: those with code of their own. */
	struct spans spans;
	uint64_t bias;
	Dwarf *shared;
};

/* A function can be defined anywhere: in a namespace, a module, a class, or another function. */
static bool add_functions(struct inlines *inlines, Dwarf_Die *parent, int depth)
{
	Dwarf_Die child;
	int status = depth > MAX_NESTING ? 1 : dwarf_child(parent, &child);

	for (; !status; status = dwarf_siblingof(&child, &child)) {
		size_t before = inlines->spans.all->len;

		if (dwarf_tag(&child) == DW_TAG_subprogram &&
		    !spans_add_die(&inlines->spans, &child, inlines->bias, inlines->functions->len))
			return false;
		if (inlines->spans.all->len > before)
			g_array_append_val(inlines->functions, child);
		if (!add_functions(inlines, &child, depth + 1))
			return false;
	}
	return status > 0;
}

struct inlines *inlines_create(Dwarf_Die *unit, uint64_t bias, struct code_bounds code,
			       Dwarf *shared)
{
	struct inlines *inlines = g_new(struct inlines, 1);

	inlines->functions = g_array_new(false, false, sizeof(Dwarf_Die));
	inlines->bias = bias;
	inlines->shared = shared;
	spans_init(&inlines->spans, code);
	if (add_functions(inlines, unit, 0))
		spans_sort(&inlines->spans);
	else
		g_clear_pointer(&inlines, inlines_destroy);
	return inlines;
}

void inlines_destroy(struct inlines *inlines)
{
	if (!inlines)
		return;
	spans_deinit(&inlines->spans);
	g_array_unref(inlines->functions);
	g_free(inlines);
}

static int ignore_attribute(G_GNUC_UNUSED Dwarf_Attribute *attribute, G_GNUC_UNUSED void *context)
{
	return DWARF_CB_OK;
}

/* Moves @die to its abstract origin or its specification. */
static bool follow_origin(const struct inlines *inlines, Dwarf_Die *die)
{
	Dwarf_Attribute origin;
	size_t size;

	if (!dwarf_attr(die, DW_AT_abstract_origin, &origin) &&
	    !dwarf_attr(die, DW_AT_specification, &origin))
		return false;
	if (origin.form != DW_FORM_ref_sup4 && origin.form != DW_FORM_ref_sup8)
		return dwarf_formref_die(&origin, die);

	/*
	 * libdw 0.188 would look for these forms in the wrong file.  Going through all attributes
	 * proves that the reference's bytes lie inside the unit.
	 */
	size = origin.form == DW_FORM_ref_sup4 ? 4 : 8;
	return inlines->shared && dwarf_getattrs(die, ignore_attribute, NULL, 0) == 1 &&
	       dwarf_offdie(inlines->shared,
			    cursor_uint_at(cursor_over(origin.valp, size), 0, size), die);
}

static char *function_name_of(const struct inlines *inlines, Dwarf_Die die)
{
	const char *plain = NULL, *linked = NULL;
	int references = 0;
	char *readable;

	do {
		plain = plain ?: die_string(&die, DW_AT_name);
		linked = die_string(&die, DW_AT_linkage_name) ?:
				 die_string(&die, DW_AT_MIPS_linkage_name);
	} while (!linked && references++ < MAX_REFERENCES && follow_origin(inlines, &die));

	readable = linked ? demangle(linked) : NULL;
	plain = plain ?: "?";
	return readable ?: g_strndup(plain, strnlen(plain, SYMBOL_NAME_MAX));
}

/* Moves @scope to its child that holds @address. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
	Dwarf_Die child;

	for (int status = dwarf_child(scope, &child); !status;
	     status = dwarf_siblingof(&child, &child)) {
		if (dwarf_haspc(&child, address) == 1) {
			*scope = child;
			return true;
		}
	}
	return false;
}

char *inlines_at(const struct inlines *inlines, uint64_t address)
{
	GString *chain;
	Dwarf_Die scope;
	uint32_t function;

	if (!spans_find(&inlines->spans, address, &function))
		return NULL;
	chain = g_string_new(NULL);
	scope = g_array_index(inlines->functions, Dwarf_Die, function);
	for (int depth = 0; depth < MAX_NESTING && enter_scope(&scope, address - inlines->bias);
	     depth++) {
		g_autofree char *name = NULL;

		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		name = function_name_of(inlines, scope);
		g_string_prepend(g_string_prepend(chain, chain->len ? " < " : ""), name);
	}
	return g_string_free(chain, !chain->len);
}
