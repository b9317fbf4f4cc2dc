// SPDX-License-Identifier: GPL-2.0-or-later
/* The observers for guests.  A guest is neither asked nor paused: its memory is read. */
#include "recorder/domain_memory.h"
#include "recorder/host_observers.h"
#include "unwind/orc.h"

void peek_at_entry(const struct observer *observer, struct kernel_facts *facts)
{
	struct xenoprof2_peek peek;

	if (peek_at_domain(observer->host, observer->domid, &peek))
		facts->syscall_entry = peek.syscall_entry;
}

static struct guest_memory *open_memory(struct observer *observer, struct kernel_facts *facts,
					int64_t max_pages, GError **error)
{
	return open_domain_memory(observer->host, observer->domid, observer->is_pv, max_pages,
				  &facts->syscall_entry, error);
}

static struct symbol_file *identify(struct observer *observer, struct kernel_facts *facts,
				    GError **error)
{
	g_autofree struct guest_memory *memory =
		open_memory(observer, facts, GUEST_KERNEL_MAX_PAGES, error);

	return memory ? find_guest_kernel(observer->known_kernels, memory, &observer->kernel, facts,
					  error) :
			NULL;
}

static bool recognise(struct observer *observer, const struct kernel_facts *facts)
{
	struct kernel_facts now = {};
	g_autofree struct guest_memory *memory =
		open_memory(observer, &now, GUEST_MODULES_MAX_PAGES, NULL);

	return memory && now.syscall_entry == facts->syscall_entry &&
	       guest_kernel_is_there(memory, &observer->kernel);
}

static bool list_modules(struct observer *observer, GHashTable *known, GHashTable *loaded,
			 bool *is_gone, GError **error)
{
	struct kernel_facts facts = {};
	g_autofree struct guest_memory *memory =
		open_memory(observer, &facts, GUEST_MODULES_MAX_PAGES, error);

	if (!memory)
		return false;
	*is_gone = !guest_kernel_is_there(memory, &observer->kernel);
	if (*is_gone)
		return fail(error, "its kernel has gone");
	return guest_modules_read(&observer->kernel, &observer->layout, memory, known, loaded,
				  error);
}

static bool read_rules(struct observer *observer, struct image *image)
{
	g_autofree struct guest_memory *memory =
		image->orc.count ? open_memory(observer, &(struct kernel_facts){},
					       GUEST_KERNEL_MAX_PAGES, NULL) :
				   NULL;

	return memory && orc_from_memory(image, memory);
}

const struct observer_ops guest_observer = { .is_guest = true,
					     .identify = identify,
					     .recognise = recognise,
					     .list_modules = list_modules,
					     .read_rules = read_rules };

static struct symbol_file *identify_without_memory(struct observer *observer,
						   struct kernel_facts *facts, GError **error)
{
	peek_at_entry(observer, facts);
	return fail_null(error, "its memory was not read, because of --no-guest-memory");
}

const struct observer_ops no_memory_guest_observer = { .is_guest = true,
						       .identify = identify_without_memory };
