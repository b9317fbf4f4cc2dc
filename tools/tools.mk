# SPDX-License-Identifier: GPL-2.0-or-later
# The tools, in two builds: build/bin for use, and build/sanitized for the tests.

TOOL_SOURCES := $(wildcard tools/xenoprof/*/*.c)
TOOL_LIBRARIES := glib-2.0 jansson libarchive libdw libelf libzstd popt zlib \
	xencall xencontrol xenevtchn xenforeignmemory xenstore

# Libraries' headers count as the system's, so that their warnings are not ours.
library_flags = $(patsubst -I%,-isystem %,$(filter-out -I/usr/include,$(shell pkg-config --cflags $(1))))

TOOL_CPPFLAGS = -std=gnu11 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -Itools/xenoprof \
	-Ixen/include/public $(call library_flags,$(TOOL_LIBRARIES))
TOOL_WARNINGS := -Wall -Wextra -Werror -Wshadow -Wmissing-prototypes -Wstrict-prototypes -Wvla
TOOL_LIBS = $(shell pkg-config --libs $(TOOL_LIBRARIES)) -liberty -lpfm -lm

define compile
	@echo "  CC      $@"
	@mkdir -p $(@D)
	@$(CC) $(TOOL_CPPFLAGS) $(CPPFLAGS) $(TOOL_WARNINGS) $(CFLAGS) $(1) -MMD -MP -c -o $@ $<
endef

define link
	@echo "  LD      $@"
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS) $(1)
endef

build/obj/%.o: %.c Config.mk
	$(call compile)

build/sanitized/obj/%.o: %.c Config.mk
	$(call compile,-O1 $(SANITIZE))

build/bin/xenoprof: $(TOOL_SOURCES:%.c=build/obj/%.o)
	$(call link)

build/sanitized/xenoprof: $(TOOL_SOURCES:%.c=build/sanitized/obj/%.o)
	$(call link,$(SANITIZE))

-include $(shell find build -name '*.d' 2>/dev/null)
