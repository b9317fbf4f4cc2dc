// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/keys.h"

#include "util/text.h"

const char *const key_names[NR_KEYS_TO_SORT_BY] = {
	[KEY_DOMAIN] = "domain",
	[KEY_VCPU] = "vcpu",
	[KEY_CPU] = "cpu",
	[KEY_EVENT] = "event",
	[KEY_MODE] = "mode",
	[KEY_PID] = "pid",
	[KEY_PROCESS] = "process",
	[KEY_IMAGE] = "image",
	[KEY_SYMBOL] = "symbol",
	[KEY_ADDRESS] = "address",
	[KEY_LINE] = "line",
	[KEY_INLINED] = "inlined",
	[KEY_TIME] = "time",
	[KEY_THREAD] = "thread",
	[KEY_ADDRESS_SPACE] = "address_space",
	[KEY_SAMPLES] = "samples",
	[KEY_CPUS] = "cpus",
	[KEY_SERVES] = "serves",
	[KEY_SERVICE] = "service",
	[KEY_CONTAINER] = "container",
};

bool keys_contain(const struct key_list *list, enum key key)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->keys[i] == key)
			return true;
	return false;
}

static bool fail_key(const char *word, size_t nr_names, GError **error)
{
	g_autoptr(GString) names = g_string_new(key_names[0]);

	for (size_t i = 1; i < nr_names; i++)
		g_string_append_printf(names, ", %s", key_names[i]);
	return fail_usage(error, "no key \"%s\"; choose from: %s", word, names->str);
}

bool parse_keys(struct key_list *list, const char *text, bool for_sorting, GError **error)
{
	g_auto(GStrv) words = g_strsplit(text, ",", -1);
	size_t nr_names = for_sorting ? NR_KEYS_TO_SORT_BY : NR_KEYS;

	list->count = 0;
	for (char **word = words; *word; word++) {
		int key = find_name(key_names, nr_names, g_strstrip(*word));

		if (key < 0)
			return fail_key(*word, nr_names, error);
		if (!keys_contain(list, key))
			list->keys[list->count++] = key;
	}
	if (keys_contain(list, KEY_LINE) && !keys_contain(list, KEY_INLINED))
		list->keys[list->count++] = KEY_INLINED;
	return list->count || fail_key("", nr_names, error);
}
