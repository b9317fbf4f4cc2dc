// SPDX-License-Identifier: GPL-2.0-or-later
#include "doctor/needs.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include "arch/native.h"
#include "agent/driver.h"
#include "observe/kcore.h"
#include "symbols/symbol_file.h"

#define ENOUGH_MIB 100

static void clear_finding(void *finding)
{
	g_free(((struct need_finding *)finding)->text);
}

static void add(GArray *needs, const char *title, bool is_met, const char *if_met,
		const char *if_not)
{
	g_array_append_vals(
		needs, &(struct need_finding){ title, is_met, g_strdup(is_met ? if_met : if_not) },
		1);
}

static void check_space(GArray *needs, const char *session_dir)
{
	g_autofree char *directory = g_canonicalize_filename(session_dir, NULL), *met = NULL,
			*lacking = NULL;
	struct statvfs space = {};
	uint64_t mib;

	while (statvfs(directory, &space) && strcmp(directory, "/")) {
		g_autofree char *below = directory;

		directory = g_path_get_dirname(below);
	}
	mib = (uint64_t)space.f_bavail * space.f_frsize >> 20;
	met = g_strdup_printf("%" G_GUINT64_FORMAT " MiB free for %s", mib, session_dir);
	lacking = g_strconcat("only ", met, "; record with --session-dir DIR", NULL);
	add(needs, "disk", mib >= ENOUGH_MIB || !space.f_blocks,
	    space.f_blocks ? met : "sessions are kept in memory", lacking);
}

GArray *check_needs(struct host *host, bool has_profiler, const char *session_dir)
{
	g_autoptr(SymbolFile) kallsyms = symbol_file_open("/proc/kallsyms", NULL);
	g_autoptr(SymbolList) xen_symbols = host_xen_symbols(host, NULL);
	GArray *needs = g_array_new(false, false, sizeof(struct need_finding));
	struct guest_memory *kcore = kcore_open();

	g_array_set_clear_func(needs, clear_finding);
	if (has_profiler)
		add(needs, "dom0's driver", !access(DRIVER_PATH, F_OK),
		    "dom0's processes are named",
		    "dom0's user space is one row; run \"modprobe xenoprof\" with xenoprof-dkms installed, or \"make linux-patches && make -C build/driver && insmod build/driver/xenoprof.ko\"");
	add(needs, "Xen's symbols", xen_symbols, "read by hypercall",
	    "Xen does not list them; record with --xen /usr/lib/debug/boot/xen-syms-*");
	add(needs, "dom0's symbols", kallsyms, "read from /proc/kallsyms",
	    "its addresses are hidden; run \"sysctl kernel.kptr_restrict=1\"");
	if (NATIVE_HAS_ORC)
		add(needs, "dom0's stacks", kcore, "unwound by the tables in /proc/kcore",
		    "/proc/kcore cannot be read; record with --vmlinux 0=/boot/vmlinuz-$(uname -r)");
	check_space(needs, session_dir);
	guest_memory_close(kcore);
	return needs;
}
