/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A subscriber that writes its sessions to files. */
#ifndef XENOPROF_SUBSCRIBER_RECORDING_H
#define XENOPROF_SUBSCRIBER_RECORDING_H

#include "subscriber/subscriber.h"

struct recording_options {
	struct request request;

	/* Chooses each session's name, keeps ownership of the name, and may add to @info. */
	bool (*name)(void *context, struct session_info *info, struct session_name *name_ret,
		     GError **error);
	void (*announce)(void *context, const json_t *status); /* Or NULL. */
	void *context;
};

struct recording {
	const struct recording_options *options;
	struct subscriber *subscriber;
	struct marker *marker; /* NULL without REQUEST_IS_FILE. */
	GHashTable *names; /* By sink. */
	struct writer *present; /* The latest session's, or NULL. */
	unsigned int nr_sessions;
};

/* Returns once sampling runs.  If it fails, no session has been touched. */
struct recording *recording_start(const struct recording_options *options, int stop_fd,
				  GError **error);

/* A @failure in the background is kept for "stop" and "status". */
void recording_close(struct recording *recording, const GError *failure);

static inline void recording_destroy(struct recording *recording)
{
	recording_close(recording, NULL);
}

typedef struct recording Recording;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_destroy)

/* The size of the latest session's file. */
uint64_t recording_bytes(const struct recording *recording);

#endif
