// SPDX-License-Identifier: GPL-2.0-or-later
#include "serve/monitor.h"

#include <sys/eventfd.h>

#include "serve/metrics.h"
#include "subscriber/live_subscriber.h"

#define INTERVAL_NS 1000000000

struct monitor {
	struct request request;
	struct symbol_choices *no_symbols;
	int stop_fd;
	GThread *thread;

	GMutex lock; /* Protects all below. */
	GCond changed;
	struct metrics *metrics;
	bool is_wanted; /* Set by a scrape; the thread clears it if the subscription fails. */
	bool is_current, is_stopping;
	char *failure; /* Why the last subscription failed, or NULL. */
};

static void add_interval(struct monitor *monitor, struct live *live)
{
	const struct account_options options = { .filter = &(struct filter){},
						 .symbols = monitor->no_symbols };
	g_autoptr(Account) account = account_create(live_session(live), &options, NULL);
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&monitor->lock);

	metrics_add(monitor->metrics, account);
	monitor->is_current = true;
	g_cond_broadcast(&monitor->changed);
}

/* Returns whether to subscribe again at once. */
static bool follow(struct monitor *monitor, GError **error)
{
	struct live *live = live_create(INTERVAL_NS);
	struct subscriber *subscriber =
		subscribe_live(&monitor->request, live, monitor->stop_fd, error);
	bool is_interrupted;

	while (subscriber && !subscriber->has_ended &&
	       subscriber_step(subscriber, monitor->stop_fd, -1, error) == GOT_PACKET)
		if (live_advance(live))
			add_interval(monitor, live);

	is_interrupted =
		subscriber && (subscriber->has_ended || is_worth_resubscribing(subscriber));
	g_clear_pointer(&subscriber, subscriber_destroy);
	live_destroy(live);
	return is_interrupted;
}

static void *run(void *data)
{
	struct monitor *monitor = data;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&monitor->lock);

	while (!monitor->is_stopping) {
		g_autoptr(GError) failure = NULL;
		bool goes_on;

		if (!monitor->is_wanted) {
			g_cond_wait(&monitor->changed, &monitor->lock);
			continue;
		}
		g_mutex_unlock(&monitor->lock);
		goes_on = follow(monitor, &failure);
		g_mutex_lock(&monitor->lock);

		monitor->is_wanted = goes_on;
		monitor->is_current = false;
		g_free(monitor->failure);
		monitor->failure = failure ? g_strdup(failure->message) : NULL;
		g_cond_broadcast(&monitor->changed);
	}
	return NULL;
}

struct monitor *monitor_create(const struct request *request)
{
	struct monitor *monitor = g_new0(struct monitor, 1);

	monitor->request = (struct request){
		request->command,
		request->source,
		request->flags | REQUEST_NO_SYMBOLS,
		.rate = BACKGROUND_RATE,
		.events = request->events,
		.period = request->period,
		.domains = request->domains,
	};
	monitor->no_symbols = symbol_choices_create(finder_create(NULL, false));
	monitor->stop_fd = eventfd(0, EFD_CLOEXEC);
	monitor->metrics = metrics_create();
	monitor->thread = g_thread_new("metrics", run, monitor);
	return monitor;
}

void monitor_stop(struct monitor *monitor)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&monitor->lock);

	monitor->is_stopping = true;
	eventfd_write(monitor->stop_fd, 1);
	g_cond_broadcast(&monitor->changed);
}

void monitor_destroy(struct monitor *monitor)
{
	monitor_stop(monitor);
	g_thread_join(monitor->thread);
	close(monitor->stop_fd);
	metrics_destroy(monitor->metrics);
	symbol_choices_unref(monitor->no_symbols);
	g_free(monitor->failure);
	g_free(monitor);
}

char *monitor_scrape(struct monitor *monitor, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&monitor->lock);

	monitor->is_wanted = true;
	g_cond_broadcast(&monitor->changed);
	while (monitor->is_wanted && !monitor->is_current && !monitor->is_stopping)
		g_cond_wait(&monitor->changed, &monitor->lock);
	if (monitor->is_current)
		return metrics_format(monitor->metrics);
	return fail_null(error, "%s",
			 monitor->failure ?: "the server is stopping; try again later");
}
