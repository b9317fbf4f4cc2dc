// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the input as a file from xentrace, and writes every view of it. */
#include "../fuzz.h"
#include "exits/summary.h"

void fuzz(struct cursor input)
{
	const struct summary_options options = { .vcpu = UNKNOWN_ID,
						 .per_vcpu = cursor_left(&input) & 4,
						 .tsc_mhz = 1000 };
	g_autoptr(GPtrArray) domains = domain_list_create();
	g_autoptr(Trace) trace = trace_create();
	g_autoptr(Summary) summary = NULL;

	if (!trace_read_file(trace, as_file(input.next, cursor_left(&input)), NULL) ||
	    !(summary = summary_create(trace, domains, &options, NULL)))
		return;
	write_exits_text(nowhere(), summary, true);
	write_exits_json(nowhere(), summary);
	write_exits_csv(nowhere(), summary);
}
