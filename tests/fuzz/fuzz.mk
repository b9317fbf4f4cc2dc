# SPDX-License-Identifier: GPL-2.0-or-later
# "make fuzz FUZZ=trace FUZZ_SECONDS=60" runs one target for a minute.

FUZZ ?= $(basename $(notdir $(wildcard tests/fuzz/targets/*.c)))
FUZZ_SECONDS ?= 600
FUZZERS := $(addprefix build/sanitized/fuzz/,$(FUZZ))
FUZZ_SOURCES := $(LIBRARY_SOURCES) tests/fuzz/fuzz.c tests/unit/fake_guest.c

$(FUZZERS): build/sanitized/fuzz/%: build/sanitized/obj/tests/fuzz/targets/%.o $(FUZZ_SOURCES:%.c=build/sanitized/obj/%.o)
	$(call link,$(SANITIZE) -fsanitize=fuzzer)

# The shim has all that Xen's own headers would give, so those are empty.
XEN_HEADERS := $(addprefix build/sanitized/include/,asm/nmi.h public/xenoprof.h \
	$(patsubst %,xen/%.h,cpu event guest_access hypercall tasklet timer))
XEN_OBJECTS := build/sanitized/obj/tests/fuzz/xen/machine.o \
	$(patsubst %,build/sanitized/obj/xen/arch/x86/oprofile/%.o,buffer classic hypercall link ring sample session wake)

$(XEN_HEADERS):
	@install -D -m 644 /dev/null $@

$(XEN_OBJECTS) build/sanitized/obj/tests/fuzz/targets/hypercalls.o: $(XEN_HEADERS)
$(XEN_OBJECTS) build/sanitized/obj/tests/fuzz/targets/hypercalls.o: \
	SHIM_FLAGS := -Wno-unused-parameter -Ibuild/sanitized/include -include tests/fuzz/xen/shim.h
build/sanitized/fuzz/hypercalls: $(XEN_OBJECTS)

.PHONY: fuzz fuzzers

fuzzers: check-programs
	+@$(SUBMAKE) $(FUZZERS)

fuzz: fuzzers
	PYTHONPATH=tests:tests/cli $(PYTHON) tests/fuzz/fuzzing.py $(FUZZ_SECONDS) $(FUZZ)
