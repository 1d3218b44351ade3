# Installing and packaging. The top Makefile includes this file.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share

# source:destination
SHARED_FILES := $(BUILD)/buildlens.1:man/man1/buildlens.1 \
	deploy/completions/buildlens.bash:bash-completion/completions/buildlens \
	deploy/completions/buildlens.zsh:zsh/site-functions/_buildlens \
	deploy/completions/buildlens.fish:fish/vendor_completions.d/buildlens.fish \
	$(foreach page,LICENSE $(wildcard *.md docs/* schema/*),$(page):doc/buildlens/$(page))

.PHONY: install uninstall deb

$(BUILD)/buildlens.1: deploy/man/make-page deploy/man/buildlens.1.in $(BUILD)/buildlens
	deploy/man/make-page $(BUILD)/buildlens > $@

install: $(BUILD)/buildlens $(BUILD)/buildlens.1
	install -D -m 755 $(BUILD)/buildlens '$(DESTDIR)$(BINDIR)/buildlens'
	@set -e; for pair in $(SHARED_FILES); do \
		install -D -m 644 "$${pair%:*}" '$(DESTDIR)$(DATADIR)'/"$${pair#*:}"; \
	done

uninstall:
	$(RM) '$(DESTDIR)$(BINDIR)/buildlens'
	@for pair in $(SHARED_FILES); do $(RM) '$(DESTDIR)$(DATADIR)'/"$${pair#*:}"; done
	$(RM) -r '$(DESTDIR)$(DATADIR)/doc/buildlens'

deb:
	tools/install-packages build deb
	$(RM) -r $(BUILD)/deb
	$(MAKE) -j$(JOBS) install PREFIX=/usr DESTDIR=$(abspath $(BUILD))/deb/debian/buildlens
	deploy/debian/pack $(BUILD)/deb $(VERSION)
