// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/progress.h"

static __thread void (*notify_idle)(void);
static GMutex lock;
static struct step current;

void progress_follow(void (*on_idle)(void))
{
	notify_idle = on_idle;
}

static struct step exchange(struct step next)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	struct step before = current;

	current = next;
	return before;
}

struct step step_begin(const char *title, uint64_t total)
{
	return notify_idle ? exchange((struct step){ title, 0, total }) : (struct step){};
}

void step_resume(const struct step *outer)
{
	if (!notify_idle)
		return;
	exchange(*outer);
	if (!outer->title)
		notify_idle();
}

void step_advance(uint64_t done)
{
	if (notify_idle)
		exchange((struct step){ current.title, done, current.total });
}

struct step current_step(void)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	return current;
}
