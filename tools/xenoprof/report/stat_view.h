/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Exact counts, laid out as by perf stat, or for programs. */
#ifndef XENOPROF_REPORT_STAT_VIEW_H
#define XENOPROF_REPORT_STAT_VIEW_H

#include <stdio.h>

#include "session/reading.h"

void write_stat_text(FILE *out, const struct reading *reading);

/* As one of a series: a line for each domain and event, with the time in front. */
void write_stat_interval(FILE *out, const struct reading *reading, bool is_first);
void write_stat_csv(FILE *out, const struct reading *reading, bool is_first);

/* On one line. */
void write_stat_json(FILE *out, const struct reading *reading);

#endif
