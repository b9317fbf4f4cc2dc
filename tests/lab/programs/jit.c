// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs code that it has generated, and names it as JIT runtimes do. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
	static const unsigned char endless_loop[] = { 0x90, 0xeb, 0xfd };
	void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	if (!map)
		return 1;
	fprintf(map, "%lx 10 LazyCompile:*hot <script>.js:1\n", (unsigned long)code);
	fclose(map);
	alarm(1);
	((void (*)(void))memcpy(code, endless_loop, sizeof(endless_loop)))();
	return 0;
}
