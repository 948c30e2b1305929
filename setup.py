"""Builds the wheel: the Python package, with the libraries that need no MPI in winnow/lib.

Winnow opens UCX and a few other libraries with dlopen(), so auditwheel cannot see them. They are
copied here. `./dev wheel` then has auditwheel add what those link to.
"""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

SOURCE = Path(__file__).resolve().parent

# See src/net/ucx/library.c.
UCX_PREFIX = "winnow_"
UCX_LOOKS_UP = {"ucs_module_global_init", "_init", "_fini"}

# The name of each for pkg-config, its file, and the Debian packages that hold its licence.
PLUMBING = [("inih", "libinih.so"), ("jansson", "libjansson.so"), ("libsodium", "libsodium.so")]
LICENSED = ["libinih*", "libjansson*", "libnuma*", "libsodium*", "libucx*"]


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()


def directory_of(package: str) -> Path:
    return Path(output_of("pkg-config", "--variable=libdir", package))


def soname_of(library: Path) -> str:
    return output_of("patchelf", "--print-soname", library)


def build_winnow(scratch: Path, target: Path) -> None:
    """LIBWINNOW_CONFIGURE may hold more arguments for configure."""
    if not (SOURCE / "configure").exists():
        subprocess.check_call([SOURCE / "autogen.sh"], cwd=SOURCE)
    options = ["--without-mpi", "--without-check", f"--prefix={scratch}", "CFLAGS=-O2"]
    options += [f"--libdir={scratch}/lib", f"--with-ucx-prefix={UCX_PREFIX}"]
    options += shlex.split(os.environ.get("LIBWINNOW_CONFIGURE", ""))
    subprocess.check_call([SOURCE / "configure", *options], cwd=scratch)
    goals = ["install-libLTLIBRARIES", "install-pkglibLTLIBRARIES"]
    subprocess.check_call(["make", f"-j{len(os.sched_getaffinity(0))}", *goals], cwd=scratch)
    for library in [scratch / "lib/libwinnow-team.so.0", *scratch.glob("lib/winnow/*.so")]:
        shutil.copy(library, target)


def bundle_ucx(scratch: Path, target: Path) -> None:
    """UCX finds its modules by their file names, in a directory beside its libraries."""
    origin = directory_of("ucx")
    cores = [origin / f"lib{name}.so.0" for name in ("ucm", "ucs", "uct", "ucp")]
    modules = [path for path in origin.glob("ucx/*.so.0") if "rdmacm" not in path.name]
    sonames = {
        path.name: path.name.replace("lib", f"lib{UCX_PREFIX}", 1) for path in cores + modules
    }

    listing = output_of("nm", "--dynamic", "--defined-only", "--format=posix", *cores, *modules)
    symbols = {line.split()[0] for line in listing.splitlines() if " " in line} - UCX_LOOKS_UP
    renames = scratch / "renames"
    renames.write_text("".join(f"{name} {UCX_PREFIX}{name}\n" for name in symbols))

    (target / "ucx").mkdir()
    copies = {path: target / sonames[path.name] for path in cores}
    copies |= {path: target / "ucx" / path.name for path in modules}
    needs = [word for pair in sonames.items() for word in ("--replace-needed", *pair)]
    for path, copy in copies.items():
        shutil.copy(path, copy)
        subprocess.check_call(["patchelf", "--rename-dynamic-symbols", renames, copy])
        subprocess.check_call(["patchelf", "--set-soname", sonames[path.name], *needs, copy])


def bundle_plumbing(target: Path) -> None:
    for package, file in PLUMBING:
        library = directory_of(package) / file
        shutil.copy(library, target / soname_of(library))
    for pattern in LICENSED:
        for licence in Path("/usr/share/doc").glob(f"{pattern}[0-9]/copyright"):
            shutil.copy(licence, target / f"{licence.parent.name}.copyright")


class BuildWithLibraries(build_py):
    def run(self) -> None:
        super().run()
        target = Path(self.build_lib, "winnow", "lib").resolve()
        shutil.rmtree(target, ignore_errors=True)
        target.mkdir(parents=True)
        with tempfile.TemporaryDirectory() as scratch:
            build_winnow(Path(scratch), target)
            bundle_ucx(Path(scratch), target)
        bundle_plumbing(target)
        for library in target.rglob("*.so*"):
            path = "$ORIGIN" if library.parent == target else "$ORIGIN/.."
            subprocess.check_call(["patchelf", "--set-rpath", path, library])


class BinaryDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(
    distclass=BinaryDistribution,
    cmdclass={"build_py": BuildWithLibraries, "bdist_wheel": WheelForAnyPython},
)
