// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/pprof_groups.h"

#include "export/pprof_names.h"
#include "util/encode.h"

/* More than a merged sample's tags, lengths, one frame and four labels take. */
#define SAMPLE_OVERHEAD 64
#define STRING_OVERHEAD 3

/* A stack has samples, CPU time and one event.  Its other values are 0, and take a byte. */
#define VALUES_OF_A_STACK 3

static struct group *find_group(struct groups *groups, const struct stack *stack)
{
	const struct origin *origin = stack->leaf->origin;
	const uint32_t words[] = { origin->domain, origin->mode, origin->event };

	return dictionary_get(groups->by_key, words,
			      groups->granularity == GROUP_BY_DOMAIN ? sizeof(*words) :
								       sizeof(words));
}

static struct group *group_of(struct groups *groups, const struct stack *stack)
{
	struct group *group = find_group(groups, stack);

	return group->granularity == GROUP_BY_NOTHING ? &groups->rest : group;
}

static size_t sample_bytes(size_t nr_values, enum granularity granularity)
{
	size_t large = granularity == GROUP_BY_MODE_AND_EVENT ? VALUES_OF_A_STACK : nr_values;

	return SAMPLE_OVERHEAD + nr_values + large * (VARINT_MAX_BYTES - 1);
}

/* Returns whether every stack's group fits the budget. */
static bool reserve(struct groups *groups, const struct session *session, const GPtrArray *stacks,
		    struct budget budget, size_t nr_values, size_t max_label)
{
	g_autofree bool *is_listed = g_new0(bool, session->by_key->len);
	size_t label_bytes = 0;

	g_ptr_array_set_size(groups->domains, 0);
	g_clear_pointer(&groups->by_key, dictionary_destroy);
	groups->by_key = dictionary_create(sizeof(struct group));
	groups->rest = (struct group){ .bytes = sample_bytes(nr_values, GROUP_BY_NOTHING) };
	groups->reserved = (struct budget){};

	for (size_t i = 0; i < stacks->len; i++) {
		const struct stack *stack = stacks->pdata[i];
		struct group *group = find_group(groups, stack);

		if (!group->bytes) {
			const struct domain *domain =
				session_domain(session, stack->leaf->origin->domain);
			g_autofree char *label = pprof_text(domain->name, max_label);
			size_t new_bytes =
				is_listed[domain->key] ? 0 : STRING_OVERHEAD + strlen(label);

			group->bytes = sample_bytes(nr_values, groups->granularity);
			if (groups->reserved.samples + 1 < budget.samples &&
			    groups->reserved.bytes + group->bytes + label_bytes + new_bytes +
					    groups->rest.bytes <=
				    budget.bytes) {
				group->granularity = groups->granularity;
				label_bytes += new_bytes;
				if (new_bytes)
					g_ptr_array_add(groups->domains, (void *)domain);
				is_listed[domain->key] = true;
			}
		}
		if (group->granularity == GROUP_BY_NOTHING)
			group = &groups->rest;
		if (!group->stacks++) {
			groups->reserved.samples++;
			groups->reserved.bytes += group->bytes;
		}
	}
	return !groups->rest.stacks;
}

struct groups *groups_create(const struct session *session, const GPtrArray *stacks,
			     struct budget budget, size_t nr_values, size_t max_label)
{
	struct groups *groups = g_new0(struct groups, 1);
	const struct budget half = { budget.samples / 2, budget.bytes / 2 };

	groups->domains = g_ptr_array_new();
	groups->used = g_ptr_array_new();
	groups->granularity = GROUP_BY_MODE_AND_EVENT;
	/* Grouping by mode may use only half of the budget, so as not to crowd out the stacks. */
	if (!reserve(groups, session, stacks, half, nr_values, max_label)) {
		groups->granularity = GROUP_BY_DOMAIN;
		reserve(groups, session, stacks, budget, nr_values, max_label);
	}
	return groups;
}

void groups_destroy(struct groups *groups)
{
	for (size_t i = 0; i < groups->used->len; i++)
		g_ptr_array_unref(((struct group *)groups->used->pdata[i])->merged);
	g_ptr_array_unref(groups->used);
	g_ptr_array_unref(groups->domains);
	dictionary_destroy(groups->by_key);
	g_free(groups);
}

bool groups_can_spare(struct groups *groups, const struct stack *stack, struct budget left)
{
	const struct group *group = group_of(groups, stack);

	/* A domain without a group gets no label at all, rather than a wrong total. */
	return group != &groups->rest && groups->reserved.bytes <= left.bytes &&
	       groups->reserved.samples + (group->stacks > 1) <= left.samples;
}

void groups_release(struct groups *groups, const struct stack *stack)
{
	struct group *group = group_of(groups, stack);

	if (--group->stacks)
		return;
	groups->reserved.samples--;
	groups->reserved.bytes -= group->bytes;
}

void groups_merge(struct groups *groups, const struct stack *stack)
{
	struct group *group = group_of(groups, stack);

	if (!group->merged) {
		group->merged = g_ptr_array_new();
		g_ptr_array_add(groups->used, group);
	}
	g_ptr_array_add(group->merged, (void *)stack);
}
