"""The shape of the tree and of what it installs, as docs/internals.md has it. No job runs."""

import functools
import graphlib
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from launcher import SOURCE

# What each directory may include besides itself and src/base. A file counts for the innermost one
# that is listed, and a directory comes after all those that it includes.
DIRECTORIES = {
    "include": "",
    "src/base": "",
    "src/codec": "",
    "src/net/packet.h": "",
    "src/net/route.h": "",
    "src/net/shm": "src/net/packet.h",
    "src/net": "src/net/packet.h src/net/route.h src/net/shm",
    "src/net/mux": "src/net",
    "src/net/ucx": "src/net src/net/mux src/net/route.h",
    "src/cuda": "src/codec",
    "src/sparsify": "include src/codec src/cuda",
    "agg/control": "",
    "agg/topo": "src/codec src/net/route.h",
    "agg/mem": "agg/topo src/codec src/net/packet.h",
    "agg/mem/gpu": "agg/mem src/cuda",
    "agg/proto": "agg/mem agg/topo src/codec src/net",
    "agg/local": "agg/mem agg/topo src/codec src/net/shm",
    "agg/coll": "agg/mem agg/proto src/codec",
    "agg/client": "agg/control agg/proto agg/topo src/net/mux src/net/ucx",
    "agg/core": "agg/client agg/coll agg/mem agg/mem/gpu agg/proto agg/topo src/cuda src/net"
    " src/net/route.h",
    "agg/owner": "agg/core agg/mem agg/proto include",
    "agg/daemon": "agg/client agg/coll agg/control src/net/mux src/net/ucx",
    "pmpi/calls.h": "include",
    "pmpi/shim": "include pmpi/calls.h src/sparsify",
    "pmpi": "agg/client agg/core agg/local agg/mem agg/owner agg/proto agg/topo include"
    " pmpi/calls.h src/codec src/cuda src/net src/net/mux src/net/ucx",
    "team": "agg/client agg/core agg/owner agg/proto include src/net/ucx",
    "tools/common": "",
    "tools/aggd": "agg/daemon tools/common",
    "tools/bench": "tools/common",
    "tools/codec_bench": "agg/coll agg/mem src/codec tools/common",
    "tools/cuda_bench": "src/cuda",
    "tools/planner": "agg/proto agg/topo",
    "tools/probe": "include tools/common",
    "tools/reference": "",
    "tools/winnow": "agg/control src/codec src/net/shm src/net/ucx tools/common tools/planner",
}

# The directories and files that may see other projects' headers, directly or through ours.
FOREIGN = {
    # The API takes a communicator, and the two tools are MPI programs.
    r"mpi(-ext)?\.h": "pmpi include/winnow.h tools/bench tools/probe",
    r"uc[mpst]/.*": "src/net/ucx",
    r"cuda.*\.h": "src/cuda",
    r"infiniband/.*": "tools/winnow/doctor/verbs.c",
    r"sodium.*": "agg/control/auth.c",
    r"ini\.h": "src/base/inifile.c src/base/inih.c src/base/inih.h",
}

# None of these declares any I/O. The clock is in base/util.h.
CODEC_HEADERS = r"(std(bool|def|int)|string|time|fenv|cpuid|\w+intrin|arm_neon)\.h"

REDUCTIONS = "Allreduce Iallreduce Reduce Reduce_scatter Reduce_scatter_block"
C_NAMES = (
    f"{REDUCTIONS} {REDUCTIONS.replace(' ', '_c ')}_c Finalize Init Init_thread Op_create Op_free"
)
FORTRAN_NAMES = f"{REDUCTIONS.lower()} finalize init init_thread"
SHIM_EXPORTS = {
    *(f"winnow_{name}" for name in ("allreduce", "counter", "sparsify", "version")),
    *(f"MPI_{name}" for name in C_NAMES.split()),
    *(f"MPI_{name.upper()}" for name in FORTRAN_NAMES.split()),
    *(f"mpi_{name}{end}" for name in FORTRAN_NAMES.split() for end in ("", "_", "__", "_f08_")),
}

# The C library's parts, and a sanitizer's. UCX, Jansson, inih and libsodium are opened at need.
RUNTIME = r"ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|(a|t|ub)san)\..*"
WINNOW_THEN_MPI = r"libwinnow\.so\.0 libmpi\S+( \S+)*"
LINKS = {
    "bin/winnow": "",
    "bin/winnow-aggd": "",
    "bin/winnow-codec-bench": "",
    "bin/winnow-bench": WINNOW_THEN_MPI,
    "bin/winnow-probe": WINNOW_THEN_MPI,
    "lib/libwinnow.so": "",
    "lib/libwinnow-team.so": "",
    "lib/winnow/engine-abi.so": "",
    "lib/winnow/engine-mpich.so": "",
    "lib/winnow/engine-openmpi.so": "",
    "lib/winnow/cuda.so": r"libcuda\.so\.1",
}

NOT_FOR_A_GUEST = {"exit", "_exit", "_Exit", "setenv", "putenv", "unsetenv", "signal", "chdir"}


@functools.cache
def sources():
    """The text of each of the product's files, by its path in the tree."""
    return {
        str(path.relative_to(SOURCE)): path.read_text()
        for top in ("agg", "include", "pmpi", "src", "team", "tools")
        for path in (SOURCE / top).rglob("*")
        if path.suffix in (".c", ".h", ".cu", ".cuh")
    }


def directory_of(file):
    """The phases are written against the core, and count as part of it."""
    file = file.replace("agg/coll/phase/", "agg/core/")
    directories = [directory for directory in DIRECTORIES if Path(file).is_relative_to(directory)]
    assert directories, (
        f"{file} is in no known directory: add one to DIRECTORIES and to docs/internals.md"
    )
    return max(directories, key=len)


@functools.cache
def includes(file):
    """Our own headers come as their paths in the tree, and others as they are named."""
    text = sources().get(file, "")
    found = re.findall(r'^\s*#\s*(?:include|define WN_ISA_HEADER)\s*([<"])(.+?)[>"]', text, re.M)
    roots = {"<": ("src", "include"), '"': ("src", "include", Path(file).parent)}
    return {
        next((path for root in roots[mark] if (path := f"{root}/{name}") in sources()), name)
        for mark, name in found
    }


@functools.cache
def reach(file):
    """All that `file` includes, at any depth. A cycle of headers overflows the stack."""
    return includes(file).union(*map(reach, includes(file)))


def output_of(*command):
    return subprocess.check_output(command, text=True)


def symbols(library, kind):
    listing = output_of("nm", "--dynamic", f"--{kind}-only", "--just-symbols", library)
    return {name.partition("@")[0] for name in listing.split()}


def exports(library):
    """Sanitizers and some linkers add names of their own, which start with an underscore."""
    return {name for name in symbols(library, "defined") if not name.startswith("_")}


def modules(mpi):
    """The marker is an empty library, with nothing to check."""
    return sorted(
        set((mpi.prefix / "lib" / "winnow").glob("*.so")) - {mpi.prefix / "lib/winnow/marker.so"}
    )


def test_directories_form_no_cycle():
    order = list(DIRECTORIES)
    for directory, allowed in DIRECTORIES.items():
        assert set(allowed.split()) <= set(order[: order.index(directory)]), directory


def test_modules_form_no_cycle():
    """A module is x.c with x.h."""
    uses = defaultdict(set)
    for file in sources():
        module = Path(file).with_suffix("")
        headers = includes(file) & sources().keys()
        uses[module] |= {Path(header).with_suffix("") for header in headers} - {module}
    assert len(uses) > 0
    graphlib.TopologicalSorter(uses).prepare()


def test_includes_point_one_way():
    wrong = [
        f"{file} includes {header}"
        for file in sources()
        for header in includes(file) & sources().keys()
        if directory_of(header)
        not in (directory_of(file), "src/base", *DIRECTORIES[directory_of(file)].split())
    ]
    assert wrong == []


@pytest.mark.parametrize(("header", "places"), FOREIGN.items(), ids=list(FOREIGN))
def test_foreign_headers_stay_in_their_directories(header, places):
    users = {file for file in sources() if any(re.fullmatch(header, h) for h in reach(file))}
    found = {file if file in places.split() else directory_of(file) for file in users}
    assert found == set(places.split()), sorted(users)


def test_the_codec_can_do_no_io():
    seen = {
        header for file in sources() if directory_of(file) == "src/codec" for header in reach(file)
    }
    outside = {header for header in seen if not header.startswith("src/codec/")}
    assert {h for h in outside if not re.fullmatch(CODEC_HEADERS, h)} == {"src/base/util.h"}


def test_each_header_opens_with_a_comment():
    headers = [file for file in sources() if file.endswith("h")]
    assert headers
    assert [file for file in headers if not sources()[file].startswith("/* ")] == []


def test_a_type_has_one_home():
    """Each instruction set has its own version of the same few types."""
    homes = defaultdict(set)
    for file, text in sources().items():
        for name in re.findall(r"^(?:}|typedef .*) (wn_\w+_t);", text, re.M):
            homes[name].add(re.sub(r"/isa/.*", "/isa", file))
    assert homes["wn_status_t"] == {"src/base/status.h"}
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}


def test_the_shim_exports_mpi_names_and_the_api(mpi):
    assert exports(mpi.library) == SHIM_EXPORTS


def test_the_team_library_exports_its_header(openmpi):
    headers = "".join(sources()[f"include/winnow_{name}.h"] for name in ("team", "types"))
    declared = set(re.findall(r"^(?!typedef)\w.*\b(winnow_\w+)\(", headers, re.M))
    assert exports(openmpi.prefix / "lib/libwinnow-team.so") == declared


def test_a_module_exports_one_name(mpi):
    found = {module.name: exports(module) for module in modules(mpi)}
    expected = {f"engine-{mpi.family}.so": {"winnow_engine_attach"}}
    if mpi.build.defines("HAVE_CUDA"):
        expected["cuda.so"] = {"winnow_cuda_module"}
    assert {name: found.get(name) for name in expected} == expected


def test_the_library_cannot_exit_or_change_the_environment(mpi):
    for library in (*(mpi.prefix / "lib").glob("*.so"), *modules(mpi)):
        imported = symbols(library, "undefined")
        assert "free" in imported
        assert imported & NOT_FOR_A_GUEST == set(), library


def test_each_binary_links_only_what_it_must(mpi):
    for binary in (*mpi.prefix.glob("bin/*"), *mpi.prefix.glob("lib/*.so"), *modules(mpi)):
        needed = re.findall(r"NEEDED.*\[(.*)\]", output_of("readelf", "--dynamic", binary))
        others = " ".join(name for name in needed if not re.fullmatch(RUNTIME, name))
        name = re.sub(r"\.(openmpi|mpich|abi)$", "", str(binary.relative_to(mpi.prefix)))
        assert "libc.so.6" in needed
        assert re.fullmatch(LINKS[name], others), (binary, others)
