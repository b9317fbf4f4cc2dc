// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/guest_link.h"

#include <errno.h>

#include "record/ring_reader.h"

/* It keeps each guest's samples for this many seconds, at the expected rate. */
#define COPY_SECONDS 2
#define COPY_BYTES 64

/* After so long a silence, Xen is asked whether the agent is still there. */
#define ASK_AFTER_NS 1000000000

/* The rate at which a guest's ring is emptied, once it has had its burst. */
#define BURST_BYTES (2 * MAX_SIDE_BAND_BYTES)
#define NS_FOR_A_BYTE 1000
#define BYTES_AT_A_TIME 30000

struct guest_link {
	struct host *host;
	const struct domain *domain;
	struct side_band *band;
	struct xenoprof2_invite invite;
	int refusal;
	bool is_classic; /* It has taken samples by the old protocol, which has no side band. */
	struct mapped_buffer messages;
	uint64_t now_ns, heard_ns;
};

struct guest_link *guest_link_create(struct host *host, uint64_t buffer_id,
				     const struct side_band_options *options)
{
	struct guest_link *link = g_new0(struct guest_link, 1);

	link->host = host;
	link->domain = options->domain;
	link->band = side_band_create(options);
	link->invite.buffer = buffer_id;
	return link;
}

void guest_link_destroy(struct guest_link *link)
{
	if (!link)
		return;
	profiler_unmap_buffer(link->host, &link->messages);
	if (link->invite.messages)
		profiler_release_buffer(link->host, link->invite.messages);
	side_band_destroy(link->band);
	g_free(link);
}

struct side_band_state *guest_link_state(const struct guest_link *link)
{
	return side_band_state(link->band);
}

bool guest_link_has_answered(const struct guest_link *link)
{
	return guest_link_state(link)->has_spoken || link->is_classic;
}

static void invite(struct guest_link *link)
{
	int result;

	/* It would be too late, and the warning is to give the reason. */
	if (!link->messages.memory && link->invite.terms.flags & XENOPROF2_TERMS_STOPPED)
		return;
	if (guest_link_state(link)->wants_kernel)
		link->invite.terms.flags |= XENOPROF2_TERMS_KERNEL;
	result = profiler_invite(link->host, &link->invite);
	if (!result && !link->messages.memory)
		result = profiler_map_buffer(link->host, link->invite.messages, &link->messages);
	link->refusal = result == -ESRCH ? 0 : result;
	link->is_classic |= link->invite.state == XENOPROF2_GUEST_CLASSIC;
}

void guest_link_offer(struct guest_link *link, const struct xenoprof2_terms *terms)
{
	uint64_t bytes =
		(uint64_t)(terms->rate ?: XENOPROF2_MAX_RATE / 4) * COPY_SECONDS * COPY_BYTES;

	link->invite.terms = *terms;
	link->invite.ring_pages = 1 << g_bit_storage(bytes / XENOPROF2_PAGE_SIZE);
	link->invite.ring_pages = MIN(link->invite.ring_pages, XENOPROF2_MAX_RING_PAGES / 4);
	invite(link);
}

void guest_link_want_kernel(struct guest_link *link)
{
	if (guest_link_state(link)->wants_kernel)
		return;
	guest_link_state(link)->wants_kernel = true;
	invite(link);
}

static void receive(void *context, const struct xenoprof2_record *record)
{
	const struct xenoprof2_message *message = (const void *)record;
	struct cursor rest = cursor_at(cursor_over(record, record->size), sizeof(*message));
	struct guest_link *link = context;

	if (record->type != XENOPROF2_RECORD_MESSAGE)
		return;
	link->heard_ns = link->now_ns;
	side_band_receive(link->band, cursor_take(&rest, message->size),
			  message->flags & XENOPROF2_MESSAGE_FIRST, link->now_ns);
}

/* A ring that is left full stops the guest from sending, and from waking us. */
static bool read_messages(struct guest_link *link, uint32_t limit)
{
	struct xenoprof2_ring *ring = buffer_ring(&link->messages, 0);

	return !guest_link_state(link)->fault &&
	       ring->tail < BURST_BYTES + link->now_ns / NS_FOR_A_BYTE &&
	       drain_records(ring, buffer_data(&link->messages, 0),
			     link->messages.layout.ring_bytes, limit, receive, link) &&
	       ring->tail != read_shared(ring->head);
}

bool guest_link_drain(struct guest_link *link, uint64_t now_ns)
{
	const struct side_band_state *state = guest_link_state(link);
	bool is_gone;

	if (link->refusal && now_ns > link->heard_ns + ASK_AFTER_NS) {
		link->heard_ns = now_ns;
		invite(link);
	}
	if (!link->messages.memory)
		return false;
	link->now_ns = now_ns;
	is_gone = buffer_is_closed(&link->messages);
	if (read_messages(link, is_gone ? UINT32_MAX : BYTES_AT_A_TIME))
		return true;

	if ((state->is_open || !state->has_spoken) && now_ns > link->heard_ns + ASK_AFTER_NS) {
		link->heard_ns = now_ns;
		invite(link);
		is_gone |= link->invite.state != XENOPROF2_GUEST_JOINED && state->is_open;
	}
	if (is_gone)
		side_band_end(link->band);
	return false;
}

void guest_link_end(struct guest_link *link)
{
	side_band_end(link->band);
}

bool guest_link_is_behind(const struct guest_link *link, uint64_t time_ns)
{
	return guest_link_state(link)->is_open && guest_link_state(link)->told_until_ns < time_ns;
}

char *guest_link_trouble(const struct guest_link *link, const char *agents_reason)
{
	const struct side_band_state *state = guest_link_state(link);
	const char *name = link->domain->name;

	if (link->refusal)
		return g_strdup_printf(
			"%s is profiled passively, as Xen could not invite it: %s; raise xenoprof-max-mem on Xen's command line",
			name, g_strerror(-link->refusal));
	if (state->fault)
		return g_strdup_printf(
			"%s %s, and is profiled passively from there on; check its agent", name,
			state->fault);
	if (guest_link_has_answered(link))
		return NULL;
	if (agents_reason)
		return g_strdup_printf("%s is profiled passively: %s", name, agents_reason);
	if (link->invite.state == XENOPROF2_GUEST_SILENT)
		return g_strdup_printf(
			"%s does not answer, and is profiled passively: it has no driver loaded, or is not up yet; run \"modprobe xenoprof\" and \"xenoprof agent\" in it",
			name);
	return g_strdup_printf(
		"%s does not answer, and is profiled passively: it is paused, or no agent is running; run \"xenoprof agent\" in it",
		name);
}
