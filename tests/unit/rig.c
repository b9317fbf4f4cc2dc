// SPDX-License-Identifier: GPL-2.0-or-later
#include "rig.h"

#include <glib/gstdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "recorder/recorder.h"

static struct sockaddr_un address_of(const struct rig *rig)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	g_snprintf(address.sun_path, sizeof(address.sun_path), "%s/socket", rig->dir);
	return address;
}

static int connect_to(const struct rig *rig)
{
	const struct sockaddr_un address = address_of(rig);
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	g_assert(!connect(fd, (const void *)&address, sizeof(address)));
	return fd;
}

struct start {
	struct platform *platform;
	int listener;
};

static void *run(void *data)
{
	struct start *start = data;
	struct recorder *recorder = recorder_create(start->platform);

	while (recorder_step(recorder, start->listener, -1))
		continue;
	recorder_destroy(recorder);
	return start;
}

struct rig *rig_create(struct platform *platform)
{
	struct rig *rig = g_new0(struct rig, 1);
	struct sockaddr_un address;
	int fd;

	rig->dir = g_dir_make_tmp(NULL, NULL);
	address = address_of(rig);
	rig->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	g_assert(!bind(rig->listener, (const void *)&address, sizeof(address)) &&
		 !listen(rig->listener, 8));
	fd = connect_to(rig);
	rig->thread = g_thread_new(
		"recorder", run,
		g_memdup2(&(struct start){ platform, rig->listener }, sizeof(struct start)));
	rig->keeper = connection_from_fd(fd, NULL);
	return rig;
}

void rig_destroy(struct rig *rig)
{
	g_autoptr(GDir) dir = g_dir_open(rig->dir, 0, NULL);

	connection_close(rig->keeper);
	g_free(g_thread_join(rig->thread));
	close(rig->listener);
	for (const char *name; (name = g_dir_read_name(dir));) {
		g_autofree char *path = g_build_filename(rig->dir, name, NULL);

		g_remove(path);
	}
	g_rmdir(rig->dir);
	g_free(rig->dir);
	g_free(rig);
}

json_t *rig_ask(struct rig *rig, enum packet_type type, const char *command)
{
	return connection_ask(rig->keeper, type, 0, command, NULL);
}

static struct sink *begin(void *context, G_GNUC_UNUSED struct session_info *info, GError **error)
{
	struct client_files *client = context;
	g_autofree char *name = g_strdup_printf("%s-%u", client->name, ++client->nr_sessions);
	struct writer *writer =
		writer_create((struct session_name){ client->rig->dir, name }, error);

	g_assert(writer && writer_publish(writer, error));
	return writer_sink(writer);
}

static void release(G_GNUC_UNUSED void *context, struct sink *sink)
{
	writer_destroy((struct writer *)sink);
}

bool rig_subscribe(struct client_files *client, struct rig *rig, struct request request,
		   GError **error)
{
	static const struct subscriber_ops ops = { .begin = begin, .release = release };

	request.source = request.source ?: "auto";
	request.rate = request.rate ?: DEFAULT_RATE;
	*client = (struct client_files){ .rig = rig, .name = request.command };
	client->subscriber = subscribe(connection_from_fd(connect_to(rig), NULL), &request, &ops,
				       client, -1, error);
	return client->subscriber;
}

void rig_read(struct client_files *client)
{
	while (subscriber_step(client->subscriber, -1, 1, NULL) == GOT_PACKET)
		continue;
}

void rig_end(struct client_files *client)
{
	subscriber_end(client->subscriber);
	g_assert(subscriber_run(client->subscriber, -1, NULL));
	g_clear_pointer(&client->subscriber, subscriber_destroy);
}
