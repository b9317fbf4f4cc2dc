// SPDX-License-Identifier: GPL-2.0-or-later
/* Has the kernel do a fixed amount of work, some calls deep, and prints the ticks that it took. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define READS 2000

int main(void)
{
	static char block[64 << 10];
	int fd = open("/dev/urandom", O_RDONLY);
	unsigned long long start = __builtin_ia32_rdtsc();

	for (int i = 0; i < READS; i++)
		if (read(fd, block, sizeof(block)) != sizeof(block))
			return 1;
	printf("%llu\n", __builtin_ia32_rdtsc() - start);
	return 0;
}
