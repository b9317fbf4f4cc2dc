# SPDX-License-Identifier: GPL-2.0-or-later
# The tools with another Xen's libraries linked in: for the lab, and for "make portable".
# lab/lib/libraries.sh builds those, and gives their directory as XEN_LIBRARIES.
ifdef XEN_LIBRARIES

RELEASE_DIR := build/releases/$(notdir $(XEN_LIBRARIES))

# Only these see Xen's headers.
release_objects = $(patsubst %.c,$(RELEASE_DIR)/obj/%.o,$(filter $(RELEASE_SOURCES),$(1))) \
	$(patsubst %.c,build/obj/%.o,$(filter-out $(RELEASE_SOURCES),$(1))) $(XEN_LIBRARIES)/libxen.a
RELEASE_SOURCES := tools/xenoprof/backend/% tools/xenoprof/host/% tests/lab/% bench/lab/%

$(RELEASE_DIR)/obj/%.o: XEN_CPPFLAGS := -isystem $(XEN_LIBRARIES)/include \
	-DXEN_RELEASE='"$(file <$(XEN_LIBRARIES)/release)"'
$(RELEASE_DIR)/obj/%.o: %.c Config.mk
	$(call compile)

RELEASE_PROBES := $(patsubst tests/lab/%.c,$(RELEASE_DIR)/%,$(wildcard tests/lab/*_probe.c))
$(RELEASE_PROBES) $(RELEASE_DIR)/host_probe $(RELEASE_DIR)/xenoprof: \
	TOOL_LIBS = $(shell pkg-config --libs $(BASE_LIBRARIES) libmicrohttpd) $(OTHER_LIBS)

$(RELEASE_DIR)/xenoprof: $(call release_objects,$(TOOL_SOURCES))
	$(call link)
	@$(call link_aliases,$(@D))

$(RELEASE_PROBES): $(RELEASE_DIR)/%: $(call release_objects,tests/lab/%.c $(LIBRARY_SOURCES))
	$(call link,-s)

$(RELEASE_DIR)/host_probe: $(call release_objects,bench/lab/host_probe.c)
	$(call link,-s)

$(RELEASE_DIR)/portable: $(call release_objects,$(TOOL_SOURCES)) $(wildcard $(STATIC_LIBRARIES:=/*.a))
	$(call link_static,-lcapstone -lpfm $(shell pkg-config --static --libs ncursesw))

.PHONY: release-tools release-probes portable-tools

release-tools: $(RELEASE_DIR)/xenoprof
release-probes: $(RELEASE_PROBES) $(RELEASE_DIR)/host_probe

portable-tools: $(RELEASE_DIR)/portable
	install -D $< build/portable/xenoprof
	@$(call link_aliases,build/portable)

endif
