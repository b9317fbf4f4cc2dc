/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each record does to the session that is being read. */
#ifndef XENOPROF_SESSION_PASS_H
#define XENOPROF_SESSION_PASS_H

#include "session/decode.h"
#include "session/reader.h"

/* A small file must not unpack into more symbols than fit in memory. */
#define MAX_TABLE_BYTES (512 << 20)

struct pass {
	struct session *session;
	struct definitions known;
	size_t process_events, max_process_events; /* The latter is 0 for no limit. */
	bool lacks_processes;
	sample_visitor *visit;
	void *context;
};

/* Each fails @c for a record that is not well formed. */
void read_metadata_record(struct pass *pass, uint64_t type, struct cursor *c);
void read_sample_record(struct pass *pass, uint64_t type, struct cursor *c);
void read_info(struct session_info *info, struct cursor *c);

#endif
