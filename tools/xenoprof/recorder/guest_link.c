// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/guest_link.h"

#include <errno.h>

#define ANSWER_WAIT_NS 3000000000

/* After this long without a message, Xen is asked whether the agent is still there. */
#define ASK_AFTER_NS 1000000000

/* A guest's messages are read up to BURST_BYTES at once, and then at a limited rate. */
#define BURST_BYTES (2 * MAX_GUEST_TABLE_BYTES)
#define NS_FOR_A_BYTE 1000
#define BYTES_AT_A_TIME 30000

struct guest_link {
	struct backend *backend;
	const struct domain *domain;
	struct side_band *band;
	struct xenoprof2_terms invitation;
	enum guest_state state;
	int refusal;
	bool has_copied_samples; /* By the classic protocol, which has no side band. */
	uint64_t bytes_received;
	uint64_t since_ns, now_ns, received_ns;
};

struct guest_link *guest_link_create(struct backend *backend, const struct domain *domain,
				     bool is_trusted, uint64_t now_ns)
{
	struct guest_link *link = g_new0(struct guest_link, 1);

	link->backend = backend;
	link->domain = domain;
	link->band = side_band_create(domain, is_trusted, now_ns);
	link->since_ns = link->now_ns = link->received_ns = now_ns;
	return link;
}

void guest_link_destroy(struct guest_link *link)
{
	if (link->backend->ops->withdraw)
		link->backend->ops->withdraw(link->backend, link->domain->key);
	side_band_destroy(link->band);
	g_free(link);
}

const struct agent_state *guest_link_agent(const struct guest_link *link)
{
	return side_band_state(link->band);
}

static bool has_answered(const struct guest_link *link)
{
	return guest_link_agent(link)->provider.processes || link->has_copied_samples;
}

bool guest_link_awaits_answer(const struct guest_link *link)
{
	return link->backend->ops->has_agents && !has_answered(link) &&
	       link->now_ns < link->since_ns + ANSWER_WAIT_NS;
}

bool guest_link_awaits_progress(const struct guest_link *link)
{
	return !guest_link_agent(link)->provider.reported_until_ns && !link->refusal &&
	       link->now_ns < link->since_ns + ANSWER_WAIT_NS;
}

bool guest_link_is_stopped(const struct guest_link *link)
{
	return link->invitation.flags & XENOPROF2_TERMS_STOPPED;
}

bool guest_link_needs_restart(const struct guest_link *link, uint64_t since_ns)
{
	return guest_link_is_stopped(link) ||
	       (since_ns > link->since_ns && side_band_is_near_limit(link->band));
}

static void invite(struct guest_link *link)
{
	const struct backend_ops *ops = link->backend->ops;
	int result;

	/*
	 * After a refusal, do not retry at the end: it is too late, and the warning needs the
	 * refusal.
	 */
	if (!ops->invite || (link->refusal && guest_link_is_stopped(link)))
		return;
	link->state = GUEST_SILENT;
	result = ops->invite(link->backend, link->domain->key, &link->invitation, &link->state);
	link->refusal = result == -ESRCH ? 0 : result;
	link->has_copied_samples |= link->state == GUEST_COPIES_SAMPLES;
}

void guest_link_offer(struct guest_link *link, const struct xenoprof2_terms *invitation,
		      bool may_keep_samples)
{
	bool is_first = !link->invitation.flags;

	if (!memcmp(&link->invitation, invitation, sizeof(*invitation)))
		return;
	link->invitation = *invitation;
	if ((is_first && may_keep_samples) || link->backend->ops->has_agents)
		invite(link);
}

static void receive(void *context, struct cursor piece, bool is_first)
{
	struct guest_link *link = context;

	link->received_ns = link->now_ns;
	link->bytes_received += sizeof(struct xenoprof2_message) + cursor_left(&piece);
	side_band_receive(link->band, piece, is_first, link->now_ns);
}

/* A ring that is left full stops the guest from sending, and from waking us. */
static bool read_messages(struct guest_link *link)
{
	return !guest_link_agent(link)->fault &&
	       link->bytes_received <
		       BURST_BYTES + (link->now_ns - link->since_ns) / NS_FOR_A_BYTE &&
	       link->backend->ops->receive(link->backend, link->domain->key, BYTES_AT_A_TIME,
					   receive, link);
}

bool guest_link_receive(struct guest_link *link, uint64_t now_ns)
{
	const struct agent_state *agent = guest_link_agent(link);

	if (!link->backend->ops->has_agents)
		return false;
	link->now_ns = MAX(now_ns, link->now_ns);
	side_band_prune(link->band, now_ns);
	if (read_messages(link))
		return true;

	if ((agent->provider.is_open || !agent->provider.processes) &&
	    now_ns > link->received_ns + ASK_AFTER_NS) {
		link->received_ns = now_ns;
		invite(link);

		/* The agent may have sent its last message since the ring was read. */
		if (link->state != GUEST_HAS_JOINED && agent->provider.is_open &&
		    !read_messages(link))
			side_band_end(link->band);
	}
	return false;
}

char *guest_link_warning(const struct guest_link *link, const char *agents_reason)
{
	const struct agent_state *state = guest_link_agent(link);
	const char *name = link->domain->name;

	if (link->state == GUEST_KEEPS_SAMPLES)
		return g_strdup_printf(
			"%s reads its own samples, so they are not in this session; leave it out of --active to have them here",
			name);
	if (!link->backend->ops->has_agents)
		return g_strdup_printf(
			"%s does not answer, and is profiled passively: on this Xen only a kernel with the classic driver can take part, under --source classic; see \"xenoprof doctor\" for a better way",
			name);
	if (link->refusal)
		return g_strdup_printf(
			"%s is profiled passively, as Xen could not invite it: %s; raise xenoprof-max-mem on Xen's command line",
			name, g_strerror(-link->refusal));
	if (state->fault)
		return g_strdup_printf(
			"%s %s, and is profiled passively from there on; check its agent", name,
			state->fault);
	if (has_answered(link))
		return NULL;
	if (agents_reason)
		return g_strdup_printf("%s is profiled passively: %s", name, agents_reason);
	if (link->state == GUEST_SILENT)
		return g_strdup_printf(
			"%s does not answer, and is profiled passively: it has no driver loaded, or is not up yet; run \"modprobe xenoprof\" and \"xenoprof agent\" in it",
			name);
	return g_strdup_printf(
		"%s does not answer, and is profiled passively: it is paused, or no agent is running; run \"xenoprof agent\" in it",
		name);
}
