/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How the recorder and its clients talk: packets over a socket that only root can open. */
#ifndef XENOPROF_RECORDER_CHANNEL_H
#define XENOPROF_RECORDER_CHANNEL_H

#include <jansson.h>

#include "util/cursor.h"
#include "util/file.h"

#define SOCKET_PATH RUN_DIR "/recorder"
#define PID_PATH RUN_DIR "/recorder.pid"

/* Raise this with any change to a packet, except PACKET_HELLO and PACKET_FAILURE. */
#define PROTOCOL_VERSION 1

enum packet_type {
	/* From the recorder. */
	PACKET_HELLO, /* The argument is its PROTOCOL_VERSION. */
	PACKET_FAILURE, /* A message; the argument is an enum failure_kind. */
	PACKET_ANSWER, /* JSON. */
	PACKET_BEGIN, /* A session's info. */
	PACKET_CHUNK, /* A session's records; the argument is their kind. */
	/* The compressed end of the next chunk; the argument is its unpacked size. */
	PACKET_PACKED,
	PACKET_SYNC, /* Sync the file, and return the argument in PACKET_SYNCED. */
	PACKET_READY, /* The status, once the session has a name and the guests have answered. */
	PACKET_ENDED, /* The session's last status; the argument is an enum ending. */
	PACKET_READING, /* See recorder/meter.h. */

	/* From a subscriber. */
	PACKET_SUBSCRIBE, /* See recorder/request.h. */
	PACKET_SYNCED, /* JSON that describes the file, for the status. */
	PACKET_CUT, /* Go on in a new session. */
	PACKET_READ,
	PACKET_END,
	PACKET_DONE, /* JSON that describes the file, with any "error". */

	/*
	 * From other commands.  In PACKET_STATUS to PACKET_RESUME, the body names the command whose
	 * recording is meant, or is "".
	 */
	PACKET_PROBE, /* The argument is whether to test counters that need a trial run. */
	/* Clean up Xen now; if the argument is set, again when this client has gone. */
	PACKET_GUARD,
	PACKET_STATUS,
	PACKET_DUMP,
	PACKET_STOP,
	PACKET_PAUSE,
	PACKET_RESUME,
};

enum failure_kind { FAILURE_OTHER, FAILURE_USAGE, FAILURE_CONFLICT };

enum ending { ENDS_SESSION, ENDS_SUBSCRIPTION, ENDS_WITH_SOURCE };

struct packet_header {
	uint32_t type, session, argument, size;
};

struct packet {
	struct packet_header header;
	struct cursor body; /* Valid until the channel next receives. */
};

/* One end of a connection.  No operation on it blocks. */
struct channel {
	int fd;
	bool is_closed; /* By the other end.  Packets already received can still be taken. */
	GByteArray *in;
	size_t in_start;
	GQueue out; /* Of GBytes. */
	size_t out_start, out_bytes;
};

/* Takes ownership of @fd. */
void channel_init(struct channel *channel, int fd);
void channel_deinit(struct channel *channel);

/* These only queue a packet.  They take ownership of @body, which may be NULL. */
void channel_put(struct channel *channel, struct packet_header header, GBytes *body);
void channel_put_json(struct channel *channel, struct packet_header header, json_t *body);
void channel_put_failure(struct channel *channel, const GError *failure);

/* These send as much as the socket takes, and receive as much as it has. */
void channel_send(struct channel *channel);
void channel_receive(struct channel *channel);

/* Returns false unless a whole packet has come. */
bool channel_take(struct channel *channel, struct packet *packet_ret);

/* NULL if the body is not JSON. */
json_t *packet_json(const struct packet *packet);
char *packet_text(const struct packet *packet);
void set_packet_error(GError **error, const struct packet *failure);

/* A conflict is an error that says that another subscriber holds what was asked for. */
void mark_as_conflict(GError **error);
bool is_conflict(const GError *error);

#endif
