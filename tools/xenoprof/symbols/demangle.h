/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The readable form of a C++ or Rust name, or NULL for any other. */
#ifndef XENOPROF_SYMBOLS_DEMANGLE_H
#define XENOPROF_SYMBOLS_DEMANGLE_H

char *demangle(const char *name);

/* The "@VERSION" or "@@VERSION" that ends a name in a library's .symtab, or NULL. */
const char *symbol_version(const char *name);

#endif
