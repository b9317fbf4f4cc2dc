// SPDX-License-Identifier: GPL-2.0-or-later
#include "serve/peer.h"

#include <glib.h>
#include <netinet/in.h>
#include <stdio.h>

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/*
 * Formats an address as /proc/net/tcp or tcp6 does.  tcp6 also lists the clients that reach IPv4
 * through a mapped address.
 */
static char *format_address(const union address *address, bool for_v6_table)
{
	const uint32_t *words = address->v6.sin6_addr.s6_addr32;
	unsigned int port = ntohs(address->v4.sin_port);

	if (address->any.sa_family == AF_INET6)
		return g_strdup_printf("%08X%08X%08X%08X:%04X", words[0], words[1], words[2],
				       words[3], port);
	if (for_v6_table)
		return g_strdup_printf("%016X%08X%08X:%04X", 0, htonl(0xffff),
				       address->v4.sin_addr.s_addr, port);
	return g_strdup_printf("%08X:%04X", address->v4.sin_addr.s_addr, port);
}

static bool search_table(bool is_v6, const union address *peer, const union address *own,
			 uid_t *uid_ret)
{
	g_autofree char *from = format_address(peer, is_v6), *to = format_address(own, is_v6);
	g_autofree char *ends = g_strdup_printf(": %s %s ", from, to), *table = NULL;
	unsigned long inode;

	if (!g_file_get_contents(is_v6 ? "/proc/net/tcp6" : "/proc/net/tcp", &table, NULL, NULL))
		return false;

	/* A socket that its owner has closed has no inode, and is listed as root's. */
	for (const char *line = table; (line = strstr(line, ends));) {
		line += strlen(ends);
		if (sscanf(line, "%*s %*s %*s %*s %u %*s %lu", uid_ret, &inode) == 2 && inode)
			return true;
	}
	return false;
}

bool find_peer_uid(int fd, uid_t *uid_ret)
{
	union address peer, own;

	if (getpeername(fd, &peer.any, &(socklen_t){ sizeof(peer) }) ||
	    getsockname(fd, &own.any, &(socklen_t){ sizeof(own) }))
		return false;
	return search_table(false, &peer, &own, uid_ret) ||
	       search_table(true, &peer, &own, uid_ret);
}
