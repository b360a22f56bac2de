# scripts/dist sets the variables, and fills dist/stage.
name: ${PACKAGE}
arch: ${GOARCH}
version: ${VERSION}
section: database
maintainer: Synch maintainers
description: Moves database tables between sites that have no network between them
provides: [synch-command]
conflicts: [synch-command]
contents:
  - { src: dist/stage/synch, dst: /usr/bin/synch }
  - { src: dist/stage/man/*, dst: /usr/share/man/man1/ }
  - { src: dist/stage/completions/synch.bash, dst: /usr/share/bash-completion/completions/synch }
  - { src: dist/stage/completions/synch.fish, dst: /usr/share/fish/vendor_completions.d/synch.fish }
  - { src: dist/stage/completions/_synch, dst: /usr/share/zsh/vendor-completions/_synch, packager: deb }
  - { src: dist/stage/completions/_synch, dst: /usr/share/zsh/site-functions/_synch, packager: rpm }
  - { dst: /usr/share/doc/synch, type: dir, packager: rpm } # so that they go with the package
  - { dst: /usr/share/doc/synch/docs, type: dir, packager: rpm }
  - { src: dist/stage/*.md, dst: /usr/share/doc/synch/ }
  - { src: dist/stage/THIRD-PARTY-LICENCES.txt, dst: /usr/share/doc/synch/THIRD-PARTY-LICENCES.txt }
  - { src: dist/stage/docs/*, dst: /usr/share/doc/synch/docs/ }
  - { src: packaging/synch@.service, dst: /usr/lib/systemd/system/synch@.service }
  - { src: packaging/synch.sysusers, dst: /usr/lib/sysusers.d/synch.conf }
scripts:
  postinstall: packaging/postinstall
