// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/own_view.h"

#include <errno.h>
#include <poll.h>

#include "agent/own_kernel.h"
#include "session/builder.h"
#include "util/file.h"

#define FLUSH_INTERVAL_NS 750000000

struct own_view {
	struct follower_options options;
	struct builder *builder;
	struct domain *domain; /* Owned by the builder. */
	struct own_kernel *kernel;
	struct follower *follower;
};

static void store(void *context, const struct sample *sample)
{
	struct own_view *view = context;

	builder_add_sample(view->builder, view->domain, sample);
}

static bool read_invitation(int driver, struct xenoprof2_guest_status *status, GError **error)
{
	int result = driver_status(driver, status);

	if (result == -EPERM || status->terms.flags & XENOPROF2_TERMS_STOPPED)
		return fail(
			error,
			"this guest is not invited to a recording; in dom0, run \"xenoprof start --active\" with its name");
	return !result ||
	       fail(error,
		    "this Xen has no profiler in it now; ask the host's operator to start a recording with --active");
}

/* All of the hypervisor's samples come with the address 0. */
static void put_hypervisor(struct stream *stream)
{
	g_autoptr(Symtab) table = symtab_create();
	g_autoptr(Image) image = NULL;

	symtab_append(table, 0, 1, "[hypervisor]");
	put_image(stream, XEN_KEY, image = image_create(IMAGE_MAIN, "[xen]", table, 0));
}

static void put_domains(struct own_view *view, const struct xenoprof2_guest_status *status)
{
	G_STATIC_ASSERT(OWN_KEY == 1); /* The key of a builder's first domain. */
	view->domain = builder_add_domain(view->builder, status->domid, g_get_host_name());
	view->domain->vcpus = status->nr_vcpus;
	builder_put_domains(view->builder);
	put_hypervisor(view->builder->stream);
}

/* The session starts now, so @status must be fresh. */
static void put_settings(struct builder *builder, const struct xenoprof2_guest_status *status)
{
	g_auto(GStrv) events = g_strsplit(status->terms.events, "\n", MAX_EVENTS);
	struct session_info *info = &builder->info;

	session_info_start(info, read_clocks());
	info->source = g_strdup(status->terms.source);
	info->rate = status->terms.rate;
	session_info_describe_source(info);
	info->capabilities &= ~(1U << SEES_OTHER_DOMAINS);
	for (uint32_t i = 0; events[i]; i++)
		builder->events[i] = (struct event){ g_strdup(events[i]), g_strdup(events[i]), 0 };
	builder_put_settings(builder);
}

struct own_view *own_view_start(struct session_name session, GError **error)
{
	g_autoptr(OwnView) view = g_new0(struct own_view, 1);
	struct follower_options *options = &view->options;
	struct xenoprof2_guest_status status;

	*options = (struct follower_options){ .driver = driver_open(error),
					      .visit = store,
					      .context = view };
	if (options->driver < 0 || !read_invitation(options->driver, &status, error) ||
	    !(view->builder = builder_create(session, error)))
		return NULL;
	options->stream = view->builder->stream;
	put_domains(view, &status);

	/* Finish the slow first scan before the recording's clock starts. */
	options->epoch_ns = UINT64_MAX;
	view->kernel = own_kernel_create(options, false);
	own_kernel_scan(view->kernel, true);
	if (!read_invitation(options->driver, &status, error))
		return NULL;
	options->epoch_ns = status.now;
	put_settings(view->builder, &status);

	if (!(view->follower = follower_create(options, error)) ||
	    !builder_publish(view->builder, error))
		return NULL;
	return g_steal_pointer(&view);
}

void own_view_destroy(struct own_view *view)
{
	if (!view)
		return;
	follower_destroy(view->follower);
	g_clear_pointer(&view->kernel, own_kernel_destroy);
	builder_destroy(view->builder);
	close_fd(&view->options.driver);
	g_free(view);
}

const struct draft *own_view_draft(const struct own_view *view)
{
	return builder_draft(view->builder);
}

static void end_span(struct own_view *view, const struct progress *progress)
{
	uint64_t from_ns = view->builder->clock.time_ns;

	builder_count(view->builder, view->domain, COUNT_LOST,
		      progress->missed - view->domain->counts.of[COUNT_LOST]);
	builder_end_span(
		view->builder,
		(struct span){ .from_ns = from_ns, .until_ns = MAX(progress->time_ns, from_ns) });
}

bool own_view_run(struct own_view *view, int stop_fd, double seconds, struct own_totals *totals,
		  GError **error)
{
	struct pollfd fds[] = { { .fd = stop_fd, .events = POLLIN },
				{ .fd = view->options.driver, .events = POLLIN } };
	struct progress progress = {};
	bool is_last = false, was_ended = false;

	while (!is_last && !was_ended) {
		double left_ms = seconds ? seconds * 1e3 - progress.time_ns / 1e6 : INT_MAX;

		poll(fds, G_N_ELEMENTS(fds), CLAMP(left_ms, 0, FOLLOW_INTERVAL_MS));
		is_last = fds[0].revents || left_ms <= FOLLOW_INTERVAL_MS;
		was_ended = !follower_step(view->follower, is_last, &progress) ||
			    progress.flags & XENOPROF2_TERMS_STOPPED;
		if (!was_ended)
			own_kernel_scan(view->kernel, is_last);
		if (progress.time_ns < view->builder->clock.time_ns + FLUSH_INTERVAL_NS)
			continue;
		end_span(view, &progress);
		if (!builder_flush(view->builder, error))
			return false;
	}

	end_span(view, &progress);
	*totals = (struct own_totals){ view->builder->samples, progress.missed, progress.time_ns,
				       was_ended };
	return builder_finish(view->builder, true, error);
}
