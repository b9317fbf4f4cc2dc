// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Samples by asking Xen for the registers of each vCPU that has been running.  Xen pauses and
 * unpauses the vCPU within that one call, so no guest is left paused if we are killed.
 */
#include "backend/poll.h"

#include "backend/poll_stack.h"
#include "backend/poll_task.h"
#include "backend/stock.h"
#include "host/x86_context.h"
#include "observe/kcore.h"

static const struct source sources[] = {
	{ "poll", 0, POLL_CAPABILITIES, .traits = SOURCE_TAKES_STACKS | SOURCE_IS_TIMED }, {}
};

static bool is_hvm(const xc_domaininfo_t *info)
{
	return info->flags & XEN_DOMINF_hvm_guest;
}

#define NR_CONFIRMED 64

/* The task of a user sample during which its vCPU did not switch tasks. */
struct confirmed_task {
	uint64_t domain_key, page_table;
	struct xenoprof2_words_part part;
};

struct poller {
	struct stock stock;
	struct poll_pages *pages;
	struct guest_memory *own_memory; /* While our own domain is inspected. */
	GHashTable *pv32; /* By domain key: whether it is a 32-bit PV guest. */
	GRand *random;
	struct confirmed_task confirmed[NR_CONFIRMED]; /* By page table. */
	union {
		struct xenoprof2_sample sample;
		uint8_t bytes[UINT16_MAX];
	} record;
};

static bool is_32bit_pv(struct stock *stock, const struct stock_domain *domain)
{
	struct poller *poller = (struct poller *)stock;
	void *id = GUINT_TO_POINTER(domain->key), *answer;
	unsigned int width = 8;

	if (!g_hash_table_lookup_extended(poller->pv32, id, NULL, &answer)) {
		if (!is_hvm(&domain->info))
			xc_domain_get_guest_width(stock->host->control, domain->info.domain,
						  &width);
		g_hash_table_insert(poller->pv32, id, answer = GUINT_TO_POINTER(width == 4));
	}
	return answer;
}

/* The vCPU runs on during the copy, so the stack is kept only if its sp and cr3 are unchanged. */
static void add_stack(struct stock *stock, const struct stock_domain *domain,
		      const vcpu_guest_context_x86_64_t *seen)
{
	struct poller *poller = (struct poller *)stock;
	struct xenoprof2_sample *sample = &poller->record.sample;
	const __typeof__(seen->user_regs) *r = &seen->user_regs;
	const struct polled_vcpu vcpu = {
		{ domain->info.domain, sample->address_space,
		  is_hvm(&domain->info) && seen->ctrlreg[4] & CR4_LA57 ? 5 : 4 },
		{ .ip = sample->ip, .sp = r->rsp, .bp = r->rbp },
		{ r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp, r->r8, r->r9,
		  r->r10, r->r11, r->r12, r->r13, r->r14, r->r15 },
	};
	size_t size = copy_polled_stacks(poller->pages, &vcpu, stock->sampling.stacks,
					 poller->record.bytes + sample->record.size);
	vcpu_guest_context_any_t again;

	if (!xc_vcpu_getcontext(stock->host->control, vcpu.space.domid, sample->vcpu, &again) &&
	    again.x64.user_regs.rsp == vcpu.registers.sp &&
	    again.x64.ctrlreg[3] == seen->ctrlreg[3])
		sample->record.size += size;
}

/*
 * If the task was preempted between the two readings, the sample may be of another.  It is not, if
 * it ran on a page table that is already known to be this task's.
 */
static bool is_sample_of_task(struct poller *poller, uint32_t key, const struct polled_task *before,
			      const struct polled_task *after)
{
	const struct xenoprof2_sample *sample = &poller->record.sample;
	const struct confirmed_task now = { key, sample->address_space, before->part };
	struct confirmed_task *known = &poller->confirmed[sample->address_space % NR_CONFIRMED];
	bool is_user = sample->mode == XENOPROF2_MODE_USER;

	if (memcmp(&before->part, &after->part, sizeof(before->part)))
		return false;
	if (before->switches != after->switches)
		return is_user && !memcmp(known, &now, sizeof(now));
	if (is_user)
		*known = now;
	return true;
}

static void take_sample(struct stock *stock, struct stock_domain *domain, uint32_t vcpu,
			uint64_t period_ns)
{
	struct poller *poller = (struct poller *)stock;
	struct xenoprof2_sample *sample = &poller->record.sample;
	bool pv32 = is_32bit_pv(stock, domain), in_kernel;
	bool is_own = domain->info.domain == stock->host->domid;
	const struct task_reader reader = { poller->pages, is_own ? poller->own_memory : NULL,
					    domain->info.domain, domain->task_loads };
	struct polled_task task, task_after;
	bool has_task = read_polled_task(&reader, vcpu, &task);
	vcpu_guest_context_any_t context;

	if (xc_vcpu_getcontext(stock->host->control, domain->info.domain, vcpu, &context))
		return;
	*sample = (struct xenoprof2_sample){ .record.size = sizeof(*sample),
					     .vcpu = vcpu,
					     .period = period_ns };
	if (pv32) {
		sample->ip = context.x32.user_regs.eip;
		in_kernel = (context.x32.user_regs.cs & 3) != 3;
	} else {
		sample->ip = context.x64.user_regs.rip;
		sample->address_space = FRAME_OF_CR3(context.x64.ctrlreg[3]);
		in_kernel = is_hvm(&domain->info) ? (context.x64.user_regs.ss & 3) != 3 :
						    context.x64.flags & VGCF_in_kernel;
	}
	sample->mode = in_kernel ? XENOPROF2_MODE_KERNEL : XENOPROF2_MODE_USER;

	if (has_task && read_polled_task(&reader, vcpu, &task_after) &&
	    is_sample_of_task(poller, domain->key, &task, &task_after)) {
		const struct polled_space space = { reader.domid, sample->address_space,
						    reader.loads->paging_levels };

		if (!in_kernel && !is_own)
			task.part.code_frame = find_polled_frame(poller->pages, &space, sample->ip);
		memcpy(sample + 1, &task.part, sizeof(task.part));
		sample->record.size += sizeof(task.part);
	}

	/* A domain cannot map its own memory as a guest's. */
	if (stock->sampling.stacks.is_on && !pv32 && !is_own)
		add_stack(stock, domain, &context.x64);
	stock_put(stock, domain, sample);
}

/*
 * Our own wake-up may have pushed the vCPU off its CPU, so a runnable vCPU is sampled too.  A
 * sample's weight is the time that the vCPU really ran.
 */
static void poll_vcpu(struct stock *stock, struct stock_domain *domain, uint32_t vcpu)
{
	uint64_t *sampled_ns = &domain->vcpu_times[vcpu],
		 period_ns = 1000000000 / stock->sampling.rate;
	xc_vcpuinfo_t info;

	if (xc_vcpu_getinfo(stock->host->control, domain->info.domain, vcpu, &info))
		return;
	if (*sampled_ns) {
		if (!info.online || info.blocked || info.cpu_time < *sampled_ns + period_ns / 2)
			return;
		take_sample(stock, domain, vcpu, info.cpu_time - *sampled_ns);
	}
	*sampled_ns = info.cpu_time;
}

static int64_t poll_tick(struct stock *stock)
{
	int64_t began_us = g_get_monotonic_time(),
		period_us = G_USEC_PER_SEC / stock->sampling.rate, spent_us;
	struct poller *poller = (struct poller *)stock;

	for (size_t i = 0; i < stock->domains->len; i++) {
		struct stock_domain *domain = stock_domain_at(stock, i);

		/* Time that a vCPU ran while it was not wanted must not be charged to a sample. */
		for (uint32_t vcpu = 0; vcpu < domain->vcpus; vcpu++)
			if (is_sampled(domain))
				poll_vcpu(stock, domain, vcpu);
			else
				domain->vcpu_times[vcpu] = 0;
	}
	poll_pages_age(poller->pages);

	/*
	 * Sleep at least as long as the work took, with jitter so as not to follow a guest's timer.
	 */
	spent_us = g_get_monotonic_time() - began_us;
	return MAX(period_us - spent_us, spent_us) *
	       g_rand_double_range(poller->random, 0.75, 1.25);
}

static enum presence probe(G_GNUC_UNUSED struct backend *backend, G_GNUC_UNUSED GError **error)
{
	return BACKEND_IS_HERE;
}

static bool has_source(G_GNUC_UNUSED struct backend *backend,
		       G_GNUC_UNUSED const struct source *source)
{
	return true;
}

static bool start(struct backend *backend, const struct sampling *sampling, GError **error)
{
	struct poller *poller = (struct poller *)backend;
	struct stock *stock = &poller->stock;

	if (!stock_prepare(stock, sampling, error))
		return false;

	/* Time that the vCPUs ran while sampling was paused must not be charged to a sample. */
	for (size_t i = 0; i < stock->domains->len; i++)
		memset(stock_domain_at(stock, i)->vcpu_times, 0,
		       stock_domain_at(stock, i)->vcpus * sizeof(uint64_t));
	poller->pv32 = g_hash_table_new(NULL, NULL);
	poller->random = g_rand_new();
	poller->pages = poll_pages_create(stock->host);
	stock_run(stock);
	return true;
}

static void stop(struct backend *backend)
{
	struct poller *poller = (struct poller *)backend;

	stock_halt(&poller->stock);
	g_clear_pointer(&poller->pages, poll_pages_destroy);
	g_hash_table_unref(poller->pv32);
	g_rand_free(poller->random);
}

static bool set_task_loads(struct backend *backend, uint32_t key, const struct task_loads *loads)
{
	struct poller *poller = (struct poller *)backend;
	struct stock *stock = &poller->stock;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stock->lock);

	for (size_t i = 0; i < stock->domains->len; i++) {
		struct stock_domain *domain = stock_domain_at(stock, i);

		if (domain->key != key)
			continue;
		g_clear_pointer(&domain->task_loads, g_free);
		if (domain->info.domain == stock->host->domid) {
			g_clear_pointer(&poller->own_memory, guest_memory_close);
			if (loads && !(poller->own_memory = kcore_open()))
				return false;
		}
		domain->task_loads =
			loads ? g_memdup2(loads, task_loads_size(loads->nr_vcpus)) : NULL;
	}
	return true;
}

const struct backend_ops poll_backend = {
	STOCK_OPS,
	.sources = sources,
	.probe = probe,
	.has_source = has_source,
	.start = start,
	.stop = stop,
	.set_task_loads = set_task_loads,
};

struct backend *poll_backend_create(struct host *host)
{
	struct poller *poller = g_new0(struct poller, 1);

	stock_init(&poller->stock, &poll_backend, host);
	poller->stock.tick = poll_tick;
	return &poller->stock.backend;
}
