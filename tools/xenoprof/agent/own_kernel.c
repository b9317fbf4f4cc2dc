// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/own_kernel.h"

#include "observe/tracker.h"

struct own_kernel {
	const struct follower_options *options;
	struct symbol_choices *choices;
	struct tracker *tracker;
	int64_t next_scan_us;
};

static struct stream *stream_of(void *kernel)
{
	return ((struct own_kernel *)kernel)->options->stream;
}

static uint64_t read_clock(void *kernel)
{
	const struct follower_options *options = ((const struct own_kernel *)kernel)->options;
	struct xenoprof2_guest_status status;

	driver_status(options->driver, &status);
	return MAX(status.now, options->epoch_ns) - options->epoch_ns;
}

static void send_facts(void *kernel, const struct kernel_facts *facts)
{
	put_facts(stream_of(kernel), OWN_KEY, facts);
}

static void send_image(void *kernel, struct image *image)
{
	put_image(stream_of(kernel), OWN_KEY, image);
	if (image->rules)
		put_rules(stream_of(kernel), image);

	/* The guest has better uses for the memory. */
	g_clear_pointer(&image->rules, g_array_unref);
}

static void send_image_gone(void *kernel, struct image *image, uint64_t time_ns)
{
	put_image_gone(stream_of(kernel), image->id, time_ns);
}

static void send_note(void *kernel, const char *note)
{
	put_no_symbols(stream_of(kernel), OWN_KEY, note);
}

struct own_kernel *own_kernel_create(const struct follower_options *options, bool with_rules)
{
	static const struct tracker_listener listener = { read_clock, send_facts, send_image,
							  send_image_gone, send_note };
	struct own_kernel *kernel = g_new0(struct own_kernel, 1);
	g_autoptr(Domain) domain = domain_create(OWN_KEY, 0, NULL);

	kernel->choices = symbol_choices_create(finder_create(NULL, false));
	kernel->options = options;
	kernel->tracker = tracker_create(domain, &(struct tracker_options){
							 .listener = &listener,
							 .owner = kernel,
							 .observer = { .ops = &own_kernel_observer,
								       .wants_rules = with_rules },
							 .choices = kernel->choices,
						 });
	return kernel;
}

void own_kernel_destroy(struct own_kernel *kernel)
{
	tracker_destroy(kernel->tracker);
	symbol_choices_unref(kernel->choices);
	g_free(kernel);
}

void own_kernel_scan(struct own_kernel *kernel, bool is_urgent)
{
	int64_t now_us = g_get_monotonic_time();

	if (is_urgent || now_us >= kernel->next_scan_us)
		kernel->next_scan_us = now_us + tracker_scan(kernel->tracker, NULL).delay_us;
}
