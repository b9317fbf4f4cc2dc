/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the frame records that Xen has followed in an arm64 guest to its frames. */
#ifndef XENOPROF_UNWIND_FRAME_RECORDS_H
#define XENOPROF_UNWIND_FRAME_RECORDS_H

#include "unwind/unwind.h"

/*
 * Adds the frames of one interrupted context.  @words are its pc, its link register and its return
 * addresses.  Returns whether all of them were code.
 */
bool add_frame_records(struct unwinding *u, struct cursor words);

#endif
