/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A guest's processes through time: their names, and the programs that they had mapped. */
#ifndef XENOPROF_SESSION_PROCESSES_H
#define XENOPROF_SESSION_PROCESSES_H

#include "session/mappings.h"
#include "unwind/frame.h"

/* The name of all the profiler's processes. */
#define OWN_PROCESS_NAME "xenoprof"

#define IDLE_PROCESS_NAME "swapper"

#define PROCESS_NAME_MAX 64

enum process_change {
	PROCESS_BEGINS, /* By exec, or it was found running.  It has no mappings yet. */
	PROCESS_FORKED,
	PROCESS_RENAMED,
	PROCESS_MAPS,
	PROCESS_GONE,
	PROCESSES_UNKNOWN, /* From now on, all earlier events are void. */
	NR_PROCESS_CHANGES,
};

extern const char *const process_change_names[NR_PROCESS_CHANGES];

struct process_event {
	enum process_change change;
	uint32_t pid, parent;
	uint64_t time_ns;
	const char *name; /* NULL keeps the previous name. */
	struct mapping mapping;
	/* Empty for none.  NULL keeps the previous container, also through an exec. */
	const char *container;
};

/* Copies the name of a process or a container.  @name may be NULL. */
static inline const char *keep_process_name(GStringChunk *names, const char *name)
{
	return name && *name ?
		       g_string_chunk_insert_len(names, name, strnlen(name, PROCESS_NAME_MAX)) :
	       name ? "" :
		      NULL;
}

/* A pid's time from one fork, exec or renaming to the next. */
struct process {
	uint32_t pid;
	uint64_t from_ns;
	const char *name; /* Equal names in one table are one pointer.  It may be NULL. */
	struct address_space *space;
	const char *container; /* Interned like name, and may be NULL. */
};

struct process_table *process_table_create(void);
void process_table_destroy(struct process_table *table);

/* Removes everything but the names, whose pointers stay valid. */
void process_table_empty(struct process_table *table);

/* Events come in the order of time, or nearly so. */
void process_table_apply(struct process_table *table, const struct process_event *event);

/* Frees what no sample from @time_ns on needs, and invalidates pointers into the table. */
void process_table_prune(struct process_table *table, uint64_t time_ns);

/* How many processes, mappings and names it holds. */
size_t process_table_size(const struct process_table *table);

/* Each may give NULL. */
const struct process *find_process(const struct process_table *table, uint32_t pid,
				   uint64_t time_ns);
const struct mapping *find_mapping(const struct process *process, uint64_t address,
				   uint64_t time_ns);

/* The mapping of a known program that a frame lies in, or NULL.  @process may be NULL. */
static inline const struct mapping *program_mapping(const struct process *process,
						    struct frame frame, uint64_t time_ns)
{
	const struct mapping *mapping = process && frame.mode == MODE_USER ?
						find_mapping(process, frame.ip, time_ns) :
						NULL;

	return mapping && mapping->program ? mapping : NULL;
}

/* Also visits inherited mappings, and those that later mappings have covered. */
void visit_mappings(const struct process *process, uint64_t time_ns,
		    void (*visit)(void *context, const struct mapping *mapping), void *context);

#endif
