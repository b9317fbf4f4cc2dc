// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/functions.h"

void function_table_init(struct function_table *table, const struct session *session,
			 struct names *names)
{
	*table = (struct function_table){
		.session = session,
		.names = names,
		.functions = dictionary_create(sizeof(struct function)),
		.addresses = dictionary_create(sizeof(struct function *)),
	};
}

void function_table_deinit(struct function_table *table)
{
	dictionary_destroy(table->addresses);
	dictionary_destroy(table->functions);
}

const struct function *function_of(struct function_table *table, struct location location,
				   enum mode mode)
{
	const uintptr_t key[] = { (uintptr_t)location.image, (uintptr_t)location.symbol, mode };
	struct function *function = dictionary_get(table->functions, key, sizeof(key));
	bool is_mark = mode == MODE_CUT_SHORT;

	if (!function->name)
		*function = (struct function){
			.id = function_count(table) - 1,
			.mode = mode,
			.location = location,
			.name = is_mark ? CUT_SHORT_NAME : frame_name(table->names, location, mode),
			.image = is_mark ? CUT_SHORT_NAME : image_name(location, mode),
		};
	return function;
}

static const struct function **known_at(struct function_table *table, const void *owner,
					uint64_t address, uint64_t epoch)
{
	const uint64_t key[] = { (uintptr_t)owner, address, epoch };

	return dictionary_get(table->addresses, key, sizeof(key));
}

const struct function *function_in_domain(struct function_table *table, const struct domain *domain,
					  struct frame frame, uint64_t epoch)
{
	const struct function **known = known_at(
		table, frame.mode == MODE_XEN ? table->session->xen : domain, frame.ip, epoch);

	if (!*known)
		*known = function_of(table,
				     session_locate(table->session, domain, NULL, frame, epoch),
				     frame.mode);
	return *known;
}

const struct function *function_in_program(struct function_table *table, struct image *program,
					   uint64_t address)
{
	const struct function **known = known_at(table, program, address, 0);

	if (!*known)
		*known = function_of(table, locate_in_program(table->session, program, address),
				     MODE_USER);
	return *known;
}
