/* SPDX-License-Identifier: MIT */
/*
 * The interface of Xen's sampling profiler:
 *
 *     long xenoprof_op(int op, void *arg);            (hypercall 31)
 *
 * Operations below 32 belong to the classic interface, in xenoprof.h.  As a
 * live patch, the profiler has the same operations on xenpmu_op (hypercall 40).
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

#define XENOPROF2_ABI_VERSION 2

/* Owners of the two buffers that belong to no guest, with one ring per CPU. */
#define XENOPROF2_DOMID_IDLE       0x7fff /* DOMID_IDLE */
#define XENOPROF2_DOMID_UNATTACHED 0x7ff4 /* Domains that have no buffer. */

#define XENOPROF2_SOURCE_NONE      0
#define XENOPROF2_SOURCE_TIMER     1 /* Misses code with interrupts off. */
#define XENOPROF2_SOURCE_NMI_TIMER 2 /* Needs two CPUs.  3 is not used. */
#define XENOPROF2_SOURCE_COUNTERS  4 /* The overflows of set_events. */
#define XENOPROF2_SOURCE_METER     5 /* Counts events; takes no samples. */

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

/*
 * Extras are features that need a hook in Xen.  Each comment says what happens
 * without that extra.
 */
#define XENOPROF2_EXTRA_DOMAINS   (1U << 0) /* Domains are seen 250 ms late. */
#define XENOPROF2_EXTRA_IDLE      (1U << 1) /* No counters; idle overstated. */
#define XENOPROF2_EXTRA_SWITCH    (1U << 2) /* No meter, no times in rings. */
#define XENOPROF2_EXTRA_TIMER_IRQ (1U << 3) /* No XENOPROF2_SOURCE_TIMER. */
#define XENOPROF2_EXTRA_WAKE      (1U << 4) /* The VIRQ is up to 10 ms late. */
#define XENOPROF2_EXTRA_RDPMC     (1U << 5) /* Guests can read the counters. */
#define XENOPROF2_EXTRA_MICROCODE (1U << 6) /* NMIs can upset a ucode load. */
#define XENOPROF2_EXTRA_CLASSIC   (1U << 7) /* No classic drivers in guests. */

/* Describe the profiler.  Valid in every state.  All fields are output. */
#define XENOPROF2_get_info 32
struct xenoprof2_info {
    uint32_t abi_version;
    uint32_t state;    /* XENOPROF2_STATE_* */
    uint32_t sources;  /* Bit n: source n is worth trying. */
    uint32_t source;   /* The source that is sampling now, or NONE. */
    uint32_t max_cpus; /* The highest possible CPU number, plus 1. */
    uint32_t online_cpus;
    uint32_t ticking_cpus; /* Online CPUs sampled since the last start. */
    uint32_t extras;       /* XENOPROF2_EXTRA_* */
    uint64_t pages_used;
    uint64_t pages_max;
    uint64_t now;         /* The clock of samples: ns since boot. */
    uint64_t ticks;       /* The most samples of any CPU since open. */
    uint64_t stubs_start; /* Code that Xen generates at run time. */
    uint64_t stubs_end;
    /* CPUs that have been far below the rate for some seconds. */
    uint32_t starved_cpus;
    uint32_t injected_failures; /* Since boot; debug builds only. */
    uint64_t patch_start; /* The profiler's code, if it is a live patch. */
    uint64_t patch_end;
    /*
     * The session is closed and none of its NMIs can still arrive, so a live
     * patch can be reverted.
     */
    uint32_t is_at_rest;
    uint32_t reserved1[5];
};

/*
 * Open the host's one session.  The caller becomes the collector, and must have
 * bound VIRQ_XENOPROF on its vCPU 0.  Xen raises the VIRQ when a ring is half
 * full, and when a buffer appears or closes; for a caller of version 1, also
 * four times a second.  Once the VIRQ is unbound, Xen assumes that the
 * collector has died, and closes the session.
 *
 * Every domain that first runs from now on gets a buffer, usually before it
 * runs.  A domain never waits for its buffer.
 */
#define XENOPROF2_open 33
struct xenoprof2_open {
    uint32_t abi_version; /* IN: the version that the caller speaks. */
    uint32_t ring_pages;  /* IN: for new domains, as in attach. */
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
    uint32_t ring_pages; /* IN: a power of 2, or 0 to filter out all samples. */
    uint64_t reserved1;
};

/*
 * Find the buffer with the lowest id that is at least @id; -ENOENT if there is
 * none.  Ids only rise.  The structure is followed by room for @max_frames
 * uint64_t, which receive the first frames of the buffer.  The caller maps the
 * frames as foreign pages of DOMID_XEN.
 */
#define XENOPROF2_get_buffer      35
#define XENOPROF2_DOMAIN_NONE     0
#define XENOPROF2_DOMAIN_PV       1
#define XENOPROF2_DOMAIN_HVM      2 /* PVH too. */
#define XENOPROF2_DOMAIN_MESSAGES 3 /* From an invited guest. */
/* XSM denies the caller access to the domain, so all samples are filtered. */
#define XENOPROF2_BUFFER_DENIED (1U << 0)
/* This buffer replaces its domain's earlier buffer. */
#define XENOPROF2_BUFFER_RESIZED (1U << 1)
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
    uint32_t flags;
    uint32_t reserved[3];
};

/* Free a closed buffer.  Its pages are freed once they are unmapped. */
#define XENOPROF2_release_buffer 36
struct xenoprof2_release {
    uint64_t id; /* IN */
};

/*
 * Start sampling.  For a timer, success means only that it was programmed.  To
 * learn whether it works, watch ticking_cpus and starved_cpus in get_info.
 */
#define XENOPROF2_start 37
/* Run the meter (XENOPROF2_SOURCE_METER) together with a timer. */
#define XENOPROF2_START_METER (1U << 0)
/* Scan the vCPUs for read_vcpus: at a twentieth of the rate, 4 to 100 Hz. */
#define XENOPROF2_START_SCAN (1U << 1)
struct xenoprof2_start {
    uint32_t source; /* IN */
    uint32_t rate;   /* IN: mean samples a second on each CPU. */
    uint32_t flags;  /* IN */
    uint32_t reserved[5];
};

/* Stop sampling.  Afterwards only rings of messages change.  No argument. */
#define XENOPROF2_stop 38

/* Stop, and free all buffers.  Valid in every state.  No argument. */
#define XENOPROF2_close 39

/*
 * Get a vCPU's page table and system call entry, which locate its kernel,
 * without pausing the vCPU.  The guest controls the answer, which may be stale
 * by the time it arrives.  Valid in every state.  On Arm the table is TTBR1's,
 * the entry is VBAR, and 2 levels stand for any layout but 4 KiB pages with 39
 * or 48 bits.
 */
#define XENOPROF2_peek_vcpu 40
struct xenoprof2_peek {
    uint16_t domid; /* IN */
    uint16_t vcpu;  /* IN */
    /* OUT: 2 to 5; 0 if paging is off or the vCPU is down. */
    uint32_t paging_levels;
    uint64_t page_table;    /* OUT: the frame of the top-level table. */
    uint64_t syscall_entry; /* OUT: of 64-bit system calls, or 0. */
    uint64_t reserved;
};

/*
 * Describe the counters that all online CPUs have.  Xen tests each counter that
 * is free.  Valid in every state.  All fields are output.
 */
#define XENOPROF2_get_pmu 41

#define XENOPROF2_DRIVER_NONE    0
#define XENOPROF2_DRIVER_INTEL   1 /* The version is the architectural one. */
#define XENOPROF2_DRIVER_AMD     2 /* Hygon too; versions: XENOPROF2_AMD_*. */
#define XENOPROF2_DRIVER_ARM     3 /* The version is 3, for PMUv3. */
#define XENOPROF2_AMD_LEGACY     1
#define XENOPROF2_AMD_EXTENDED   2
#define XENOPROF2_AMD_PERFMON_V2 3

#define XENOPROF2_PMU_USABLE 0
#define XENOPROF2_PMU_TAKEN  1 /* By the firmware or the watchdog. */
#define XENOPROF2_PMU_VPMU   2 /* vPMU gives the counters to guests. */
#define XENOPROF2_PMU_DEAD   3 /* The counters exist, but never count. */
#define XENOPROF2_PMU_ABSENT 4

#define XENOPROF2_PMU_FULL_WIDTH (1U << 0)
#define XENOPROF2_PMU_HYBRID     (1U << 1) /* The cores are of several kinds. */
#define XENOPROF2_PMU_WATCHDOG   (1U << 2) /* The watchdog uses a counter. */
#define XENOPROF2_PMU_NO_NMI     (1U << 3) /* Overflows do not interrupt. */
#define XENOPROF2_PMU_PRIVATE    (1U << 4) /* No guest can read the counters. */

struct xenoprof2_pmu {
    uint32_t driver, version;
    uint32_t state, flags;
    uint32_t family, model;
    uint32_t general, general_free;
    uint32_t fixed_free; /* Bits: instructions, cycles, reference cycles. */
    uint32_t width;
    uint32_t missing_events; /* Intel: CPUID 0xa's EBX.  Arm: ~PMCEID0. */
    uint32_t cpu_khz;
    uint64_t config_mask; /* The bits that an event's config may have. */
    uint64_t reserved[3];
};

/*
 * Choose the events for the next start of the counters or the meter.  Periods
 * are means, and Xen stretches them if samples would come too fast.
 */
#define XENOPROF2_set_events 42

/* The config of reference cycles, which only Intel's fixed counter 2 counts. */
#define XENOPROF2_INTEL_REF_CYCLES 0x0300

/* Adjust the period to reach the rate of start, per second a CPU is awake. */
#define XENOPROF2_EVENT_FOLLOW_RATE (1U << 0)

struct xenoprof2_event {
    uint64_t config; /* As in the CPU's event select register. */
    uint64_t period; /* May be 0 for an event that is only counted. */
    uint32_t flags;
    uint32_t excluded_modes; /* Bit n: filter the samples in mode n. */
    uint64_t reserved;
};

struct xenoprof2_events {
    uint32_t nr_events;  /* IN, like all that follow. */
    uint32_t nr_counted; /* The last nr_counted events are only counted. */
    struct xenoprof2_event events[XENOPROF2_MAX_EVENTS];
};

/*
 * Bring all rings' times and counts up to date, which Xen does by itself four
 * times a second.  No argument.
 */
#define XENOPROF2_read_meters 43

/*
 * The settings of an invitation, which the collector gives to the guest.  Xen
 * only passes them on.
 */
#define XENOPROF2_TERMS_SET     (1U << 0) /* Xen always sets this flag. */
#define XENOPROF2_TERMS_STACKS  (1U << 1) /* Send what unwinding needs. */
#define XENOPROF2_TERMS_KERNEL  (1U << 2) /* Send the kernel's symbols. */
#define XENOPROF2_TERMS_STOPPED (1U << 3) /* There will be no more samples. */
#define XENOPROF2_TERMS_URGENT  (1U << 4) /* Send everything without delay. */
#define XENOPROF2_TERMS_LIVE    (1U << 5) /* Report often, even at low rates. */
struct xenoprof2_terms {
    uint32_t flags;
    uint32_t rate;
    uint64_t epoch; /* When the recording began, on Xen's clock. */
    char source[16];
    char events[224]; /* The events' names, one per line. */
};

/*
 * Let a domain that has a buffer use the guest_* operations.  A later call
 * changes the invitation's settings.  Xen raises VIRQ_XENOPROF on the guest's
 * vCPU 0 at each call, and when the invitation ends: by withdraw, or with the
 * session.
 */
#define XENOPROF2_invite          44
#define XENOPROF2_GUEST_SILENT    0
#define XENOPROF2_GUEST_LISTENING 1 /* The guest has bound the VIRQ. */
#define XENOPROF2_GUEST_JOINED    2 /* The guest publishes its tasks. */
#define XENOPROF2_GUEST_CLASSIC   3 /* The guest uses xenoprof.h. */
struct xenoprof2_invite {
    uint32_t state;      /* OUT: XENOPROF2_GUEST_* */
    uint32_t ring_pages; /* IN: for the guest's copy of each vCPU's samples. */
    uint64_t buffer;     /* IN: the id of the domain's buffer. */
    uint64_t messages;   /* OUT: the id of the buffer for its messages. */
    uint64_t reserved;
    struct xenoprof2_terms terms; /* IN */
};

/* Choose whether the samples after the next start have stacks. */
#define XENOPROF2_set_stacks      45
#define XENOPROF2_MAX_XEN_CALLERS 64
#define XENOPROF2_MAX_STACK_BYTES 30720
/*
 * The room that a sample's stack parts need, not counting the copied bytes.  A
 * sample takes at most a quarter of its ring, and the last quarter is kept for
 * samples without stacks.
 */
#define XENOPROF2_MIN_STACK_ROOM 768
struct xenoprof2_stacks {
    uint32_t is_on;        /* IN, like all that follow. */
    uint32_t kernel_bytes; /* Of guest stack to copy; a multiple of 8. */
    uint32_t user_bytes;
    uint32_t own_pid; /* The collector's pid, whose user stack is left out. */
};

/*
 * Replace a domain's buffer, while sampling goes on.  The old buffer is closed,
 * and an invitation stays valid.  -ENOMEM if the rings cannot grow at all.
 * XENOPROF2_DOMID_UNATTACHED sets the ring size for future domains.  The
 * argument is struct xenoprof2_attach.
 */
#define XENOPROF2_resize 46

/* End a domain's invitation.  The argument is struct xenoprof2_release. */
#define XENOPROF2_withdraw 47

/*
 * Copy frames of a guest to the room that follows the structure.  Unlike a
 * mapping, this never populates a frame.  Valid in every state.
 */
#define XENOPROF2_read_frames 48
#define XENOPROF2_MAX_FRAMES  64
struct xenoprof2_frames {
    uint16_t domid;     /* IN */
    uint16_t nr_frames; /* IN */
    uint32_t reserved;
    uint64_t copied;                     /* OUT: a bit for each frame. */
    uint64_t gfns[XENOPROF2_MAX_FRAMES]; /* IN */
};

/*
 * Read the vCPUs of the domains that have a buffer, starting at @buffer and
 * @vcpu, into the room that follows the structure.  A domain that has died is
 * read one last time.
 */
#define XENOPROF2_read_vcpus        49
#define XENOPROF2_MAX_VCPU_READINGS 256
struct xenoprof2_read_vcpus {
    uint64_t buffer; /* IN, OUT: id to resume at; 0 to start, and when done. */
    uint32_t vcpu;   /* IN, OUT */
    uint32_t count;  /* IN: room.  OUT: readings. */
    uint64_t now;    /* OUT */
};

#define XENOPROF2_VCPU_STOPPED (1U << 0) /* As for XENOPROF2_SEEN_STOPPED. */
#define XENOPROF2_VCPU_GONE    (1U << 1) /* Its domain is dying. */
/* set_device_rings was called for the domain, even if with no rings. */
#define XENOPROF2_VCPU_HAS_RINGS (1U << 2)

/* What a scan can find a vCPU doing.  DISK and NETWORK are parts of BLOCKED. */
#define XENOPROF2_SEEN_BLOCKED       0
#define XENOPROF2_SEEN_DISK          1 /* A request had no response yet. */
#define XENOPROF2_SEEN_NETWORK       2 /* A packet ended the sleep. */
#define XENOPROF2_SEEN_STOPPED       3 /* Offline: down, paused or shut down. */
#define XENOPROF2_SEEN_DEVICE_MODEL  4 /* Offline: awaits the device model. */
#define XENOPROF2_SEEN_HELD          5 /* Offline otherwise, as by a cap. */
#define XENOPROF2_SEEN_OTHER_HOLDERS 6 /* Runnable, and behind[] was full. */
#define XENOPROF2_NR_SEEN            8

#define XENOPROF2_MAX_HOLDERS 8
struct xenoprof2_holder {
    uint32_t domid; /* The domain on the CPU that the vCPU was queued for. */
    uint32_t us;
};

/*
 * Each scan adds the time that it represents to seen_us[] or behind[].  Reading
 * the vCPU resets both arrays.
 */
struct xenoprof2_vcpu {
    uint16_t domid;
    uint16_t vcpu;
    uint32_t flags;   /* XENOPROF2_VCPU_* */
    uint64_t time[4]; /* By RUNSTATE_*: exact, in ns since its creation. */
    uint32_t seen_us[XENOPROF2_NR_SEEN];
    struct xenoprof2_holder behind[XENOPROF2_MAX_HOLDERS];
};

/*
 * Tell the scan which frames hold a guest's disk rings and network receive
 * rings.  The scan reads only the producer indices.
 */
#define XENOPROF2_set_device_rings 50
#define XENOPROF2_MAX_DEVICE_RINGS 48
struct xenoprof2_device_rings {
    uint64_t buffer; /* IN, like all that follow. */
    uint32_t nr_rings;
    uint32_t reserved;
    uint64_t disks; /* A bit for each ring that is a disk's. */
    uint64_t gfns[XENOPROF2_MAX_DEVICE_RINGS];
};

/*
 * Have each sample of a vCPU carry some words of its guest's memory, as they
 * were at that instant.  Each load reads one word, and may use an earlier word
 * as a pointer.  If any word is not mapped or not aligned, the sample carries
 * no words.
 */
#define XENOPROF2_set_loads 51
#define XENOPROF2_NR_LOADS  6
struct xenoprof2_load {
    uint16_t base; /* 0 for xenoprof2_loads.address, or N for the Nth word. */
    uint16_t size; /* 4 or 8. */
    uint32_t offset;
};

struct xenoprof2_loads {
    uint64_t buffer; /* IN, like all that follow. */
    uint32_t vcpu;
    uint32_t paging_levels; /* 4 or 5. */
    uint64_t page_table;    /* The guest frame of the top-level table. */
    uint64_t address;       /* Virtual.  0 turns the loads off. */
    struct xenoprof2_load loads[XENOPROF2_NR_LOADS];
};

/*
 * The guest_* operations are for invited guests.  They return -EPERM to any
 * other domain, and for an invitation id that is not the current one.
 */
#define XENOPROF2_guest_status 64
struct xenoprof2_guest_status {
    uint64_t invitation; /* OUT, like all that follow.  Never 0. */
    uint64_t now;
    uint16_t abi_version;
    uint16_t domid;
    uint32_t nr_vcpus;
    struct xenoprof2_terms terms;
};

/*
 * Share a page of the guest's own memory, with a struct xenoprof2_task for each
 * of 64 vCPUs.  Xen only reads the page.
 */
#define XENOPROF2_guest_share    65
#define XENOPROF2_TASKS_PER_PAGE 64
struct xenoprof2_guest_share {
    uint64_t invitation; /* IN, like all that follow. */
    uint64_t gfn;
    uint32_t first_vcpu; /* A multiple of 64. */
    uint32_t reserved;
};

/* Back-end work: one of these values, plus the id of the domain it serves. */
#define XENOPROF2_SERVES_NETWORK (1U << 16)
#define XENOPROF2_SERVES_DISK    (2U << 16)
/* In an interrupt that serves no guest, whatever the task serves. */
#define XENOPROF2_SERVES_NOBODY (3U << 16)

struct xenoprof2_task {
    uint64_t ids; /* The process in the low half, and the thread in the high. */
    uint32_t serves; /* XENOPROF2_SERVES_*, or 0. */
    uint32_t reserved[13];
};

/* Take back all pages shared by guest_share.  No argument. */
#define XENOPROF2_guest_leave 66

/*
 * Copy a vCPU's own samples to the room that follows the structure.  Samples
 * are numbered from 0, and only the latest are kept.  Reading changes nothing
 * in Xen.  If @position advances by more than @count, the excess is the number
 * of samples that were missed.
 */
#define XENOPROF2_guest_read        67
#define XENOPROF2_GUEST_MAX_SAMPLES 400
struct xenoprof2_guest_read {
    uint64_t invitation; /* IN */
    uint64_t position;   /* IN, OUT */
    uint32_t vcpu;       /* IN */
    uint32_t count;      /* IN: room.  OUT: samples. */
};

struct xenoprof2_guest_sample {
    uint64_t time;
    uint64_t ip; /* 0 in Xen. */
    uint64_t period;
    uint64_t ids; /* All ones if unknown. */
    uint32_t mode;
    uint32_t event;
};

/* Send the bytes that follow to the collector; -EAGAIN if the ring is full. */
#define XENOPROF2_guest_send      68
#define XENOPROF2_GUEST_MAX_BYTES 16000
#define XENOPROF2_MESSAGE_FIRST   (1U << 0) /* A new sender begins. */
struct xenoprof2_guest_send {
    uint64_t invitation; /* IN, like all that follow. */
    uint32_t size;
    uint32_t flags;
};

/*
 * A buffer is a header, a control block for each ring, and then the rings.
 * Each ring's tail is the only field in a buffer that Xen acts on.
 */
struct xenoprof2_header {
    uint32_t closed; /* The buffer will not change any more. */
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
    uint64_t filtered;  /* The domain or the mode was excluded. */
    uint64_t throttled; /* Taken with a stretched period. */
    uint64_t awake_ns;  /* The vCPU's run time; needs counters or the meter. */
    uint64_t asleep_ns; /* Time asleep, which only idle vCPUs have. */
    uint64_t tail;      /* In a cache line of its own. */
    uint64_t reserved1[7];
    uint64_t counts[XENOPROF2_MAX_EVENTS]; /* Of the events that are metered. */
};

/*
 * A record's size is a multiple of 8, and a record never straddles the ring's
 * end.  Consumers skip unknown types, and unknown bytes at the end of a record.
 */
#define XENOPROF2_RECORD_PADDING 0
#define XENOPROF2_RECORD_SAMPLE  1
#define XENOPROF2_RECORD_MESSAGE 2
struct xenoprof2_record {
    uint16_t type;
    uint16_t size;
};

#define XENOPROF2_MODE_XEN    0
#define XENOPROF2_MODE_KERNEL 1
#define XENOPROF2_MODE_USER   2
#define XENOPROF2_MODE_IDLE   3

#define XENOPROF2_SAMPLE_IRQS_OFF (1U << 0) /* In the sampled code. */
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
    uint64_t period;        /* Events it represents; ns for timers. */
};

/* The message's bytes follow. */
struct xenoprof2_message {
    struct xenoprof2_record record;
    uint16_t size;
    uint16_t flags;
};

/* After a sample come its parts, each with a struct xenoprof2_record header. */
#define XENOPROF2_PART_TASK 1
struct xenoprof2_task_part {
    struct xenoprof2_record record;
    uint32_t serves;
    uint64_t ids;
};

/* Xen's callers follow, innermost first, each an address inside its call. */
#define XENOPROF2_PART_CALLERS 2
struct xenoprof2_callers_part {
    struct xenoprof2_record record;
    uint32_t is_whole;
};

/*
 * Where a 64-bit guest was interrupted, or where it will resume.  For user
 * code, the general registers may follow, in the order of their DWARF numbers.
 */
#define XENOPROF2_PART_REGISTERS       3
#define XENOPROF2_NR_GENERAL_REGISTERS 16
struct xenoprof2_registers_part {
    struct xenoprof2_record record;
    uint32_t reserved;
    uint64_t ip, sp, bp;
};

/* The bytes of one of the guest's stacks follow. */
#define XENOPROF2_PART_MEMORY 4
struct xenoprof2_memory_part {
    struct xenoprof2_record record;
    uint32_t reserved;
    uint64_t address;
};

/*
 * One of the vCPUs that were waiting for this CPU.  Comes after the task part.
 */
#define XENOPROF2_PART_WAITER 5
struct xenoprof2_waiter_part {
    struct xenoprof2_record record;
    uint16_t domid;
    uint16_t vcpu;
};

/* The words that set_loads asked for.  Comes after the waiter part. */
#define XENOPROF2_PART_WORDS 6
struct xenoprof2_words_part {
    struct xenoprof2_record record;
    uint32_t reserved;
    uint64_t words[XENOPROF2_NR_LOADS];
    uint64_t code_frame; /* The guest frame at a user sample's ip, or 0. */
};

/*
 * On Arm, in the place of registers and memory: one for each interrupted
 * context of the guest, innermost first.  The return addresses of its frame
 * records follow.  The guest chose all of these words, so they may not be code.
 */
#define XENOPROF2_PART_RECORDS 7
struct xenoprof2_records_part {
    struct xenoprof2_record record;
    uint32_t is_outermost;
    uint64_t pc, lr;
};

#endif /* __XEN_PUBLIC_XENOPROF2_H__ */
