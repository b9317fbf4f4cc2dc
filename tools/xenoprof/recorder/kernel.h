/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is known of one running kernel, or of Xen: where its code is, and how to unwind it. */
#ifndef XENOPROF_RECORDER_KERNEL_H
#define XENOPROF_RECORDER_KERNEL_H

#include "symbols/placement.h"
#include "unwind/unwind.h"

/* Samples and stacks can be this late, so what they need is kept for longer. */
#define MAX_DELAY_NS 45000000000
#define KEEP_NS (MAX_DELAY_NS + 15000000000)

struct kernel {
	uint64_t version; /* Changes with every update, and is unique across all kernels. */
	bool has_facts;
	struct kernel_facts facts;
	char *note; /* Why it lacks symbols, or NULL. */
	GPtrArray *images; /* Includes the images that have gone lately. */
	const struct image *main; /* The current main image, or NULL. */
};

void kernel_init(struct kernel *kernel);
void kernel_deinit(struct kernel *kernel);

/* These copy their argument, or take a reference to it. */
void kernel_set_facts(struct kernel *kernel, const struct kernel_facts *facts);
void kernel_set_note(struct kernel *kernel, const char *note);
void kernel_add_image(struct kernel *kernel, struct image *image);
void kernel_end_image(struct kernel *kernel, struct image *image, uint64_t time_ns);

/* Whether @address is in the kernel's own text, which excludes the modules. */
static inline bool is_kernel_text(const struct kernel *kernel, uint64_t address)
{
	return address >= kernel->facts.text_start && address < kernel->facts.text_end;
}

enum code_verdict kernel_find_rule(const struct kernel *kernel, uint64_t address,
				   struct unwind_rule *rule_ret);

void kernel_facts_copy(struct kernel_facts *to, const struct kernel_facts *from);

/* The kernel or the module that has the address, or NULL. */
const struct image *kernel_find_image(const struct kernel *kernel, uint64_t address);

#endif
