// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/scheduler.h"

#include "host/private.h"

static bool get_domain_info(struct host *host, uint32_t domid, xc_domaininfo_t *info)
{
	return xc_domain_getinfolist(host->control, domid, 1, info) == 1 && info->domain == domid &&
	       info->max_vcpu_id != XEN_INVALID_MAX_VCPU_ID;
}

/* Xen answers only for the scheduler that the domain uses, so each is tried in turn. */
static void read_parameters(struct host *host, uint32_t domid, struct scheduling *scheduling)
{
	struct xen_domctl_sched_credit2 credit2;
	struct xen_domctl_sched_credit credit;
	xc_cpupoolinfo_t *pool;

	if (!xc_sched_credit2_domain_get(host->control, domid, &credit2)) {
		scheduling->scheduler = g_strdup("credit2");
		scheduling->weight = credit2.weight;
		scheduling->cap = credit2.cap;
	} else if (!xc_sched_credit_domain_get(host->control, domid, &credit)) {
		scheduling->scheduler = g_strdup("credit");
		scheduling->weight = credit.weight;
		scheduling->cap = credit.cap;
	} else if ((pool = xc_cpupool_getinfo(host->control, scheduling->pool))) {
		scheduling->scheduler =
			g_strdup(pool->sched_id == XEN_SCHEDULER_RTDS	  ? "rtds" :
				 pool->sched_id == XEN_SCHEDULER_NULL	  ? "null" :
				 pool->sched_id == XEN_SCHEDULER_ARINC653 ? "arinc653" :
									    NULL);
		xc_cpupool_infofree(host->control, pool);
	}
}

static char *format_cpus(const uint8_t *map, int count)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (int first = 0, end; first < count; first = end + 1) {
		for (end = first; end < count && map[end / 8] >> end % 8 & 1;)
			end++;
		if (end - first == count)
			return g_strdup(ANY_CPU);
		if (end > first)
			g_string_append_printf(text, "%s%d", text->len ? "," : "", first);
		if (end > first + 1)
			g_string_append_printf(text, "-%d", end - 1);
	}
	return g_strdup(text->len ? text->str : "none");
}

/* Returns a single word if all the words are equal. */
static char *join_words(char **words)
{
	for (char **word = words; *word; word++)
		if (strcmp(*word, *words))
			return g_strjoinv(" ", words);
	return g_strdup(*words);
}

static void read_affinities(struct host *host, const xc_domaininfo_t *info,
			    struct scheduling *scheduling)
{
	g_autofree uint8_t *hard = xc_cpumap_alloc(host->control);
	g_autofree uint8_t *soft = xc_cpumap_alloc(host->control);
	g_auto(GStrv) hard_words = g_new0(char *, info->max_vcpu_id + 2);
	g_auto(GStrv) soft_words = g_new0(char *, info->max_vcpu_id + 2);

	for (uint32_t vcpu = 0; vcpu <= info->max_vcpu_id; vcpu++) {
		if (!hard || !soft ||
		    xc_vcpu_getaffinity(host->control, info->domain, vcpu, hard, soft,
					XEN_VCPUAFFINITY_HARD | XEN_VCPUAFFINITY_SOFT))
			return;
		hard_words[vcpu] = format_cpus(hard, xc_get_max_cpus(host->control));
		soft_words[vcpu] = format_cpus(soft, xc_get_max_cpus(host->control));
	}
	scheduling->affinity = join_words(hard_words);
	scheduling->soft_affinity = join_words(soft_words);
}

bool host_read_scheduling(struct host *host, uint32_t domid, struct scheduling *scheduling_ret)
{
	xc_domaininfo_t info;

	if (!get_domain_info(host, domid, &info) || info.flags & XEN_DOMINF_dying)
		return false;
	*scheduling_ret = (struct scheduling){ .pool = info.cpupool };
	read_parameters(host, domid, scheduling_ret);
	read_affinities(host, &info, scheduling_ret);
	return true;
}

bool host_read_vcpu_status(struct host *host, uint32_t domid, uint32_t vcpu,
			   struct vcpu_status *status_ret)
{
	xc_domaininfo_t domain;
	xc_vcpuinfo_t info;
	bool is_stopped;

	if (!get_domain_info(host, domid, &domain) ||
	    xc_vcpu_getinfo(host->control, domid, vcpu, &info))
		return false;
	is_stopped = !info.online || domain.flags & (XEN_DOMINF_paused | XEN_DOMINF_shutdown);
	*status_ret = (struct vcpu_status){ .runstate = info.running ? RUNSTATE_RUNNING :
							info.blocked ? RUNSTATE_BLOCKED :
							is_stopped   ? RUNSTATE_OFFLINE :
								       RUNSTATE_WAITING,
					    .cpu = info.cpu,
					    .is_stopped = is_stopped };
	return true;
}
