/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What has been read of the kernels that are running, kept in a directory for the next
 * recording.  It is only a cache: what cannot be written or read is left out.  One thread uses it.
 */
#ifndef XENOPROF_OBSERVE_CACHE_H
#define XENOPROF_OBSERVE_CACHE_H

#include "session/model.h"
#include "symbols/guest_modules.h"

struct kernel_cache *kernel_cache_create(const char *dir);
void kernel_cache_destroy(struct kernel_cache *cache);

struct cached_kernel {
	struct kernel_facts facts;
	struct guest_kernel landmarks;
	struct module_layout layout;
	struct image *main;
	GHashTable *modules; /* By identity: a list of images. */
};

void cached_kernel_clear(struct cached_kernel *kernel);

/* What a domain's kernel goes by, for this boot of the host. */
char *kernel_cache_name(const struct domain *domain);

/* The images' tables must be packed.  The caller still has to check that the kernel is there. */
void kernel_cache_store(struct kernel_cache *cache, const char *name, bool with_rules,
			const struct cached_kernel *kernel);
bool kernel_cache_load(struct kernel_cache *cache, const char *name, bool with_rules,
		       struct cached_kernel *kernel_ret);

/* Deletes all but the kernels with these @names. */
void kernel_cache_sweep(struct kernel_cache *cache, GHashTable *names);

/* A kernel's rules take megabytes, and many domains run the same one. */
void kernel_cache_share_rules(struct kernel_cache *cache, struct image *image);
void kernel_cache_forget_rules(struct kernel_cache *cache);

#endif
