// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/tracker.h"

#include "host/profiler.h"
#include "record/observe.h"

struct tracker {
	struct tracker_context *context;
	uint32_t key, domid;
	char *name;
	const struct symbol_file *file;
	struct kernel_facts facts;
	bool settled;
};

struct tracker *tracker_create(struct tracker_context *context, const struct domain *domain,
			       const struct symbol_file *file)
{
	struct tracker *tracker = g_new0(struct tracker, 1);

	tracker->context = context;
	tracker->key = domain->key;
	tracker->domid = domain->domid;
	tracker->name = g_strdup(domain->name);
	tracker->file = file;
	tracker->facts.is_pv = domain->type == DOMAIN_PV;
	return tracker;
}

void tracker_destroy(struct tracker *tracker)
{
	kernel_facts_clear(&tracker->facts);
	g_free(tracker->name);
	g_free(tracker);
}

uint32_t tracker_key(const struct tracker *tracker)
{
	return tracker->key;
}

static bool settle(struct tracker *tracker, const struct symbol_file *live, GError **error)
{
	struct stream *stream = tracker->context->stream;
	struct placement how = { .found_by = "the running system", .is_live = true };
	g_autoptr(GPtrArray) images = NULL;

	tracker->settled = true;
	put_facts(stream, tracker->key, &tracker->facts);
	if (tracker->file)
		how = (struct placement){ .found_by =
						  tracker->key == XEN_KEY ? "--xen" : "--vmlinux",
					  .force = tracker->context->choices->force };
	else if (!live)
		return true;

	images = place_file(tracker->file ?: live, &tracker->facts, how, error);
	if (!images) {
		g_prefix_error(error, "%s: ", tracker->name);
		return false;
	}
	for (size_t i = 0; i < images->len; i++)
		put_image(stream, tracker->key, images->pdata[i]);
	return true;
}

static bool look(struct tracker *tracker, GError **error)
{
	struct tracker_context *context = tracker->context;
	g_autoptr(SymbolFile) live = NULL;
	g_autoptr(GError) reason = NULL;
	struct xenoprof2_peek peek;

	if (tracker->key == XEN_KEY) {
		g_autoptr(Image) stubs = xen_stubs_image(context->host);

		if (stubs)
			put_image(context->stream, XEN_KEY, stubs);
		live = observe_xen(context->host, &tracker->facts, &reason);
	} else {
		if (!profiler_peek(context->host, tracker->domid, 0, &peek))
			tracker->facts.syscall_entry = peek.syscall_entry;
		if (tracker->domid == host_own_domid(context->host))
			live = observe_own_kernel(&tracker->facts, &reason);
		else if (!tracker->facts.syscall_entry)
			return true; /* It may still be booting. */
	}

	if (reason)
		put_no_symbols(context->stream, tracker->key, reason->message);
	return settle(tracker, live, error);
}

bool tracker_check_file(struct tracker *tracker, GError **error)
{
	return !tracker->file || look(tracker, error);
}

void tracker_look(struct tracker *tracker)
{
	g_autoptr(GError) error = NULL;

	if (!tracker->settled && !look(tracker, &error))
		put_no_symbols(tracker->context->stream, tracker->key, error->message);
}

void tracker_finish(struct tracker *tracker)
{
	g_autoptr(GError) error = NULL;

	if (!tracker->settled && !settle(tracker, NULL, &error))
		put_no_symbols(tracker->context->stream, tracker->key, error->message);
}
