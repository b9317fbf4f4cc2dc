/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XENOPROF_UTIL_COMPARE_H
#define XENOPROF_UTIL_COMPARE_H

/* For sorting: -1, 0 or 1.  Numbers of any one type; with a NAN it is 0. */
#define compare_numbers(a, b) (((a) > (b)) - ((a) < (b)))

#endif
