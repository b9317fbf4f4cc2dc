/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the user is in top, what keys do there, and the lines that show it. */
#ifndef XENOPROF_TOP_VIEW_H
#define XENOPROF_TOP_VIEW_H

#include "top/snapshot.h"

enum level { LEVEL_HOST, LEVEL_DOMAIN, LEVEL_PROCESS };

enum action {
	ACTION_NONE,
	ACTION_UP,
	ACTION_DOWN,
	ACTION_OPEN,
	ACTION_BACK,
	ACTION_PAGE_UP,
	ACTION_PAGE_DOWN,
	ACTION_MODE,
	ACTION_PAUSE,
	ACTION_HELP,
	ACTION_QUIT,
};

struct view {
	struct snapshot *snapshot; /* NULL before the first interval. */
	enum level level;

	/* The selection, by id since the lists change their order; or UNKNOWN_ID. */
	uint32_t domid, pid;

	unsigned int modes; /* A bit for each that is shown, or 0 for all. */
	size_t skipped, page; /* In rows of symbols: how far they are scrolled, and how many fit. */
	bool is_paused, shows_help;
	char *notice; /* Until the next key. */
};

void view_init(struct view *view);
void view_deinit(struct view *view);

/* Takes @snapshot. */
void view_update(struct view *view, struct snapshot *snapshot);
void view_act(struct view *view, enum action action);

/* The chosen domain, or NULL. */
const struct top_domain *view_domain(const struct view *view);

/* The chosen domain's processes, and the symbols to show: top_rows, the hottest first. */
GArray *view_processes(const struct view *view);
GArray *view_symbols(const struct view *view);

enum line_style { LINE_PLAIN, LINE_HEADING, LINE_CHOSEN, LINE_WARNING, LINE_KEYS };

struct screen_line {
	char *text; /* Escaped. */
	enum line_style style;
};

/* Exactly @height lines.  Also limits how far the symbols can be scrolled. */
GArray *view_lay_out(struct view *view, size_t height);

#endif
