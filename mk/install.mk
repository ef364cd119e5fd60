# Installs, uninstalls and packages.

UNITDIR ?= $(PREFIX)/lib/systemd/system
DOCDIR ?= $(DATADIR)/doc/barecube
MANDIR ?= $(DATADIR)/man
# initramfs-tools and dracut do not search /usr/local.
is_local_prefix := $(filter /usr/local,$(PREFIX:%/=%))
INITRAMFSTOOLSDIR ?= $(if $(is_local_prefix),/etc,$(DATADIR))/initramfs-tools
DRACUTDIR ?= $(if $(is_local_prefix),/usr,$(PREFIX))/lib/dracut

# The units and barecube.pc embed the prefix, and some shells do not expand the tilde in PREFIX=~/.local.
ifneq ($(and $(filter install uninstall,$(goals)),$(filter-out /%,$(firstword $(PREFIX)))),)
$(error PREFIX must be an absolute path, not "$(PREFIX)")
endif

staged_path = $(call quote,$(DESTDIR)$1)
substitute = sed $(foreach name,PREFIX BINDIR LIBDIR LIBEXECDIR INCLUDEDIR DATADIR DOCDIR SYSCONFDIR UNITDIR,\
	-e $(call quote,s|@$(name)@|$(subst &,\&,$($(name)))|g)) -e 's|@VERSION@|$(version)|g' \
	-e 's|@PRIVATE_LIBS@|$(call libs_for,$(library_features),--static)|'

# The installed files. $1 selects the functions that are applied to them: install_* or remove_*.
define manifest
$(call $1_program,$(BUILD)/barecube,$(BINDIR)/barecube)
$(call $1_program,$(helper),$(LIBEXECDIR)/barecube-assimp)
$(call $1_program,$(initramfs_program),$(LIBEXECDIR)/barecube/barecube-initramfs)
$(call $1_script,packaging/barecube-splash.in,$(BINDIR)/barecube-splash)
$(foreach f,$(wildcard packaging/splash/*.in),$(call $1_script,$f,$(LIBEXECDIR)/barecube/$(notdir $(f:.in=))))
$(call $1_script,packaging/initramfs-tools/hook.in,$(INITRAMFSTOOLSDIR)/hooks/barecube)
$(foreach f,init-top panic,$(call $1_script,packaging/initramfs-tools/$f.in,$(INITRAMFSTOOLSDIR)/scripts/$f/barecube))
$(call $1_script,packaging/dracut/module-setup.sh.in,$(dracut_module)/module-setup.sh)
$(call $1_template,packaging/dracut/initrd.conf.in,$(dracut_module)/initrd.conf)
$(call $1_template,systemd/ask-password-console.drop-in,$(password_drop_ins)/barecube-splash.conf)
$(call $1_file,$(BUILD)/libbarecube.a,$(LIBDIR)/libbarecube.a)
$(call $1_file,$(shared_library),$(LIBDIR)/libbarecube.so.$(version))
$(call $1_link,$(notdir $(shared_library)),$(LIBDIR)/$(soname))
$(call $1_link,$(notdir $(shared_library)),$(LIBDIR)/libbarecube.so)
$(call $1_template,packaging/barecube.pc.in,$(LIBDIR)/pkgconfig/barecube.pc)
$(call $1_file,packaging/barecube.bash,$(DATADIR)/bash-completion/completions/barecube)
$(call $1_template,packaging/barecube.thumbnailer.in,$(DATADIR)/thumbnailers/barecube.thumbnailer)
$(call $1_file,packaging/barecube-mime.xml,$(DATADIR)/mime/packages/barecube.xml)
$(foreach f,$(wildcard include/barecube/*.h),$(call $1_file,$f,$(INCLUDEDIR)/$(f:include/%=%)))
$(foreach f,$(documents),$(call $1_file,$f,$(DOCDIR)/$(f:docs/%=%)))
$(foreach f,$(man_pages),$(call $1_template,$f,$(MANDIR)/man$(subst .,,$(suffix $(f:.in=)))/$(notdir $(f:.in=))))
$(foreach f,$(wildcard systemd/*.service* systemd/*.socket*),$(call $1_template,$f,$(UNITDIR)/$(notdir $(f:.in=))))
$(foreach f,$(wildcard systemd/*.conf),$(call $1_configuration,$f,$(SYSCONFDIR)/$(notdir $f)))
endef

dracut_module = $(DRACUTDIR)/modules.d/50barecube
password_drop_ins = $(UNITDIR)/systemd-ask-password-console.service.d
man_pages := $(wildcard docs/man/*)
documents := CHANGELOG.md $(wildcard docs/*.md docs/images/* docs/examples/*)

define newline


endef
run_line = $(if $(V),,@)$1$(newline)

install_with_mode = $(if $1,$(call run_line,install -D -m $3 $1 $(call staged_path,$2)))
install_program = $(call install_with_mode,$1,$2,755)
install_file = $(call install_with_mode,$1,$2,644)
install_link = $(if $1,$(call run_line,ln -sf $1 $(call staged_path,$2)))
install_substituted = $(call run_line,$(substitute) $1 | install -D -m $3 /dev/stdin $(call staged_path,$2))
install_template = $(call install_substituted,$1,$2,644)
install_script = $(call install_substituted,$1,$2,755)
install_configuration = $(call run_line,[ -e $(call staged_path,$2) ] || [ -L $(call staged_path,$2) ] || \
	install -D -m 644 $1 $(call staged_path,$2))

remove_file = $(call run_line,rm -f $(call staged_path,$2))
remove_program = $(remove_file)
remove_link = $(remove_file)
remove_template = $(remove_file)
remove_script = $(remove_file)
remove_configuration = $(call run_line,if cmp -s $1 $(call staged_path,$2); then rm $(call staged_path,$2); \
	elif [ -e $(call staged_path,$2) ]; then echo Kept $(call staged_path,$2): it has been edited; fi)

.PHONY: install uninstall deb
install: all
	$(call manifest,install)
	@echo Installed under $(call staged_path,$(PREFIX))

uninstall:
	$(call manifest,remove)
	@find $(call staged_path,$(DOCDIR)) $(call staged_path,$(INCLUDEDIR)/barecube) \
		$(call staged_path,$(LIBEXECDIR)/barecube) $(call staged_path,$(dracut_module)) \
		$(call staged_path,$(password_drop_ins)) -type d -empty -delete 2>/dev/null || true

# A separate build, because the installed paths are compiled in.
deb_root := $(BUILD)/deb/root
deb:
	rm -rf $(deb_root)
	$(MAKE) install BUILD=$(BUILD)/deb DESTDIR=$(deb_root) PREFIX=/usr SYSCONFDIR=/etc \
		LIBDIR=/usr/lib/$(shell CC=$(call quote,$(CC)) dpkg-architecture --query DEB_HOST_MULTIARCH 2>/dev/null)
	CC=$(call quote,$(CC)) STRIP=$(shell $(CC) -print-prog-name=strip) \
		packaging/debian/build $(deb_root) $(version) $(BUILD)
