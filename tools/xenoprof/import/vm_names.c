// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/vm_names.h"

#define DIGITS "0123456789"
#define MAX_DIGITS 9

/* The number in a name of the form PREFIX NUMBER SUFFIX, or UNKNOWN_ID. */
static uint32_t number_between(const char *name, const char *prefix, const char *suffix)
{
	size_t digits;

	if (!name || !g_str_has_prefix(name, prefix))
		return UNKNOWN_ID;
	name += strlen(prefix);
	digits = strspn(name, DIGITS);
	return digits && digits <= MAX_DIGITS && !strcmp(name + digits, suffix) ?
		       g_ascii_strtoull(name, NULL, 10) :
		       UNKNOWN_ID;
}

uint32_t vcpu_of_thread_name(const char *name)
{
	return MIN(number_between(name, "CPU ", "/KVM"), number_between(name, "fc_vcpu ", ""));
}

uint32_t owner_of_vhost_thread(const char *name)
{
	return number_between(name, "vhost-", "");
}

static char *clean_name(const char *name, size_t length)
{
	if (!length)
		return NULL;
	return g_strcanon(g_strndup(name, MIN(length, PROCESS_NAME_MAX)),
			  G_CSET_A_2_Z G_CSET_a_2_z DIGITS "-_.+@", '_');
}

/*
 * libvirt's is "machine-qemu-ID-NAME.scope", in which systemd escapes the later hyphens; or
 * "qemu-ID-NAME.libvirt-qemu" without systemd.
 */
char *vm_name_from_cgroup(const char *path)
{
	g_autoptr(GString) plain = g_string_new(path);
	const char *name, *end;

	g_string_replace(plain, "\\x2d", "-", 0);
	if (!(name = strstr(plain->str, "qemu-")))
		return NULL;
	name += strlen("qemu-");
	end = name + strspn(name, DIGITS);
	if (end == name || *end != '-')
		return NULL;
	name = end + 1;
	end = strstr(name, ".scope") ?: strstr(name, ".libvirt-qemu");
	return end ? clean_name(name, end - name) : NULL;
}

/* QEMU takes "-name NAME,..." and "-name guest=NAME,...". */
char *vm_name_from_command(const GPtrArray *words)
{
	for (size_t i = 0; i + 1 < words->len; i++) {
		const char *option = words->pdata[i], *name = words->pdata[i + 1];
		const char *keyed = strstr(name, "guest=");

		if (strcmp(option, "-name") && strcmp(option, "--name"))
			continue;
		name = keyed ? keyed + strlen("guest=") : name;
		return name[strcspn(name, ",=")] == '=' ? NULL :
							  clean_name(name, strcspn(name, ","));
	}
	return NULL;
}

/* "-name process=NAME" renames QEMU's process, and libvirt passes "qemu:NAME" there. */
char *vm_name_from_process(const char *name)
{
	static const char *const programs[] = { "qemu",	       "kvm",	 "lkvm", "cloud-hyperviso",
						"firecracker", "crosvm", "perf" };

	if (!name)
		return NULL;
	if (g_str_has_prefix(name, "qemu:"))
		return clean_name(name + strlen("qemu:"), strlen(name) - strlen("qemu:"));
	for (size_t i = 0; i < G_N_ELEMENTS(programs); i++)
		if (!strcmp(name, programs[i]))
			return NULL;
	if (g_str_has_prefix(name, "qemu-") || vcpu_of_thread_name(name) != UNKNOWN_ID)
		return NULL;
	return clean_name(name, strlen(name));
}

bool is_usable_vm_name(const char *name)
{
	return name[strspn(name, DIGITS)] && g_ascii_strcasecmp(name, "dom0") &&
	       !(g_str_has_prefix(name, DEFAULT_VM_PREFIX) &&
		 g_ascii_isdigit(name[strlen(DEFAULT_VM_PREFIX)]));
}
