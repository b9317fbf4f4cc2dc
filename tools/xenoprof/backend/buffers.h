/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The session in Xen's profiler, and the buffers that it has for the domains. */
#ifndef XENOPROF_BACKEND_BUFFERS_H
#define XENOPROF_BACKEND_BUFFERS_H

#include "backend/backend.h"

struct host;

/* Lists the domains.  Xen's session is opened only once the size of the rings is known. */
struct buffers *buffers_create(struct host *host, GError **error);
void buffers_destroy(struct buffers *buffers);

/* These implement the struct backend_ops operations of the same names. */
bool buffers_make_room(struct buffers *buffers, const struct room *room, GError **error);
bool buffers_drain(struct buffers *buffers, struct batch *batch, uint32_t nr_metered,
		   bool is_quiescent, GError **error);
int buffers_invite(struct buffers *buffers, uint32_t key, const struct xenoprof2_terms *invitation,
		   enum guest_state *state_ret);
bool buffers_receive(struct buffers *buffers, uint32_t key, uint32_t limit, message_visitor *visit,
		     void *context);
bool buffers_set_task_loads(struct buffers *buffers, uint32_t key, const struct task_loads *loads);
void buffers_set_device_rings(struct buffers *buffers, uint32_t key, const GArray *rings);
void buffers_withdraw(struct buffers *buffers, uint32_t key);

#endif
