// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/recorder.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include "recorder/admission.h"
#include "recorder/clients.h"

/*
 * The polling interval while we wait for something with no wake-up, such as an agent's short
 * message.
 */
#define WAITING_NS 20000000

/* A drain that is this close is made now, to save a wake-up. */
#define EARLY_NS 50000000

enum { LISTENER, STOP, WAKE, NAMES, SYMBOLS, FIRST_CLIENT };

struct recorder {
	struct arbiter arbiter;
	struct delivery delivery;
	struct clients clients;
	GArray *fds;
	int timeout_ms;
};

struct recorder *recorder_create(struct platform *platform)
{
	struct recorder *recorder = g_new0(struct recorder, 1);

	arbiter_init(&recorder->arbiter, platform);
	recorder->clients = (struct clients){ &recorder->arbiter, &recorder->delivery,
					      .all = g_ptr_array_new() };
	recorder->fds = g_array_new(false, true, sizeof(struct pollfd));
	return recorder;
}

void recorder_destroy(struct recorder *recorder)
{
	while (recorder->clients.all->len)
		clients_remove(&recorder->clients, 0);
	arbiter_deinit(&recorder->arbiter);
	g_ptr_array_unref(recorder->clients.all);
	g_array_unref(recorder->fds);
	g_free(recorder);
}

void recorder_add_client(struct recorder *recorder, int fd)
{
	clients_add(&recorder->clients, fd);
	recorder->timeout_ms = 0;
}

static struct pollfd *wait_for_work(struct recorder *recorder, int listener, int stop_fd)
{
	const struct arbiter *arbiter = &recorder->arbiter;
	const struct backend *backend = arbiter->sampler.backend;
	const GPtrArray *clients = recorder->clients.all;
	struct pollfd *fds =
		(struct pollfd *)g_array_set_size(recorder->fds, FIRST_CLIENT + clients->len)->data;
	const int own[FIRST_CLIENT] = {
		[LISTENER] = listener,
		[STOP] = stop_fd,
		[WAKE] = backend ? backend->wake_fd : -1,
		[NAMES] = arbiter->platform->names_fd,
		[SYMBOLS] = symbol_watch_fd(arbiter->domains.watch),
	};

	for (size_t i = 0; i < FIRST_CLIENT; i++)
		fds[i] = (struct pollfd){ own[i], POLLIN, 0 };
	for (size_t i = 0; i < clients->len; i++) {
		const struct channel *channel = &client_at(&recorder->clients, i)->channel;

		fds[FIRST_CLIENT + i] =
			(struct pollfd){ channel->fd, POLLIN | (channel->out_bytes ? POLLOUT : 0),
					 0 };
	}
	poll(fds, recorder->fds->len, recorder->timeout_ms);
	return fds;
}

/* When the next drain is due, by the backend's clock; or TIME_FOREVER. */
static uint64_t next_drain_ns(const struct arbiter *arbiter)
{
	uint64_t cycle_ns = TIME_FOREVER;

	for (size_t i = 0; i < arbiter->subscriptions->len; i++)
		if (subscription_at(arbiter, i)->state == IS_RUNNING)
			cycle_ns =
				MIN(cycle_ns, subscription_cycle_ns(subscription_at(arbiter, i)));
	return cycle_ns == TIME_FOREVER ? cycle_ns : arbiter->sampler.drained.time_ns + cycle_ns;
}

static void drain_if_due(struct recorder *recorder, bool is_woken)
{
	struct sampler *sampler = &recorder->arbiter.sampler;

	if (!sampler->backend)
		return;
	if (is_woken)
		sampler->backend->ops->acknowledge(sampler->backend);
	else if (sampler_now(sampler) + EARLY_NS < next_drain_ns(&recorder->arbiter))
		return;
	sampler_drain(sampler);
}

/* Each subscription is completed as if its subscriber had asked to end. */
static void end_all(struct recorder *recorder)
{
	for (size_t i = 0; i < recorder->arbiter.subscriptions->len; i++)
		if (subscription_at(&recorder->arbiter, i)->state == IS_RUNNING)
			arbiter_end(&recorder->arbiter, subscription_at(&recorder->arbiter, i));
}

static void listen_to_all(struct recorder *recorder, const struct pollfd *fds, int listener)
{
	struct arbiter *arbiter = &recorder->arbiter;
	struct signalfd_siginfo signal;
	int fd;

	for (size_t i = FIRST_CLIENT; i < recorder->fds->len; i++)
		if (fds[i].revents & ~POLLOUT)
			channel_receive(&client_at(&recorder->clients, i - FIRST_CLIENT)->channel);
	while (fds[LISTENER].revents && (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0)
		clients_add(&recorder->clients, fd);
	for (size_t i = NAMES; i <= SYMBOLS; i++)
		if (fds[i].revents)
			eventfd_read(fds[i].fd, &(eventfd_t){ 0 });
	if (fds[NAMES].revents)
		domain_table_follow_store(&arbiter->domains);
	if (fds[STOP].revents && read(fds[STOP].fd, &signal, sizeof(signal)) > 0)
		end_all(recorder);
	clients_serve(&recorder->clients);
}

/* Returns when there is next work to do, by the backend's clock. */
static uint64_t pass_on(struct recorder *recorder, enum work_state *work)
{
	struct arbiter *arbiter = &recorder->arbiter;
	const struct sampler *sampler = &arbiter->sampler;
	uint64_t next_ns;

	if (domain_table_poll_providers(&arbiter->domains, sampler_now(sampler)))
		*work = IS_BUSY;
	symbol_watch_apply_updates(arbiter->domains.watch);
	next_ns = deliver_some(&recorder->delivery, arbiter);
	arbiter_watch(arbiter);
	if (sampler->batches.length && next_ns == TIME_FOREVER)
		*work = IS_BUSY;

	for (size_t i = 0; i < arbiter->subscriptions->len; i++) {
		struct subscription *subscription = subscription_at(arbiter, i);
		enum work_state own =
			subscription_work(subscription, sampler, next_drain_ns(arbiter));

		*work = MAX(*work, own);
		if (subscription->state == IS_RUNNING)
			next_ns = MIN(next_ns, subscription->deadline_ns);
	}
	symbol_watch_start_scans(arbiter->domains.watch, sampler_now(sampler));
	return MIN(next_ns, next_drain_ns(arbiter));
}

static int choose_timeout_ms(const struct sampler *sampler, uint64_t next_ns, enum work_state work)
{
	uint64_t wait_ns =
		next_ns == TIME_FOREVER ? next_ns : next_ns - MIN(next_ns, sampler_now(sampler));

	if (work != CAN_SLEEP)
		wait_ns = work == IS_BUSY ? 0 : MIN(wait_ns, WAITING_NS);
	return wait_ns == TIME_FOREVER ? -1 : (int)((wait_ns + 999999) / 1000000);
}

bool recorder_step(struct recorder *recorder, int listener, int stop_fd)
{
	struct arbiter *arbiter = &recorder->arbiter;
	const struct pollfd *fds = wait_for_work(recorder, listener, stop_fd);
	uint64_t drains = arbiter->sampler.drained.batch, next_ns;
	enum work_state work = CAN_SLEEP;

	drain_if_due(recorder, fds[WAKE].revents);
	listen_to_all(recorder, fds, listener);
	admission_work(arbiter);
	next_ns = pass_on(recorder, &work);
	if (clients_answer(&recorder->clients))
		work = MAX(work, IS_WAITING);

	/*
	 * Do this before sending, so that Xen is free when the last subscriber learns of its end.
	 */
	arbiter_meet_needs(arbiter);
	if (drains != arbiter->sampler.drained.batch || work == IS_WAITING)
		domain_table_step_own_agent(&arbiter->domains, work == IS_WAITING,
					    sampler_now(&arbiter->sampler));
	for (size_t i = 0; i < recorder->clients.all->len; i++)
		channel_send(&client_at(&recorder->clients, i)->channel);

	recorder->timeout_ms = choose_timeout_ms(&arbiter->sampler, next_ns, work);
	return recorder->clients.all->len || recorder->clients.clean_up_until_us;
}
