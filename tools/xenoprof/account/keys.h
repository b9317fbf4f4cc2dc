/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the rows of a report can be grouped and sorted by. */
#ifndef XENOPROF_ACCOUNT_KEYS_H
#define XENOPROF_ACCOUNT_KEYS_H

#include "util/error.h"

enum key {
	KEY_TIME,
	KEY_DOMAIN,
	KEY_SERVES,
	KEY_SERVICE,
	KEY_VCPU,
	KEY_CPU,
	KEY_EVENT,
	KEY_MODE,
	KEY_CONTAINER,
	KEY_PROCESS,
	KEY_PID,
	KEY_THREAD,
	KEY_ADDRESS_SPACE,
	KEY_IMAGE,
	KEY_SYMBOL,
	KEY_ADDRESS,
	KEY_LINE,
	KEY_INLINED,
	NR_KEYS,

	/* Only for sorting. */
	KEY_SAMPLES = NR_KEYS,
	KEY_CPUS,
	NR_KEYS_TO_SORT_BY,
};

#define DEFAULT_KEYS "domain,mode,image,symbol"
#define KEYS_WITH_PROCESS "domain,mode,process,image,symbol"

extern const char *const key_names[NR_KEYS_TO_SORT_BY];

struct key_list {
	enum key keys[NR_KEYS_TO_SORT_BY];
	size_t count;
};

/* @text is a comma-separated list. */
bool parse_keys(struct key_list *list, const char *text, bool for_sorting, GError **error);
bool keys_contain(const struct key_list *list, enum key key);

static inline bool is_address_key(enum key key)
{
	return key == KEY_ADDRESS || key == KEY_ADDRESS_SPACE;
}

#endif
