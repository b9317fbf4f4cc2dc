// SPDX-License-Identifier: GPL-2.0-or-later
#include "subscriber/subscriber.h"

#include "recorder/meter.h"
#include "session/records.h"
#include "util/text.h"

#define DONE_TIMEOUT_MS 2000
#define SETTLED_US (2 * G_USEC_PER_SEC)

static void send_bare(struct subscriber *subscriber, enum packet_type type)
{
	channel_put(&subscriber->connection->channel, (struct packet_header){ .type = type }, NULL);
	channel_send(&subscriber->connection->channel);
}

void subscriber_cut(struct subscriber *subscriber)
{
	send_bare(subscriber, PACKET_CUT);
}

void subscriber_end(struct subscriber *subscriber)
{
	if (!subscriber->has_asked_to_end)
		send_bare(subscriber, PACKET_END);
	subscriber->has_asked_to_end = true;
}

static bool begin_session(struct subscriber *subscriber, struct packet *packet, GError **error)
{
	g_autoptr(Stream) stream = NULL;
	struct session_info info = {};
	struct sink *sink;

	decode_info(&packet->body, &info);
	sink = subscriber->ops->begin(subscriber->context, &info, error);
	if (sink) {
		g_hash_table_insert(subscriber->sinks, GUINT_TO_POINTER(packet->header.session),
				    sink);
		put_info(stream = stream_create(sink), &info);
		stream_flush(stream);
	}
	session_info_clear(&info);
	return sink;
}

static bool take_chunk(struct subscriber *subscriber, struct sink *sink,
		       const struct packet *packet, GError **error)
{
	g_autoptr(GBytes) packed = g_steal_pointer(&subscriber->packed);
	GByteArray *records = g_byte_array_append(g_byte_array_sized_new(packet->header.size),
						  packet->body.next, packet->header.size);

	if (packed)
		sink_submit_packed(sink, records, packed, subscriber->unpacked_size);
	else
		sink->submit(sink, packet->header.argument, records);
	return !subscriber->ops->check || subscriber->ops->check(subscriber->context, sink, error);
}

static bool sync_session(struct subscriber *subscriber, struct sink *sink, uint32_t number,
			 GError **error)
{
	json_auto_t *file = json_object();

	if (subscriber->ops->sync && !subscriber->ops->sync(subscriber->context, sink, file, error))
		return false;
	channel_put_json(&subscriber->connection->channel,
			 (struct packet_header){ PACKET_SYNCED, .argument = number },
			 json_incref(file));
	channel_send(&subscriber->connection->channel);
	return true;
}

static void take_status(struct subscriber *subscriber, const struct packet *packet)
{
	json_decref(subscriber->status);
	subscriber->status = packet_json(packet);
}

static void release(struct subscriber *subscriber, struct sink *sink)
{
	if (subscriber->ops->release)
		subscriber->ops->release(subscriber->context, sink);
}

static bool end_session(struct subscriber *subscriber, struct sink *sink,
			const struct packet *packet, GError **error)
{
	bool succeeded;

	take_status(subscriber, packet);
	succeeded = !subscriber->ops->end ||
		    subscriber->ops->end(subscriber->context, sink, subscriber->status, error);
	g_hash_table_remove(subscriber->sinks, GUINT_TO_POINTER(packet->header.session));
	release(subscriber, sink);

	subscriber->has_ended = packet->header.argument != ENDS_SESSION;
	subscriber->source_gave_way |= packet->header.argument == ENDS_WITH_SOURCE;
	return succeeded;
}

static bool take_packet(struct subscriber *subscriber, struct packet *packet, GError **error)
{
	struct sink *sink =
		g_hash_table_lookup(subscriber->sinks, GUINT_TO_POINTER(packet->header.session));

	switch (packet->header.type) {
	case PACKET_BEGIN:
		return begin_session(subscriber, packet, error);
	case PACKET_PACKED:
		subscriber->packed = g_bytes_new(packet->body.next, packet->header.size);
		subscriber->unpacked_size = packet->header.argument;
		return true;
	case PACKET_CHUNK:
		return take_chunk(subscriber, sink, packet, error);
	case PACKET_SYNC:
		return sync_session(subscriber, sink, packet->header.argument, error);
	case PACKET_READY:
		take_status(subscriber, packet);
		subscriber->is_ready = true;
		if (subscriber->ops && subscriber->ops->announce)
			subscriber->ops->announce(subscriber->context, subscriber->status);
		return true;
	case PACKET_ENDED:
		return end_session(subscriber, sink, packet, error);
	default:
		return true;
	}
}

static void warn_of_recorder_death(G_GNUC_UNUSED void *number, void *sink,
				   G_GNUC_UNUSED void *context)
{
	g_autoptr(Stream) stream = stream_create(sink);

	put_warning(stream, "the recorder died, so the session ends early; see dmesg");
	stream_flush(stream);
}

enum wait_result subscriber_step(struct subscriber *subscriber, int stop_fd, int timeout_ms,
				 GError **error)
{
	struct packet packet;
	enum wait_result result =
		connection_wait(subscriber->connection, subscriber->has_asked_to_end ? -1 : stop_fd,
				timeout_ms, &packet, error);

	if (result == GOT_STOP)
		subscriber_end(subscriber);
	if (result == GOT_FAILURE && has_lost_recorder(subscriber))
		g_hash_table_foreach(subscriber->sinks, warn_of_recorder_death, NULL);
	return result == GOT_PACKET && !take_packet(subscriber, &packet, error) ? GOT_FAILURE :
										  result;
}

bool subscriber_run(struct subscriber *subscriber, int stop_fd, GError **error)
{
	while (!subscriber->has_ended)
		if (subscriber_step(subscriber, stop_fd, -1, error) == GOT_FAILURE)
			return false;
	return true;
}

struct subscriber *subscribe(struct connection *connection, const struct request *request,
			     const struct subscriber_ops *ops, void *context, int stop_fd,
			     GError **error)
{
	g_autoptr(Subscriber) subscriber = NULL;

	if (!connection && !(connection = connection_open(true, error)))
		return NULL;
	subscriber = g_new(struct subscriber, 1);
	*subscriber = (struct subscriber){ connection, ops, context,
					   .sinks = g_hash_table_new(NULL, NULL),
					   .began_us = g_get_monotonic_time() };
	channel_put(&connection->channel, (struct packet_header){ .type = PACKET_SUBSCRIBE },
		    encode_request(request));
	while (!subscriber->is_ready)
		if (subscriber_step(subscriber, stop_fd, -1, error) == GOT_FAILURE)
			return NULL;
	return g_steal_pointer(&subscriber);
}

static void send_done(struct subscriber *subscriber, const GError *failure)
{
	json_t *final_report =
		json_pack("{sO*}", "file", json_object_get(subscriber->status, "file"));
	struct packet packet;

	if (failure)
		json_set(final_report, "error", json_text(failure->message));
	channel_put_json(&subscriber->connection->channel,
			 (struct packet_header){ .type = PACKET_DONE }, final_report);

	/*
	 * Wait for the answer, so that Xen is free when the command returns, unless others sample.
	 */
	while (connection_wait(subscriber->connection, -1, DONE_TIMEOUT_MS, &packet, NULL) ==
		       GOT_PACKET &&
	       packet.header.type != PACKET_ANSWER)
		continue;
}

void subscriber_leave(struct subscriber *subscriber, const GError *failure)
{
	/* A recorder remembers failed sources only while it has a client, so keep a connection. */
	static struct connection *kept;
	bool has_died = has_lost_recorder(subscriber);
	GHashTableIter iterator;

	g_hash_table_iter_init(&iterator, subscriber->sinks);
	for (void *sink; g_hash_table_iter_next(&iterator, NULL, &sink);)
		release(subscriber, sink);
	send_done(subscriber, failure);
	connection_close(
		subscriber->source_gave_way ?
			__atomic_exchange_n(&kept, subscriber->connection, __ATOMIC_ACQ_REL) :
			subscriber->connection);

	g_hash_table_unref(subscriber->sinks);
	g_bytes_unref(subscriber->packed);
	json_decref(subscriber->status);
	g_free(subscriber);
	if (has_died)
		clean_up_xen();
}

bool is_worth_resubscribing(const struct subscriber *subscriber)
{
	return has_lost_recorder(subscriber) &&
	       g_get_monotonic_time() > subscriber->began_us + SETTLED_US;
}

struct received_reading *subscriber_read(struct subscriber *subscriber, GError **error)
{
	struct packet reading;

	send_bare(subscriber, PACKET_READ);
	return connection_await(subscriber->connection, &reading, error) ?
		       decode_reading(reading.body) :
		       NULL;
}
