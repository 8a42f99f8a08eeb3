# The .deb and the .rpm. scripts/release runs nfpm in a staged tree, and sets the variables.
name: syncpipe
version: ${PACKAGE_VERSION}
version_schema: none
arch: ${PACKAGE_ARCH}
maintainer: ${MAINTAINER}
license: MIT
section: utils
description: |-
  find and repair differences between two copies of data
  Small programs that join in a pipeline to sync file trees, MySQL tables
  and Elasticsearch indices.
depends: [bash]
recommends: [rsync]
rpm:
  buildhost: localhost # or the builder's name would make each build differ
contents:
  - { src: bin, dst: /usr/bin, type: tree }
  - { src: libexec/syncpipe, dst: /usr/libexec/syncpipe, type: tree }
  - { src: share/doc/syncpipe, dst: /usr/share/doc/syncpipe, type: tree }
  - { src: share/man/man1/*, dst: /usr/share/man/man1/ }
  - { src: share/bash-completion/completions/*, dst: /usr/share/bash-completion/completions/ }
  - { src: share/fish/vendor_completions.d/*, dst: /usr/share/fish/vendor_completions.d/ }
  - { src: share/zsh/site-functions/*, dst: /usr/share/zsh/vendor-completions/, packager: deb }
  - { src: share/zsh/site-functions/*, dst: /usr/share/zsh/site-functions/, packager: rpm }
