/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a session holds, besides symbols: its settings, its domains and its samples. */
#ifndef XENOPROF_SESSION_MODEL_H
#define XENOPROF_SESSION_MODEL_H

#include "session/info.h"
#include "session/processes.h"
#include "session/vcpu_times.h"
#include "symbols/placement.h"
#include "unwind/frame.h"

extern const char *const mode_names[NR_MODES];

#define UNKNOWN_ID UINT32_MAX
#define MAX_EVENTS 64
#define MAX_STACK_DEPTH 1024

/* For one domain: small enough that no sum over all domains overflows. */
#define MAX_COUNT (1ULL << 41)
#define MAX_TIME_NS ((uint64_t)MAX_MOMENT_NS)

enum sample_flag {
	SAMPLE_IRQS_OFF = 1 << 0,
	SAMPLE_NESTED = 1 << 1,
	SAMPLE_UNTIMED = 1 << 2,
	SAMPLE_CUT_SHORT = 1 << 3, /* Its stack does not reach the outermost caller. */
};

/* The kinds of work that a back end does for a guest.  The numbers are stored. */
enum service { SERVICE_NONE, SERVICE_NETWORK, SERVICE_DISK, SERVICE_DEVICE_MODEL, NR_SERVICES };

extern const char *const service_names[NR_SERVICES];

/* The other domains that a sample concerns.  Each is a key, or 0 for none. */
struct sample_tags {
	uint32_t serves; /* It is back-end work for this guest. */
	enum service service;
	uint32_t waiter; /* One of the domains that were waiting for its CPU. */
};

struct sample {
	uint64_t time_ns; /* Since the session began. */
	uint64_t ip;
	uint64_t address_space;
	uint64_t period; /* How many events it stands for, or 0 if unknown. */
	uint32_t domain; /* A key, since a domid can be used again. */
	uint32_t vcpu, cpu, pid, tid; /* Each may be UNKNOWN_ID. */
	uint32_t event;
	enum mode mode;
	unsigned int flags;
	struct sample_tags tags;
	unsigned int depth;
	const struct frame *stack; /* The callers, innermost first; each ip is inside its call. */
};

struct event {
	char *name; /* name and kind are NULL if unknown. */
	char *kind; /* What it counts, by perf's generic name. */
	uint64_t period; /* The requested period, or 0 if a rate was requested. */
};

void event_clear(struct event *event);

/* Xen's symbols are kept with a domain of their own, which has no samples. */
#define XEN_KEY 0
#define MAX_DOMAIN_KEY (1 << 20)

#define IDLE_DOMID 0x7fff
#define UNATTACHED_DOMID 0x7ff4

enum domain_type { DOMAIN_UNKNOWN, DOMAIN_PV, DOMAIN_HVM, NR_DOMAIN_TYPES };

extern const char *const domain_type_names[NR_DOMAIN_TYPES];

/* To Xen, a PVH guest is an HVM guest without emulated devices. */
enum pvh { PVH_UNKNOWN, PVH_NO, PVH_YES };

/* What is counted for a domain, beside its samples. */
enum count {
	COUNT_LOST,
	COUNT_FILTERED,
	COUNT_THROTTLED,
	/* Awake and asleep time are measured if the samples do not give the time. */
	COUNT_AWAKE_NS,
	COUNT_ASLEEP_NS,
	COUNT_PROFILER_NS, /* The part of the domain's time that xenoprof's own processes took. */
	NR_COUNTS,
};

extern const char *const count_names[NR_COUNTS];

static inline uint64_t max_count(enum count count)
{
	return count < COUNT_AWAKE_NS ? MAX_COUNT : MAX_TIME_NS;
}

/* Totals since the session began. */
struct counts {
	uint64_t of[NR_COUNTS];
	uint64_t taken; /* As Xen counted, once the domain's rings were final. */
	bool is_final;
};

/* The clock record that ends each flush, after its counts. */
struct flush_clock {
	uint64_t sampled_ns; /* How long sampling has run, without its pauses. */
	uint64_t ticks; /* How often each CPU has been sampled, or 0 if unknown. */
	uint64_t time_ns; /* Since the session began, as in a sample. */
	uint64_t cpus; /* The number of online CPUs, or 0 if unknown. */
};

struct domain {
	uint32_t key, domid;
	char *name;
	char *uuid; /* Or NULL. */
	enum domain_type type;
	enum pvh pvh; /* Only for DOMAIN_HVM. */
	uint32_t vcpus;

	struct counts counts; /* Only for whoever writes a session.  A reader has spans. */
	struct kernel_facts facts;
	GPtrArray *images;
	char *no_symbols_reason;
	GArray *schedulings; /* Sorted by time, and each differs from the one before.  Or NULL. */

	/* Only for active guests. */
	GPtrArray *programs;
	struct process_table *processes; /* Or NULL. */
	GArray *process_events; /* The events that built processes, or NULL. */
	GStringChunk *process_names;
	bool has_unread_processes;
	char *sysroot; /* A copy of the domain's files, or NULL. */
};

/* An ELF file in an archive. */
struct binary {
	uint64_t id, size;
	char *path, *build_id;
	bool has_code, has_dwarf;
};

void binary_clear(struct binary *binary);

#define MAX_BINARY_SIZE (4ULL << 30)

/* If @name is NULL, one is made from the domid. */
struct domain *domain_create(uint32_t key, uint32_t domid, const char *name);
void domain_destroy(struct domain *domain);
typedef struct domain Domain;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Domain, domain_destroy)

/* Each event is kept in memory, so their number is limited. */
#define MAX_PROCESS_EVENTS (4 << 20)

/* Returns false if the domain already has MAX_PROCESS_EVENTS. */
bool domain_add_process_event(struct domain *domain, const struct process_event *event);

/* Takes ownership of the strings in @scheduling.  Settings older than the last are dropped. */
void domain_add_scheduling(struct domain *domain, struct scheduling *scheduling);

/* Pointers to the processes' names stay valid. */
void domain_forget_processes(struct domain *domain);

/* The process that the sample was taken in, or NULL. */
static inline const struct process *sample_process(const struct domain *domain,
						   const struct sample *sample)
{
	return domain->processes ? find_process(domain->processes, sample->pid, sample->time_ns) :
				   NULL;
}

/* dom0's UUID is all zeros, unless its toolstack gave it one. */
static inline bool has_uuid(const struct domain *domain)
{
	return domain->uuid && domain->uuid[strspn(domain->uuid, "0-")];
}

/* What a table calls a domain.  The idle domain's work is Xen's own. */
static inline const char *domain_title(uint32_t domid, const char *name)
{
	return domid == IDLE_DOMID ? "(Xen itself)" : name;
}

/* What a table calls a domain's type, or NULL. */
static inline const char *domain_type_title(const struct domain *domain)
{
	return domain->type == DOMAIN_HVM && domain->pvh == PVH_YES ?
		       "pvh" :
		       domain_type_names[domain->type];
}

/* A list that owns its domains. */
GPtrArray *domain_list_create(void);

/*
 * The domains that a name, an id or a UUID stands for: several, after a reboot.
 * The result borrows them.  @where completes "no domain X ...".
 */
GPtrArray *find_domains(const GPtrArray *domains, const char *spec, const char *where,
			GError **error);

#endif
