// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_features.h"

#define MAX_TEXT 4096
#define MAX_ARGUMENTS 4096
#define MAX_CPUS (1 << 16)
#define MAX_BUILD_IDS (1 << 20)

#define BUILD_ID_SIZE 20
#define BUILD_ID_FIELD_SIZE 24
#define MISC_BUILD_ID_SIZE (1 << 15)

/* NULL for the empty string. */
static char *read_string(const struct perf_file *file, struct cursor *c)
{
	struct cursor text = cursor_take(c, perf_uint(file, c, 4));

	if (!cursor_uint_at(text, 0, 1))
		return NULL;
	return g_strndup((const char *)text.next, MIN(cursor_left(&text), MAX_TEXT));
}

static void replace_string(char **to, const struct perf_file *file, struct cursor *c)
{
	g_free(*to);
	*to = read_string(file, c);
}

char *format_build_id(struct cursor c, size_t size)
{
	const uint8_t *bytes = size <= BUILD_ID_SIZE ? cursor_bytes(&c, size) : NULL;
	char hex[2 * BUILD_ID_SIZE + 1] = "";

	for (size_t i = 0; bytes && i < size; i++)
		g_snprintf(hex + 2 * i, 3, "%02x", bytes[i]);
	return hex[strspn(hex, "0")] ? g_strdup(hex) : NULL;
}

/* Before Linux 5.11, perf padded a shorter id with zeros, and did not store its size. */
static size_t build_id_size(struct cursor id, uint16_t misc)
{
	if (misc & MISC_BUILD_ID_SIZE)
		return cursor_uint_at(id, BUILD_ID_SIZE, 1);
	if (cursor_uint_at(id, 16, 4))
		return BUILD_ID_SIZE;
	return cursor_uint_at(id, 8, 8) ? 16 : 8;
}

static char *build_id_key(uint32_t machine, const char *path)
{
	return g_strdup_printf("%" PRIu32 " %s", machine, path);
}

static bool is_kernel_image(unsigned int cpumode, const char *path)
{
	if (cpumode != PERF_RECORD_MISC_KERNEL && cpumode != PERF_RECORD_MISC_GUEST_KERNEL)
		return false;
	if (*path == '[')
		return strstr(path, "kernel.kallsyms");
	return *path == '/' && !g_str_has_suffix(path, ".ko") && !strstr(path, ".ko.");
}

void perf_read_build_id(struct perf_file *file, uint16_t misc, struct cursor c)
{
	unsigned int cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	uint32_t machine = perf_uint(file, &c, 4);
	struct cursor bytes = cursor_take(&c, BUILD_ID_FIELD_SIZE);
	g_autofree char *id = format_build_id(bytes, build_id_size(bytes, misc));
	const char *path = cursor_string(&c), *known;
	char *key;

	if (!id || !path || g_hash_table_size(file->build_ids) == MAX_BUILD_IDS)
		return;
	if (cpumode != PERF_RECORD_MISC_GUEST_KERNEL && cpumode != PERF_RECORD_MISC_GUEST_USER)
		machine = HOST_MACHINE;
	key = build_id_key(machine, is_kernel_image(cpumode, path) ? KERNEL_PATH : path);

	/* Containers have different files at one path, and nothing tells which was mapped where. */
	known = g_hash_table_lookup(file->build_ids, key);
	g_hash_table_insert(file->build_ids, key, g_strdup(known && strcmp(known, id) ? "" : id));
}

const char *perf_build_id(const struct perf_file *file, uint32_t machine, const char *path)
{
	g_autofree char *key = build_id_key(machine, path);
	const char *id = g_hash_table_lookup(file->build_ids, key);

	return id && *id ? id : NULL;
}

static void read_build_ids(struct perf_file *file, struct cursor c)
{
	while (cursor_left(&c)) {
		uint16_t misc;

		cursor_bytes(&c, 4);
		misc = perf_uint(file, &c, 2);
		perf_read_build_id(
			file, misc,
			cursor_take(&c, perf_uint(file, &c, 2) - sizeof(struct perf_event_header)));
	}
}

static void read_command_line(struct perf_file *file, struct cursor c)
{
	for (uint32_t left = perf_uint(file, &c, 4);
	     left && !c.failed && file->command_line->len < MAX_ARGUMENTS; left--)
		g_ptr_array_add(file->command_line, read_string(file, &c) ?: g_strdup(""));
}

static void read_event_names(struct perf_file *file, struct cursor c)
{
	uint32_t count = perf_uint(file, &c, 4), attr_size = perf_uint(file, &c, 4);

	for (size_t i = 0; i < count && i < file->attrs->len; i++) {
		g_autofree char *name = NULL;
		struct perf_attr *attr;
		struct cursor ids;
		uint64_t nr_ids;

		cursor_bytes(&c, attr_size);
		nr_ids = perf_uint(file, &c, 4);
		name = read_string(file, &c);
		ids = cursor_take(&c, 8 * nr_ids);
		if (c.failed)
			return;
		attr = perf_attr_by_id(file, perf_uint(file, &ids, 8)) ?: perf_attr_at(file, i);
		if (!attr->name)
			attr->name = g_steal_pointer(&name);
	}
}

void perf_read_feature(struct perf_file *file, uint64_t feature, struct cursor c)
{
	switch (feature) {
	case FEATURE_BUILD_ID:
		read_build_ids(file, c);
		break;
	case FEATURE_HOSTNAME:
		replace_string(&file->host, file, &c);
		break;
	case FEATURE_OSRELEASE:
		replace_string(&file->release, file, &c);
		break;
	case FEATURE_ARCH:
		replace_string(&file->arch, file, &c);
		break;
	case FEATURE_NRCPUS:
		cursor_bytes(&c, 4); /* The available CPUs come before those that are online. */
		file->cpus = perf_uint(file, &c, 4);
		file->cpus = file->cpus <= MAX_CPUS ? file->cpus : 0;
		break;
	case FEATURE_CMDLINE:
		read_command_line(file, c);
		break;
	case FEATURE_EVENT_DESC:
		read_event_names(file, c);
		break;
	case FEATURE_SAMPLE_TIME:
		file->first_ns = perf_uint(file, &c, 8);
		file->last_ns = perf_uint(file, &c, 8);
		break;
	case FEATURE_CLOCK_DATA:
		cursor_bytes(&c, 8); /* A version, and the clock's id. */
		file->wall_ns = perf_uint(file, &c, 8);
		file->clock_ns = perf_uint(file, &c, 8);
		break;
	}
}
