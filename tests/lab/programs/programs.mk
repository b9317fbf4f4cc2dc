# SPDX-License-Identifier: GPL-2.0-or-later
# The programs that lab guests run.  Guests have no libraries but those beside them.
GUEST_PROGRAMS := $(addprefix build/tests/programs/,libshares.so shares twin_a twin_b jit chain \
	chain_fp wild rogue cpuid load seventy restless libtwin_a.so libtwin_b.so narrow without_perf old_linux backdoor)
PROGRAM_FLAGS := -O2 -g -D_GNU_SOURCE -Wall -Wextra -Werror -Ixen/include/public -Itools/xenoprof \
	-Ilinux-patches/driver/include -Wl,--dynamic-linker=/in/bin/ld-linux-x86-64.so.2,-rpath,/in/bin

define compile_program
	@echo "  CC      $@"
	@mkdir -p $(@D)
	@$(CC) $(PROGRAM_FLAGS) -o $@ $< $(1)
endef

$(GUEST_PROGRAMS): $(wildcard tests/lab/programs/*.h) xen/include/public/xenoprof2.h

build/tests/programs/%: tests/lab/programs/%.c
	$(call compile_program,-fPIE -pie)

build/tests/programs/libshares.so: tests/lab/programs/libshares.c
	$(call compile_program,-fPIC -shared)

build/tests/programs/shares: tests/lab/programs/shares.c build/tests/programs/libshares.so
	$(call compile_program,-fPIE -pie -L$(@D) -lshares)

build/tests/programs/twin_%: tests/lab/programs/twin.c
	$(call compile_program,-no-pie -DTWIN=in_twin_$*)

build/tests/programs/libtwin_%.so: tests/lab/programs/twin.c
	$(call compile_program,-fPIC -shared -DTWIN=in_twin_$*)

build/tests/programs/chain_fp: tests/lab/programs/chain.c
	$(call compile_program,-no-pie -O0)

build/tests/programs/backdoor build/tests/programs/old_linux: build/tests/programs/%: tests/lab/programs/%.c
	$(call compile_program,-static)

build/tests/programs/narrow: tests/lab/programs/narrow.S
	$(call compile_program,-m32 -nostdlib -static -z noexecstack -Xlinker -Ttext-segment=0x100000)
