#!/usr/bin/env bash
# What the guests share. This file is sourced.

# unpack_guest MODULES [PACKAGE...] fills the working folder: root/ with busybox, systemd, D-Bus and the
# packages, out/vmlinuz, and kernel/ with the modules that match the pattern.
unpack_guest() (
  mkdir -p debs/partial out root/usr/{bin,sbin,lib,lib64} kernel
  for dir in bin sbin lib lib64; do ln -s "usr/$dir" "root/$dir"; done
  : >status
  kernel=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ { print $2; exit }')
  [ -n "$kernel" ] || { echo "apt knows no linux-image-cloud-amd64: this needs Debian on amd64, after apt-get update" >&2; exit 1; }
  apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$kernel" >&2
  apt-get install -qq --download-only --no-install-recommends -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" \
    -o Dir::State::status="$PWD/status" -o Dir::Cache::archives="$PWD/debs" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= \
    busybox-static dash util-linux systemd dbus dbus-user-session libpam-systemd libpam-modules "${@:2}" >&2

  dpkg-deb --fsys-tarfile linux-image-*.deb | tar -x -C kernel --wildcards '*/vmlinuz-*' "$1" &
  unpacking=$!
  for deb in debs/*.deb; do
    dpkg-deb --fsys-tarfile "$deb" | tar -x -C root --keep-directory-symlink --no-same-owner \
      --exclude={doc,man,locale,gconv,perl-base,perl5,bash-completion,zsh,info,catalog}
  done
  wait "$unpacking"
  find kernel -name 'vmlinuz-*' -exec mv {} out/vmlinuz \;

  cd root || exit
  for applet in $(bin/busybox --list); do
    [ -e "bin/$applet" ] || [ -e "sbin/$applet" ] || ln -s busybox "bin/$applet"
  done
  mkdir -p proc sys dev run tmp root home var/tmp etc/pam.d
  chmod 1777 tmp
  ln -sfn /run var/run
  printf '%s\n' root:x:0:0::/root:/bin/sh messagebus:x:100:100::/:/bin/false dev:x:1000:1000::/tmp:/bin/sh ci:x:1001:1001::/tmp:/bin/sh >etc/passwd
  printf '%s\n' root:x:0: messagebus:x:100: dev:x:1000: ci:x:1001: >etc/group
  echo 0123456789abcdef0123456789abcdef >etc/machine-id
  for service in login other systemd-user; do
    printf '%s\n' 'auth required pam_permit.so' 'account required pam_permit.so' 'session required pam_systemd.so' >"etc/pam.d/$service"
  done
  # Nothing here needs devices, a console login or the first-boot jobs.
  rm -rf lib/systemd/system/{sysinit,multi-user,getty,timers,local-fs}.target.wants lib/systemd/system-generators
)
