// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/containers.h"

#include <glib.h>
#include <inttypes.h>

/* Docker, Podman and Kubernetes show the first 12 digits of an id.  The others have names. */
#define PATTERN                                                     \
	"(?|(?<!conmon)[/-]([0-9a-f]{12})[0-9a-f]{52}(?:\\.scope)?" \
	"|/lxc\\.payload\\.([^/\n]+)|/lxc/([^/\n]+)"                \
	"|/systemd-nspawn@([^/\n]+)\\.service|/machine-(?!qemu)([^/\n]+)\\.scope)(?:/|$)"

char *container_name(const char *cgroup, uint64_t pid_namespace)
{
	static GRegex *pattern;
	g_autoptr(GMatchInfo) match = NULL;

	if (g_once_init_enter(&pattern))
		g_once_init_leave(&pattern,
				  g_regex_new(PATTERN, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL));
	if (g_regex_match(pattern, cgroup, 0, &match))
		return g_match_info_fetch(match, 1);
	return pid_namespace ? g_strdup_printf("pid:[%" PRIu64 "]", pid_namespace) : g_strdup("");
}
