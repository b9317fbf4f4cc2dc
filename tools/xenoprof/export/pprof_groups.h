/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps a profile within a server's limits.  Every stack belongs to a group, and the stacks that
 * get no pprof sample of their own are merged into one sample for their group.  The budget for
 * those merged samples is reserved first, so no count is ever dropped.
 */
#ifndef XENOPROF_EXPORT_PPROF_GROUPS_H
#define XENOPROF_EXPORT_PPROF_GROUPS_H

#include "account/account.h"

/* What the stacks of a group have in common.  The finest that fits the budget is used. */
enum granularity { GROUP_BY_NOTHING, GROUP_BY_DOMAIN, GROUP_BY_MODE_AND_EVENT };

struct budget {
	size_t samples, bytes;
};

struct group {
	enum granularity granularity;
	size_t stacks; /* How many of its stacks have no sample of their own. */
	size_t bytes; /* The most that their merged sample can take. */
	GPtrArray *merged; /* Of stacks, or NULL. */
};

struct groups {
	struct dictionary *by_key;
	enum granularity granularity;
	struct group rest; /* For the domains whose groups do not fit the budget. */
	struct budget reserved; /* For the groups that still have stacks. */
	/* The domains that have a group.  Their names must be written before any stack. */
	GPtrArray *domains;
	GPtrArray *used; /* The groups that stacks were merged into. */
};

/*
 * @stacks has the commonest first.  A sample has @nr_values values, and labels of up to @max_label
 * bytes.
 */
struct groups *groups_create(const struct session *session, const GPtrArray *stacks,
			     struct budget budget, size_t nr_values, size_t max_label);
void groups_destroy(struct groups *groups);
typedef struct groups Groups;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Groups, groups_destroy)

/* Whether the groups would still fit in @left if @stack took one sample of it. */
bool groups_can_spare(struct groups *groups, const struct stack *stack, struct budget left);

/* Call one of these for each stack: release if it got its own sample, and merge if not. */
void groups_release(struct groups *groups, const struct stack *stack);
void groups_merge(struct groups *groups, const struct stack *stack);

#endif
