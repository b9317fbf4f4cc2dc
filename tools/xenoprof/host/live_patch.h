/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loading the profiler into an unmodified Xen as a live patch, and unloading it. */
#ifndef XENOPROF_HOST_LIVE_PATCH_H
#define XENOPROF_HOST_LIVE_PATCH_H

#include "host/host.h"

/* The path of the payload that was built for the running Xen, or NULL. */
char *live_patch_find(struct host *host);

enum live_patch_result {
	LIVE_PATCH_LOADED,
	LIVE_PATCH_NOT_WANTED, /* No payload is installed, or another source is in use. */
	LIVE_PATCH_FAILED,
};

/* For any result but LIVE_PATCH_LOADED, @error has the reason and the remedy. */
enum live_patch_result live_patch_load(struct host *host, GError **error);

/* Succeeds if no payload is loaded.  Waits for the last NMIs, which takes up to a second. */
bool live_patch_unload(struct host *host, GError **error);

/* Whether Xen has the payload, applied or not. */
bool live_patch_is_present(struct host *host);

#endif
