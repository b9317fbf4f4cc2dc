// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The static libraries of elfutils 0.192, which Debian 13 has, call these and lack them.  Their
 * trees are tsearch()'s, and none of ours is shared between threads.
 */
#include <elfutils/version.h>
#include <search.h>
#include <stddef.h>

#if _ELFUTILS_VERSION == 192

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

void eu_search_tree_init(void **root)
{
	*root = NULL;
}

void eu_search_tree_fini(void **root, void (*free_node)(void *))
{
	tdestroy(*root, free_node);
	*root = NULL;
}

void *eu_tsearch(const void *key, void **root, __compar_fn_t compare)
{
	return tsearch(key, root, compare);
}

void *eu_tfind(const void *key, void **root, __compar_fn_t compare)
{
	return tfind(key, root, compare);
}

void *eu_tdelete(const void *key, void **root, __compar_fn_t compare)
{
	return tdelete(key, root, compare);
}

#endif
