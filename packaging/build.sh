#!/bin/bash
# Makes the Debian packages from a finished build. `make package` builds first, and then runs this.
#
#   build.sh BUILD_FOLDER OUTPUT_FOLDER
set -euo pipefail
umask 022

here=$(dirname "$(realpath "$0")")
build=$(realpath "${1:?usage: build.sh BUILD_FOLDER OUTPUT_FOLDER}")
output=$(realpath -m "${2:?usage: build.sh BUILD_FOLDER OUTPUT_FOLDER}")

configured() {
  sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"
}

bindir=$("$(configured PG_CONFIG)" --bindir)
if [[ ! $bindir =~ ^/usr/lib/postgresql/([0-9]+)/bin$ ]]; then
  echo "The packages are for a PostgreSQL from Debian packages, not the one in $bindir." >&2
  exit 1
fi
major=${BASH_REMATCH[1]}
version=$(configured CMAKE_PROJECT_VERSION)
# Whoever builds the packages answers for them.
packager="${DEBFULLNAME:-$(id -un)} <${DEBEMAIL:-$(id -un)@localhost}>"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/source"
cd "$work/source"

cp -r "$here/debian" "$here/../docs" "$here/../deploy/monitoring" .
cp -r "$build/stage" extension
install -D -t programs/usr/bin "$build"/bin/notify-*
install -D -t programs/etc/notify-sender "$here/environment"
cp "$here/notify-sender.service" debian/notify-ext-programs.notify-sender.service
echo 'extension/* /' >"debian/postgresql-$major-notify-ext.install"
echo 'programs/* /' >debian/notify-ext-programs.install
echo 'monitoring/*' >debian/notify-ext-programs.examples
control=$(<debian/control)
control=${control//PGVERSION/"$major"}
echo "${control/PACKAGER/"$packager"}" >debian/control
cat >debian/changelog <<END
notify-ext ($version) unstable; urgency=medium

  * Built from the source of notify_ext $version.

 -- $packager  $(date -R)
END

DH_QUIET=1 dpkg-buildpackage --build=binary --no-sign --no-pre-clean >"$work/log" 2>&1 ||
  { cat "$work/log" >&2; exit 1; }
for package in "$work"/*.deb; do
  install -D -m 644 -t "$output" "$package"
  echo "$output/${package##*/}"
done
