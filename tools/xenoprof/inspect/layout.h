/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The offsets, from a kernel's BTF, of the fields that lead from a task to its programs. */
#ifndef XENOPROF_INSPECT_LAYOUT_H
#define XENOPROF_INSPECT_LAYOUT_H

#include "symbols/btf.h"
#include "util/error.h"

/* Each field lists its paths in different releases of Linux, the latest first. */
#define FOR_EACH_NEEDED_FIELD(DO)                                                                \
	DO(TASK_TID, "task_struct.pid")                                                          \
	DO(TASK_PID, "task_struct.tgid")                                                         \
	DO(TASK_LEADER, "task_struct.group_leader")                                              \
	DO(TASK_STARTED, "task_struct.start_time")                                               \
	DO(TASK_EXECS, "task_struct.self_exec_id")                                               \
	DO(TASK_IN_EXEC, "task_struct.in_execve")                                                \
	DO(TASK_NAME, "task_struct.comm")                                                        \
	DO(TASK_FLAGS, "task_struct.flags")                                                      \
	DO(TASK_MM, "task_struct.mm")                                                            \
	DO(TASK_SLEEPS, "task_struct.nvcsw")                                                     \
	DO(TASK_PREEMPTIONS, "task_struct.nivcsw")                                               \
	DO(MM_PAGE_TABLE, "mm_struct.pgd")                                                       \
	DO(MM_CODE_PAGES, "mm_struct.exec_vm")                                                   \
	DO(MM_VMAS, "mm_struct.mm_mt.ma_root", "mm_struct.mmap")                                 \
	DO(VMA_START, "vm_area_struct.vm_start")                                                 \
	DO(VMA_END, "vm_area_struct.vm_end")                                                     \
	DO(VMA_MM, "vm_area_struct.vm_mm")                                                       \
	DO(VMA_FLAGS, "vm_area_struct.vm_flags")                                                 \
	DO(VMA_FIRST_PAGE, "vm_area_struct.vm_pgoff")                                            \
	DO(VMA_FILE, "vm_area_struct.vm_file")                                                   \
	DO(FILE_MOUNT, "file.f_path.mnt")                                                        \
	DO(FILE_DENTRY, "file.f_path.dentry")                                                    \
	DO(FILE_CACHE, "file.f_mapping")                                                         \
	DO(CACHE_INODE, "address_space.host")                                                    \
	DO(CACHE_PAGES, "address_space.i_pages.xa_head")                                         \
	DO(INODE_NUMBER, "inode.i_ino")                                                          \
	DO(INODE_GENERATION, "inode.i_generation")                                               \
	DO(INODE_SIZE, "inode.i_size")                                                           \
	DO(INODE_SECONDS, "inode.i_mtime_sec", "inode.__i_mtime.tv_sec", "inode.i_mtime.tv_sec") \
	DO(INODE_NANOSECONDS, "inode.i_mtime_nsec", "inode.__i_mtime.tv_nsec",                   \
	   "inode.i_mtime.tv_nsec")                                                              \
	DO(DENTRY_PARENT, "dentry.d_parent")                                                     \
	DO(DENTRY_NAME, "dentry.d_name.name")                                                    \
	DO(MOUNT_ROOT, "mount.mnt.mnt_root")                                                     \
	DO(MOUNT_PUBLIC_PART, "mount.mnt")                                                       \
	DO(MOUNT_PARENT, "mount.mnt_parent")                                                     \
	DO(MOUNT_POINT, "mount.mnt_mountpoint")                                                  \
	DO(XARRAY_SHIFT, "xa_node.shift")                                                        \
	DO(XARRAY_SLOTS, "xa_node.slots")                                                        \
	DO(PAGE_STRUCT, "page")                                                                  \
	DO(FOLIO_FLAGS, "folio.flags", "page.flags")                                             \
	DO(FOLIO_CACHE, "folio.mapping", "page.mapping")                                         \
	DO(FOLIO_INDEX, "folio.index", "page.index")

/* A field that the kernel lacks has the size 0, and reads as 0. */
#define FOR_EACH_OPTIONAL_FIELD(DO)                                     \
	DO(VMA_NEXT, "vm_area_struct.vm_next")                          \
	DO(MAPLE_PIVOTS, "maple_range_64.pivot")                        \
	DO(MAPLE_SLOTS, "maple_range_64.slot")                          \
	DO(MAPLE_GAP_PIVOTS, "maple_arange_64.pivot")                   \
	DO(MAPLE_GAP_SLOTS, "maple_arange_64.slot")                     \
	DO(MM_VDSO, "mm_struct.context.vdso")                           \
	DO(MM_VDSO_IMAGE, "mm_struct.context.vdso_image")               \
	DO(VDSO_BYTES, "vdso_image.data")                               \
	DO(VDSO_SIZE, "vdso_image.size")                                \
	DO(TASK_CGROUPS, "task_struct.cgroups")                         \
	DO(CGROUPS_UNIFIED, "css_set.dfl_cgrp")                         \
	DO(CGROUP_DIRECTORY, "cgroup.kn")                               \
	DO(KERNFS_NAME, "kernfs_node.name")                             \
	DO(KERNFS_PARENT, "kernfs_node.__parent", "kernfs_node.parent") \
	DO(TASK_PIDS, "task_struct.thread_pid")                         \
	DO(PIDS_LEVEL, "pid.level")                                     \
	DO(PIDS_BY_LEVEL, "pid.numbers")                                \
	DO(PIDS_NAMESPACE, "pid.numbers.ns")                            \
	DO(NAMESPACE_NUMBER, "pid_namespace.ns.inum")

#define NAME_OF_FIELD(name, ...) name,
enum field {
	FOR_EACH_NEEDED_FIELD(NAME_OF_FIELD) FOR_EACH_OPTIONAL_FIELD(NAME_OF_FIELD) NR_FIELDS
};

struct layout {
	struct btf_member_info fields[NR_FIELDS];
	uint32_t up_to_date_bit; /* In a folio's flags. */
};

/* The error has no remedy. */
bool read_layout(struct layout *layout, struct cursor btf, GError **error);

#endif
