// SPDX-License-Identifier: GPL-2.0-or-later
/* From a frame to the image and the symbol that it lies in. */
#include "session/reader.h"

struct location locate_in_program(const struct session *session, struct image *program,
				  uint64_t address)
{
	if (!program->was_hit) {
		program->was_hit = true;
		if (session->on_first_hit)
			session->on_first_hit(session, program);
	}
	return (struct location){ program, symtab_find(program->table, address - program->base),
				  address, false };
}

static struct location locate_in_kernel(const struct domain *domain, uint64_t address,
					uint64_t time_ns)
{
	struct location location = locate(domain->images, address, time_ns);

	location.is_kernel_text = !location.image && address >= domain->facts.text_start &&
				  address < domain->facts.text_end;
	return location;
}

struct domain *session_hypervisor(const struct session *session)
{
	for (size_t i = 0; is_from_perf(&session->info) && i < session->domains->len; i++) {
		struct domain *domain = session->domains->pdata[i];

		if (!domain->domid)
			return domain;
	}
	return session->xen;
}

/* On a KVM host, the hypervisor's own images are the programs that run vCPUs. */
static struct location locate_in_hypervisor(const struct session *session, uint64_t address,
					    uint64_t time_ns)
{
	struct location location = locate(session->xen->images, address, time_ns);
	const struct domain *host = location.image ? session->xen : session_hypervisor(session);

	return host == session->xen ? location : locate(host->images, address, time_ns);
}

struct location session_locate(const struct session *session, const struct domain *domain,
			       const struct process *process, struct frame frame, uint64_t time_ns)
{
	const struct mapping *mapping;

	if (frame.mode == MODE_XEN)
		return locate_in_hypervisor(session, frame.ip, time_ns);
	if (frame.mode == MODE_KERNEL)
		return locate_in_kernel(domain, frame.ip, time_ns);
	mapping = program_mapping(process, frame, time_ns);
	if (mapping)
		return locate_in_program(session, mapping->program, frame.ip - mapping->bias);
	return (struct location){ .address = frame.ip };
}
