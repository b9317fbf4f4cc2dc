// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/info.h"

#include <sys/utsname.h>

#include "session/decode.h"
#include "util/encode.h"

const char *const capability_names[NR_CAPABILITIES] = {
	[SEES_XEN] = "xen",
	[SEES_XEN_ITSELF] = "xen-itself",
	[SEES_IRQS_OFF] = "irqs-off",
	[SEES_HALTED_CPUS] = "halted-cpus",
	[SEES_NMI_HANDLERS] = "nmi-handlers",
	[SEES_OWN_VCPU] = "own-vcpu",
	[SEES_OTHER_DOMAINS] = "other-domains",
	[SEES_MANY_GUESTS] = "many-guests",
	[SEES_HVM_ADDRESSES] = "hvm-addresses",
	[COUNTS_EVENTS] = "events",
};

static const char *const blind_spots[NR_CAPABILITIES] = {
	[SEES_XEN] = "Xen, whose time goes to the guest's next instruction",
	[SEES_XEN_ITSELF] = "Xen's work on an idle CPU",
	[SEES_IRQS_OFF] = "Xen code that runs with interrupts off, whose time goes to what follows",
	[SEES_HALTED_CPUS] = "halted CPUs",
	[SEES_NMI_HANDLERS] = "NMI handlers or firmware",
	[SEES_OWN_VCPU] = "the vCPU that polls",
	[SEES_OTHER_DOMAINS] = "other domains",
	[SEES_MANY_GUESTS] = "more than 25 guests",
	[SEES_HVM_ADDRESSES] = "an HVM guest's true addresses on AMD",
};

#define NO(capability) (1U << (capability))

static const struct {
	const char *source, *backend;
	unsigned int capabilities;
} sources[] = {
	{ "counters", "built-in", COUNTERS_CAPABILITIES },
	{ "nmi-timer", "built-in", NMI_TIMER_CAPABILITIES },
	{ "timer", "built-in", TIMER_CAPABILITIES },
	{ "classic", "stock", CLASSIC_CAPABILITIES },
	{ "poll", "stock", POLL_CAPABILITIES },
};

void session_info_describe_source(struct session_info *info)
{
	const char *backend = "import";

	info->capabilities = ALL_CAPABILITIES;
	for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
		if (g_strcmp0(info->source, sources[i].source))
			continue;
		info->capabilities = sources[i].capabilities;
		backend = sources[i].backend;
	}
	info->backend = info->backend ?: g_strdup(backend);
	info->arch = info->arch ?: g_strdup("x86_64");
}

const struct hypervisor_names *hypervisor_names(const struct session_info *info)
{
	static const struct hypervisor_names xen = { "Xen", "xen", "[xen]" },
					     kvm = { "KVM", "kvm", "[kvm]" },
					     other = { "Hypervisor", "hypervisor", "[hypervisor]" };

	if (!is_from_perf(info))
		return &xen;
	return g_strcmp0(info->device, KVM_DEVICE) ? &other : &kvm;
}

void session_info_start(struct session_info *info, struct clocks clocks)
{
	struct utsname system;

	info->started_ns = CLAMP(clocks.wall_ns, 0, MAX_MOMENT_NS);
	info->uptime_ns = clocks.uptime_ns;
	info->boot_id = g_strdup(clocks.boot_id);
	if (!uname(&system)) {
		info->host = g_strdup(system.nodename);
		info->arch = g_strdup(system.machine);
	}
}

void session_info_copy(struct session_info *to, const struct session_info *from)
{
	*to = *from;
	to->source = g_strdup(from->source);
	to->device = g_strdup(from->device);
	to->host = g_strdup(from->host);
	to->arch = g_strdup(from->arch);
	to->backend = g_strdup(from->backend);
	to->boot_id = g_strdup(from->boot_id);
	to->series_name = g_strdup(from->series_name);
}

void session_info_clear(struct session_info *info)
{
	g_free(info->source);
	g_free(info->device);
	g_free(info->host);
	g_free(info->arch);
	g_free(info->backend);
	g_free(info->boot_id);
	g_free(info->series_name);
	*info = (struct session_info){};
}

void encode_info(GByteArray *body, const struct session_info *info)
{
	put_string(body, info->source);
	put_string(body, info->device);
	put_string(body, info->host);
	put_varint(body, info->rate);
	put_varint(body, info->cpus);
	put_varint(body, info->started_ns / NS_PER_SECOND);
	put_varint(body, info->stack_depth);
	put_string(body, info->series_name);
	put_varint(body, info->started_ns % NS_PER_SECOND);
	put_string(body, info->arch);
	put_string(body, info->backend);
	put_varint(body, ALL_CAPABILITIES & ~info->capabilities);
	put_string(body, info->boot_id);
	put_varint(body, info->uptime_ns);
	put_varint(body, info->series_number);
}

void decode_info(struct cursor *c, struct session_info *info)
{
	session_info_clear(info);
	decode_string(c, &info->source);
	decode_string(c, &info->device);
	decode_string(c, &info->host);
	info->rate = cursor_bounded(c, UINT32_MAX);
	info->cpus = cursor_bounded(c, UINT32_MAX);
	info->started_ns = start_from_seconds(cursor_varint(c));
	if (cursor_left(c))
		info->stack_depth = cursor_bounded(c, MAX_STACK_DEPTH + 1);
	if (cursor_left(c))
		decode_string(c, &info->series_name);
	if (!cursor_left(c)) {
		session_info_describe_source(info);
		return;
	}
	info->has_timed_clocks = true;
	info->started_ns += cursor_bounded(c, NS_PER_SECOND - 1);
	decode_string(c, &info->arch);
	decode_string(c, &info->backend);
	info->capabilities = ALL_CAPABILITIES & ~cursor_varint(c);
	decode_string(c, &info->boot_id);
	info->uptime_ns = cursor_bounded(c, MAX_MOMENT_NS);
	info->series_number = cursor_bounded(c, INT64_MAX);
}

void copy_info_without_series(GByteArray *body, struct cursor c)
{
	const uint8_t *start = c.next, *end = c.next + cursor_left(&c);

	/* In the order of encode_info(), three strings and four numbers come before the name. */
	for (int i = 0; i < 3; i++)
		cursor_string(&c);
	for (int i = 0; i < 4; i++)
		cursor_varint(&c);
	if (cursor_left(&c)) {
		g_byte_array_append(body, start, c.next - start);
		start = c.next + strnlen((const char *)c.next, cursor_left(&c));
	}
	g_byte_array_append(body, start, end - start);
}

char *describe_blind_spots(const struct session_info *info)
{
	uint64_t unseen = ~info->capabilities;
	GString *text = NULL;

	/* Whether perf saw halted CPUs depends on its event, and they are never told apart. */
	if (is_from_perf(info))
		return NULL;

	/* These are parts of Xen, which is named already. */
	if (!source_can(info, SEES_XEN))
		unseen &= ~(NO(SEES_XEN_ITSELF) | NO(SEES_IRQS_OFF) | NO(SEES_NMI_HANDLERS));

	for (enum capability i = 0; i < NR_CAPABILITIES; i++) {
		if (!(unseen >> i & 1) || !blind_spots[i])
			continue;
		text = text ? g_string_append(text, ", nor ") :
			      g_string_new("this source cannot see ");
		g_string_append(text, blind_spots[i]);
	}
	return text ? g_string_free(text, false) : NULL;
}
