/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XENOPROF_UNWIND_FRAME_H
#define XENOPROF_UNWIND_FRAME_H

#include <stdint.h>

enum mode { MODE_XEN, MODE_KERNEL, MODE_USER, MODE_IDLE, NR_MODES };

struct frame {
	uint64_t ip;
	enum mode mode;
};

#endif
