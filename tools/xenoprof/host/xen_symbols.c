// SPDX-License-Identifier: GPL-2.0-or-later
/* The running hypervisor's build-id, symbols and generated code. */
#include <errno.h>

#include "host/private.h"
#include "host/profiler.h"
#include "util/text.h"

#define MAX_BUILD_ID 64
#define MAX_NAME 256

/* Xen's entry stubs are at the end of its image's gigabyte. */
#define STUBS_END 0xffff82d080000000
#define STUBS_SIZE (1 << 20)

char *host_xen_build_id(struct host *host)
{
	struct {
		uint32_t room;
		uint8_t bytes[MAX_BUILD_ID];
	} id = { .room = MAX_BUILD_ID };
	int size = host_hypercall(host, __HYPERVISOR_xen_version, XENVER_build_id, &id, sizeof(id));

	return size > 0 && size <= MAX_BUILD_ID ? format_hex_bytes(id.bytes, size) : NULL;
}

struct symbol_request {
	struct xen_platform_op op;
	char name[MAX_NAME + 1];
};

static bool read_symbols(struct host *host, struct symbol_request *request,
			 struct symbol_list *list)
{
	struct xenpf_symdata *data = &request->op.u.symdata;

	request->op.cmd = XENPF_get_symbol;
	request->op.interface_version = XENPF_INTERFACE_VERSION;
	set_xen_guest_handle_raw(data->name, request->name);

	for (;;) {
		uint32_t number = data->symnum;

		data->namelen = MAX_NAME;
		if (xencall1(host->call, __HYPERVISOR_platform_op, (uintptr_t)&request->op) < 0)
			return false;
		if (data->symnum == number)
			return true;
		if (!symbol_list_add(list, (struct listed_symbol){
						   .address = data->address,
						   .name = request->name,
						   .type = data->type,
						   .is_code = is_code_type(data->type),
					   }))
			return true;
	}
}

struct symbol_list *host_xen_symbols(struct host *host, GError **error)
{
	struct symbol_request *request = xencall_alloc_buffer(host->call, sizeof(*request));
	g_autoptr(SymbolList) list = symbol_list_create();
	int failure = request && read_symbols(host, request, list) ? 0 : errno;

	xencall_free_buffer(host->call, request);
	if (failure)
		return fail_null(error, "Xen does not list its symbols: %s", g_strerror(failure));
	return g_steal_pointer(&list);
}

void host_xen_stubs(struct host *host, uint64_t *start_ret, uint64_t *end_ret)
{
	struct xenoprof2_info info;
	bool has_info = host->profiler_version && profiler_get_info(host, &info, NULL);

	*start_ret = has_info ? info.stubs_start : STUBS_END - STUBS_SIZE;
	*end_ret = has_info ? info.stubs_end : STUBS_END;
}

uint64_t host_xen_patch(struct host *host)
{
	struct xenoprof2_info info;

	return host->profiler_version && profiler_get_info(host, &info, NULL) ? info.patch_start :
										0;
}
