/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeping a profile within a server's limits.  Every stack belongs to a group, and the stacks
 * that get no sample of their own are merged into one for their group.  Room for those merged
 * samples is set aside first, so no count is ever dropped.
 */
#ifndef XENOPROF_EXPORT_PPROF_GROUPS_H
#define XENOPROF_EXPORT_PPROF_GROUPS_H

#include "account/account.h"

/* What the stacks of a group have in common.  The finest that has room is used. */
enum grain { GRAIN_NONE, GRAIN_DOMAIN, GRAIN_MODE_AND_EVENT };

struct room {
	size_t samples, bytes;
};

struct group {
	enum grain grain;
	size_t stacks; /* Those that have no sample of their own. */
	size_t bytes; /* The most that their merged sample can take. */
	GPtrArray *merged; /* Of stacks, or NULL. */
};

struct groups {
	struct dictionary *by_key;
	enum grain grain;
	struct group rest; /* For the domains that have no room for a group. */
	struct room reserved; /* For the groups that still have stacks. */
	GPtrArray *domains; /* Those with a group.  Their names must be written before any stack. */
	GPtrArray *used; /* The groups that stacks were merged into. */
};

/* @stacks has the commonest first.  A sample has @nr_values values, and labels of @max_label. */
struct groups *groups_create(const struct session *session, const GPtrArray *stacks,
			     struct room room, size_t nr_values, size_t max_label);
void groups_destroy(struct groups *groups);
typedef struct groups Groups;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Groups, groups_destroy)

/* Whether the groups would still fit in @left if @stack took one sample of it. */
bool groups_can_spare(struct groups *groups, const struct stack *stack, struct room left);

/* Each stack goes to one of these: it got a sample of its own, or it did not. */
void groups_release(struct groups *groups, const struct stack *stack);
void groups_merge(struct groups *groups, const struct stack *stack);

#endif
