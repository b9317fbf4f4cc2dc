// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/classic_lease.h"

#include <errno.h>
#include <sys/mman.h>

/* Xen reduces this to what fits in its buffer. */
#define SAMPLES_ASKED 65536

int classic_call(struct host *host, unsigned int op, void *argument, size_t size)
{
	return host_hypercall(host, __HYPERVISOR_xenoprof_op, op, argument, size);
}

static size_t pages_of(const struct classic_buffer *buffer)
{
	return ((size_t)buffer->nr_rings * buffer->ring_bytes + XC_PAGE_SIZE - 1) / XC_PAGE_SIZE;
}

/* Xen has assigned the buffer's pages to our own domain, so they are mapped as DOMID_SELF. */
static int map_buffer(struct classic_lease *lease, struct classic_buffer buffer)
{
	g_autofree xen_pfn_t *frames = g_new(xen_pfn_t, pages_of(&buffer));

	for (size_t i = 0; i < pages_of(&buffer); i++)
		frames[i] = buffer.address / XC_PAGE_SIZE + i;
	lease->memory[lease->count] =
		xenforeignmemory_map(lease->host->memory, DOMID_SELF, PROT_READ | PROT_WRITE,
				     pages_of(&buffer), frames, NULL);
	if (!lease->memory[lease->count])
		return -EIO;
	lease->buffers[lease->count++] = buffer;
	return 0;
}

int classic_lease_take(struct classic_lease *lease, struct host *host, struct xenoprof_init *init)
{
	struct xenoprof_get_buffer request = { .max_samples = SAMPLES_ASKED };
	domid_t self = host->domid;
	int result;

	*lease = (struct classic_lease){ .host = host };
	*init = (struct xenoprof_init){};
	/* Keep this order: Xen would crash on reclaiming a buffer that it had failed to share. */
	result = classic_call(host, XENOPROF_init, init, sizeof(*init))			    ?:
			 classic_call(host, XENOPROF_get_buffer, &request, sizeof(request)) ?:
			 classic_call(host, XENOPROF_set_active, &self, sizeof(self));
	return result ?:
			map_buffer(lease,
				   (struct classic_buffer){ self, request.nbuf, request.bufsize,
							    request.buf_gmaddr });
}

int classic_lease_add(struct classic_lease *lease, uint32_t domid)
{
	struct xenoprof_passive request = { .domain_id = domid, .max_samples = SAMPLES_ASKED };
	int result =
		lease->count == MAX_CLASSIC_BUFFERS ?
			-E2BIG :
			classic_call(lease->host, XENOPROF_set_passive, &request, sizeof(request));

	return result ?:
			map_buffer(lease,
				   (struct classic_buffer){ domid, request.nbuf, request.bufsize,
							    request.buf_gmaddr });
}

void classic_lease_release(struct classic_lease *lease)
{
	/* Unmap first, since Xen frees a dead guest's pages on release, mapped or not. */
	while (lease->count) {
		lease->count--;
		xenforeignmemory_unmap(lease->host->memory, lease->memory[lease->count],
				       pages_of(&lease->buffers[lease->count]));
	}
	if (lease->host)
		classic_clean_up(lease->host);
}

void classic_clean_up(struct host *host)
{
	/* Each step fails harmlessly in a state that it does not apply to. */
	static const unsigned int steps[] = { XENOPROF_stop,
					      XENOPROF_disable_virq,
					      XENOPROF_release_counters,
					      XENOPROF_reset_passive_list,
					      XENOPROF_reset_active_list,
					      XENOPROF_shutdown };

	for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
		classic_call(host, steps[i], NULL, 0);
}
