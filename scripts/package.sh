# shellcheck shell=bash
# Makes the tarball, and from it the Debian packages, in build/package; and tests both.

PACKAGE=build/package
PACKAGE_PACKAGES=("${BASE_PACKAGES[@]}" build-essential debhelper libibverbs-dev libmpich-dev)

# package_tarball TARGET: dist, or distcheck.
package_tarball() {
    rm -rf "$PACKAGE" build/dist/winnow-*.tar.gz && mkdir -p "$PACKAGE" &&
        build_configure dist MPICC=mpicc.openmpi &&
        quietly build/dist/make.log make -C build/dist -j"$JOBS" "$1" \
            DISTCHECK_CONFIGURE_FLAGS=MPICC=mpicc.openmpi &&
        mv build/dist/winnow-*.tar.gz "$PACKAGE"
}

package_debs() (
    # Debian 12 has no MPI with the standard ABI. Only the header of this one gets into a package.
    need_mpi mpich5 && PATH=$PATH:$PWD/build/mpis/mpich5/bin || return
    cd "$PACKAGE" && tar -xf winnow-*.tar.gz || return
    (cd winnow-*/ && quietly ../dpkg.log dpkg-buildpackage --build=binary --no-sign) &&
        rm -r winnow-*/
)

package_main() {
    need_packages "${PACKAGE_PACKAGES[@]}"
    say "Making the tarball and the packages"
    package_tarball dist
    package_debs
    ls "$PACKAGE"/*.tar.gz "$PACKAGE"/*.deb
}

stage_install() {
    ((EUID == 0)) || die "the installation tests make a Debian root, so run them as root"
    say "make distcheck, and the packages"
    if (need_packages "${PACKAGE_PACKAGES[@]}" debootstrap git) && package_tarball distcheck &&
        package_debs && wheel_build build/wheel; then
        say "Installing on a clean Debian root"
        pytest_stage install mpi_tests/install "$@"
    else
        tally install 1 0 0
    fi
}
