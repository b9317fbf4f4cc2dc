// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_guests.h"

#include "import/vm_names.h"

#define MAX_THREADS (4 << 20)
#define MAX_CGROUPS (1 << 16)
#define MAX_VCPUS 8192

struct birth {
	uint32_t pid, tid;
	uint64_t time_ns;
};

struct perf_guests {
	const struct perf_file *file;
	GHashTable *threads; /* By thread_key(). */
	GHashTable *cgroups; /* The names of their guests, by id. */
	GArray *births;
	GHashTable *by_pid;
	GPtrArray *list;
	bool has_too_many_threads;
};

static void destroy_thread(void *thread)
{
	g_free(((struct perf_thread *)thread)->name);
	g_free(thread);
}

/* GLib's own hash drops the upper half, and a main thread has the same number in both. */
static unsigned int hash_thread_key(const void *key)
{
	return (uintptr_t)key * 0x9e3779b97f4a7c15 >> 32;
}

static void *thread_key(uint32_t pid, uint32_t tid)
{
	return GSIZE_TO_POINTER((uint64_t)pid << 32 | tid);
}

struct perf_guests *perf_guests_create(const struct perf_file *file)
{
	struct perf_guests *guests = g_new0(struct perf_guests, 1);

	guests->file = file;
	guests->threads = g_hash_table_new_full(hash_thread_key, NULL, NULL, destroy_thread);
	guests->cgroups = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	guests->births = g_array_new(false, false, sizeof(struct birth));
	guests->by_pid = g_hash_table_new(NULL, NULL);
	guests->list = g_ptr_array_new_with_free_func(g_free);
	return guests;
}

void perf_guests_destroy(struct perf_guests *guests)
{
	g_ptr_array_unref(guests->list);
	g_hash_table_unref(guests->by_pid);
	g_array_unref(guests->births);
	g_hash_table_unref(guests->cgroups);
	g_hash_table_unref(guests->threads);
	g_free(guests);
}

static struct perf_thread *find_thread(const struct perf_guests *guests, uint32_t pid, uint32_t tid)
{
	return g_hash_table_lookup(guests->threads, thread_key(pid, tid));
}

/* NULL past the limit. */
static struct perf_thread *ensure_thread(struct perf_guests *guests, uint32_t pid, uint32_t tid)
{
	struct perf_thread *thread = find_thread(guests, pid, tid);

	if (thread)
		return thread;
	if (g_hash_table_size(guests->threads) == MAX_THREADS) {
		guests->has_too_many_threads = true;
		return NULL;
	}
	thread = g_new(struct perf_thread, 1);
	*thread = (struct perf_thread){
		.pid = pid, .tid = tid, .until_ns = TIME_FOREVER, .vcpu = UNKNOWN_ID
	};
	g_hash_table_insert(guests->threads, thread_key(pid, tid), thread);
	return thread;
}

void perf_guests_note_sample(struct perf_guests *guests, const struct perf_sample *sample)
{
	struct perf_thread *thread = ensure_thread(guests, sample->pid, sample->tid);

	if (!thread)
		return;
	thread->cgroup = sample->cgroup;
	if (is_in_guest(sample->cpumode)) {
		thread->is_vcpu = true;
		thread->vcpu_ns = sample->time_ns;
	}
}

void perf_guests_note_name(struct perf_guests *guests, uint32_t pid, uint32_t tid, uint64_t time_ns,
			   const char *name)
{
	struct perf_thread *thread = ensure_thread(guests, pid, tid);
	uint32_t vcpu = vcpu_of_thread_name(name);

	if (!thread || time_ns < thread->named_ns)
		return;
	g_free(thread->name);
	thread->name = g_strndup(name, strnlen(name, PROCESS_NAME_MAX));
	thread->named_ns = time_ns;
	if (vcpu < MAX_VCPUS) {
		thread->is_vcpu = true;
		thread->vcpu_ns = time_ns;
		thread->vcpu = vcpu;
	}
}

void perf_guests_note_birth(struct perf_guests *guests, uint32_t pid, uint32_t tid,
			    uint64_t time_ns)
{
	const struct birth birth = { pid, tid, time_ns };

	if (guests->births->len < MAX_THREADS)
		g_array_append_val(guests->births, birth);
	else
		guests->has_too_many_threads = true;
}

void perf_guests_note_cgroup(struct perf_guests *guests, uint64_t id, const char *path)
{
	if (g_hash_table_size(guests->cgroups) < MAX_CGROUPS)
		g_hash_table_insert(guests->cgroups, GSIZE_TO_POINTER(id),
				    vm_name_from_cgroup(path));
}

static void bound_lives(struct perf_guests *guests)
{
	for (size_t i = 0; i < guests->births->len; i++) {
		const struct birth *birth = &g_array_index(guests->births, struct birth, i);
		struct perf_thread *thread = find_thread(guests, birth->pid, birth->tid);

		if (!thread || !thread->is_vcpu)
			continue;
		if (birth->time_ns <= thread->vcpu_ns)
			thread->from_ns = MAX(thread->from_ns, birth->time_ns);
		else
			thread->until_ns = MIN(thread->until_ns, birth->time_ns);
	}
}

static int compare_threads(const void *left, const void *right)
{
	const struct perf_thread *a = left, *b = right;

	return a->pid != b->pid ? (a->pid > b->pid) - (a->pid < b->pid) :
				  (a->tid > b->tid) - (a->tid < b->tid);
}

/* Threads come in the order of their tids, which is also the order in which vCPUs are created. */
static bool add_vcpu(struct perf_guests *guests, struct perf_thread *thread,
		     struct builder *builder)
{
	struct perf_guest *guest =
		g_hash_table_lookup(guests->by_pid, GUINT_TO_POINTER(thread->pid));

	if (!guest) {
		if (guests->list->len == MAX_GUESTS)
			return false;
		guest = g_new0(struct perf_guest, 1);
		guest->pid = thread->pid;
		g_ptr_array_add(guests->list, guest);
		guest->domain = builder_add_domain(builder, guests->list->len, NULL);
		g_hash_table_insert(guests->by_pid, GUINT_TO_POINTER(guest->pid), guest);
	}
	guest->cgroup = guest->cgroup ?: thread->cgroup;
	thread->guest = guest;
	if (thread->tid == UNKNOWN_ID)
		return true;
	if (thread->vcpu == UNKNOWN_ID)
		thread->vcpu = guest->domain->vcpus;
	guest->domain->vcpus = MAX(guest->domain->vcpus, thread->vcpu + 1);
	return true;
}

static void find_served_guest(const struct perf_guests *guests, struct perf_thread *thread)
{
	uint32_t owner = owner_of_vhost_thread(thread->name);

	thread->service = owner == UNKNOWN_ID ? SERVICE_DEVICE_MODEL : SERVICE_NETWORK;
	thread->guest = g_hash_table_lookup(
		guests->by_pid, GUINT_TO_POINTER(owner == UNKNOWN_ID ? thread->pid : owner));
}

/* NULL if the file does not tell it. */
static char *find_name_of(const struct perf_guests *guests, const struct perf_guest *guest)
{
	const struct perf_thread *leader = find_thread(guests, guest->pid, guest->pid);
	char *name =
		g_strdup(g_hash_table_lookup(guests->cgroups, GSIZE_TO_POINTER(guest->cgroup)));

	/* perf's own command line tells only of a QEMU that perf started. */
	if (!name && guests->list->len == 1 && leader && leader->named_ns)
		name = vm_name_from_command(guests->file->command_line);
	return name ?: leader ? vm_name_from_process(leader->name) : NULL;
}

/* A name that several guests have, or that looks like a default, is not used as it is. */
static void name_guests(const struct perf_guests *guests)
{
	g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	g_hash_table_insert(uses, g_strdup(HOST_NAME), GUINT_TO_POINTER(1));
	for (size_t i = 0; i < guests->list->len; i++) {
		char *name = find_name_of(guests, guests->list->pdata[i]);

		g_ptr_array_add(names, name);
		if (name)
			g_hash_table_insert(
				uses, g_strdup(name),
				GUINT_TO_POINTER(1 + g_hash_table_contains(uses, name)));
	}
	for (size_t i = 0; i < guests->list->len; i++) {
		const struct perf_guest *guest = guests->list->pdata[i];
		const char *name = names->pdata[i];

		g_free(guest->domain->name);
		if (name && g_hash_table_lookup(uses, name) == GUINT_TO_POINTER(1) &&
		    is_usable_vm_name(name))
			guest->domain->name = g_strdup(name);
		else if (guest->pid == UNKNOWN_ID)
			guest->domain->name = g_strdup(DEFAULT_VM_PREFIX "unknown");
		else
			guest->domain->name =
				g_strdup_printf(DEFAULT_VM_PREFIX "%" PRIu32 "%s%s", guest->pid,
						name ? "-" : "", name ?: "");
	}
}

const GPtrArray *perf_guests_finish(struct perf_guests *guests, struct builder *builder,
				    GError **error)
{
	g_autoptr(GList) threads =
		g_list_sort(g_hash_table_get_values(guests->threads), compare_threads);

	if (guests->has_too_many_threads)
		return fail_null(error, "it has more than %d threads; record for a shorter time",
				 MAX_THREADS);
	bound_lives(guests);
	for (GList *at = threads; at; at = at->next)
		if (((struct perf_thread *)at->data)->is_vcpu &&
		    !add_vcpu(guests, at->data, builder))
			return fail_null(error,
					 "it has more than %d guests; record for a shorter time",
					 MAX_GUESTS);
	for (GList *at = threads; at; at = at->next)
		if (!((struct perf_thread *)at->data)->is_vcpu)
			find_served_guest(guests, at->data);
	name_guests(guests);
	return guests->list;
}

const struct perf_thread *find_guest_thread(const struct perf_guests *guests,
					    const struct perf_sample *sample)
{
	const struct perf_thread *thread =
		guests->list->len ? find_thread(guests, sample->pid, sample->tid) : NULL;

	if (!thread || !thread->guest)
		return NULL;
	if (is_in_guest(sample->cpumode))
		return thread;
	return sample->tid != UNKNOWN_ID && sample->time_ns >= thread->from_ns &&
			       sample->time_ns < thread->until_ns ?
		       thread :
		       NULL;
}
