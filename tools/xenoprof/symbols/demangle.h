/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The readable form of a C++ or Rust name, or NULL for any other. */
#ifndef XENOPROF_SYMBOLS_DEMANGLE_H
#define XENOPROF_SYMBOLS_DEMANGLE_H

char *demangle(const char *name);

#endif
