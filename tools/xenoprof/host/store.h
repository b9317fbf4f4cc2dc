/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Domains' names and devices, from xenstore.  A thread asks for them, since xenstored can hang. */
#ifndef XENOPROF_HOST_STORE_H
#define XENOPROF_HOST_STORE_H

#include "host/devices.h"
#include "util/error.h"

#define STORE_IS_SILENT "xenstored does not answer"
#define STORE_REMEDY "see whether it is stopped or busy"

/* It waits a few seconds for the first answer, and succeeds also if none comes. */
struct store *store_open(GError **error);
void store_close(struct store *store);

/* 0 if xenstored has not told. */
uint32_t store_own_domid(struct store *store);

/*
 * Follows the domain's name from now on.  Returns false, and does not wait, while that has not
 * been read.  The name is NULL if the toolstack has given it none.
 */
bool store_find_name(struct store *store, uint32_t domid, char **name_ret);

/* Of a domain whose name is followed: a reference, or NULL until they have been read. */
struct devices *store_find_devices(struct store *store, uint32_t domid);

void store_forget(struct store *store, uint32_t domid);

/* An eventfd that is readable once a name or a set of devices has come or changed. */
int store_fd(const struct store *store);

/* Whether a question has had no answer for some seconds. */
bool store_is_silent(struct store *store);

#endif
