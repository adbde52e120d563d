# `make` only builds. The targets from demo on first fetch what they need.

VERSION := 0.1.0

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
UNITDIR ?= $(PREFIX)/lib/systemd/system
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d
DATADIR ?= $(PREFIX)/share/nvmescope
ROLEDIR ?= $(PREFIX)/share/ansible/roles
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
DOCDIR ?= $(PREFIX)/share/doc/nvmescope

CLANG ?= clang
LLVM_STRIP ?= llvm-strip
BPFTOOL ?= $(or $(shell bash -c '. tools/env.sh; working_bpftool'),bpftool)
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
# CI sets this to -Werror. A newer compiler's new warning must not stop a user.
WERROR ?=
JOBS ?= $(shell nproc)

LIBRARIES := libbpf glib-2.0 json-c mount blkid uuid libcap libnvme libnl-3.0 libmicrohttpd gnutls libprotobuf-c ncursesw zlib sqlite3
# Where libpcap's development package is not installed, set-up has unpacked its headers here.
UNPACKED := $(shell bash -c '. tools/env.sh; echo "$$UNPACKED"')
PCAP_LIBS = $(shell $(PKG_CONFIG) --silence-errors --libs libpcap || echo -l:libpcap.so.0.8)
# RHEL 9's. A newer function draws a warning.
OLDEST_GLIB := -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wundef -Wvla $(WERROR)
USER_FLAGS = -std=gnu11 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -iquote user -iquote . -isystem build/skel \
	$(WARNINGS) -Wconversion -Wmissing-prototypes -Wformat=2 -Wwrite-strings \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --silence-errors --cflags $(LIBRARIES))) \
	-idirafter "$(UNPACKED)/usr/include" $(OLDEST_GLIB)
USER_LIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) $(PCAP_LIBS) -lm
# Program contexts are fixed by the hook, whether a program reads them or not. From clang 21 on,
# libbpf's BPF_CORE_READ() draws a warning for every pointer to const.
BPF_FLAGS = -target bpf -mcpu=v3 -O2 -g -iquote . -Ivmlinux -idirafter /usr/include/$(shell $(CC) -print-multiarch) \
	$(WARNINGS) -Wno-unused-parameter -Wno-unknown-warning-option -Wno-default-const-init-unsafe
# Line numbers are enough for the sanitizers' reports, and this builds a third faster than -O1 -g.
SANITIZE := -Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all

BPF_SOURCES := $(wildcard bpf/*.bpf.c)
GENERATED := $(BPF_SOURCES:bpf/%.bpf.c=build/skel/%.skel.h) build/skel/exposition.pb-c.h
SOURCES := $(wildcard user/*.c user/*/*.c)
OBJECTS := $(SOURCES:%.c=build/obj/%.o) build/exposition.o
SANITIZED := $(SOURCES:%.c=build/sanitized/%.o) build/exposition.o
UNIT_TESTS := $(patsubst tests/unit/%.c,build/tests/%,$(wildcard tests/unit/*_test.c))
TEST_SUPPORT := $(patsubst %.c,build/sanitized/%.o,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))
UNITS := $(notdir $(wildcard $(addprefix tools/systemd/*.,service timer path)))
UDEV_RULES := $(notdir $(wildcard tools/systemd/*.rules))
MAN_PAGES := $(patsubst docs/%.scd,build/%,$(wildcard docs/*.8.scd))

all: build/nvmescope $(MAN_PAGES)

build/nvmescope: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

# tools/portable builds the archives that Debian lacks. Some of their private names are ours too.
# The linker warns of name lookups. nvmescope calls only one, which user/sys/resolver.c keeps from loading modules.
build/portable/nvmescope: $(OBJECTS)
	@mkdir -p $(@D)
	$(LD) -r -o $@.o $^ && objcopy --keep-global-symbol=main $@.o
	$(CC) $(CFLAGS) $(LDFLAGS) -static-pie -s -o $@ $@.o -L$(STATIC_LIBRARIES) -lbpf -lelf -lglib-2.0 -ljson-c -lmount -lblkid \
		-luuid -lcap -lnvme -lnl-3 -lmicrohttpd -lgnutls -lhogweed -lnettle -lgmp -ltasn1 -lprotobuf-c -lncursesw -ltinfo -lpcap -lz -lsqlite3 -lm

build/obj/%.o: %.c Makefile | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(USER_FLAGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

# The assembler reads this in, so the compiler lists no dependency on it.
build/obj/user/array/print_script.o build/sanitized/user/array/print_script.o: user/array/script_checks.sh

build/%.bpf.o: %.bpf.c Makefile | prerequisites
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -MMD -MP -c -o $@ $<
	$(LLVM_STRIP) -g $@

build/skel/%.skel.h: build/bpf/%.bpf.o
	@mkdir -p $(@D)
	$(BPFTOOL) gen skeleton $< >$@

build/skel/exposition.pb-c.h: user/export/exposition.proto | prerequisites
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

build/exposition.o: build/skel/exposition.pb-c.h
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $(<:.h=.c)

build/%.8: docs/%.8.scd | prerequisites
	@mkdir -p $(@D)
	scdoc <$< >$@

prerequisites:
	@for need in $(CLANG) $(LLVM_STRIP) $(PKG_CONFIG) protoc-c scdoc; do \
		command -v $$need >/dev/null || { echo "$$need is missing: run 'make setup'" >&2; exit 1; }; \
	done
	@$(BPFTOOL) version >/dev/null 2>&1 || { echo "$(BPFTOOL) is missing or does not run: run 'make setup'" >&2; exit 1; }
	@$(PKG_CONFIG) --exists $(LIBRARIES) || { echo "one of $(LIBRARIES) is missing: run 'make setup'" >&2; exit 1; }
	@$(PKG_CONFIG) --atleast-version=1.1 libbpf || \
		{ echo "libbpf is $$($(PKG_CONFIG) --modversion libbpf), and 1.1 or later is needed" >&2; exit 1; }
	@$(CC) $(USER_FLAGS) -E -include pcap.h -xc /dev/null >/dev/null 2>&1 || \
		{ echo "libpcap is missing: run 'make setup'" >&2; exit 1; }

build/sanitized/%.o: %.c Makefile | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(USER_FLAGS) $(SANITIZE) -MD -MP -c -o $@ $<

build/sanitized/nvmescope: $(SANITIZED)
	$(CC) $(SANITIZE) -o $@ $^ $(USER_LIBS)

build/tests/%: build/sanitized/tests/unit/%.o $(TEST_SUPPORT) $(filter-out %/main.o,$(SANITIZED))
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -o $@ $^ $(USER_LIBS) -lcmocka $(WRAP:%=-Wl,--wrap=%)

build/tests/lean_test: WRAP := inspector_finds_no_stamps

build/filter-cost: build/obj/tools/bench/filter-cost.o build/obj/tests/unit/frames.o $(filter-out %/main.o,$(OBJECTS))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

build/scrape-cost build/history-cost build/simulated-node: build/%: $(addprefix build/obj/,tools/bench/%.o tools/bench/full-node.o tests/unit/support.o) \
		$(filter-out %/main.o,$(OBJECTS))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS) -lcmocka

build/top-load: build/obj/tools/bench/top-load.o $(filter-out %/main.o,$(OBJECTS))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

build/yardstick: build/obj/tools/bench/yardstick.o build/tools/bench/yardsticks.bpf.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< -lbpf

build/call-loop: build/obj/tools/bench/call-loop.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $<

build/array-on-loop: build/obj/tools/bench/array-on-loop.o $(filter-out %/main.o,$(OBJECTS)) \
		| build/tools/bench/array-on-loop.bpf.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

build/frame-source: $(addprefix build/obj/,tools/bench/frame-source.o tests/unit/frames.o) \
		$(filter-out %/main.o,$(OBJECTS)) | build/tools/bench/only-returns.bpf.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

build/tcp-cost: build/obj/tools/bench/tcp-cost.o $(filter-out %/main.o,$(OBJECTS)) | build/tools/bench/plain-sockets.bpf.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

build/reload-loop: build/obj/tests/lib/reload-loop.o $(filter-out %/main.o,$(OBJECTS))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

# Unlike gcc, clang objects to an enum as an int, and to NULL + 0, which is the end of an empty list.
build/fuzz/obj/%.o: %.c Makefile | $(GENERATED)
	@mkdir -p $(@D)
	$(CLANG) $(USER_FLAGS) -Wno-sign-conversion $(SANITIZE) -fno-sanitize=pointer-overflow \
		-fsanitize=fuzzer-no-link -MD -MP -c -o $@ $<

build/fuzz/fuzzer: $(patsubst %.c,build/fuzz/obj/%.o,tests/fuzz/fuzzer.c tests/unit/readers.c \
		$(filter-out user/main.c,$(SOURCES))) build/exposition.o
	$(CLANG) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(USER_LIBS)

skeletons: $(GENERATED)

unit-tests: $(UNIT_TESTS)

test-programs: all build/reload-loop build/simulated-node build/sanitized/nvmescope unit-tests

install: all
	install -D -m 755 build/nvmescope "$(DESTDIR)$(BINDIR)/nvmescope"
	install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man8" $(MAN_PAGES)
	install -D -m 644 tools/completion.bash "$(DESTDIR)$(COMPLETIONDIR)/nvmescope"
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)" README.md CHANGELOG.md LICENSE
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)/docs" docs/*.md docs/*.svg docs/export.conf
	sed -i -E 's/\[([^]]*)\]\([^)]*\.scd\)/\1/g' "$(DESTDIR)$(DOCDIR)"/README.md "$(DESTDIR)$(DOCDIR)"/docs/*.md
	for part in grafana prometheus provisioning; do \
		install -D -m 644 -t "$(DESTDIR)$(DATADIR)/$$part" dashboards/$$part/* || exit; \
	done
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/kubernetes" deploy/kubernetes/*
	for part in $(notdir $(wildcard ansible/roles/nvmescope/*)); do \
		install -D -m 644 -t "$(DESTDIR)$(ROLEDIR)/nvmescope/$$part" ansible/roles/nvmescope/$$part/* || exit; \
	done
	install -D -m 644 -t "$(DESTDIR)$(UDEVDIR)" $(UDEV_RULES:%=tools/systemd/%)
	install -d "$(DESTDIR)$(UNITDIR)"
	for unit in $(UNITS); do \
		sed 's|/usr/local/bin|$(BINDIR)|' tools/systemd/$$unit >"$(DESTDIR)$(UNITDIR)/$$unit" && \
			chmod 644 "$(DESTDIR)$(UNITDIR)/$$unit" || exit; \
	done

uninstall:
	rm -rf "$(DESTDIR)$(BINDIR)/nvmescope" "$(DESTDIR)$(DOCDIR)" "$(DESTDIR)$(DATADIR)" "$(DESTDIR)$(ROLEDIR)/nvmescope"
	rm -f "$(DESTDIR)$(COMPLETIONDIR)/nvmescope" $(UDEV_RULES:%="$(DESTDIR)$(UDEVDIR)/%")
	rm -f "$(DESTDIR)/etc/systemd/system/nvmet.service.requires/nvmescope-filter-required.service"
	rm -f $(UNITS:%="$(DESTDIR)$(UNITDIR)/%") $(MAN_PAGES:build/%="$(DESTDIR)$(MANDIR)/man8/%")

setup:
	tools/setup build

demo:
	@tools/setup build lab
	@$(MAKE) -s -j$(JOBS) all
	@tools/demo

drill:
	@tools/setup build lab test
	@$(MAKE) -s -j$(JOBS) all
	@tools/drill/run $(DRILL)

test:
	@tools/setup build lab test
	@$(MAKE) -s -j$(JOBS) test-programs
	@tests/run $(SUITES)

test-all:
	@tools/setup newest-clang debian-root
	@KERNELS="$${KERNELS:-6.1 6.12 newest}" $(MAKE) -s test SUITES="$(or $(SUITES),unit host guest long distro)"

lint:
	@tools/setup build lint
	@$(MAKE) -s -j$(JOBS) $(GENERATED) bpf-arm64
	@$(MAKE) -s -j$(JOBS) $(addprefix tidy/,$(BPF_SOURCES) $(SOURCES) $(wildcard tests/*/*.c tools/*/*.c))
	@tools/lint

tidy/%.bpf.c:
	clang-tidy --quiet --config-file=bpf/.clang-tidy $*.bpf.c -- $(BPF_FLAGS) -fno-caret-diagnostics

# The analyzer believes that no system library frees memory, and libbpf frees the skeletons. At its
# default of 225,000 nodes a function, it would take a tenth of CI's time. It does not know that
# g_autofree frees, so it is kept from tracking g_new(); the tests' leak sanitizer does that.
tidy/%:
	clang-tidy --quiet $* -- $(USER_FLAGS) --no-system-header-prefix=bpf/libbpf.h -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=20000 $(foreach name,malloc malloc0 malloc_n malloc0_n,-Dg_$(name)=untracked_$(name))

bench:
	@tools/setup build lab bench
	@$(MAKE) -s -j$(JOBS) all $(addprefix build/,filter-cost frame-source scrape-cost simulated-node history-cost top-load yardstick array-on-loop call-loop tcp-cost)
	@status=0; for bench in trace why collectors filter veth tcp scrape history fleet top rebuild; do tools/bench/$$bench-cost || status=$$?; done; exit $$status

fuzz:
	@tools/setup build fuzz
	@$(MAKE) -s -j$(JOBS) build/fuzz/fuzzer
	@tests/fuzz/run $(FUZZ)

soak:
	@tools/setup build lab test
	@$(MAKE) -s -j$(JOBS) all
	@tools/soak $(SOAK)

deb:
	@tools/setup build package
	@tools/deb $(VERSION)

portable:
	@tools/setup build portable
	@tools/portable

image: portable
	@tools/setup image
	@tools/image $(VERSION)

test-packages: deb image
	@tools/setup lab test containers
	@tests/run tests/package/*.bats

# Only to show that they compile: the programs use nothing of one processor, and have not run there.
bpf-arm64: $(BPF_SOURCES:bpf/%.bpf.c=build/arm64/%.bpf.o)

build/arm64/%.bpf.o: bpf/%.bpf.c $(wildcard bpf/*.h vmlinux/*.h) Makefile
	@mkdir -p $(@D)
	$(CLANG) -isystem "$(UNPACKED)/usr/aarch64-linux-gnu/include" -D__TARGET_ARCH_arm64 $(BPF_FLAGS) -c -o $@ $<

dashboards:
	cd dashboards/src && npm install --no-package-lock --no-audit --no-fund && node generate.js

clean:
	rm -rf build

.PHONY: all prerequisites skeletons unit-tests test-programs install uninstall setup demo drill test test-all lint bench fuzz soak deb portable image test-packages bpf-arm64 dashboards clean
.SECONDARY:
.DELETE_ON_ERROR:

-include $(shell find $(addprefix build/,bpf tools obj sanitized fuzz/obj) -name '*.d' 2>/dev/null)
