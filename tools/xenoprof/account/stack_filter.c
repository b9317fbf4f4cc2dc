// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/stack_filter.h"

enum { WANTED = 1 << 0, EXCLUDED = 1 << 1 };

struct stack_filter {
	const struct filter *filter;
	struct function_table functions;
	GByteArray *matches; /* By function. */
};

struct stack_filter *stack_filter_create(const struct filter *filter, const struct session *session,
					 struct names *names)
{
	struct stack_filter *self;

	if (!filter->in_stack && !filter->not_in_stack)
		return NULL;
	self = g_new(struct stack_filter, 1);
	self->filter = filter;
	function_table_init(&self->functions, session, names);
	self->matches = g_byte_array_new();
	return self;
}

void stack_filter_destroy(struct stack_filter *self)
{
	if (!self)
		return;
	g_byte_array_unref(self->matches);
	function_table_deinit(&self->functions);
	g_free(self);
}

static unsigned int match_frame(struct stack_filter *self, const struct counted *counted,
				struct frame frame)
{
	const struct function *function = function_of_frame(
		&self->functions, counted->domain, counted->process, counted->sample, frame);

	while (self->matches->len <= function->id) {
		const char *name = function_by_id(&self->functions, self->matches->len)->name;
		uint8_t match = (matches_any(self->filter->in_stack, name) ? WANTED : 0) |
				(matches_any(self->filter->not_in_stack, name) ? EXCLUDED : 0);

		g_byte_array_append(self->matches, &match, 1);
	}
	return self->matches->data[function->id];
}

bool stack_filter_passes(struct stack_filter *self, const struct counted *counted)
{
	const struct sample *sample = counted->sample;
	unsigned int match = match_frame(self, counted, (struct frame){ sample->ip, sample->mode });

	for (unsigned int i = 0; i < sample->depth; i++)
		match |= match_frame(self, counted, sample->stack[i]);
	if (sample->flags & SAMPLE_CUT_SHORT)
		match |= match_frame(self, counted, (struct frame){ .mode = MODE_CUT_SHORT });
	return match == (self->filter->in_stack ? WANTED : 0);
}
