// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/file_loader.h"

#include <sched.h>
#include <unistd.h>

#include "arch/native.h"
#include "recorder/request.h"

/* The thread has a reference. */
struct file_loader {
	GBytes *request;
	pid_t pid;
	struct symbol_choices *choices;
	GError *failure;
	int is_done; /* Atomic. */
};

static void clear_loader(void *data)
{
	struct file_loader *loader = data;

	g_bytes_unref(loader->request);
	symbol_choices_unref(loader->choices);
	g_clear_error(&loader->failure);
}

void file_loader_release(struct file_loader *loader)
{
	g_atomic_rc_box_release_full(loader, clear_loader);
}

/* A shell hands a pipe over by a path that names one of the command's own descriptors. */
static void redirect(char **argument, pid_t pid)
{
	g_autoptr(GRegex) own = g_regex_new("(^|=)(?:/dev/fd/|/proc/self/fd/|/dev/stdin$)(\\d*)",
					    G_REGEX_RAW, 0, NULL);
	g_autofree char *path = g_strdup_printf(
		"\\1/proc/%d/fd/%s", pid, g_str_has_suffix(*argument, "/dev/stdin") ? "0" : "\\2");
	g_autofree char *old = *argument;

	*argument = g_regex_replace(own, old, -1, 0, path, 0, NULL);
}

static void *load(void *data)
{
	struct file_loader *loader = data;
	struct request *request = decode_request(cursor_over_bytes(loader->request));
	struct symbol_arguments *arguments = &request->symbols;
	g_autofree char *directory = g_strdup_printf("/proc/%d/cwd", loader->pid);

	for (char **kernel = arguments->kernels; kernel && *kernel; kernel++)
		redirect(kernel, loader->pid);
	if (arguments->xen)
		redirect(&arguments->xen, loader->pid);

	/* Only this thread changes its directory. */
	if (unshare(CLONE_FS) || chdir(directory))
		set_file_error(&loader->failure, "enter", directory);
	else
		loader->choices = symbol_choices_load(arguments, false, &loader->failure);
	if (loader->choices && !loader->choices->force)
		check_chosen_machines(loader->choices, NATIVE_MACHINE, &loader->failure);

	request_free(request);
	g_atomic_int_set(&loader->is_done, true);
	file_loader_release(loader);
	return NULL;
}

struct file_loader *file_loader_start(GBytes *encoded_request, pid_t pid)
{
	struct file_loader *loader = g_atomic_rc_box_new0(struct file_loader);

	loader->request = encoded_request;
	loader->pid = pid;
	g_thread_unref(g_thread_new("files", load, g_atomic_rc_box_acquire(loader)));
	return loader;
}

bool file_loader_finish(struct file_loader *loader, struct symbol_choices **choices_ret,
			GError **error)
{
	if (!g_atomic_int_get(&loader->is_done))
		return false;
	*choices_ret = g_steal_pointer(&loader->choices);
	if (loader->failure)
		g_propagate_error(error, g_steal_pointer(&loader->failure));
	return true;
}
