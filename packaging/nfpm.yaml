# scripts/package sets the variables and writes the completions, the man page and the changelogs.
name: crumbs
arch: ${DEB_ARCH}
version: ${DEB_VERSION}
version_schema: none
section: database
priority: optional
maintainer: The crumbs project
description: |
  Loads location trails into PostgreSQL and destroys them on time
  crumbs imports field technicians' location trails from phone databases, GPX
  and JSON, destroys each day when it expires, and reports the proof.
umask: 0o022

depends:
  - adduser
  - init-system-helpers (>= 1.52)
  - postgresql (>= 14)

contents:
  - src: dist/crumbs-linux-${DEB_ARCH}
    dst: /usr/bin/crumbs
    expand: true
    file_info: {mode: 0o755}
  - src: packaging/crumbs.service
    dst: /usr/lib/systemd/system/crumbs.service
    file_info: {mode: 0o644}
  - src: packaging/crumbs.toml
    dst: /etc/crumbs/crumbs.toml
    type: config|noreplace
    file_info: {mode: 0o640} # it may come to hold a password
  - src: packaging/alerts.yml
    dst: /usr/share/crumbs/alerts.yml
    file_info: {mode: 0o644}
  - src: bin/completions/bash
    dst: /usr/share/bash-completion/completions/crumbs
    file_info: {mode: 0o644}
  - src: bin/completions/fish
    dst: /usr/share/fish/vendor_completions.d/crumbs.fish
    file_info: {mode: 0o644}
  - src: bin/completions/zsh
    dst: /usr/share/zsh/vendor-completions/_crumbs
    file_info: {mode: 0o644}
  - src: bin/crumbs.1.gz
    dst: /usr/share/man/man1/crumbs.1.gz
    file_info: {mode: 0o644}
  - src: bin/changelog.gz
    dst: /usr/share/doc/crumbs/changelog.gz
    file_info: {mode: 0o644}
  - src: bin/NEWS.gz
    dst: /usr/share/doc/crumbs/NEWS.gz
    file_info: {mode: 0o644}
  - src: docs/*
    dst: /usr/share/doc/crumbs/
    file_info: {mode: 0o644}

scripts:
  postinstall: packaging/postinst
  preremove: packaging/prerm
  postremove: packaging/postrm
