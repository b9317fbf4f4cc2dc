/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ELF files that an archive carries.  An archive is a session with these added. */
#ifndef XENOPROF_SESSION_BINARIES_H
#define XENOPROF_SESSION_BINARIES_H

#include "session/builder.h"
#include "session/reader.h"
#include "symbols/finder.h"

void put_binary(struct builder *builder, uint64_t id, const struct symbol_file *file);

/* A file_supplier, whose context is a session. */
struct symbol_file *supply_binary(void *session, const struct wanted_file *wanted);

#endif
