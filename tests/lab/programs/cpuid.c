// SPDX-License-Identifier: GPL-2.0-or-later
/* Executes CPUID as often as its argument says. */
#include <stdlib.h>

int main(int argc, char **argv)
{
	for (long left = argc > 1 ? atol(argv[1]) : 0; left > 0; left--) {
		unsigned int leaf = 0;

		asm volatile("cpuid" : "+a"(leaf) : : "ebx", "ecx", "edx");
	}
	return 0;
}
