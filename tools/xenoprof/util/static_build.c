// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/static_build.h"

#include <nss.h>

/* The linker defines it only in a program that has shared libraries. */
extern char _DYNAMIC[] __attribute__((weak));

bool is_static_build(void)
{
	return !_DYNAMIC;
}

/* Otherwise a look-up of the user would load whatever /etc/nsswitch.conf names. */
__attribute__((constructor)) static void look_up_users_in_files(void)
{
	if (is_static_build())
		__nss_configure_lookup("passwd", "files");
}
