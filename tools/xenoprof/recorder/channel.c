// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/channel.h"

#include <errno.h>
#include <sys/socket.h>

#define CONFLICT g_quark_from_static_string("xenoprof-conflict")
#define READ_BYTES (64 << 10)
#define MAX_READ_BYTES (4 << 20)
#define MAX_PIECES 32

void channel_init(struct channel *channel, int fd)
{
	*channel = (struct channel){ .fd = fd, .in = g_byte_array_new() };
}

static void drop_unsent(struct channel *channel)
{
	g_queue_clear_full(&channel->out, (GDestroyNotify)g_bytes_unref);
	channel->out_start = channel->out_bytes = 0;
}

void channel_deinit(struct channel *channel)
{
	close_fd(&channel->fd);
	g_clear_pointer(&channel->in, g_byte_array_unref);
	drop_unsent(channel);
}

void channel_put(struct channel *channel, struct packet_header header, GBytes *body)
{
	header.size = body ? g_bytes_get_size(body) : 0;
	g_queue_push_tail(&channel->out, g_bytes_new(&header, sizeof(header)));
	if (body)
		g_queue_push_tail(&channel->out, body);
	channel->out_bytes += sizeof(header) + header.size;
}

void channel_put_json(struct channel *channel, struct packet_header header, json_t *body)
{
	char *text = json_dumps(body, JSON_COMPACT);

	json_decref(body);
	channel_put(channel, header, text ? g_bytes_new_take(text, strlen(text)) : NULL);
}

void channel_put_failure(struct channel *channel, const GError *failure)
{
	enum failure_kind kind = is_conflict(failure)	      ? FAILURE_CONFLICT :
				 failure->code == ERROR_USAGE ? FAILURE_USAGE :
								FAILURE_OTHER;

	channel_put(channel, (struct packet_header){ PACKET_FAILURE, .argument = kind },
		    g_bytes_new(failure->message, strlen(failure->message)));
}

static void forget_sent(struct channel *channel, size_t bytes)
{
	channel->out_bytes -= bytes;
	channel->out_start += bytes;
	while (channel->out.head &&
	       channel->out_start >= g_bytes_get_size(channel->out.head->data)) {
		g_autoptr(GBytes) sent = g_queue_pop_head(&channel->out);

		channel->out_start -= g_bytes_get_size(sent);
	}
}

void channel_send(struct channel *channel)
{
	while (channel->out_bytes) {
		struct iovec pieces[MAX_PIECES];
		struct msghdr message = { .msg_iov = pieces };
		ssize_t sent;

		for (const GList *link = channel->out.head; link && message.msg_iovlen < MAX_PIECES;
		     link = link->next) {
			struct iovec *piece = &pieces[message.msg_iovlen++];

			piece->iov_base = (void *)g_bytes_get_data(link->data, &piece->iov_len);
		}
		pieces->iov_base = (uint8_t *)pieces->iov_base + channel->out_start;
		pieces->iov_len -= channel->out_start;

		sent = TEMP_FAILURE_RETRY(
			sendmsg(channel->fd, &message, MSG_NOSIGNAL | MSG_DONTWAIT));
		if (sent < 0 && errno != EAGAIN)
			drop_unsent(channel);
		if (sent < 0)
			return;
		forget_sent(channel, sent);
	}
}

void channel_receive(struct channel *channel)
{
	GByteArray *in = channel->in;
	ssize_t got = READ_BYTES;

	if (channel->in_start)
		g_byte_array_remove_range(in, 0, channel->in_start);
	channel->in_start = 0;
	for (size_t all = 0; got == READ_BYTES && all < MAX_READ_BYTES; all += READ_BYTES) {
		size_t before = in->len;

		g_byte_array_set_size(in, before + READ_BYTES);
		got = TEMP_FAILURE_RETRY(
			recv(channel->fd, in->data + before, READ_BYTES, MSG_DONTWAIT));
		channel->is_closed |= !got || (got < 0 && errno != EAGAIN);
		g_byte_array_set_size(in, before + MAX(got, 0));
	}
}

bool channel_take(struct channel *channel, struct packet *packet)
{
	struct cursor rest =
		cursor_at(cursor_over(channel->in->data, channel->in->len), channel->in_start);
	const void *header = cursor_bytes(&rest, sizeof(packet->header));

	if (!header)
		return false;
	memcpy(&packet->header, header, sizeof(packet->header));
	packet->body = cursor_take(&rest, packet->header.size);
	if (packet->body.failed)
		return false;
	channel->in_start += sizeof(packet->header) + packet->header.size;
	return true;
}

json_t *packet_json(const struct packet *packet)
{
	return json_loadb((const char *)packet->body.next, packet->header.size, 0, NULL);
}

char *packet_text(const struct packet *packet)
{
	return g_strndup((const char *)packet->body.next, packet->header.size);
}

void set_packet_error(GError **error, const struct packet *failure)
{
	g_autofree char *text = packet_text(failure);

	set_error(error, failure->header.argument == FAILURE_USAGE ? ERROR_USAGE : ERROR_FAILED,
		  "%s", text);
	if (failure->header.argument == FAILURE_CONFLICT)
		mark_as_conflict(error);
}

void mark_as_conflict(GError **error)
{
	if (error)
		(*error)->domain = CONFLICT;
}

bool is_conflict(const GError *error)
{
	return error->domain == CONFLICT;
}
