/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each sample is stored as differences from the previous one.  A block starts afresh. */
#ifndef XENOPROF_SESSION_SAMPLE_CODEC_H
#define XENOPROF_SESSION_SAMPLE_CODEC_H

#include "session/model.h"
#include "util/cursor.h"
#include "util/encode.h"

#define SAMPLE_MAX_BYTES ((16 + MAX_STACK_DEPTH) * (VARINT_MAX_BYTES + 1))

struct sample_codec {
	struct sample last;
	uint64_t last_ip[NR_MODES];
};

/* Returns the end of what it wrote. */
uint8_t *encode_sample(struct sample_codec *codec, uint8_t *to, const struct sample *sample);

/* The result is in codec->last.  @frames has room for MAX_STACK_DEPTH. */
bool decode_sample(struct sample_codec *codec, struct cursor *from, struct frame *frames);

#endif
