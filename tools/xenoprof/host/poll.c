// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Samples by asking Xen for the registers of each vCPU that has been running.
 * Xen stops the vCPU and lets it go within that one call, so however we end, no
 * guest is left paused.
 */
#include <errno.h>

#include "host/poll_stack.h"
#include "host/stock.h"

#include <xen/hvm/save.h>

#define CR0_PAGING (1UL << 31)
#define CR4_LA57 (1 << 12)
#define EFER_LONG_MODE (1 << 10)
#define FRAME_OF(cr3) ((cr3) >> XC_PAGE_SHIFT & ((1ULL << 40) - 1))

static bool is_hvm(const xc_domaininfo_t *info)
{
	return info->flags & XEN_DOMINF_hvm_guest;
}

static int peek_hvm(struct host *host, struct xenoprof2_peek *peek)
{
	struct hvm_hw_cpu cpu;

	if (xc_domain_hvm_getcontext_partial(host->control, peek->domid, HVM_SAVE_CODE(CPU),
					     peek->vcpu, &cpu, sizeof(cpu)) ||
	    !(cpu.cr0 & CR0_PAGING))
		return 0;
	peek->paging_levels = !(cpu.msr_efer & EFER_LONG_MODE) ? 3 : cpu.cr4 & CR4_LA57 ? 5 : 4;
	peek->page_table = FRAME_OF(cpu.cr3);
	peek->syscall_entry = cpu.msr_lstar;
	return 0;
}

int poll_peek(struct host *host, struct xenoprof2_peek *peek)
{
	vcpu_guest_context_any_t context;
	xc_domaininfo_t info;
	unsigned int width;

	if (xc_domain_getinfolist(host->control, peek->domid, 1, &info) != 1 ||
	    info.domain != peek->domid || peek->vcpu > info.max_vcpu_id)
		return -ESRCH;
	if (is_hvm(&info))
		return peek_hvm(host, peek);
	if (xc_domain_get_guest_width(host->control, peek->domid, &width))
		return -ESRCH;

	/* It fails for a vCPU that is down, and for the one that asks. */
	if (xc_vcpu_getcontext(host->control, peek->domid, peek->vcpu, &context))
		return 0;
	peek->paging_levels = width == 8 ? 4 : 3;
	if (width == 8) {
		peek->page_table = FRAME_OF(context.x64.ctrlreg[3]);
		peek->syscall_entry = context.x64.syscall_callback_eip;
	}
	return 0;
}

struct poller {
	struct stack_reader *stacks; /* NULL without -g. */
	GHashTable *narrow; /* By buffer id: whether it is a 32-bit PV guest. */
	GRand *random;
	union {
		struct xenoprof2_sample sample;
		uint8_t bytes[UINT16_MAX];
	} record;
};

static bool is_narrow(const struct stock *stock, const struct stock_domain *domain)
{
	struct poller *poller = stock->source_state;
	void *id = GSIZE_TO_POINTER(domain->buffer.layout.id), *answer;
	unsigned int width = 8;

	if (!g_hash_table_lookup_extended(poller->narrow, id, NULL, &answer)) {
		if (!is_hvm(&domain->info))
			xc_domain_get_guest_width(stock->host->control, domain->info.domain,
						  &width);
		g_hash_table_insert(poller->narrow, id, answer = GUINT_TO_POINTER(width == 4));
	}
	return answer;
}

/* The vCPU has run on meanwhile, so the copy counts only if it is still in the same frame. */
static void add_stack(const struct stock *stock, const struct stock_domain *domain,
		      const vcpu_guest_context_x86_64_t *seen)
{
	struct poller *poller = stock->source_state;
	struct xenoprof2_sample *sample = &poller->record.sample;
	const struct polled_vcpu vcpu = {
		.domid = domain->info.domain,
		.page_table = sample->address_space,
		.levels = is_hvm(&domain->info) && seen->ctrlreg[4] & CR4_LA57 ? 5 : 4,
		.registers = { .ip = sample->ip,
			       .sp = seen->user_regs.rsp,
			       .bp = seen->user_regs.rbp },
	};
	size_t size = stack_reader_copy(poller->stacks, &vcpu, (uint8_t *)(sample + 1));
	vcpu_guest_context_any_t again;

	if (!xc_vcpu_getcontext(stock->host->control, vcpu.domid, sample->vcpu, &again) &&
	    again.x64.user_regs.rsp == vcpu.registers.sp &&
	    again.x64.ctrlreg[3] == seen->ctrlreg[3])
		sample->record.size += size;
}

static void take_sample(const struct stock *stock, struct stock_domain *domain, uint32_t vcpu,
			uint64_t period_ns)
{
	struct poller *poller = stock->source_state;
	struct xenoprof2_sample *sample = &poller->record.sample;
	bool narrow = is_narrow(stock, domain), in_kernel;
	vcpu_guest_context_any_t context;

	if (xc_vcpu_getcontext(stock->host->control, domain->info.domain, vcpu, &context))
		return;
	*sample = (struct xenoprof2_sample){ .record.size = sizeof(*sample),
					     .vcpu = vcpu,
					     .period = period_ns };
	if (narrow) {
		sample->ip = context.x32.user_regs.eip;
		in_kernel = (context.x32.user_regs.cs & 3) != 3;
	} else {
		sample->ip = context.x64.user_regs.rip;
		sample->address_space = FRAME_OF(context.x64.ctrlreg[3]);
		in_kernel = is_hvm(&domain->info) ? (context.x64.user_regs.ss & 3) != 3 :
						    context.x64.flags & VGCF_in_kernel;
	}
	sample->mode = in_kernel ? XENOPROF2_MODE_KERNEL : XENOPROF2_MODE_USER;

	/* A domain cannot map its own memory as a guest's. */
	if (poller->stacks && !narrow && domain->info.domain != stock->host->domid)
		add_stack(stock, domain, &context.x64);
	stock_put(domain, sample);
}

/*
 * Our own waking may have pushed the vCPU off its CPU, so one that is only
 * runnable counts too.  A sample stands for the time that it really ran.
 */
static void poll_vcpu(const struct stock *stock, struct stock_domain *domain, uint32_t vcpu)
{
	uint64_t *sampled_ns = &domain->vcpu_times[vcpu], period_ns = 1000000000 / stock->rate;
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
	int64_t began_us = g_get_monotonic_time(), period_us = G_USEC_PER_SEC / stock->rate,
		spent_us;
	struct poller *poller = stock->source_state;

	for (size_t i = 0; i < stock->domains->len; i++) {
		struct stock_domain *domain = stock_domain_at(stock, i);

		for (uint32_t vcpu = 0; domain->is_wanted && vcpu < domain->buffer.layout.nr_rings;
		     vcpu++)
			poll_vcpu(stock, domain, vcpu);
	}
	if (poller->stacks)
		stack_reader_age(poller->stacks);

	/* At least as long asleep as at work, and never in step with a guest's timer. */
	spent_us = g_get_monotonic_time() - began_us;
	return MAX(period_us - spent_us, spent_us) *
	       g_rand_double_range(poller->random, 0.75, 1.25);
}

static int poll_start(struct stock *stock)
{
	struct poller *poller = stock->source_state = g_new0(struct poller, 1);

	/* What they ran during a pause is for no sample. */
	for (size_t i = 0; i < stock->domains->len; i++)
		memset(stock_domain_at(stock, i)->vcpu_times, 0,
		       stock_domain_at(stock, i)->buffer.layout.nr_rings * sizeof(uint64_t));
	poller->narrow = g_hash_table_new(NULL, NULL);
	poller->random = g_rand_new();
	if (stock->stacks.is_on)
		poller->stacks = stack_reader_create(stock->host, &stock->stacks);
	return 0;
}

static void poll_stop(struct stock *stock)
{
	struct poller *poller = stock->source_state;

	g_clear_pointer(&poller->stacks, stack_reader_destroy);
	g_hash_table_unref(poller->narrow);
	g_rand_free(poller->random);
	g_free(poller);
}

const struct stock_source poll_source = { poll_start, poll_tick, poll_stop, NULL };
