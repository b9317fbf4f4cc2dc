/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbols of code that is made at run time, from the /tmp/perf-PID.map that runtimes write. */
#ifndef XENOPROF_AGENT_JIT_H
#define XENOPROF_AGENT_JIT_H

#include "session/records.h"

struct jit_maps *jit_maps_create(struct stream *stream, uint32_t domain);
void jit_maps_destroy(struct jit_maps *maps);

/* The program that stands for a process's generated code, or NULL if it has no map. */
struct image *jit_maps_find(struct jit_maps *maps, uint32_t pid);

/* Writes to the stream the maps that have grown enough; with @is_urgent, all that have grown. */
void jit_maps_refresh(struct jit_maps *maps, bool is_urgent);

/* Call when the process has ended, or its pid is reused. */
void jit_maps_forget(struct jit_maps *maps, uint32_t pid);

/* Parses lines of "START SIZE NAME", in hex.  Where two symbols overlap, the later line wins. */
struct symtab *parse_jit_map(char *text);

#endif
