/* SPDX-License-Identifier: MIT */
/*
 * The interface of Xen's sampling profiler:
 *
 *     long xenoprof_op(int op, void *arg);            (hypercall 31)
 *
 * Operations below 32 belong to the classic interface, in xenoprof.h.
 *
 * An operation never changes once released.  Additions take a new number, a
 * new flag or a reserved field, and raise XENOPROF2_ABI_VERSION.  Reserved
 * input fields must be zero.  No structure holds a pointer or implicit
 * padding, so all have one layout for every caller.
 *
 * The includer provides the fixed-width integer types.
 */

#ifndef __XEN_PUBLIC_XENOPROF2_H__
#define __XEN_PUBLIC_XENOPROF2_H__

#define XENOPROF2_ABI_VERSION 1

/* Owners of the two buffers that belong to no guest; a ring is a CPU there. */
#define XENOPROF2_DOMID_IDLE       0x7fff /* DOMID_IDLE */
#define XENOPROF2_DOMID_UNATTACHED 0x7ff4 /* Domains that have no buffer. */

#define XENOPROF2_SOURCE_NONE     0
#define XENOPROF2_SOURCE_TIMER    1 /* Blind while interrupts are off. */
#define XENOPROF2_SOURCE_HPET     2 /* NMI */
#define XENOPROF2_SOURCE_PIT      3 /* NMI */
#define XENOPROF2_SOURCE_COUNTERS 4 /* NMI, on the overflows of set_events. */
#define XENOPROF2_SOURCE_METER                                                 \
    5 /* Counts those events, and takes no sample.                             \
       */

#define XENOPROF2_STATE_CLOSED   0
#define XENOPROF2_STATE_OPEN     1
#define XENOPROF2_STATE_SAMPLING 2
#define XENOPROF2_STATE_CLOSING  3

#define XENOPROF2_PAGE_SIZE        4096
#define XENOPROF2_MAX_RING_PAGES   1024
#define XENOPROF2_MAX_BUFFER_PAGES 8192

#define XENOPROF2_MIN_RATE 1
#define XENOPROF2_MAX_RATE 20000

#define XENOPROF2_MAX_EVENTS 16
#define XENOPROF2_MIN_PERIOD 500
#define XENOPROF2_MAX_PERIOD (1ULL << 40)

/* Describe the profiler.  Valid in every state.  All fields are output. */
#define XENOPROF2_get_info 32
struct xenoprof2_info {
    uint32_t abi_version;
    uint32_t state;    /* XENOPROF2_STATE_* */
    uint32_t sources;  /* Bit n: source n is worth trying. */
    uint32_t source;   /* The one that is sampling. */
    uint32_t max_cpus; /* Above the highest possible CPU number. */
    uint32_t online_cpus;
    uint32_t ticking_cpus; /* Online CPUs sampled since the last start. */
    uint32_t reserved0;
    uint64_t pages_used;
    uint64_t pages_max;
    uint64_t now;         /* The clock of samples: ns since boot. */
    uint64_t ticks;       /* Samples taken on CPU 0 since open. */
    uint64_t stubs_start; /* Code that Xen generates at run time. */
    uint64_t stubs_end;
    uint64_t reserved1[6];
};

/*
 * Open the host's one session.  The caller must have bound VIRQ_XENOPROF on
 * its vCPU 0.  Xen raises it when a ring is half full, when a buffer appears
 * or closes, and four times a second.  Once it is unbound, Xen takes the
 * collector for dead and closes the session.
 *
 * Every domain that first runs from now on gets a buffer before it does.
 */
#define XENOPROF2_open 33
struct xenoprof2_open {
    uint32_t abi_version; /* IN: the version that the caller speaks. */
    uint32_t ring_pages;  /* IN: for those domains, as in attach. */
    uint64_t reserved[3];
};

/*
 * Give an existing domain, or the idle domain, a buffer.  Rings shrink to fit
 * the memory limits; samples that have no ring at all count as lost.
 */
#define XENOPROF2_attach 34
struct xenoprof2_attach {
    uint16_t domid; /* IN */
    uint16_t reserved0;
    uint32_t ring_pages; /* IN: a power of 2, or 0 to filter all out. */
    uint64_t reserved1;
};

/*
 * Find the buffer with the lowest id that is at least @id; -ENOENT if there is
 * none.  Ids only rise.  The structure is followed by room for @max_frames
 * uint64_t, which receive the first frames of the buffer.  They are mapped as
 * foreign pages of DOMID_XEN.
 */
#define XENOPROF2_get_buffer  35
#define XENOPROF2_DOMAIN_NONE 0
#define XENOPROF2_DOMAIN_PV   1
#define XENOPROF2_DOMAIN_HVM  2 /* PVH too. */
struct xenoprof2_buffer {
    uint64_t id;         /* IN, OUT */
    uint32_t max_frames; /* IN */
    uint32_t nr_frames;  /* OUT, like all that follow. */
    uint32_t nr_rings;
    uint32_t ring_bytes;  /* A power of 2, or 0. */
    uint32_t data_offset; /* Ring n is at data_offset + n * ring_bytes. */
    uint16_t domid;
    uint16_t domain_type; /* XENOPROF2_DOMAIN_* */
    uint8_t handle[16];
    uint64_t reserved[2];
};

/* Free a closed buffer.  Its pages go once they are unmapped. */
#define XENOPROF2_release_buffer 36
struct xenoprof2_release {
    uint64_t id; /* IN */
};

/*
 * Start sampling.  For a timer, success says that it was programmed, not that
 * it works: watch ticking_cpus for that.
 */
#define XENOPROF2_start 37
struct xenoprof2_start {
    uint32_t source; /* IN */
    uint32_t rate;   /* IN: mean samples a second on each CPU. */
    uint64_t reserved[3];
};

/* Stop sampling.  On return no ring or count changes.  No argument. */
#define XENOPROF2_stop 38

/* Stop, and free all buffers.  Valid in every state.  No argument. */
#define XENOPROF2_close 39

/*
 * Tell where a vCPU's kernel is, without pausing it.  The guest controls the
 * answer, which may be stale by the time it arrives.  Valid in every state.
 */
#define XENOPROF2_peek_vcpu 40
struct xenoprof2_peek {
    uint16_t domid;         /* IN */
    uint16_t vcpu;          /* IN */
    uint32_t paging_levels; /* OUT: 0 (off or down), 2, 3, 4 or 5. */
    uint64_t page_table;    /* OUT: the frame of the top-level table. */
    uint64_t syscall_entry; /* OUT: of 64-bit system calls, or 0. */
    uint64_t reserved;
};

/*
 * Describe the counters that all online CPUs have.  Those that are free are
 * tried out.  Valid in every state.  All fields are output.
 */
#define XENOPROF2_get_pmu 41

#define XENOPROF2_DRIVER_NONE    0
#define XENOPROF2_DRIVER_INTEL   1 /* The version is the architectural one. */
#define XENOPROF2_DRIVER_AMD     2 /* Hygon too.  The versions follow. */
#define XENOPROF2_AMD_LEGACY     1
#define XENOPROF2_AMD_EXTENDED   2
#define XENOPROF2_AMD_PERFMON_V2 3

#define XENOPROF2_PMU_USABLE 0
#define XENOPROF2_PMU_TAKEN  1 /* By the firmware or the watchdog. */
#define XENOPROF2_PMU_VPMU   2 /* Guests may use them. */
#define XENOPROF2_PMU_DEAD   3 /* They never count. */
#define XENOPROF2_PMU_ABSENT 4

#define XENOPROF2_PMU_FULL_WIDTH (1U << 0)
#define XENOPROF2_PMU_HYBRID     (1U << 1) /* The cores are of several kinds. */
#define XENOPROF2_PMU_WATCHDOG   (1U << 2) /* It has one of the counters. */
#define XENOPROF2_PMU_NO_NMI     (1U << 3) /* They count, but cannot sample. */

struct xenoprof2_pmu {
    uint32_t driver, version;
    uint32_t state, flags;
    uint32_t family, model;
    uint32_t general, general_free;
    uint32_t fixed_free; /* Bits: instructions, cycles, reference cycles. */
    uint32_t width;
    uint32_t missing_events; /* On Intel, as in EBX of CPUID leaf 0xa. */
    uint32_t cpu_khz;
    uint64_t config_mask; /* The bits that an event's config may have. */
    uint64_t reserved[3];
};

/*
 * Choose the events for the next start of the counters or the meter.  Periods
 * are means, and Xen stretches them if samples would come too fast.
 */
#define XENOPROF2_set_events 42

/* The config of what only Intel's third fixed counter counts. */
#define XENOPROF2_INTEL_REF_CYCLES 0x0300

/* Adjust the period to give start's rate for each second a CPU is awake. */
#define XENOPROF2_EVENT_FOLLOW_RATE (1U << 0)

struct xenoprof2_event {
    uint64_t config; /* As in the CPU's event select register. */
    uint64_t period; /* 0 will do for the meter. */
    uint32_t flags;
    uint32_t excluded_modes; /* Bit n: filter the samples in mode n. */
    uint64_t reserved;
};

struct xenoprof2_events {
    uint32_t nr_events; /* IN, like all that follow. */
    uint32_t reserved;
    struct xenoprof2_event events[XENOPROF2_MAX_EVENTS];
};

/*
 * Bring all rings' times and counts up to date, which Xen does by itself four
 * times a second.  No argument.
 */
#define XENOPROF2_read_meters 43

/*
 * A buffer is a header, a control block for each ring, and then the rings.
 * Of all that is in it, Xen acts only on each ring's tail.
 */
struct xenoprof2_header {
    uint32_t closed; /* The domain is gone: nothing will change. */
    uint32_t reserved[31];
};

/*
 * head and tail count bytes and never wrap; a record is at its position modulo
 * the ring's size.  Xen writes a record, then head.  The consumer reads head,
 * then the records, and then writes tail.
 *
 * While nothing samples, taken == stored + lost + filtered.
 */
struct xenoprof2_ring {
    uint64_t head;
    uint64_t taken;
    uint64_t stored;
    uint64_t lost;      /* There was no room. */
    uint64_t filtered;  /* It was not wanted. */
    uint64_t throttled; /* Taken with a stretched period. */
    uint64_t awake_ns;  /* Time that it ran, with the counters or the meter. */
    uint64_t asleep_ns; /* Likewise; only idle CPUs sleep. */
    uint64_t tail;      /* In a cache line of its own. */
    uint64_t reserved1[7];
    uint64_t counts[XENOPROF2_MAX_EVENTS]; /* From the meter. */
};

/*
 * A record's size is a multiple of 8, and it never straddles the ring's end.
 * Consumers skip types that they do not know, and bytes beyond those they do.
 */
#define XENOPROF2_RECORD_PADDING 0
#define XENOPROF2_RECORD_SAMPLE  1
struct xenoprof2_record {
    uint16_t type;
    uint16_t size;
};

#define XENOPROF2_MODE_XEN    0
#define XENOPROF2_MODE_KERNEL 1
#define XENOPROF2_MODE_USER   2
#define XENOPROF2_MODE_IDLE   3

#define XENOPROF2_SAMPLE_IRQS_OFF (1U << 0) /* In the code that ran. */
#define XENOPROF2_SAMPLE_NESTED   (1U << 1) /* A guest's guest: no address. */

struct xenoprof2_sample {
    struct xenoprof2_record record;
    uint8_t mode;  /* XENOPROF2_MODE_* */
    uint8_t flags; /* XENOPROF2_SAMPLE_* */
    uint8_t event; /* Its index in set_events; 0 for timers. */
    uint8_t reserved;
    uint16_t domid;
    uint16_t vcpu;
    uint32_t cpu;
    uint64_t time;
    uint64_t ip;
    uint64_t address_space; /* The frame of the guest's page table, or 0. */
    uint64_t period;        /* What the sample stands for; ns for timers. */
};

#endif /* __XEN_PUBLIC_XENOPROF2_H__ */
