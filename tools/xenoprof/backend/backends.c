// SPDX-License-Identifier: GPL-2.0-or-later
#include "backend/backends.h"

#include "backend/classic.h"
#include "backend/live_patch.h"
#include "backend/poll.h"
#include "backend/profiler.h"
#include "host/profiler.h"

static struct backend *create_profiler(struct host *host)
{
	return (profiler_is_built_in(host) ? profiler_backend_create :
					     live_patch_backend_create)(host);
}

static const struct {
	const struct backend_ops *ops;
	struct backend *(*create)(struct host *host);
} all[] = {
	{ &profiler_backend, create_profiler },
#if NATIVE_HAS_PV
	{ &classic_backend, classic_backend_create },
	{ &poll_backend, poll_backend_create },
#endif
};

struct backend **backends_create(struct host *host)
{
	struct backend **backends = g_new0(struct backend *, G_N_ELEMENTS(all) + 1);

	for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
		backends[i] = all[i].create(host);
	return backends;
}

void backends_destroy(struct backend **backends)
{
	for (struct backend **backend = backends; *backend; backend++)
		(*backend)->ops->destroy(*backend);
	g_free(backends);
}

bool check_source_name(const char *name, GError **error)
{
	g_autoptr(GString) names = g_string_new("auto");
	bool is_known = !g_ascii_strcasecmp(name, "auto");

	for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
		for (const struct source *source = all[i].ops->sources; source->name; source++) {
			is_known |= !g_ascii_strcasecmp(name, source->name);
			g_string_append_printf(names, ", %s", source->name);
		}
	}
	return is_known || fail_usage(error, "no source \"%s\"; choose from: %s", name, names->str);
}
