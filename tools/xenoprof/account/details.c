// SPDX-License-Identifier: GPL-2.0-or-later
/* Which details of the samples an account must keep apart. */
#include "account/account.h"

unsigned int key_details(const struct key_list *by)
{
	static const unsigned int details[NR_KEYS] = {
		[KEY_TIME] = DETAIL_TIME,
		[KEY_VCPU] = DETAIL_VCPU,
		[KEY_CPU] = DETAIL_CPU,
		[KEY_PROCESS] = DETAIL_PROCESS,
		[KEY_PID] = DETAIL_PID,
		[KEY_CONTAINER] = DETAIL_PROCESS,
		[KEY_THREAD] = DETAIL_THREAD,
		[KEY_ADDRESS_SPACE] = DETAIL_ADDRESS_SPACE,
		[KEY_ADDRESS] = DETAIL_ANY_ADDRESS,
	};
	unsigned int all = 0;

	for (size_t i = 0; i < by->count; i++)
		all |= details[by->keys[i]];
	return all;
}

unsigned int needed_details(const struct account_options *options)
{
	return key_details(&options->by) | filter_details(options->filter) | options->details |
	       (options->splits_unnamed ? DETAIL_UNNAMED_SPACE : 0) |
	       (options->with_waits ? DETAIL_WAITER | DETAIL_PROCESS : 0);
}

bool is_by_time(const struct account_options *options)
{
	return needed_details(options) & DETAIL_TIME;
}
