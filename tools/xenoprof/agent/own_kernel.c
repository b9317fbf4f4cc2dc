// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/own_kernel.h"

#include "observe/tracker.h"

struct own_kernel {
	struct tracker_context context;
	const struct follower_options *options;
	struct symbol_choices *choices;
	struct tracker *tracker;
};

static uint64_t read_clock(const struct tracker_context *context)
{
	const struct follower_options *options = ((const struct own_kernel *)context)->options;
	struct xenoprof2_guest_status status;

	driver_status(options->driver, &status);
	return MAX(status.now, options->epoch_ns) - options->epoch_ns;
}

static void send_rules(void *stream, const struct image *image)
{
	if (image->rules)
		put_rules(stream, image);
}

struct own_kernel *own_kernel_create(const struct follower_options *options)
{
	struct own_kernel *kernel = g_new0(struct own_kernel, 1);
	g_autoptr(Domain) domain = domain_create(OWN_KEY, 0, NULL);

	kernel->choices = symbol_choices_create(finder_create(NULL, false));
	kernel->options = options;
	kernel->context = (struct tracker_context){
		.stream = options->stream,
		.choices = kernel->choices,
		.read_clock = read_clock,
		.on_image = options->with_rules ? send_rules : NULL,
	};
	kernel->tracker =
		tracker_create(&kernel->context, domain, NULL,
			       (struct observer){ .ops = &own_kernel_observer }, options->stream);
	return kernel;
}

void own_kernel_destroy(struct own_kernel *kernel)
{
	tracker_destroy(kernel->tracker);
	symbol_choices_destroy(kernel->choices);
	g_free(kernel);
}

void own_kernel_look(struct own_kernel *kernel, bool is_urgent)
{
	tracker_expect_modules(kernel->tracker);
	tracker_look(kernel->tracker, is_urgent);
}
