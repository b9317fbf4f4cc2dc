/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who is at the other end of a TCP connection on this machine. */
#ifndef XENOPROF_SERVE_PEER_H
#define XENOPROF_SERVE_PEER_H

#include <stdbool.h>
#include <sys/types.h>

/* Returns false unless the kernel lists the peer's end as an open socket. */
bool find_peer_uid(int fd, uid_t *uid_ret);

#endif
