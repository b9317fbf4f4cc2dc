/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The optional sections of a perf.data, which perf calls features. */
#ifndef XENOPROF_IMPORT_PERF_FEATURES_H
#define XENOPROF_IMPORT_PERF_FEATURES_H

#include "import/perf_file.h"

enum {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_CLOCK_DATA = 29,
};

/* perf knows a guest by the pid of its process on the host, and these two by numbers. */
#define HOST_MACHINE UINT32_MAX
#define DEFAULT_GUEST_MACHINE 0

/* A kernel's build-id is kept under this path, whichever file perf took it from. */
#define KERNEL_PATH "[kernel.kallsyms]"

/* Ignores the features that an import does not need. */
void perf_read_feature(struct perf_file *file, uint64_t feature, struct cursor c);

/* @c is the body of one build-id record. */
void perf_read_build_id(struct perf_file *file, uint16_t misc, struct cursor c);

/* In hex; NULL if the file gives none for that path, or several that differ. */
const char *perf_build_id(const struct perf_file *file, uint32_t machine, const char *path);

/* NULL if @c has fewer than @size bytes, or they are all 0. */
char *format_build_id(struct cursor c, size_t size);

#endif
