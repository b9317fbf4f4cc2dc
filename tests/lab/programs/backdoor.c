// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs in a PV dom0, and asks the lab's QEMU for what real machines do.
 *
 *     backdoor nmi             a real NMI, as from a management controller
 *     backdoor status BITS     port 0x61 shows these errors; prints its reads so far
 *     backdoor mute CPU        that CPU's counters raise no more NMIs
 *     backdoor microcode N     prints a file with revision N for this AMD CPU
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LEAF_SIGNATURE 1
#define LEAF_NMI 0x8fff0002
#define LEAF_STATUS 0x8fff0003
#define LEAF_MUTE 0x8fff0004

#define FIRST_REVISION 0x01000100

static uint32_t ask(uint32_t leaf, uint32_t number)
{
	uint32_t ebx = number, ecx = number;

	asm volatile("cpuid" : "+a"(leaf), "+b"(ebx), "+c"(ecx) : : "edx");
	return leaf;
}

static void print_microcode(uint32_t revision)
{
	const uint32_t id = 0x8012, header[] = { 0x414d44, 0, 32 };
	const uint32_t table[8] = { ask(LEAF_SIGNATURE, 0), 0, 0, id };
	const uint32_t patch[18] = { 1, 64, [3] = revision, [8] = id };

	fwrite(header, sizeof(header), 1, stdout);
	fwrite(table, sizeof(table), 1, stdout);
	fwrite(patch, sizeof(patch), 1, stdout);
}

int main(int argc, char **argv)
{
	const char *command = argc > 1 ? argv[1] : "";
	uint32_t number = argc > 2 ? strtoul(argv[2], NULL, 0) : 0;

	if (!strcmp(command, "nmi"))
		ask(LEAF_NMI, 0);
	else if (!strcmp(command, "status"))
		printf("%u\n", ask(LEAF_STATUS, number));
	else if (!strcmp(command, "mute"))
		ask(LEAF_MUTE, number);
	else if (!strcmp(command, "microcode"))
		print_microcode(FIRST_REVISION + number);
	else
		return 2;
	return 0;
}
