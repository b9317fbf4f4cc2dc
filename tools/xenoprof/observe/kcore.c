// SPDX-License-Identifier: GPL-2.0-or-later
#include "observe/kcore.h"

#include <fcntl.h>
#include <unistd.h>

#include "symbols/elf_file.h"

struct kcore {
	struct guest_memory memory;
	int fd;
	Elf *elf;
};

static bool read_virtual(void *context, uint64_t address, void *to, size_t size)
{
	const struct kcore *kcore = context;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(kcore->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz &&
		    pread(kcore->fd, to, size, segment.p_offset + (address - segment.p_vaddr)) ==
			    (ssize_t)size)
			return true;
	memset(to, 0, size);
	return false;
}

static void close_kcore(void *context)
{
	struct kcore *kcore = context;

	elf_end(kcore->elf);
	if (kcore->fd >= 0)
		close(kcore->fd);
}

struct guest_memory *kcore_open(void)
{
	struct kcore *kcore = g_new0(struct kcore, 1);

	elf_version(EV_CURRENT);
	kcore->memory = (struct guest_memory){ .read_virtual = read_virtual,
					       .close = close_kcore,
					       .context = kcore,
					       .pages_left = INT64_MAX };
	kcore->fd = open("/proc/kcore", O_RDONLY | O_CLOEXEC);
	kcore->elf = kcore->fd < 0 ? NULL : elf_begin(kcore->fd, ELF_C_READ, NULL);
	if (kcore->elf)
		return &kcore->memory;
	guest_memory_close(&kcore->memory);
	return NULL;
}
