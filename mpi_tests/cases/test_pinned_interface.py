"""What users of release 0.1.0 rely on: files, symbols, settings, flags, fields and APIs.

A later release may add to any of these, but must not remove or change them.
"""

import json
import re
import subprocess
import sys

import pytest
from aggregator import Aggregator
from checks import UNCODED, reasons
from command import call, environment
from pins import EXPECTED, PINNED, pinned_program

FLAG = ["0", "1", "no", "yes", "off", "on", "false", "TRUE"]
SIZE = ["0", "4096", "8K", "16k", "3M", "2G"]
SECONDS = ["0", "1", "2147483647"]
CORES = ["auto", "0", "0-1", "-1", "1,0,-1"]

# Release 0.1.0 accepts each of these values.
VALUES = {
    "DISABLE": FLAG,
    "MODE": ["offload", "observe", "OBSERVE"],
    "MIN_BYTES": ["auto", *SIZE],
    "FALLBACK": ["warn", "silent", "error"],
    "LOSSLESS": ["0", "auto", "1"],
    "THRESHOLD": ["0", "0.5", "1e-6", "100"],
    "HOROVOD_FP16": FLAG,
    "CUDA_IPC": FLAG,
    "GPUDIRECT": ["auto", "0", "1"],
    "STALL_WARNING": SECONDS,
    "TIMEOUT": SECONDS,
    "INIT_TIMEOUT": SECONDS,
    "KERNELS": ["auto", "avx512", "avx2", "neon", "portable"],
    "THREADS": ["0", "1", "64"],
    "CORES": CORES,
    "PLAN": ["plan.json"],
    "AGGREGATORS": [
        "127.0.0.1:1",
        "localhost:65535,[::1]:7400",
        ",".join(f"127.0.0.1:{7400 + index}" for index in range(16)),
    ],
    "TOKEN_FILE": ["token"],
    "AGGREGATOR_TIMEOUT": SECONDS[1:],
    "AGGREGATOR_CORES": CORES,
    "AGGREGATOR_WINDOW": ["8192", "8K", "4M"],
    "JOB_NAME": ["run #7", "n" * 63],
    "JOB_WORK": SIZE,
    "IB_DEVICE": ["auto", "mlx5_0"],
    "IB_PORT": ["auto", "1", "255"],
    "IB_GID_INDEX": ["auto", "0", "255"],
    "IB_SL": ["auto", "0", "15"],
    "REPORT": [*FLAG, "report.json"],
    "TRACE": ["0", "off", "trace-%r.json"],
    "LOG": ["error", "warn", "info", "debug"],
    "HELP": FLAG,
}

# Each tool's flags, with values that release 0.1.0 accepts.
COMMAND_LINES = {
    "winnow run": "--set LOG=info --report --report=r.json --aggregators 1 --token-dir . --trials 2"
    " --log-dir . --seed 7 --dry-run",
    "winnow compare": "--set LOG=info",
    "winnow status": "--token-file token --format table --format json --format=prometheus --json",
    "winnow plan": "--sketch s.json --hybrid --dot p.dot -o p.json --output p.json",
    "winnow-aggd": "--listen 127.0.0.1:0 --token-file token --memory 1G --threads 2 --policy fair"
    " --policy fifo --policy pack --policy=srtf",
    "winnow-bench": "-m 64K --message-size 8:1M -i 3 --iterations 3 -x 0 --warmup 1 -T all"
    " --type mpi_char,mpi_short,mpi_int,mpi_long,mpi_float,mpi_double -c --validation -l --in-place"
    " -d none --accelerator none --density 0.01,1 --run-length 1,64 --seed 7 -q --quiet"
    " --overlap random,all,none,skewed --format table --format csv --format=json",
    "winnow-codec-bench": "--size 32K --iterations 1 --kernels portable --density 1%,0.5"
    " --run-length 1,256 --threads 0,1 --format table --format=csv",
    "winnow-probe": "-o t.json --output t.json -r 0 --race=0.5 -q --quiet",
}

# These flags end the tool at once, so each needs a command line of its own.
QUESTIONS = {
    "winnow": "--help --version",
    "winnow-aggd": "-h --help --version",
    "winnow-bench": "-h --help -v --version",
    "winnow-codec-bench": "-h --help --version",
    "winnow-probe": "-h --help -V --version",
}


def output_of(*command):
    return subprocess.check_output(command, text=True, timeout=60)


def settings(mpi, **env):
    """The name, value and source of each setting, as `winnow info` lists them."""
    return re.findall(r"^WINNOW_(\w+) +(.*?) +(\S+)$", call(mpi, "info", **env).stdout, re.M)


def flags_in(text):
    return set(re.findall(r"(?<![\w-])(?:--[a-z][a-z-]*|-[a-zA-Z]\b)", text))


def run_tool(mpi, tool, *arguments):
    """Returns the tool's exit status and all its output."""
    program, *subcommand = tool.split()
    command = [mpi.prefix / "bin" / program, *subcommand, *arguments]
    if program in ("winnow-bench", "winnow-probe"):
        job = mpi.run(*command, ranks=1, preload=False, check=False)
    else:
        options = {"cwd": mpi.scratch, "env": environment(), "timeout": 60}
        job = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    return job.returncode, job.stdout + job.stderr


def fields(value, path=""):
    """Yields the path and JSON type of each field in `value`."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from fields(member, f"{path}.{key}")
    elif isinstance(value, list):
        for member in value:
            yield from fields(member, f"{path}[]")
    else:
        kinds = {bool: "boolean", int: "number", float: "number", str: "string"}
        yield f"{path} {kinds.get(type(value), 'null')}"


def make_plan(mpi, topology, *options):
    assert call(mpi, "plan", topology, *options, "-o", "plan.json").stderr == ""
    return (mpi.scratch / "plan.json").read_text()


def test_the_exported_symbols_and_the_library_name(mpi, pins):
    names = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", mpi.library).split()
    pins.assert_none_removed("symbols.txt", [name.partition("@")[0] for name in names])
    assert "soname: [libwinnow.so.0]" in output_of("readelf", "--dynamic", mpi.library)


def test_the_settings_and_their_defaults(openmpi, pins):
    pins.assert_none_removed("defaults.txt", [f"{n}={value}" for n, value, _ in settings(openmpi)])


def test_the_settings_accept_the_same_values(openmpi):
    pinned = re.findall(r"^\w+", (EXPECTED / "defaults.txt").read_text(), re.M)
    assert set(pinned) == {"CONFIG", *VALUES}
    for index in range(max(map(len, VALUES.values()))):
        given = {name: values[index % len(values)] for name, values in VALUES.items()}
        read = settings(openmpi, **{f"WINNOW_{name}": value for name, value in given.items()})
        assert {name: value for name, value, _ in read if name in given} == given


@pytest.mark.parametrize("name", ["winnow.ini", "omnireduce.cfg"])
@pytest.mark.parametrize("from_windows", [False, True], ids=["plain", "bom-crlf"])
def test_a_settings_file_gives_the_same_values(openmpi, pins, name, from_windows):
    data = (PINNED / name).read_bytes()
    if from_windows:
        data = b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")
    (openmpi.scratch / name).write_bytes(data)
    read = [row for row in settings(openmpi, WINNOW_CONFIG=name) if row[2].startswith(name)]
    lines = sorted(f"{setting}={value} from {source}\n" for setting, value, source in read)
    pins.assert_same_lines(f"{name}.txt", "".join(lines))


@pytest.mark.parametrize("tool", COMMAND_LINES)
def test_a_tool_takes_the_same_flags(openmpi, pins, tool):
    program, *subcommand = tool.split()
    usage = call(openmpi, *subcommand, "--help", program=program).stdout
    name = f"flags-{tool.replace(' ', '-')}.txt"
    pins.assert_none_removed(name, flags_in(usage))
    tried = flags_in(f"{COMMAND_LINES[tool]} {QUESTIONS[program]}")
    assert set((EXPECTED / name).read_text().split()) <= tried

    # A tool names the first word that it rejects, so it has accepted all the flags before that.
    status, output = run_tool(openmpi, tool, *COMMAND_LINES[tool].split(), "--no-such-flag")
    assert status == 2, output
    assert "--no-such-flag" in output


@pytest.mark.parametrize("tool", QUESTIONS)
def test_a_tool_gives_its_help_and_version(openmpi, tool):
    for flag in QUESTIONS[tool].split():
        status, output = run_tool(openmpi, tool, flag)
        assert status == 0, output
        assert ("usage" in output.lower()) == (flag in ("-h", "--help")), output
        assert tool in output


def test_the_subcommands(openmpi, pins):
    listed = re.findall(r"^  (\w+)  ", call(openmpi, "--help").stdout, re.M)
    pins.assert_none_removed("subcommands.txt", listed)


def test_the_planner_reads_the_same_topology_and_sketch(openmpi, pins):
    """A plan holds predicted times, which depend on the rates and latencies that were read."""
    topology = PINNED / "topology.json"
    sketched = make_plan(openmpi, topology, "--sketch", PINNED / "sketch.json")
    pins.assert_same_json("plan.json", sketched)
    pins.assert_same_json("hybrid-plan.json", make_plan(openmpi, topology, "--hybrid"))


def test_the_planner_reads_what_the_probe_wrote(openmpi, pins):
    topology = EXPECTED / "probed-topology.json"
    if pins.record:
        probe = [openmpi.prefix / "bin" / "winnow-probe", "--race=0.5", "-o", topology]
        openmpi.run(*probe, ranks=4, hosts="aabc", preload=False)
    pins.assert_same_json("probed-plan.json", make_plan(openmpi, topology))


@pytest.mark.parametrize("plan", ["plan", "hybrid-plan"])
def test_a_job_follows_the_same_weights_and_hybrid_rule(openmpi, pins, plan):
    """The weights decide how much rank 0 sends. test_pinned_sums.py checks the plan's tree."""
    env = UNCODED | {"WINNOW_PLAN": EXPECTED / f"{plan}.json"}
    job = openmpi.run(pinned_program(openmpi, "digests"), "repeat", ranks=4, hosts="abcd", env=env)
    assert job.messages == [], str(job)
    found = {
        "offloaded": job.report["calls_offloaded"],
        "passed_as_dense": reasons(job).get("dense", 0),
        "buffers_sent": round(job.report["bytes_sent"] / job.report["bytes_reduced"], 2),
    }
    pinned = json.loads(pins.text(f"{plan}-job.json", json.dumps(found) + "\n"))
    assert found == pytest.approx(pinned, abs=0.05), str(job)


def test_the_fields_of_the_report(openmpi, pins):
    job = openmpi.run(pinned_program(openmpi, "digests"), "repeat")
    pins.assert_none_removed("report-fields.txt", set(fields(job.report)))


def test_the_fields_of_a_daemons_status(openmpi, pins):
    with Aggregator(openmpi) as daemon:
        pins.assert_none_removed("status-fields.txt", set(fields(daemon.status())))


def test_the_fields_of_the_benchmark(openmpi, pins):
    flags = ["-m", "64K", "-i", "1", "--density", "0.1", "--format", "json"]
    job = openmpi.run(openmpi.prefix / "bin" / "winnow-bench", *flags, preload=False)
    pins.assert_none_removed("bench-fields.txt", set(fields(json.loads(job.stdout))))


def test_a_c_program_built_for_the_release(mpi, pins):
    job = mpi.run(pinned_program(mpi, "api_user"), env={"LD_PRELOAD": None})
    pins.assert_same_lines("api_user.c.txt", job.stdout)


def test_the_header_keeps_the_releases_names_and_values(openmpi):
    """The same program compiles against the installed header, and each constant is unchanged."""
    constants = re.findall(r"(WINNOW_\w+) +[=(] ?(-?\d+)", (PINNED / "winnow.h").read_text())
    assert len(constants) == 21
    source = (
        (PINNED / "api_user.c").read_text().replace('"mpi_tests/pinned/winnow.h"', "<winnow.h>")
    )
    source += "".join(f'_Static_assert({name} == {value}, "");\n' for name, value in constants)
    command = [openmpi.build.variable("MPICC"), f"-I{openmpi.prefix}/include", "-Wall", "-Werror"]
    command += ["-fsyntax-only", "-x", "c", "-"]
    subprocess.run(command, input=source, text=True, check=True, timeout=60)


@pytest.mark.needs_ucx
def test_a_python_program_written_for_the_release(openmpi, pins):
    # The package comes from the sources that the build was made of.
    sources = openmpi.build.variable("abs_top_srcdir")
    env = {
        "LD_PRELOAD": None,
        "LIBWINNOW_PATH": openmpi.library,
        "MPI4PY_MPIABI": "openmpi",
        "PYTHONPATH": f"{sources}/python",
    }
    job = openmpi.run(sys.executable, "-B", PINNED / "api_user.py", env=env)
    pins.assert_same_lines("api_user.py.txt", job.stdout)
