# A Debian tree in $root that is kept between runs, for tests on its Slurm. Needs root.
# shellcheck shell=bash

# The mirror that apt uses for Debian itself.
debian_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1
}

create_chroot() {
    local mirror
    mirror=$(debian_mirror)
    [[ $mirror ]] || { echo "apt has no Debian mirror configured" >&2 && exit 1; }
    rm -rf "$root"
    # An older debootstrap lacks the newest suites by name, and the script for sid serves them all.
    timeout 20m debootstrap --variant=minbase "$suite" "$root" "$mirror" sid >"$root.log" 2>&1 ||
        { tail "$root.log" >&2 && exit 1; }
    apt-config dump | grep -i '^Acquire::.*Proxy' >"$root/etc/apt/apt.conf.d/90proxy" || true
    echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/unsafe-io"
    printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
    chmod +x "$root/usr/sbin/policy-rc.d"
    touch "$root/.complete"
}

# choose_chroot SUITE[-PURPOSE]
choose_chroot() {
    suite=${1%%-*}
    root=${SMETER_CI_CACHE:-/var/cache/smeter-ci}/$1
}

# Makes the tree if need be, and holds its lock on descriptor 9.
take_chroot() {
    mkdir -p "${root%/*}"
    exec 9>"$root.lock"
    flock 9
    [[ -e $root/.complete ]] || create_chroot
    cp /etc/resolv.conf /etc/hosts "$root/etc"
    mkdir -p "$root/src"
}

# Only in a private mount namespace, with which these mounts end.
mount_chroot() {
    local dir
    mount --bind "$root" "$root"
    for dir in proc sys dev; do mount --rbind "/$dir" "$root/$dir"; done
    mount -t tmpfs tmpfs "$root/tmp"
}
