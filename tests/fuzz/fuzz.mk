# SPDX-License-Identifier: GPL-2.0-or-later
# "make fuzz FUZZ=trace FUZZ_SECONDS=60" runs one target for a minute.

FUZZ ?= $(basename $(notdir $(wildcard tests/fuzz/targets/*.c)))
FUZZ_SECONDS ?= 600
FUZZERS := $(addprefix build/sanitized/fuzz/,$(FUZZ))
FUZZ_SOURCES := $(LIBRARY_SOURCES) tests/fuzz/fuzz.c tests/unit/fake_guest.c tests/unit/fake_linux.c

$(FUZZERS): build/sanitized/fuzz/%: build/sanitized/obj/tests/fuzz/targets/%.o $(FUZZ_SOURCES:%.c=build/sanitized/obj/%.o)
	$(call link,$(SANITIZE) -fsanitize=fuzzer)

# The hypervisor's own source, with a shim in the place of Xen.
FUZZ_OBJ := build/sanitized/obj/tests/fuzz
XEN_OBJECTS := $(FUZZ_OBJ)/xen/machine.o $(patsubst %,build/sanitized/obj/xen/%.o,arch/x86/profiler/classic \
	$(addprefix common/profiler/,buffer core domains health heartbeat hypercall link loads ring sample session stacks vcpus wake))
STACK_OBJECTS := $(patsubst %,build/sanitized/obj/xen/arch/x86/profiler/%.o,frame_pointers paging stack xen_stack)

$(XEN_OBJECTS) $(FUZZ_OBJ)/targets/hypercalls.o: SHIM_FLAGS := $(XEN_FLAGS) -include tests/fuzz/xen/shim.h
$(STACK_OBJECTS) $(FUZZ_OBJ)/targets/guest_stacks.o: SHIM_FLAGS := $(XEN_FLAGS) -include tests/fuzz/xen/memory.h
build/sanitized/fuzz/hypercalls: $(XEN_OBJECTS)
build/sanitized/fuzz/guest_stacks: $(STACK_OBJECTS) build/sanitized/obj/xen/common/profiler/stacks.o

.PHONY: fuzz fuzzers

fuzzers: check-programs
	+@$(SUBMAKE) $(FUZZERS)

fuzz: fuzzers
	PYTHONPATH=tests:tests/cli $(PYTHON) tests/fuzz/fuzzing.py $(FUZZ_SECONDS) $(FUZZ)
