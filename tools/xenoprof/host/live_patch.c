// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/live_patch.h"

#include <errno.h>
#include <glob.h>

#include "host/claim.h"
#include "host/private.h"
#include "host/profiler.h"

#define PAYLOAD_NAME "xenoprof"
#define PACKAGE_DIR "/usr/lib/xenoprof"
#define PACKAGE_BUILDER "/usr/sbin/xenoprof-build-livepatch"

/* All CPUs stall until the last one arrives, so the first timeout is as short as Xen's default. */
#define FIRST_RENDEZVOUS_NS 30000000
#define LAST_RENDEZVOUS_NS 750000000
#define RENDEZVOUS_GROWTH 5

#define TIMEOUT_US (10 * G_USEC_PER_SEC)
#define POLL_US 5000

/* Searches this program's installation, then the package's.  An empty @build_id matches any. */
static char *find_payload(const char *build_id)
{
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *beside = g_canonicalize_filename("../../lib/xenoprof", program ?: "/");
	g_autofree char *pattern =
		g_strdup_printf("{%s," PACKAGE_DIR "}/*%s.livepatch", beside, build_id);
	glob_t found = {};
	char *path = glob(pattern, GLOB_BRACE, NULL, &found) ? NULL : g_strdup(found.gl_pathv[0]);

	globfree(&found);
	return path;
}

char *live_patch_find(struct host *host)
{
	g_autofree char *build_id = host_xen_build_id(host);

	return build_id ? find_payload(build_id) : NULL;
}

/* The payload's state, or -errno. */
static int get_state(struct host *host, int *result_ret)
{
	xen_livepatch_status_t status;

	if (xc_livepatch_get(host->control, PAYLOAD_NAME, &status))
		return -errno;
	if (result_ret)
		*result_ret = status.rc;
	return status.state;
}

bool live_patch_is_present(struct host *host)
{
	return get_state(host, NULL) > 0;
}

static int upload(struct host *host, char *payload, size_t size)
{
#ifdef LIVEPATCH_FLAG_FORCE /* From Xen 4.19 on. */
	return xc_livepatch_upload(host->control, PAYLOAD_NAME, (uint8_t *)payload, size, false);
#else
	return xc_livepatch_upload(host->control, PAYLOAD_NAME, (uint8_t *)payload, size);
#endif
}

/* Xen only schedules an apply or a revert, so this waits for the result: 0 or -errno. */
static int run_action(struct host *host, int action(xc_interface *, char *, uint32_t, uint32_t),
		      uint32_t flags)
{
	int result = -EBUSY;

	for (uint64_t wait_ns = FIRST_RENDEZVOUS_NS;
	     result == -EBUSY && wait_ns <= LAST_RENDEZVOUS_NS; wait_ns *= RENDEZVOUS_GROWTH) {
		int64_t deadline_us = g_get_monotonic_time() + TIMEOUT_US;

		result = action(host->control, PAYLOAD_NAME, wait_ns, flags) ? -errno : -EAGAIN;
		do
			g_usleep(POLL_US);
		while (result == -EAGAIN && get_state(host, &result) > 0 && result == -EAGAIN &&
		       g_get_monotonic_time() < deadline_us);
	}
	return result;
}

static void wait_for_rest(struct host *host)
{
	int64_t deadline_us = g_get_monotonic_time() + TIMEOUT_US;
	struct xenoprof2_info info;

	while (profiler_get_info(host, &info, NULL) && !info.is_at_rest &&
	       g_get_monotonic_time() < deadline_us)
		g_usleep(4 * POLL_US);
}

static bool unload_payload(struct host *host, GError **error)
{
	int result = 0;

	if (get_state(host, NULL) == LIVEPATCH_STATE_APPLIED) {
		wait_for_rest(host);
		result = run_action(host, xc_livepatch_revert, 0);
	}

	/* For a moment after reporting a result, Xen can still count the action as scheduled. */
	result = result ?: run_action(host, xc_livepatch_unload, 0);
	host_detect_profiler(host);
	return !live_patch_is_present(host) ||
	       fail(error,
		    "cannot unload the live patch: %s; revert any that was applied after it, as \"xen-livepatch list\" shows, and run \"xenoprof doctor\"",
		    g_strerror(-result));
}

bool live_patch_unload(struct host *host, GError **error)
{
	bool is_gone;

	if (!live_patch_is_present(host))
		return true;
	if (!host_claim(host, error))
		return false;
	is_gone = unload_payload(host, error);
	host_release(host);
	return is_gone;
}

static bool load_payload(struct host *host, const char *path, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autofree char *payload = NULL;
	struct xenoprof2_info info;
	size_t size;
	int result;

	/* A payload that a killed xenoprof left half-way cannot be applied again. */
	if (live_patch_is_present(host) && !unload_payload(host, error))
		return false;
	if (!g_file_get_contents(path, &payload, &size, &failure))
		return fail(error, "%s; install the live patch again", failure->message);
	if (upload(host, payload, size))
		return fail(error, "Xen refuses the live patch %s: %s; see \"xl dmesg\"", path,
			    g_strerror(errno));

	/* The payload depends on Xen alone, and so may go on top of a vendor's patches. */
	result = run_action(host, xc_livepatch_apply, LIVEPATCH_ACTION_APPLY_NODEPS);
	if (!result && (host_detect_profiler(host) || profiler_get_info(host, &info, error)))
		return true;
	unload_payload(host, NULL);
	if (!result)
		return false;
	if (result == -EADDRINUSE)
		return fail(
			error,
			"the live patch needs the hypercall that vPMU is using; boot Xen without \"vpmu\"");
	return fail(error, "Xen cannot apply the live patch: %s; see \"xl dmesg\", and try again",
		    g_strerror(-result));
}

static bool check_host(struct host *host, GError **error)
{
	xc_physinfo_t machine;
	int state = get_state(host, NULL);

	if (state == -ENOSYS || state == -EOPNOTSUPP)
		return fail(
			error,
			"this Xen was built without the profiler, and without live patching; boot the one that \"make xen\" builds");
	if (!xc_physinfo(host->control, &machine) && machine.nr_cpus < 2)
		return fail(
			error,
			"the live patch needs two CPUs online; add one, or boot the Xen that \"make xen\" builds");
	return true;
}

enum live_patch_result live_patch_load(struct host *host, GError **error)
{
	g_autofree char *path = live_patch_find(host), *other = path ? NULL : find_payload("");
	bool is_loaded;

	if (host->claims) {
		set_error(
			error, ERROR_FAILED,
			"this Xen runs without the profiler while another source is in use; end that recording");
		return LIVE_PATCH_NOT_WANTED;
	}
	if (!check_host(host, error))
		return path || other ? LIVE_PATCH_FAILED : LIVE_PATCH_NOT_WANTED;
	if (other) {
		set_error(error, ERROR_FAILED,
			  "the live patch %s is for another build of Xen; rebuild it with \"%s\"",
			  other,
			  access(PACKAGE_BUILDER, X_OK) ? "make install-livepatch" :
							  "xenoprof-build-livepatch");
		return LIVE_PATCH_FAILED;
	}
	if (!path) {
		set_error(
			error, ERROR_FAILED,
			"this Xen was built without the profiler; install xenoprof-livepatch, which needs no reboot, or boot the Xen that \"make xen\" builds");
		return LIVE_PATCH_NOT_WANTED;
	}

	if (!host_claim(host, error))
		return LIVE_PATCH_FAILED;
	is_loaded = load_payload(host, path, error);
	host_release(host);
	return is_loaded ? LIVE_PATCH_LOADED : LIVE_PATCH_FAILED;
}
