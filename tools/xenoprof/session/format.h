/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The constants of the session file.  docs/session-format.md describes it. */
#ifndef XENOPROF_SESSION_FORMAT_H
#define XENOPROF_SESSION_FORMAT_H

#define SESSION_MAGIC "XENOPROF"
#define SESSION_VERSION 1
#define SESSION_HEADER_SIZE 16

#define CHUNK_MAGIC "\xc7XPC"
#define CHUNK_HEADER_SIZE 28
#define CHUNK_MAX_SIZE (64 << 20)

enum chunk_kind {
	CHUNK_SAMPLES = 1, /* With the domains and counts that go with them. */
	CHUNK_METADATA = 2,
	CHUNK_BINARIES = 3,
};

enum record_type {
	RECORD_INFO = 1,
	RECORD_DOMAIN = 2,
	RECORD_SAMPLES = 3,
	RECORD_COUNTS = 4,
	RECORD_CLOCK = 5,
	RECORD_END = 6,
	RECORD_EVENT = 7,
	RECORD_WARNING = 8,
	RECORD_FACTS = 9,
	RECORD_TABLE = 10,
	RECORD_IMAGE = 11,
	RECORD_IMAGE_GONE = 12,
	RECORD_NO_SYMBOLS = 13,
	RECORD_BINARY = 14,
	RECORD_BINARY_PART = 15,
	RECORD_PROGRAM_SYMBOLS = 16,
	RECORD_PROCESS = 17,
	RECORD_SYSROOT = 18,
	RECORD_UNWIND_RULES = 19, /* Only from a guest's agent, and never in a file. */
	RECORD_PROGRESS = 20, /* Also only from an agent. */
	RECORD_SPARSE_TABLE = 21,
	RECORD_SYMBOL = 22,
	RECORD_LATE_STACK = 23,
	RECORD_VCPU_TIMES = 24,
	RECORD_SCHEDULING = 25,
	RECORD_SAMPLE_TAGS = 26,
};

#endif
