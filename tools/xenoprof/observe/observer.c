// SPDX-License-Identifier: GPL-2.0-or-later
#include "observe/observer.h"

#include "observe/kcore.h"

void observer_clear(struct observer *observer)
{
	g_clear_pointer(&observer->listed, g_ptr_array_unref);
	g_clear_pointer(&observer->listed_when, g_free);
	g_clear_pointer(&observer->kcore, guest_memory_close);
}
