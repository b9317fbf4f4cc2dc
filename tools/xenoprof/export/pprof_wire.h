/* SPDX-License-Identifier: GPL-2.0-or-later */
/* As much of protocol buffers, and of pprof's messages, as writing a profile needs. */
#ifndef XENOPROF_EXPORT_PPROF_WIRE_H
#define XENOPROF_EXPORT_PPROF_WIRE_H

#include "util/encode.h"

/* The numbers of the fields, in the messages of pprof's protocol buffer. */
enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum {
	MAPPING_ID = 1,
	MAPPING_START,
	MAPPING_LIMIT,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1 };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME };

static inline void put_number(GByteArray *to, unsigned int field, uint64_t value)
{
	put_varint(to, field << 3 | WIRE_VARINT);
	put_varint(to, value);
}

static inline void put_bytes(GByteArray *to, unsigned int field, const void *data, size_t size)
{
	put_varint(to, field << 3 | WIRE_BYTES);
	put_varint(to, size);
	g_byte_array_append(to, data, size);
}

/* Empties @part. */
static inline void put_part(GByteArray *to, unsigned int field, GByteArray *part)
{
	put_bytes(to, field, part->data, part->len);
	g_byte_array_set_size(part, 0);
}

#endif
