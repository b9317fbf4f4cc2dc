/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The symbols read from running kernels, kept in a directory for the next recording.  This is only
 * a cache, so failures to write or read it are ignored.  One thread uses it.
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

/* The name of a domain's kernel in the cache, valid for this boot of the host. */
char *kernel_cache_name(const struct domain *domain);

/* The images' tables must be packed.  After a load, check that the kernel is still running. */
void kernel_cache_store(struct kernel_cache *cache, const char *name, bool with_rules,
			const struct cached_kernel *kernel);
bool kernel_cache_load(struct kernel_cache *cache, const char *name, bool with_rules,
		       struct cached_kernel *kernel_ret);

/* Deletes all but the kernels with these @names. */
void kernel_cache_sweep(struct kernel_cache *cache, GHashTable *names);

/* A kernel's unwind rules take megabytes, and many domains run the same kernel. */
void kernel_cache_share_rules(struct kernel_cache *cache, struct image *image);
void kernel_cache_forget_rules(struct kernel_cache *cache);

#endif
