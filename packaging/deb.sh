#!/usr/bin/env bash
# Makes a Debian package in a configured build folder, and prints its path: deb.sh BUILD
set -euo pipefail
umask 022

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=$(realpath -- "${1:?usage: deb.sh BUILD}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

ninja -C "$build" --quiet vpi vplang plugins needs packaging/vpi.1 >&2
meson install -C "$build" --no-rebuild --strip --quiet --destdir "$work/staged" >&2
# Nothing installed knows its prefix, so whichever one was configured can become /usr.
binary=$(find staged -type f -path '*/bin/vpi')
mkdir -p root/DEBIAN debian
mv "${binary%/bin/vpi}" root/usr
gzip -9n root/usr/share/man/man1/vpi.1
echo 'activate-noawait ldconfig' >root/DEBIAN/triggers
install -m 644 "$here/copyright" root/usr/share/doc/vpi/

# dpkg-shlibdeps runs only beside a source package's control file.
echo 'Source: vpi' >debian/control
libraries=$(dpkg-shlibdeps --warnings=0 -O root/usr/bin/vpi "$build"/packaging/needs-*.so)
version=$(root/usr/bin/vpi --version | awk 'NR == 1 { print $2 }')
architecture=$(dpkg --print-architecture)

cat >root/DEBIAN/control <<TEXT
Package: vpi
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-The vpi project}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $(du -sk root/usr | cut -f1)
Depends: ${libraries#shlibs:Depends=}, gcc | clang, libc6-dev
Recommends: libsdl2-2.0-0, fonts-dejavu-core, libheif-plugin-aomenc | libheif1 (<< 1.16), libheif-plugin-x265 | libheif1 (<< 1.16)
Suggests: bash-completion, ffmpeg, melt
Section: video
Priority: optional
Description: just-in-time interpreter for an image and video language
 A vp script says what to do to each pixel, window or frame. vpi compiles it
 as it starts, and runs it on all cores and on an NVIDIA GPU if there is one.
 A library of common filters is built in. The package also has libvplang, and
 plug-ins for frei0r hosts and VapourSynth.
TEXT
(cd root && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

package=$build/vpi_${version}_$architecture.deb
dpkg-deb --root-owner-group --build root "$package" >/dev/null
echo "$package"
