// SPDX-License-Identifier: GPL-2.0-or-later
/* Spends 50 and 20% of its time in two functions of its own, and 30% in a library's. */
#include "spin.h"

void user_thirty(uint64_t cycles);

DEFINE_SPINNER(user_fifty)
DEFINE_SPINNER(user_twenty)

int main(void)
{
	static void (*const turns[])(uint64_t) = { user_fifty, user_thirty, user_fifty, user_twenty,
						   user_fifty, user_thirty, user_fifty, user_twenty,
						   user_fifty, user_thirty };

	for (unsigned long slice = 0;; slice++)
		turns[slice % 10](SLICE_CYCLES);
}
