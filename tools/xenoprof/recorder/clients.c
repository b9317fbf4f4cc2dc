// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/clients.h"

#include <sys/socket.h>

#include "recorder/admission.h"
#include "recorder/survey.h"
#include "util/process.h"
#include "util/text.h"

#define CLEAN_UP_US (G_USEC_PER_SEC / 2)

void clients_add(struct clients *clients, int fd)
{
	struct client *client = g_new0(struct client, 1);
	struct ucred peer = {};

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	client->pid = peer.pid;
	channel_init(&client->channel, fd);
	channel_put(&client->channel,
		    (struct packet_header){ PACKET_HELLO, .argument = PROTOCOL_VERSION }, NULL);
	g_ptr_array_add(clients->all, client);
}

/* Takes ownership of @body. */
static void answer(struct client *client, json_t *body)
{
	channel_put_json(&client->channel, (struct packet_header){ .type = PACKET_ANSWER }, body);
	client->waits = WAITS_FOR_NOTHING;
}

static void G_GNUC_PRINTF(2, 3) refuse(struct client *client, const char *format, ...)
{
	g_autoptr(GError) failure = NULL;
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	set_error(&failure, ERROR_FAILED, "%s", text);
	channel_put_failure(&client->channel, failure);
	client->waits = WAITS_FOR_NOTHING;
}

/* @final_report is the body of the subscriber's PACKET_DONE, or NULL if the subscriber has died. */
static void remove_subscription(struct clients *clients, struct client *owner, json_t *final_report)
{
	struct subscription *subscription = g_steal_pointer(&owner->subscription);
	const char *failure = json_string_value(json_object_get(final_report, "error"));

	json_object_update(subscription->last_status, final_report);
	for (size_t i = 0; i < clients->all->len; i++) {
		struct client *client = client_at(clients, i);

		if (!client->waits || client->awaited != subscription)
			continue;
		if (failure)
			refuse(client, "%s", failure);
		else if (final_report && subscription->last_status)
			answer(client, json_incref(subscription->last_status));
		else
			refuse(client,
			       "the recording died; what it had written can still be reported");
	}
	sampler_remove_process(&clients->arbiter->sampler, subscription->pid);
	arbiter_remove(clients->arbiter, subscription);
}

void clients_remove(struct clients *clients, size_t index)
{
	struct client *client = g_ptr_array_remove_index(clients->all, index);

	if (client->subscription)
		remove_subscription(clients, client, NULL);
	if (client->guards)
		clients->clean_up_until_us = g_get_monotonic_time() + CLEAN_UP_US;
	channel_deinit(&client->channel);
	g_free(client);
}

static void subscribe(struct clients *clients, struct client *client, const struct packet *packet)
{
	struct request *request = client->subscription ? NULL : decode_request(packet->body);

	if (!request) {
		refuse(client, "the recorder got a malformed request; please report this bug");
		return;
	}
	client->subscription = subscription_create(&client->channel, client->pid, request);
	sampler_add_process(&clients->arbiter->sampler, client->pid);
	admit(clients->arbiter, client->subscription);
}

/* Brings all subscribers up to now. */
static struct boundary catch_up(struct clients *clients)
{
	struct sampler *sampler = &clients->arbiter->sampler;

	if (!sampler->backend)
		return (struct boundary){};
	sampler_drain(sampler);
	deliver_all(clients->delivery, clients->arbiter);
	return sampler->drained;
}

static void end(struct clients *clients, struct subscription *subscription)
{
	GError *failure = NULL;

	if (subscription->state == IS_RUNNING)
		arbiter_end(clients->arbiter, subscription);
	if (subscription->state >= IS_RUNNING)
		return;
	set_error(&failure, ERROR_FAILED,
		  "interrupted before sampling began; nothing was recorded");
	subscription_fail(subscription, failure);
}

static void serve_subscriber(struct clients *clients, struct client *client,
			     const struct packet *packet)
{
	struct subscription *subscription = client->subscription;
	json_auto_t *final_report = NULL;

	switch (packet->header.type) {
	case PACKET_SYNCED:
		subscription_note_synced(subscription, packet->header.argument,
					 packet_json(packet));
		break;
	case PACKET_CUT:
		if (subscription->state == IS_RUNNING && present_tap(subscription))
			arbiter_cut(clients->arbiter, subscription);
		break;
	case PACKET_READ:
		if (subscription->meter)
			channel_put(&client->channel,
				    (struct packet_header){ .type = PACKET_READING },
				    meter_read(subscription->meter, catch_up(clients).time_ns));
		break;
	case PACKET_END:
		end(clients, subscription);
		break;
	case PACKET_DONE:
		remove_subscription(clients, client, final_report = packet_json(packet));
		answer(client, json_object());
		break;
	}
}

static bool is_present(const struct subscription *subscription)
{
	return (subscription->state == IS_RUNNING || subscription->state == IS_ENDING) &&
	       process_state_of(subscription->pid) != PROCESS_IS_DYING;
}

/* Finds the recording of @command, or for "" the one that a user most likely means; or NULL. */
static struct subscription *find_target(const struct arbiter *arbiter, const char *command)
{
	struct subscription *best = NULL;
	int best_rank = 0;

	for (size_t i = 0; i < arbiter->subscriptions->len; i++) {
		struct subscription *subscription = subscription_at(arbiter, i);
		const struct request *request = subscription->request;
		int rank = 1 + !!(request->flags & REQUEST_IS_FILE) +
			   !!(request->flags & REQUEST_IS_BACKGROUND) +
			   !strcmp(request->command, "start");

		if (rank > best_rank && present_tap(subscription) && is_present(subscription) &&
		    (!*command || !strcmp(request->command, command))) {
			best = subscription;
			best_rank = rank;
		}
	}
	return best;
}

static json_t *whole_status(const struct arbiter *arbiter, const struct subscription *target)
{
	json_t *status = target ? subscription_status(target, &arbiter->sampler) : json_object();
	json_t *all = json_array();

	for (size_t i = 0; i < arbiter->subscriptions->len; i++)
		if (is_present(subscription_at(arbiter, i)))
			json_array_append_new(all, subscription_status(subscription_at(arbiter, i),
								       &arbiter->sampler));
	json_set(status, "running", json_boolean(target));
	json_set(status, "recorder_pid", json_integer(getpid()));
	json_set(status, "subscribers", all);
	return status;
}

static bool has_file(const struct subscription *subscription)
{
	return subscription->request->flags & REQUEST_IS_FILE && subscription->state == IS_RUNNING;
}

static void dump(struct clients *clients, struct client *client, bool is_for_all)
{
	struct boundary boundary = sampler_drain(&clients->arbiter->sampler);

	client->waits = WAITS_FOR_DUMP;
	for (size_t i = 0; i < clients->arbiter->subscriptions->len; i++) {
		struct subscription *subscription = subscription_at(clients->arbiter, i);

		if (has_file(subscription) && (is_for_all || subscription == client->awaited))
			subscription_dump(subscription, boundary);
	}
}

static void set_paused(struct clients *clients, struct client *client, bool is_paused)
{
	struct subscription *subscription = client->awaited;
	g_autoptr(GError) failure = NULL;
	struct boundary boundary;

	if (subscription->state == IS_RUNNING && subscription->is_paused != is_paused) {
		if (!arbiter_set_paused(clients->arbiter, subscription, is_paused, &boundary,
					&failure)) {
			channel_put_failure(&client->channel, failure);
			return;
		}
		deliver_all(clients->delivery, clients->arbiter);
		(is_paused ? tap_pause : tap_resume)(present_tap(subscription), boundary);
		tap_flush(present_tap(subscription));
	}
	answer(client, whole_status(clients->arbiter, subscription));
}

static void control(struct clients *clients, struct client *client, const struct packet *packet)
{
	g_autofree char *command = packet_text(packet);
	enum packet_type type = packet->header.type;

	client->awaited = find_target(clients->arbiter, command);
	if (type == PACKET_STATUS || !client->awaited) {
		catch_up(clients);
		answer(client, whole_status(clients->arbiter, client->awaited));
	} else if (type == PACKET_DUMP) {
		dump(clients, client, !*command);
	} else if (type == PACKET_STOP) {
		client->waits = WAITS_FOR_END;
		end(clients, client->awaited);
	} else {
		set_paused(clients, client, type == PACKET_PAUSE);
	}
}

static void serve(struct clients *clients, struct client *client, const struct packet *packet)
{
	struct platform *platform = clients->arbiter->platform;
	enum packet_type type = packet->header.type;
	g_autoptr(GError) failure = NULL;
	json_t *survey;

	if (type > PACKET_SUBSCRIBE && type <= PACKET_DONE) {
		if (client->subscription)
			serve_subscriber(clients, client, packet);
	} else if (client->channel.is_closed) {
		/* The request of a client that has given up is not carried out. */
	} else if (type == PACKET_SUBSCRIBE) {
		subscribe(clients, client, packet);
	} else if (type == PACKET_PROBE) {
		if ((survey = survey_host(platform->backends, packet->header.argument, &failure)))
			answer(client, survey);
		else
			channel_put_failure(&client->channel, failure);
	} else if (type == PACKET_GUARD) {
		client->guards = packet->header.argument;
		platform->clean_up(platform);
		answer(client, json_object());
	} else if (type >= PACKET_STATUS && type <= PACKET_RESUME) {
		control(clients, client, packet);
	}
}

void clients_serve(struct clients *clients)
{
	for (size_t i = 0; i < clients->all->len; i++) {
		struct client *client = client_at(clients, i);
		struct packet packet;

		while (channel_take(&client->channel, &packet))
			serve(clients, client, &packet);
		if (client->channel.is_closed)
			clients_remove(clients, i--);
	}
	if (clients->clean_up_until_us) {
		clients->arbiter->platform->clean_up(clients->arbiter->platform);
		if (g_get_monotonic_time() > clients->clean_up_until_us)
			clients->clean_up_until_us = 0;
	}
}

/* Ignores a subscriber whose process is stopped, since it would never answer. */
static bool is_dumped(const struct arbiter *arbiter)
{
	for (size_t i = 0; i < arbiter->subscriptions->len; i++) {
		const struct subscription *subscription = subscription_at(arbiter, i);

		if (has_file(subscription) && subscription_is_dumping(subscription) &&
		    process_state_of(subscription->pid) == PROCESS_RUNS)
			return false;
	}
	return true;
}

bool clients_answer(struct clients *clients)
{
	bool has_waiters = clients->clean_up_until_us;

	for (size_t i = 0; i < clients->all->len; i++) {
		struct client *client = client_at(clients, i);

		if (!client->waits)
			continue;
		if (process_state_of(client->awaited->pid) == PROCESS_IS_STOPPED)
			refuse(client,
			       "the recording does not answer; continue it with \"kill -CONT %d\", or kill it",
			       client->awaited->pid);
		else if (client->waits == WAITS_FOR_DUMP && client->awaited->state == IS_RUNNING &&
			 !subscription_is_dumping(client->awaited) && is_dumped(clients->arbiter))
			answer(client, whole_status(clients->arbiter, client->awaited));
		has_waiters |= client->waits;
	}
	return has_waiters;
}
