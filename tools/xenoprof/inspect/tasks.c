// SPDX-License-Identifier: GPL-2.0-or-later
#include "inspect/tasks.h"

#include "session/containers.h"
#include "session/processes.h"

#define TASK_NAME_BYTES 15
#define PF_KTHREAD 0x00200000

#define MAX_CGROUP_DEPTH 16
#define MAX_CGROUP_NAME 255
#define MAX_NAMESPACE_DEPTH 32

bool is_same_process(struct linux_view *view, struct task_place at, struct process_identity id)
{
	/* The idle tasks' three numbers are all 0, like memory that cannot be read. */
	return view_field(view, at.leader, TASK_LEADER) &&
	       view_field(view, at.leader, TASK_PID) == id.pid &&
	       view_field(view, at.leader, TASK_STARTED) == id.started &&
	       view_field(view, at.leader, TASK_EXECS) == id.execs &&
	       !view_field(view, at.leader, TASK_IN_EXEC) && view->budget >= 0;
}

char *read_process_name(struct linux_view *view, uint64_t leader)
{
	if (!view_field(view, leader, TASK_PID))
		return g_strdup(IDLE_PROCESS_NAME);
	return view_string(view, address_of_field(view, leader, TASK_NAME), TASK_NAME_BYTES);
}

static char *read_cgroup(struct linux_view *view, uint64_t task)
{
	uint64_t cgroup = view_field(view, view_field(view, task, TASK_CGROUPS), CGROUPS_UNIFIED);
	uint64_t directory = view_field(view, cgroup, CGROUP_DIRECTORY);
	GString *path = g_string_new(NULL);

	for (int depth = 0; directory && depth < MAX_CGROUP_DEPTH; depth++) {
		g_autofree char *name = view_string(view, view_field(view, directory, KERNFS_NAME),
						    MAX_CGROUP_NAME);

		g_string_prepend_c(g_string_prepend(path, name), '/');
		directory = view_field(view, directory, KERNFS_PARENT);
	}
	return g_string_free(path, false);
}

/* Returns 0 for the initial namespace. */
static uint64_t read_pid_namespace(struct linux_view *view, uint64_t task)
{
	uint64_t pids = view_field(view, task, TASK_PIDS),
		 level = view_field(view, pids, PIDS_LEVEL);
	uint64_t innermost = pids + level * field_info(view, PIDS_BY_LEVEL)->size;

	if (!level || level > MAX_NAMESPACE_DEPTH)
		return 0;
	return view_field(view, view_field(view, innermost, PIDS_NAMESPACE), NAMESPACE_NUMBER);
}

char *read_container(struct linux_view *view, uint64_t leader)
{
	g_autofree char *cgroup = read_cgroup(view, leader);

	return container_name(cgroup, read_pid_namespace(view, leader));
}

uint64_t find_mm(struct linux_view *view, struct task_place at)
{
	uint64_t mm = view_field(view, at.leader, TASK_MM);

	/* A kernel thread may borrow an mm. */
	if (view_field(view, at.leader, TASK_FLAGS) & PF_KTHREAD)
		return 0;

	/* The first thread may end before the others. */
	if (!mm && view_field(view, at.thread, TASK_LEADER) == at.leader)
		mm = view_field(view, at.thread, TASK_MM);
	return mm;
}

/* With page-table isolation, user code runs on the page after the kernel's. */
bool can_own_page_table(struct linux_view *view, uint64_t mm, uint64_t root)
{
	uint64_t own;

	return !view->memory->levels ||
	       (guest_translate(view->memory, view_field(view, mm, MM_PAGE_TABLE), &own) &&
		(root == own || root == (own | 1)));
}
