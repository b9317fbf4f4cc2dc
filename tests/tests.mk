# SPDX-License-Identifier: GPL-2.0-or-later

# Debian's Python, whatever other Python comes first on the PATH.
PYTHON := PYTHONDONTWRITEBYTECODE=1 /usr/bin/python3
PYTEST = $(PYTHON) -m pytest -q $(PYTEST_FLAGS)

UNIT_SOURCES := $(wildcard tests/unit/*.c) $(LIBRARY_SOURCES)

include tests/lab/programs/programs.mk

XEN_FLAGS := -Wno-unused-parameter -iquote xen/common/profiler
$(patsubst %,build/sanitized/obj/tests/unit/%.o,frame_rules nmis rings source_health ticks): SHIM_FLAGS := $(XEN_FLAGS)

$(addsuffix /tests/unit/fake_host.o,build/obj build/sanitized/obj): TOOL_WARNINGS += -Wno-unused-parameter -Wno-missing-field-initializers

build/sanitized/unit: $(UNIT_SOURCES:%.c=build/sanitized/obj/%.o)
	$(call link,$(SANITIZE) -lcriterion)

THREADED := build/tests/threads build/tests/threads_without_ordering

build/tests/threads_without_ordering: FAULT := -DWITHOUT_ORDERING
$(THREADED): tests/concurrency/threads.c tools/xenoprof/backend/ring_reader.c \
		xen/common/profiler/ring.c tests/unit/xen_shim.h
	@echo "  CC      $@"
	@mkdir -p $(@D)
	@$(CC) $(TOOL_CPPFLAGS) $(TOOL_WARNINGS) -Wno-tsan -O1 -g -fsanitize=thread $(FAULT) -o $@ \
		$(wordlist 1,2,$^) -lglib-2.0

.PHONY: check check-full check-unit check-cli check-lab check-programs list-parts lint format

check: lint check-unit check-cli check-lab

# PART selects parts by name or pattern; see "make list-parts".
check-full: check-programs
	@scripts/install-packages $(PACKAGES_FULL)
	+@set -f; $(PYTHON) tests/parts.py $(PART)

list-parts:
	@scripts/install-packages $(PACKAGES_CHECK)
	@set -f; $(PYTHON) tests/parts.py --list $(PART)

check-programs:
	@scripts/install-packages $(PACKAGES_CHECK)
	+@$(SUBMAKE) build/bin/xenoprof build/guest/xenoprof build/sanitized/xenoprof build/sanitized/unit \
		$(THREADED) $(GUEST_PROGRAMS) $(BENCH_PROGRAMS)

# Criterion overlooks a leak unless it ends in a signal.
check-unit: check-programs
	ASAN_OPTIONS=abort_on_error=1 build/sanitized/unit

check-cli: check-programs fuzzers
	$(PYTEST) -n auto --maxprocesses 4 --dist loadfile -m 'not full' tests/cli tests/concurrency tests/fuzz

check-lab: check-programs
	$(PYTEST) -m 'not full' tests/lab

lint:
	@scripts/install-packages $(PACKAGES_CHECK)
	scripts/lint

format:
	scripts/lint --format
