// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/fields.h"

#include "util/text.h"

static const json_t *get(const struct fields *fields, const char *name)
{
	const json_t *value = json_object_get(fields->object, name);

	return json_is_null(value) || fields_failed(fields) ? NULL : value;
}

#define MAX_NAME 1024

void field_reject(const struct fields *fields, const char *name, const char *expected)
{
	if (!fields_failed(fields))
		set_error(fields->error, ERROR_FAILED, "\"%s\" must be %s", name, expected);
}

bool field_is_there(const struct fields *fields, const char *name)
{
	return get(fields, name);
}

void field_require(const struct fields *fields, const char *name)
{
	if (!get(fields, name))
		field_reject(fields, name, "given");
}

const char *field_text(const struct fields *fields, const char *name)
{
	const json_t *value = get(fields, name);

	if (value && !json_is_string(value))
		field_reject(fields, name, "a string");
	return json_string_value(value);
}

bool field_flag(const struct fields *fields, const char *name)
{
	const json_t *value = get(fields, name);

	if (value && !json_is_boolean(value))
		field_reject(fields, name, "true or false");
	return json_is_true(value);
}

const json_t *field_array(const struct fields *fields, const char *name, size_t max_size)
{
	const json_t *value = get(fields, name);
	g_autofree char *expected = NULL;

	if (!value || (json_is_array(value) && json_array_size(value) <= max_size))
		return value;
	expected = g_strdup_printf("a list of at most %zu", max_size);
	field_reject(fields, name, expected);
	return NULL;
}

uint64_t field_number(const struct fields *fields, const char *name, uint64_t max,
		      uint64_t if_absent)
{
	const json_t *value = get(fields, name);
	double real = json_real_value(value);
	g_autofree char *expected = NULL;
	int64_t number = -1;

	if (!value)
		return if_absent;

	/* Data frames write 1.0 for 1, in a column that has gaps. */
	if (json_is_integer(value))
		number = json_integer_value(value);
	else if (json_is_real(value) && real >= 0 && real < 0x1p53 && real == (int64_t)real)
		number = real;
	if (number >= 0 && (uint64_t)number <= max)
		return number;

	expected = g_strdup_printf("a whole number from 0 to %" PRIu64, MIN(max, INT64_MAX));
	field_reject(fields, name, expected);
	return if_absent;
}

uint64_t field_address(const struct fields *fields, const char *name)
{
	const json_t *value = get(fields, name);
	uint64_t address = 0;

	if (json_is_integer(value) && json_integer_value(value) >= 0)
		return json_integer_value(value);
	if (value && !(json_is_string(value) && parse_hex(json_string_value(value), &address)))
		field_reject(fields, name, "an address such as \"0xffffffff81000110\"");
	return address;
}

static void reject_choice(const struct fields *fields, const char *name, const char *what,
			  const char *const *names, size_t count)
{
	g_autoptr(GString) expected = g_string_new(what);

	for (size_t i = 0; i < count; i++)
		if (names[i])
			g_string_append_printf(expected, " %s", names[i]);
	field_reject(fields, name, expected->str);
}

size_t field_choice(const struct fields *fields, const char *name, const char *const *names,
		    size_t count)
{
	const char *text = field_text(fields, name);
	int index = text ? find_name(names, count, text) : 0;

	if (index < 0)
		reject_choice(fields, name, "one of:", names, count);
	return MAX(index, 0);
}

uint64_t field_choices(const struct fields *fields, const char *name, const char *const *names,
		       size_t count)
{
	const json_t *list = get(fields, name);
	bool is_good = !list || json_is_array(list);
	uint64_t chosen = 0;

	for (size_t i = 0; is_good && i < json_array_size(list); i++) {
		const char *text = json_string_value(json_array_get(list, i));
		int index = text ? find_name(names, count, text) : -1;

		is_good = index >= 0;
		chosen |= is_good ? 1ULL << index : 0;
	}
	if (!is_good)
		reject_choice(fields, name, "a list of some of:", names, count);
	return chosen;
}

void field_take_text(char **to, const struct fields *line, const char *name)
{
	const char *text = field_text(line, name);

	if (text && strlen(text) > MAX_NAME)
		field_reject(line, name, "at most " G_STRINGIFY(MAX_NAME) " bytes long");
	else if (text)
		g_free(*to), *to = g_strdup(text);
}
