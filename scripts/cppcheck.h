/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Just enough of the libraries' macros for cppcheck to parse our code. */
#define VERSION ""
#define G_DEFINE_AUTOPTR_CLEANUP_FUNC(type, function)
#define G_DEFINE_AUTO_CLEANUP_FREE_FUNC(type, function, none)
#define G_GNUC_PRINTF(format, first) __attribute__((format(printf, format, first)))
#define G_GNUC_UNUSED
#define G_STRINGIFY(x) #x
#define g_auto(type) type
#define g_autofree
#define g_autoptr(type) type *
#define g_array_index(array, type, i) (((type *)(array)->data)[i])
#define g_new(type, count) ((type *)g_malloc(sizeof(type) * (count)))
#define g_new0(type, count) ((type *)g_malloc0(sizeof(type) * (count)))
#define PRIu32 "u"
#define PRIu64 "lu"
#define PRIx64 "lx"
#define cf_check
#define noinline
#define __cacheline_aligned
#define __init
#define __read_mostly
#define XEN_GUEST_HANDLE_PARAM(type) type *
#define Test(suite, name) void suite##_##name(void)
#define TestSuite(...) struct suite
#define this_cpu(name) name
#define per_cpu(name, cpu) name
#define list_for_each_entry_reverse(entry, head, member) while ((entry = previous(head)))
#define list_for_each_entry(entry, head, member) while ((entry = following(head)))
#define list_for_each_entry_safe(entry, later, head, member) while ((entry = following(head)))
