# SPDX-License-Identifier: GPL-2.0-or-later

# Debian's, whatever other Python comes first on the PATH.
PYTHON := PYTHONDONTWRITEBYTECODE=1 /usr/bin/python3
PYTEST = $(PYTHON) -m pytest -q $(PYTEST_FLAGS)

LIBRARY_SOURCES := $(filter-out tools/xenoprof/cli/%,$(TOOL_SOURCES))
UNIT_SOURCES := $(wildcard tests/unit/*.c) $(LIBRARY_SOURCES)
PROBES := build/tests/abi_probe build/tests/pmu_probe build/tests/stack_probe
PROBES += build/tests/trace_probe

include tests/lab/programs/programs.mk

build/tests/unit: $(UNIT_SOURCES:%.c=build/sanitized/obj/%.o)
	$(call link,$(SANITIZE) -lcriterion)

$(PROBES): build/tests/%: build/obj/tests/lab/%.o $(LIBRARY_SOURCES:%.c=build/obj/%.o)
	$(call link,-s)

.PHONY: check check-full check-unit check-cli check-lab check-programs lint format

check: lint check-unit check-cli check-lab

check-full: check
	@scripts/install-packages $(PACKAGES_FULL)
	$(PYTEST) -m full tests

check-programs:
	@scripts/install-packages $(PACKAGES_CHECK)
	+@$(SUBMAKE) build/bin/xenoprof build/guest/xenoprof build/sanitized/xenoprof build/tests/unit \
		$(PROBES) $(GUEST_PROGRAMS) $(BENCH_PROGRAMS)

check-unit: check-programs
	build/tests/unit

check-cli: check-programs
	$(PYTEST) -n auto --maxprocesses 4 --dist loadfile -m 'not full' tests/cli

check-lab: check-programs
	$(PYTEST) -m 'not full' tests/lab

lint:
	@scripts/install-packages $(PACKAGES_CHECK)
	scripts/lint

format:
	scripts/lint --format
