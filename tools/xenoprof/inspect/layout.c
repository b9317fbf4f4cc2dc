// SPDX-License-Identifier: GPL-2.0-or-later
#include "inspect/layout.h"

#define MAX_PATHS 3

#define NEEDED(name, ...) [name] = { true, { __VA_ARGS__ } },
#define OPTIONAL(name, ...) [name] = { false, { __VA_ARGS__ } },

static const struct {
	bool is_needed;
	const char *paths[MAX_PATHS];
} fields[NR_FIELDS] = { FOR_EACH_NEEDED_FIELD(NEEDED) FOR_EACH_OPTIONAL_FIELD(OPTIONAL) };

bool read_layout(struct layout *layout, struct cursor bytes, GError **error)
{
	g_autoptr(Btf) btf = btf_open(bytes);

	*layout = (struct layout){};
	if (!btf)
		return fail(error, "its kernel's BTF is damaged");
	for (enum field field = 0; field < NR_FIELDS; field++) {
		const char *const *paths = fields[field].paths;

		for (size_t i = 0; i < MAX_PATHS && paths[i] && !layout->fields[field].size; i++)
			btf_find_member(btf, paths[i], &layout->fields[field]);
		if (fields[field].is_needed && !layout->fields[field].size)
			return fail(error, "its kernel has no %s", paths[0]);
	}
	return (btf_find_constant(btf, "pageflags", "PG_uptodate", &layout->up_to_date_bit) &&
		layout->up_to_date_bit < 64) ||
	       fail(error, "its kernel has no PG_uptodate");
}
