VERSION := 0.2.1
BUILD ?= build
JOBS ?= $(shell nproc)
LISTEN ?= 127.0.0.1:8642
# Debian's packages of pytest and its helpers belong to the system's Python.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

LIBRARIES := gio-unix-2.0 libgit2 sqlite3 libmicrohttpd libcjson libcurl libarchive libzstd \
	liblzma icu-i18n libelf
LIBRARY_CFLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES)))
LIBRARY_LIBS = $(shell pkg-config --libs $(LIBRARIES)) -liberty -lm

CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2
# That of Ubuntu 22.04. The compiler warns of every name that GLib gained later.
OLDEST_GLIB := GLIB_VERSION_2_72
LANGUAGE_FLAGS = -std=c11 -D_GNU_SOURCE -DBUILDLENS_VERSION='"$(VERSION)"' -Isrc -I. \
	-DGLIB_VERSION_MIN_REQUIRED=$(OLDEST_GLIB) -DGLIB_VERSION_MAX_ALLOWED=$(OLDEST_GLIB) \
	$(LIBRARY_CFLAGS)
# `lint` and `sanitize` set WERROR. A newer compiler's new warning must not stop an installation.
WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes $(WERROR)
HARDENING := -fPIE -fstack-protector-strong -fstack-clash-protection
LINK = $(CC) $(CFLAGS) -pie -Wl,-z,relro,-z,now,--as-needed $(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS)

files = $(sort $(shell find $(wildcard $(1)) /dev/null -type f $(2)))
SOURCES := $(call files,src daemon,-name '*.c')
EMBEDDED := $(call files,web schema) $(call files,src,-name '*.tsv' -o -name '*.cmake' -o -name '*.rules')
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

.PHONY: all demo clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/buildlens

$(BUILD)/buildlens: $(OBJECTS) $(BUILD)/embedded.o
	$(LINK)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE_FLAGS) $(WARNINGS) $(HARDENING) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Otherwise `git pull && make` would leave the old version in a file that has not changed.
$(patsubst %.c,$(BUILD)/%.o,$(shell grep -l BUILDLENS_VERSION $(SOURCES) $(wildcard tests/unit/*.c))): Makefile

# The dashboard, the schemas and the data tables travel inside the program, as a GResource.
$(BUILD)/embedded.c: $(EMBEDDED) $(sort $(dir $(EMBEDDED)))
	@mkdir -p $(@D)
	printf '%s\n' '<gresources><gresource prefix="/buildlens">' \
		$(EMBEDDED:%='<file>%</file>') '</gresource></gresources>' > $(@:.c=.xml)
	glib-compile-resources --generate-source --target=$@ $(@:.c=.xml)

$(BUILD)/embedded.o: $(BUILD)/embedded.c
	$(CC) $(LIBRARY_CFLAGS) $(HARDENING) $(CFLAGS) -c -o $@ $<

demo:
	@tools/install-packages build demo
	@$(MAKE) -sq all || echo 'Building buildlens, which takes a minute or two the first time.'
	@$(MAKE) -s -j$(JOBS) all
	@$(PYTHON) tools/demo --program $(BUILD)/buildlens --listen $(LISTEN)

clean:
	$(RM) -r $(BUILD)

include $(wildcard tests/*.mk deploy/*.mk)
-include $(call files,$(BUILD)/src $(BUILD)/daemon $(BUILD)/tests,-name '*.d')
