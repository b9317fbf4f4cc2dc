# SPDX-License-Identifier: GPL-2.0-or-later
# The tools, in two builds: build/bin for use, and build/sanitized for the tests.

TOOL_SOURCES := $(wildcard tools/xenoprof/*/*.c tools/xenoprof/cli/*/*.c)

# Only on x86 can an unmodified Xen be profiled.
ifeq ($(filter x86_64-%,$(shell $(CC) -dumpmachine 2>/dev/null || echo x86_64-)),)
TOOL_SOURCES := $(filter-out $(addprefix tools/xenoprof/,backend/poll% backend/classic.c host/x86_%),$(TOOL_SOURCES))
endif

LIBRARY_SOURCES := $(filter-out tools/xenoprof/cli/%,$(TOOL_SOURCES))
BASE_LIBRARIES := glib-2.0 jansson libarchive libdw libelf libzstd popt zlib
TOOL_LIBRARIES := $(BASE_LIBRARIES) libmicrohttpd \
	xencall xencontrol xenevtchn xenforeignmemory xenstore
CURSES := -lncursesw

# Libraries' headers count as the system's, so that their warnings are not ours.
library_flags = $(patsubst -I%,-isystem %,$(filter-out -I/usr/include,$(shell pkg-config --cflags $(1))))

# Xen's headers give only the versions of its interfaces, so pkg-config gives the release.
XEN_CPPFLAGS = -DXEN_RELEASE='"$(basename $(shell pkg-config --modversion xencontrol 2>/dev/null))"'

TOOL_CPPFLAGS = -std=gnu11 -D_GNU_SOURCE -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74 \
	-DVERSION='"$(VERSION)"' -Itools/xenoprof \
	-Ixen/include/public -Ilinux-patches/driver/include $(XEN_CPPFLAGS) $(call library_flags,$(TOOL_LIBRARIES))
TOOL_WARNINGS := -Wall -Wextra -Werror -Wshadow -Wmissing-prototypes -Wstrict-prototypes -Wvla
OTHER_LIBS = -liberty -lpfm -lcapstone -lZydis $(CURSES) -lm
TOOL_LIBS = $(shell pkg-config --libs $(TOOL_LIBRARIES)) $(OTHER_LIBS)

define compile
	@echo "  CC      $@"
	@mkdir -p $(@D)
	@$(CC) $(TOOL_CPPFLAGS) $(CPPFLAGS) $(TOOL_WARNINGS) -ffunction-sections -fdata-sections $(CFLAGS) $(1) -MMD -MP -c -o $@ $<
endef

define link
	@echo "  LD      $@"
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS) $(1)
endef

build/obj/%.o: %.c Config.mk
	$(call compile)

# The fuzzers link the same objects.
build/sanitized/%: override CC := $(SANITIZED_CC)

# Unlike gcc, clang 14 warns of variables that exist only for their cleanup, and of omitted initializers.
build/sanitized/%: TOOL_WARNINGS := -Wall -Wextra -Werror -Wno-unused-variable -Wno-missing-field-initializers

build/sanitized/obj/%.o: %.c Config.mk
	$(call compile,-O1 $(SANITIZE) -fsanitize=fuzzer-no-link $(SHIM_FLAGS))

# The assembler embeds the page's files, so the compiler's dependency lists lack them.
$(addsuffix /tools/xenoprof/export/html.o,build/obj build/sanitized/obj): $(wildcard tools/xenoprof/export/page/*)

# OProfile's commands are links to the one binary.
ALIASES := opannotate oparchive opcontrol ophelp opreport
link_aliases = for name in $(ALIASES); do ln -sf xenoprof $(1)/$$name || exit; done

build/bin/xenoprof: $(TOOL_SOURCES:%.c=build/obj/%.o)
	$(call link)
	@$(call link_aliases,$(@D))

build/sanitized/xenoprof: $(TOOL_SOURCES:%.c=build/sanitized/obj/%.o)
	$(call link,$(SANITIZE))
	@$(call link_aliases,$(@D))

# For a laptop: the commands that read sessions, with none of Xen's libraries.
XEN_SOURCES := $(wildcard $(addprefix tools/xenoprof/,backend/* doctor/* exits/* host/* inspect/* recorder/* serve/* subscriber/* top/* \
	$(patsubst %,cli/%.c,control doctor exits list record recorder recording rotate serve start stat top) \
	$(patsubst %,cli/oprofile/op%.c,control control_settings daemon help)))

build/reports/xenoprof: TOOL_LIBRARIES := $(BASE_LIBRARIES)
build/reports/xenoprof: CURSES :=
build/reports/xenoprof: $(patsubst %.c,build/obj/%.o,$(filter-out $(XEN_SOURCES),$(TOOL_SOURCES)))
	$(call link,-Xlinker --gc-sections)
	@$(call link_aliases,$(@D))

# For guests: the agent, a guest's own recording and the reports, with no library to install.
HOST_SOURCES := $(XEN_SOURCES) \
	$(wildcard $(addprefix tools/xenoprof/,annotate/* events/* oprofile/* cli/annotate.c cli/oprofile/*))

# The linker warns of dlopen() and getpwuid(), but static_build.c keeps both from loading the system's libraries.
define link_static
	@echo "  LD      $@"
	@mkdir -p $(@D)
	@log=$$($(CC) $(CFLAGS) $(LDFLAGS) -static -s -Wl,--gc-sections -o $@ $^ $(1) \
		$(shell pkg-config --static --libs $(BASE_LIBRARIES)) -liberty -lm 2>&1) || { echo "$$log"; false; }
endef

build/guest/xenoprof: $(patsubst %.c,build/obj/%.o,$(filter-out $(HOST_SOURCES),$(TOOL_SOURCES)))
	$(call link_static)

-include $(shell find build/obj build/sanitized build/releases -name '*.d' 2>/dev/null)
