/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Domains' names and devices, from xenstore.  A thread reads them, since xenstored can hang. */
#ifndef XENOPROF_HOST_STORE_H
#define XENOPROF_HOST_STORE_H

#include "host/devices.h"
#include "util/error.h"

#define STORE_IS_SILENT "xenstored does not answer"
#define STORE_REMEDY "see whether it is stopped or busy"

/* Waits a few seconds for xenstored's first answer, but succeeds even if none comes. */
struct store *store_open(GError **error);
void store_close(struct store *store);

/* Returns 0 if xenstored has not answered. */
uint32_t store_own_domid(struct store *store);

/*
 * Watches the domain's name from now on.  Returns false, without waiting, until the name has been
 * read.  @name_ret gets NULL if the toolstack has given the domain no name.
 */
bool store_find_name(struct store *store, uint32_t domid, char **name_ret);

/* For a domain whose name is watched.  Returns a reference, or NULL until the devices are read. */
struct devices *store_find_devices(struct store *store, uint32_t domid);

void store_forget(struct store *store, uint32_t domid);

/* An eventfd that is readable once a name or a set of devices has come or changed. */
int store_fd(const struct store *store);

/* Whether a call to xenstored has had no answer for some seconds. */
bool store_is_silent(struct store *store);

#endif
