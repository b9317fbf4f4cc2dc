// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Steady loads of a known size.
 *
 *     load work PERCENT          runs for that share of its time, and sleeps for the rest
 *     load send ADDRESS KIB      sends so much each second to port 9000, or with 0 all that it can
 *     load receive               takes in all that is sent
 *     load read DEVICE KIB       reads a piece of that size at a time, past the cache
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "spin.h"

#define PORT 9000
#define STEPS_A_SECOND 20

static char bytes[1 << 20] __attribute__((aligned(4096)));

DEFINE_SPINNER(useful_work)

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void work(long percent)
{
	for (const long step_us = 1000000 / STEPS_A_SECOND;;) {
		for (long end_us = now_us() + step_us * percent / 100; now_us() < end_us;)
			useful_work(SLICE_CYCLES);
		if (percent < 100)
			usleep(step_us * (100 - percent) / 100);
	}
}

static struct sockaddr_in address_of(const char *text)
{
	return (struct sockaddr_in){ AF_INET, htons(PORT), { inet_addr(text) }, {} };
}

static void send_to(struct sockaddr_in address, long kib)
{
	size_t size = kib ? (size_t)kib * 1024 / STEPS_A_SECOND : sizeof(bytes);
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (connect(fd, (struct sockaddr *)&address, sizeof(address)))
		err(1, "connect");
	for (long next_us = now_us(); write(fd, bytes, size) > 0;) {
		long left_us = (next_us += 1000000 / STEPS_A_SECOND) - now_us();

		if (kib && left_us > 0)
			usleep(left_us);
	}
}

static void receive(struct sockaddr_in address)
{
	int listener = socket(AF_INET, SOCK_STREAM, 0), fd;

	signal(SIGCHLD, SIG_IGN);
	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) || listen(listener, 8))
		err(1, "listen");
	while ((fd = accept(listener, NULL, NULL)) >= 0 && fork())
		close(fd);
	while (read(fd, bytes, sizeof(bytes)) > 0)
		continue;
}

static void read_from(const char *device, long kib)
{
	int fd = open(device, O_RDONLY | O_DIRECT);

	while (pread(fd, bytes, kib * 1024, 0) > 0)
		continue;
	err(1, "%s", device);
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "work"))
		work(atol(argv[2]));
	else if (argc == 4 && !strcmp(argv[1], "send"))
		send_to(address_of(argv[2]), atol(argv[3]));
	else if (argc == 2 && !strcmp(argv[1], "receive"))
		receive(address_of("0.0.0.0"));
	else if (argc == 4 && !strcmp(argv[1], "read"))
		read_from(argv[2], atol(argv[3]));
	else
		errx(2, "usage: load work|send|receive|read ...");
	return 0;
}
