/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a recorder needs to know of the machine that it runs on, and so of its guests.  Reading a
 * session needs none of this.
 */
#ifndef XENOPROF_ARCH_NATIVE_H
#define XENOPROF_ARCH_NATIVE_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__)
#include "arch/native_x86_64.h"
#elif defined(__aarch64__)
#include "arch/native_arm64.h"
#else
#error "xenoprof is for x86-64 and arm64"
#endif

#endif
