// SPDX-License-Identifier: GPL-2.0-or-later
#include "subscriber/live_subscriber.h"

static struct sink *begin(void *live, G_GNUC_UNUSED struct session_info *info,
			  G_GNUC_UNUSED GError **error)
{
	return live_sink(live);
}

struct subscriber *subscribe_live(const struct request *request, struct live *live, int stop_fd,
				  GError **error)
{
	static const struct subscriber_ops ops = { .begin = begin };

	return subscribe(NULL, request, &ops, live, stop_fd, error);
}

bool follow_live(struct subscriber *subscriber, int stop_fd, GError **error)
{
	enum wait_result result = GOT_PACKET;

	while (result == GOT_PACKET && !subscriber->has_ended)
		result = subscriber_step(subscriber, stop_fd, -1, error);
	return result != GOT_FAILURE;
}
