// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/devices.h"

#include <xenstore.h>

#include "xenoprof2.h"

#include <xen/io/xenbus.h>

#define MAX_CALLS 400
#define MAX_QUEUES 16

struct reader {
	struct xs_handle *handle;
	uint32_t domid, own_domid;
	unsigned int calls_left;
	struct devices *devices;
};

struct devices *devices_create(void)
{
	struct devices *devices = g_atomic_rc_box_new0(struct devices);

	devices->rings = g_array_new(false, false, sizeof(struct device_ring));
	devices->helpers = g_array_new(false, false, sizeof(struct helper));
	devices->backends = g_array_new(false, false, sizeof(uint32_t));
	return devices;
}

static void clear_devices(void *data)
{
	struct devices *devices = data;

	g_array_unref(devices->rings);
	g_array_unref(devices->helpers);
	g_array_unref(devices->backends);
}

void devices_unref(struct devices *devices)
{
	if (devices)
		g_atomic_rc_box_release_full(devices, clear_devices);
}

static uint32_t parse_id(const char *text)
{
	uint64_t number;

	return text && g_ascii_string_to_unsigned(text, 10, 0, UNKNOWN_ID, &number, NULL) ?
		       number :
		       UNKNOWN_ID;
}

/* Returns UNKNOWN_ID unless the key exists and holds a number. */
static uint32_t read_id(struct reader *reader, const char *directory, const char *key)
{
	g_autofree char *path = g_strconcat(directory, "/", key, NULL), *text = NULL;
	unsigned int size;

	if (!reader->calls_left)
		return UNKNOWN_ID;
	reader->calls_left--;
	return parse_id(text = xs_read(reader->handle, XBT_NULL, path, &size));
}

static void read_helper(struct reader *reader, const char *directory, const char *key,
			enum service service)
{
	const struct helper helper = { read_id(reader, directory, key), service };

	if (helper.pid && helper.pid != UNKNOWN_ID)
		g_array_append_val(reader->devices->helpers, helper);
}

/* Returns whether the directory names a ring. */
static bool read_ring(struct reader *reader, const char *directory, bool is_disk)
{
	struct device_ring ring = {
		read_id(reader, directory, is_disk ? "ring-ref" : "rx-ring-ref"), is_disk
	};

	/* A ring of several pages has numbered keys. */
	if (ring.grant == UNKNOWN_ID && is_disk)
		ring.grant = read_id(reader, directory, "ring-ref0");
	if (ring.grant == UNKNOWN_ID || reader->devices->rings->len == XENOPROF2_MAX_DEVICE_RINGS)
		return false;
	g_array_append_val(reader->devices->rings, ring);
	return true;
}

static void read_device(struct reader *reader, const char *home, uint32_t id, bool is_disk)
{
	g_autofree char *frontend = g_strdup_printf("%s/%" PRIu32, home, id);
	g_autofree char *tapdisk = g_strdup_printf("/local/domain/%u/backend/vbd3/%u/%u",
						   reader->own_domid, reader->domid, id);
	uint32_t state = read_id(reader, frontend, "state");
	uint32_t backend = read_id(reader, frontend, "backend-id");

	if (backend != UNKNOWN_ID)
		g_array_append_val(reader->devices->backends, backend);
	if (is_disk)
		read_helper(reader, tapdisk, "kthread-pid", SERVICE_DISK);
	if (state != XenbusStateInitialised && state != XenbusStateConnected)
		return;

	if (read_ring(reader, frontend, is_disk))
		return;
	for (unsigned int i = 0; i < MAX_QUEUES; i++) {
		g_autofree char *queue = g_strdup_printf("%s/queue-%u", frontend, i);

		if (!read_ring(reader, queue, is_disk))
			return;
	}
}

static void read_class(struct reader *reader, const char *domain, bool is_disk)
{
	g_autofree char *home = g_strconcat(domain, is_disk ? "/device/vbd" : "/device/vif", NULL);
	unsigned int count = 0;
	g_autofree char **ids = xs_directory(reader->handle, XBT_NULL, home, &count);

	for (unsigned int i = 0; ids && i < count && reader->calls_left; i++)
		if (parse_id(ids[i]) != UNKNOWN_ID)
			read_device(reader, home, parse_id(ids[i]), is_disk);
}

struct devices *devices_read(struct xs_handle *handle, uint32_t domid, uint32_t own_domid)
{
	struct reader reader = { handle, domid, own_domid, MAX_CALLS, devices_create() };
	g_autofree char *domain = g_strdup_printf("/local/domain/%" PRIu32, domid);
	uint32_t stub_domid = read_id(&reader, domain, "image/device-model-domid");

	/*
	 * Only the toolstack can write these keys.  libxl uses device-model-pid, and XAPI qemu-pid.
	 */
	reader.devices->stub_domid = stub_domid == UNKNOWN_ID ? 0 : stub_domid;
	read_helper(&reader, domain, "image/device-model-pid", SERVICE_DEVICE_MODEL);
	read_helper(&reader, domain, "qemu-pid", SERVICE_DEVICE_MODEL);
	read_class(&reader, domain, true);
	read_class(&reader, domain, false);
	return reader.devices;
}
