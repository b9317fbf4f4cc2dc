/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens the symbol files that a subscriber has named, in a thread, since that can take any time. */
#ifndef XENOPROF_RECORDER_FILE_LOADER_H
#define XENOPROF_RECORDER_FILE_LOADER_H

#include <sys/types.h>

#include "symbols/choices.h"

/* Paths mean what they do to the process @pid.  It takes @encoded_request. */
struct file_loader *file_loader_start(GBytes *encoded_request, pid_t pid);

/* Returns false while it is at work.  Then it gives the choices, or the error. */
bool file_loader_finish(struct file_loader *loader, struct symbol_choices **choices_ret,
			GError **error);
void file_loader_release(struct file_loader *loader);

#endif
