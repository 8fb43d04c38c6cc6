# deploy/package/build runs nfpm in an unpacked Linux archive, with this folder beside it as "recipe".
name: rdmawatch
arch: ${ARCH}
version: ${VERSION}
version_schema: none
release: "1"
section: admin
maintainer: The rdmawatch authors
license: Apache-2.0
homepage: https://github.com/rdmawatch/rdmawatch
description: |-
  Finds and explains faults in InfiniBand and RoCE clusters
  Agents watch each node's kernel log, ports and job output. An analyzer turns
  what they see into one incident for each fault, with the port to repair.

overrides:
  deb:
    depends: ["libc6 (>= 2.17)", passwd]
    suggests: [libibverbs1, ibverbs-providers, infiniband-diags]
  rpm:
    depends: ["glibc >= 2.17", shadow-utils]
    suggests: [libibverbs, infiniband-diags]
rpm:
  buildhost: localhost

scripts:
  preinstall: ../recipe/preinstall.sh
  postinstall: ../recipe/postinstall.sh
  preremove: ../recipe/preremove.sh

contents:
  - {src: rdmawatch, dst: /usr/bin/rdmawatch}
  - {dst: /etc/rdmawatch, type: dir}
  # It may come to hold webhook URLs, which are secrets.
  - {src: config.yaml, dst: /etc/rdmawatch/config.yaml, type: config|noreplace, file_info: {mode: 0640, group: rdmawatch}}
  - {src: systemd/*.service, dst: /usr/lib/systemd/system/}
  - {src: systemd/*.conf, dst: /usr/share/rdmawatch/systemd/}
  - {src: slurm/*, dst: /usr/share/rdmawatch/slurm/}
  - {src: collect.sh, dst: /usr/share/rdmawatch/collect.sh}
  - {dst: /usr/share/rdmawatch, type: dir}
  - {dst: /usr/share/rdmawatch/slurm, type: dir}
  - {dst: /usr/share/rdmawatch/systemd, type: dir}
  - {src: man/*, dst: /usr/share/man/man1/}
  - {src: completions/rdmawatch.bash, dst: /usr/share/bash-completion/completions/rdmawatch}
  - {src: completions/rdmawatch.fish, dst: /usr/share/fish/vendor_completions.d/rdmawatch.fish}
  - {src: completions/_rdmawatch, dst: /usr/share/zsh/vendor-completions/_rdmawatch, packager: deb}
  - {src: completions/_rdmawatch, dst: /usr/share/zsh/site-functions/_rdmawatch, packager: rpm}
  - {dst: /usr/share/doc/rdmawatch, type: dir}
  - {src: README.md, dst: /usr/share/doc/rdmawatch/README.md}
  - {src: docs, dst: /usr/share/doc/rdmawatch/docs, type: tree}
  - {src: LICENSE, dst: /usr/share/doc/rdmawatch/copyright, packager: deb}
  - {src: LICENSE, dst: /usr/share/doc/rdmawatch/LICENSE, type: license, packager: rpm}
