// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Address spaces that do not stand still.
 *
 *     restless swap SLICES  loads two libraries in turn at one address, and spins so long in each
 *     restless many         changes 60,000 executable mappings, without end
 */
#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "spin.h"

#define MAPPINGS 60000

/* The caller on the stack tells which library it really was. */
#define DEFINE_CALLER(twin)                                                       \
	static __attribute__((noipa)) void call_##twin(long slices)               \
	{                                                                         \
		void *library = dlopen("/in/bin/libtwin_" #twin ".so", RTLD_NOW); \
		void (*spin)(uint64_t) = dlsym(library, "in_twin_" #twin);        \
                                                                                  \
		if (!library || !spin)                                            \
			errx(1, "%s", dlerror());                                 \
		else                                                              \
			spin(slices *SLICE_CYCLES);                               \
		dlclose(library);                                                 \
	}

DEFINE_CALLER(a)
DEFINE_CALLER(b)
DEFINE_SPINNER(among_many)

static void change_many(void)
{
	char *pages = mmap(NULL, MAPPINGS * 4096L, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (long i = 0;; i++) {
		int protection = PROT_EXEC | ((i + i / MAPPINGS) % 2 ? PROT_READ : PROT_WRITE);

		if (mprotect(pages + i % MAPPINGS * 4096, 4096, protection))
			err(1, "mprotect");
		if (i > MAPPINGS)
			among_many(SLICE_CYCLES / 4);
	}
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "many"))
		change_many();
	while (argc == 3 && !strcmp(argv[1], "swap")) {
		call_a(atol(argv[2]));
		call_b(atol(argv[2]));
	}
	errx(2, "usage: restless swap SLICES | many");
}
