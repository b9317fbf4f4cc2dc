// SPDX-License-Identifier: GPL-2.0-or-later
#include "fake_host.h"

#include <sys/eventfd.h>
#include <unistd.h>

#define TEXT 0xffffffff81000000
#define STACK 0xffffc90000000000
#define FUNCTION_BYTES 0x100

enum { DOM0, WEB, DB, IDLE, NR_FAKE_DOMAINS };
enum { ALPHA = 1, BETA, GAMMA, OUTER };

static struct fake_host *host;

#define TIMER_TRAITS (SOURCE_TAKES_STACKS | SOURCE_REPORTS_STARVATION)

static const struct source sources[] = {
	{ "counting", 0, COUNTERS_CAPABILITIES, TIMER_TRAITS | SOURCE_IS_TIMED, 1000, INT32_MAX,
	  "" },
	{ "first", 1, NMI_TIMER_CAPABILITIES, TIMER_TRAITS, .absence = "" },
	{ "second", 2, TIMER_CAPABILITIES, TIMER_TRAITS, .absence = "" },
	{}
};

static const struct source harmful_sources[] = {
	{ "harmful", 0, NMI_TIMER_CAPABILITIES, SOURCE_ON_REQUEST, .absence = "" }, {}
};

static uint64_t now_ns(void)
{
	return g_get_monotonic_time() * 1000 + host->skipped_ns;
}

static enum presence probe(struct backend *backend, GError **error)
{
	return BACKEND_IS_HERE;
}

static bool has_source(struct backend *backend, const struct source *source)
{
	return true;
}

static void get_pmu(struct backend *backend, struct xenoprof2_pmu *pmu)
{
	*pmu = (struct xenoprof2_pmu){
		XENOPROF2_DRIVER_INTEL,	  4,
		XENOPROF2_PMU_USABLE,	  host->has_private_counters ? XENOPROF2_PMU_PRIVATE : 0,
		.general = FAKE_COUNTERS, .general_free = FAKE_COUNTERS,
		.cpu_khz = FAKE_KHZ,	  .config_mask = UINT32_MAX
	};
}

static bool open_fake(struct backend *backend, GError **error)
{
	g_assert(!host->is_open);
	host->has_listed_domains = false;
	host->is_open = true;
	return true;
}

static void close_fake(struct backend *backend)
{
	g_assert(!host->is_running);
	host->is_open = false;
}

static bool make_room(struct backend *backend, const struct room *room, GError **error)
{
	return true;
}

static bool start(struct backend *backend, const struct sampling *sampling, GError **error)
{
	g_assert(host->is_open && !host->is_running);
	if (host->refusals && host->refusals--)
		return fail(error, "a CPU is on its way; try again");
	if ((host->has_refused_events = sampling->events.nr_events > FAKE_COUNTERS))
		return fail(error, "too many events; count fewer");
	host->sampling = *sampling;
	host->rate = sampling->rate;
	for (size_t i = 0; i < XENOPROF2_MAX_EVENTS; i++)
		host->next_ns[i] = host->drained_ns + 1;
	host->is_running = true;
	return true;
}

static void stop(struct backend *backend)
{
	host->is_running = false;
}

static void add_xen_sample(struct batch *batch, struct xenoprof2_sample sample)
{
	struct {
		struct xenoprof2_sample sample;
		struct xenoprof2_callers_part part;
		uint64_t callers[2];
	} record = { sample,
		     { { XENOPROF2_PART_CALLERS, sizeof(record) - sizeof(sample) }, true },
		     { 1, 2 } };

	record.sample.record = (struct xenoprof2_record){ XENOPROF2_RECORD_SAMPLE, sizeof(record) };
	record.sample.mode = MODE_XEN;
	g_byte_array_append(batch->records, (const uint8_t *)&record, sizeof(record));
}

static void add_sample(struct batch *batch, struct xenoprof2_sample sample)
{
	struct {
		struct xenoprof2_registers_part registers;
		struct xenoprof2_memory_part memory;
		uint64_t frame[2];
	} stack = {
		{ { XENOPROF2_PART_REGISTERS, sizeof(stack.registers) },
		  0,
		  sample.ip,
		  STACK,
		  STACK },
		{ { XENOPROF2_PART_MEMORY, sizeof(stack.memory) + sizeof(stack.frame) }, 0, STACK },
		{ 0, TEXT + OUTER * FUNCTION_BYTES + 8 }
	};
	size_t extra =
		host->sampling.stacks.is_on && sample.mode == MODE_KERNEL ? sizeof(stack) : 0;

	sample.record =
		(struct xenoprof2_record){ XENOPROF2_RECORD_SAMPLE, sizeof(sample) + extra };
	g_byte_array_append(batch->records, (const uint8_t *)&sample, sizeof(sample));
	g_byte_array_append(batch->records, (const uint8_t *)&stack, extra);
}

/* Every event occurs once a nanosecond. */
static uint64_t period_of(uint32_t event)
{
	const struct xenoprof2_event *settings = &host->sampling.events.events[event];

	if (!nr_sampled(&host->sampling) || settings->flags & XENOPROF2_EVENT_FOLLOW_RATE)
		return NS_PER_SECOND / host->sampling.rate;
	return settings->period;
}

/* The work is in step with the ticks, so picking each tenth sample would give one function only. */
static void add_samples(struct batch *batch, unsigned int domain, uint32_t event)
{
	static const int functions[] = { ALPHA, BETA,  ALPHA, GAMMA, ALPHA,
					 BETA,	ALPHA, GAMMA, ALPHA, BETA };
	uint64_t period = period_of(event);

	for (uint64_t time = host->next_ns[event]; time < batch->until_ns; time += period) {
		struct xenoprof2_sample sample = {
			.event = event, .time = time, .period = period, .cpu = domain != WEB
		};
		uint64_t tick = time / period;

		sample.mode = domain == WEB ? MODE_KERNEL : domain == DB ? MODE_USER : MODE_IDLE;
		sample.ip = domain == WEB ?
				    TEXT + functions[tick % 10] * FUNCTION_BYTES + tick % 7 :
				    0x1000;
		if (domain == WEB || (domain == DB && !(tick % 4)) ||
		    (domain == IDLE && tick % 4 && !counts_events(host->sampling.source)))
			(domain == WEB && host->runs_xen ? add_xen_sample : add_sample)(batch,
											sample);
	}
}

static void list_domains(struct batch *batch)
{
	for (unsigned int i = 0; i < NR_FAKE_DOMAINS; i++) {
		struct domain *domain = domain_create(host->keys[i] = next_domain_key(),
						      i == IDLE ? IDLE_DOMID : i, NULL);

		domain->type = i == IDLE ? DOMAIN_UNKNOWN : DOMAIN_PV;
		g_ptr_array_add(batch->new_domains, domain);
	}
	host->has_listed_domains = true;
}

static bool drain(struct backend *backend, struct batch *batch, GError **error)
{
	const struct sampling *sampling = &host->sampling;
	bool was_running = host->is_running || host->next_ns[0];
	uint32_t nr_events = was_running && sampling->source ? MAX(nr_sampled(sampling), 1) : 0;

	/* A refusal takes no time, however long this machine needs for it. */
	if (host->has_refused_events)
		host->skipped_ns -= now_ns() - host->drained_ns;
	host->has_refused_events = false;

	batch->until_ns = now_ns();
	g_usleep(__atomic_exchange_n((uint64_t *)&host->next_drain_us, 0, __ATOMIC_SEQ_CST));
	batch->cpus = 2;
	batch->starved_cpus =
		host->starves_first_timer && host->is_running && sampling->source == &sources[1];
	if (!host->has_listed_domains)
		list_domains(batch);

	for (unsigned int i = WEB; was_running && i < NR_FAKE_DOMAINS; i++) {
		struct domain_delta delta = { host->keys[i], batch->records->len };

		for (uint32_t event = 0; event < nr_events; event++)
			add_samples(batch, i, event);
		delta.increments[COUNT_AWAKE_NS] =
			i == IDLE ? 0 : (batch->until_ns - host->drained_ns) / (i == DB ? 4 : 1);
		delta.increments[COUNT_LOST] =
			i == WEB ? __atomic_exchange_n((uint64_t *)&host->losses, 0,
						       __ATOMIC_SEQ_CST) :
				   0;
		for (uint32_t event = 0; event < sampling->events.nr_counted; event++)
			delta.metered[event] = delta.increments[COUNT_AWAKE_NS];
		batch_add_delta(batch, &delta);
	}
	for (uint32_t event = 0; event < nr_events; event++)
		for (; host->next_ns[event] < batch->until_ns;
		     host->next_ns[event] += period_of(event))
			batch->ticks += !counts_events(sampling->source);
	if (!host->is_running)
		host->next_ns[0] = 0;
	host->drained_ns = batch->until_ns;
	return true;
}

#define COMMON_OPS                                                                       \
	.name = "built-in", .probe = probe, .has_source = has_source, .open = open_fake, \
	.close = close_fake, .make_room = make_room, .start = start, .stop = stop, .drain = drain

static const struct backend_ops fake_ops = { COMMON_OPS, .sources = sources, .has_meter = true,
					     .get_pmu = get_pmu };
static const struct backend_ops harmful_ops = { COMMON_OPS, .sources = harmful_sources };

static struct symbol_file *identify(struct observer *observer, struct kernel_facts *facts,
				    GError **error)
{
	static const char *const names[] = { "_stext", "alpha",	 "beta",  "gamma",
					     "outer",  "unused", "_etext" };
	struct symbol_list *list = NULL;
	struct symbol_file *file;

	if (observer->domid != WEB)
		return fail_null(error, "it has none");
	while (host->holds_symbols)
		g_usleep(1000);
	list = symbol_list_create();
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		symbol_list_add(list, (struct listed_symbol){ .address = TEXT + i * FUNCTION_BYTES,
							      .type = 'T',
							      .is_code = true,
							      .name = names[i] });
	symbol_list_sort(list);
	file = symbol_file_from_list("its memory", list);
	note_text_bounds(facts, file);
	host->readings++;
	return file;
}

static bool recognise(struct observer *observer, const struct kernel_facts *facts)
{
	return true;
}

static bool list_modules(struct observer *observer, GHashTable *known, GHashTable *loaded,
			 bool *is_gone, GError **error)
{
	return true;
}

static struct observer choose_observer(struct platform *platform, const struct domain *domain,
				       bool may_read_memory)
{
	static const struct observer_ops ops = { false, identify, recognise, list_modules };

	return (struct observer){ &ops, .domid = domain->domid };
}

static bool find_name(struct platform *platform, uint32_t domid, char **name_ret)
{
	if (host->is_silent)
		return false;
	*name_ret = g_strdup(domid == WEB ? host->name_of_web : domid == DB ? "db" : NULL);
	return true;
}

static struct devices *find_devices(struct platform *platform, uint32_t domid)
{
	return NULL;
}

static void forget_name(struct platform *platform, uint32_t domid)
{
}

static bool names_are_silent(struct platform *platform)
{
	return host->is_silent;
}

static bool has_driver(struct platform *platform)
{
	return false;
}

static void clean_up(struct platform *platform)
{
	host->clean_ups++;
}

struct fake_host *fake_host_create(const char *cache_dir)
{
	host = g_new0(struct fake_host, 1);
	host->backend = (struct backend){ &fake_ops, -1 };
	host->harmful = (struct backend){ &harmful_ops, -1 };
	host->backends[0] = &host->harmful;
	host->backends[1] = &host->backend;
	host->name_of_web = "web";
	host->platform = (struct platform){ host->backends,	 DOM0,
					    cache_dir,		 eventfd(0, EFD_NONBLOCK),
					    find_name,		 find_devices,
					    forget_name,	 names_are_silent,
					    has_driver,		 choose_observer,
					    .clean_up = clean_up };
	return host;
}

void fake_host_destroy(struct fake_host *old)
{
	close(old->platform.names_fd);
	g_free(old);
}
