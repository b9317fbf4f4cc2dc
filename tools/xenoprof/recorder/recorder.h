/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one recorder on a host.  It drains the backend, follows what is running, and gives each
 * subscriber its share.  It ends with its last client.
 */
#ifndef XENOPROF_RECORDER_RECORDER_H
#define XENOPROF_RECORDER_RECORDER_H

#include "recorder/platform.h"

struct recorder *recorder_create(struct platform *platform);
void recorder_destroy(struct recorder *recorder);

/* Takes ownership of @fd, a connected socket. */
void recorder_add_client(struct recorder *recorder, int fd);

/*
 * Waits for something to do, and does it.  Accepts clients from @listener, and ends all
 * subscriptions when the signalfd @stop_fd has a signal.  Either may be -1.  Returns whether the
 * recorder has clients.
 */
bool recorder_step(struct recorder *recorder, int listener, int stop_fd);

#endif
