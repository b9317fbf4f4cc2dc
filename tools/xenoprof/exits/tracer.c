// SPDX-License-Identifier: GPL-2.0-or-later
#include "exits/tracer.h"

#include <poll.h>

#include "host/trace_buffers.h"

#define MAX_WAIT_MS 100
#define LIST_INTERVAL_US G_USEC_PER_SEC
#define FINAL_DRAIN_DELAY_US 50000

/* A CPU that runs a guest for this long has an exit, if only for a timer. */
#define SILENCE_S 1

#define warn(tracer, ...) g_ptr_array_add((tracer)->trace->warnings, g_strdup_printf(__VA_ARGS__))

struct tracer {
	struct trace *trace;
	GPtrArray *known;
	struct summary_options *options;
	struct host *host;
	struct trace_buffers *buffers;
	GArray *running; /* The vCPUs that were running at the start. */
	int64_t started_us;
};

/* Reads the domains' names while they exist.  A new domain gets its name a moment after its id. */
static bool follow_domains(struct tracer *tracer, GError **error)
{
	g_autoptr(GPtrArray) present = host_list_named_domains(tracer->host, error);
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	GPtrArray *known = tracer->known;

	for (size_t i = 0; i < known->len; i++)
		g_hash_table_insert(places,
				    GUINT_TO_POINTER(((struct domain *)known->pdata[i])->domid),
				    known->pdata[i]);
	while (present && present->len) {
		struct domain *domain = g_ptr_array_steal_index_fast(present, 0);
		struct domain *old = g_hash_table_lookup(places, GUINT_TO_POINTER(domain->domid));

		if (!old) {
			g_ptr_array_add(known, domain);
			continue;
		}
		if (g_str_has_prefix(old->name, "Domain-")) {
			g_free(old->name);
			old->name = g_strdup(domain->name);
		}
		domain_destroy(domain);
	}
	return present;
}

struct tracer *tracer_start(struct trace *trace, GPtrArray *known, struct summary_options *options,
			    uint32_t pages, GError **error)
{
	struct trace_setup setup = { .event_mask = EXITS_EVENT_MASK,
				     .pages = pages ?: USUAL_TRACE_PAGES };
	g_autoptr(Tracer) tracer = g_new(struct tracer, 1);

	*tracer = (struct tracer){ trace, known, options, .host = host_open(error) };
	if (!tracer->host || !follow_domains(tracer, error))
		return NULL;
	for (char **spec = options->domains; spec && *spec; spec++) {
		g_autoptr(GPtrArray) found = find_domains(known, *spec, "on this host", error);

		if (!found)
			return NULL;
	}

	tracer->buffers = trace_buffers_claim(tracer->host, &setup, error);
	if (!tracer->buffers)
		return NULL;
	tracer->started_us = g_get_monotonic_time();
	tracer->running = host_running_vcpus(tracer->host, known);
	options->tsc_mhz = options->tsc_mhz ?: setup.tsc_mhz;
	if (pages && pages != setup.pages)
		warn(tracer,
		     "Xen's trace buffers have %u KiB, whatever --buffer-size says; only a reboot changes that",
		     setup.pages * TRACE_PAGE_KIB);
	if (setup.was_tracing)
		warn(tracer,
		     "Xen was tracing already, and will go on tracing; the records that nobody had read are gone");
	return g_steal_pointer(&tracer);
}

void tracer_destroy(struct tracer *tracer)
{
	g_clear_pointer(&tracer->buffers, trace_buffers_release);
	g_clear_pointer(&tracer->running, g_array_unref);
	host_close(tracer->host);
	g_free(tracer);
}

static void add_records(void *trace, uint32_t cpu, struct cursor records)
{
	trace_add_records(trace, cpu, records);
}

static bool drain(struct tracer *tracer, GError **error)
{
	tracer->options->seconds = (g_get_monotonic_time() - tracer->started_us) / 1e6;
	if (!trace_buffers_drain(tracer->buffers, add_records, tracer->trace, error))
		return false;
	trace_end_round(tracer->trace);
	return true;
}

static bool finish(struct tracer *tracer, GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (trace_buffers_overflowed(tracer->buffers)) {
		g_usleep(FINAL_DRAIN_DELAY_US);
		if (!drain(tracer, error))
			return false;
	}
	if (trace_buffers_overflowed(tracer->buffers))
		warn(tracer,
		     "a trace buffer was full at the end, so more records may be lost than are counted; give dom0 more CPU time");
	g_clear_pointer(&tracer->buffers, trace_buffers_release);
	trace_flush(tracer->trace);

	for (size_t i = 0; i < tracer->running->len; i++) {
		const struct running_vcpu *at =
			&g_array_index(tracer->running, struct running_vcpu, i);

		if (!exit_ledger_assume(tracer->trace->ledger, at->cpu,
					VCPU_ID(at->domid, at->vcpu)) &&
		    tracer->options->seconds >= SILENCE_S)
			warn(tracer,
			     "CPU %u ran a guest and traced nothing; if \"xentrace -c\" left it out, run xentrace with \"-c all\"",
			     at->cpu);
	}
	if (!follow_domains(tracer, &failure))
		warn(tracer, "some domains may have no name, as %s", failure->message);
	return true;
}

bool tracer_run(struct tracer *tracer, int stop_fd, double seconds, GError **error)
{
	struct pollfd fds[] = { { .fd = stop_fd, .events = POLLIN },
				{ .fd = trace_buffers_fd(tracer->buffers), .events = POLLIN } };
	int64_t listed_us = tracer->started_us;

	for (;;) {
		double left_ms;

		if (!drain(tracer, error))
			return false;
		left_ms = seconds ? 1e3 * (seconds - tracer->options->seconds) : MAX_WAIT_MS;
		if (left_ms <= 0 || fds[0].revents)
			return finish(tracer, error);

		if (g_get_monotonic_time() > listed_us + LIST_INTERVAL_US) {
			follow_domains(tracer, NULL);
			listed_us = g_get_monotonic_time();
		}
		poll(fds, G_N_ELEMENTS(fds), MIN(left_ms + 1, MAX_WAIT_MS));
	}
}
