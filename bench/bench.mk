# SPDX-License-Identifier: GPL-2.0-or-later
# "make bench BENCH=flat" runs one part.

BENCH_PROGRAMS := $(addprefix build/bench/,collector synthesize fixed_work seventy)

build/bench/collector build/bench/synthesize: build/bench/%: build/obj/bench/%.o \
		build/obj/bench/population.o $(LIBRARY_SOURCES:%.c=build/obj/%.o)
	$(call link,)

build/bench/collector: build/obj/tests/unit/fake_host.o build/obj/tests/unit/rig.o

build/bench/fixed_work build/bench/seventy: TOOL_LIBS :=
build/bench/seventy: build/obj/tests/lab/programs/seventy.o
	$(call link,-static)

build/bench/fixed_work: build/obj/bench/lab/fixed_work.o
	$(call link,-s -static)

.PHONY: bench

bench:
	@scripts/install-packages $(PACKAGES_CHECK) time
	+@$(SUBMAKE) build/bin/xenoprof $(BENCH_PROGRAMS) >&2
	@$(PYTHON) bench/run.py $(BENCH)
