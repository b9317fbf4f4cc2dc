/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens the symbol files that a subscriber has named, in a thread, since that can take any time. */
#ifndef XENOPROF_RECORDER_FILE_LOADER_H
#define XENOPROF_RECORDER_FILE_LOADER_H

#include <sys/types.h>

#include "symbols/choices.h"

/* Paths are resolved as the process @pid would.  Takes ownership of @encoded_request. */
struct file_loader *file_loader_start(GBytes *encoded_request, pid_t pid);

/* Returns false while the thread is at work.  Afterwards, sets @choices_ret or @error. */
bool file_loader_finish(struct file_loader *loader, struct symbol_choices **choices_ret,
			GError **error);
void file_loader_release(struct file_loader *loader);

#endif
