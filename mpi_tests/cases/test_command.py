"""The winnow command, and winnow-codec-bench. srun and horovodrun are mocks."""

import csv
import json
import re
import shlex
import shutil
import signal
import subprocess

import pytest
from command import call, environment, mock
from launcher import SOURCE

HEADING = "# Size       Avg Latency(us)   Min Latency(us)   Max Latency(us)  Iterations  Validation"
SHOW = ["sh", "-c", 'echo "$LD_PRELOAD|$WINNOW_CORES|$WINNOW_LOG|$0"', "a 'b' $c *"]


def mock_osu(mpi, plain, winnow):
    """A mock srun that runs one of two scripts, depending on whether it is given --export."""
    return mock(mpi, "srun", f'case "$1" in --export=*) {winnow};; *) {plain};; esac')


def table(*rows):
    return "printf '%s\\n' " + shlex.join([HEADING, *rows])


def rows_of(job):
    return [line.split() for line in job.stdout.splitlines() if not line.startswith("#")]


def test_help_and_version(openmpi):
    version = openmpi.build.variable("PACKAGE_VERSION")
    assert call(openmpi, "--version").stdout == f"winnow {version}\n"
    for command in ("run", "compare", "info"):
        assert f"  {command} " in call(openmpi, "--help").stdout
        assert call(openmpi, command, "--help").stdout.startswith(f"usage: winnow {command}")


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("", 2, "usage"),
        ("walk", 2, "'walk'"),
        ("info all", 2, "all"),
        ("run --", 2, "no command"),
        ("run -np 2 srun", 2, "-np"),
        ("run --set", 2, "--set needs a value"),
        ("run --set THREADS -- srun", 2, "NAME=VALUE"),
        ("run --set THREAD=1 -- srun", 2, "did you mean WINNOW_THREADS"),
        ("run --set MIN_BYTES=12Q -- srun", 2, "WINNOW_MIN_BYTES=12Q"),
        ("run -- srun env -i program", 2, "'env' would take LD_PRELOAD"),
        ("run -- srun env -u LD_PRELOAD program", 2, "'env' would take LD_PRELOAD"),
        ("run -- ./horovodrun --gloo", 2, "--mpi"),
        ("run -- ./srun", 127, "cannot run ./srun"),
        ("run -- ./mpirun", 127, "cannot run ./mpirun"),
        ("compare --dry-run -- srun", 2, "--dry-run"),
        ("compare -- mpirun -x LD_PRELOAD=libwinnow.so x", 2, "both runs"),
    ],
)
def test_mistakes_are_named(openmpi, arguments, status, cause):
    assert cause in call(openmpi, *arguments.split(), status=status).stderr


def test_info(mpi):
    lines = call(mpi, "info", WINNOW_THREADS="3").stdout.splitlines()
    fields = {line.split()[0]: line.split()[1:] for line in lines if line}
    assert fields["library:"] == [str(mpi.library)]
    assert mpi.family in fields["engines:"]
    assert fields["kernels:"][-1] == "portable"
    assert re.fullmatch(r"[\d.]+", fields["ucx:"][0])
    assert fields["WINNOW_THREADS"] == ["3", "environment"]
    assert fields["WINNOW_LOG"] == ["warn", "default"]
    assert "WINNOW_LOG=loud" in call(mpi, "info", status=1, WINNOW_LOG="loud").stderr


def test_moved_installation_finds_its_own_library(openmpi):
    openmpi.prefix = shutil.copytree(openmpi.prefix, openmpi.scratch / "moved", symlinks=True)
    assert f"={openmpi.prefix}/lib/" in call(openmpi, "run", "--dry-run", "srun", "x").stdout


def test_run_reaches_every_context_under_an_ambiguous_name(mpi):
    real, *flags = mpi._mpirun()
    mpirun = mock(mpi, "mpirun", f'echo "$LD_PRELOAD" >own; exec {real} "$@"')
    line = ["env", mpirun, *flags, "-n", "1", *SHOW, ":", "-n", "1", *SHOW]
    job = call(mpi, "run", "--set", "CORES=0,1", *line, WINNOW_LOG="info", LD_PRELOAD="libm.so.6")
    assert job.stdout.splitlines() == [f"libm.so.6:{mpi.library}|0,1|info|{SHOW[-1]}"] * 2
    assert (mpi.scratch / "own").read_text() == "libm.so.6\n"


def test_run_keeps_a_preload_on_the_command_line(mpi):
    own = {"openmpi": "-x LD_PRELOAD=libm.so.6", "mpich": "-genv LD_PRELOAD libm.so.6"}[mpi.family]
    job = call(mpi, "run", "--", *mpi._mpirun(), *own.split(), "-n", "1", *SHOW)
    assert job.stdout.startswith(f"libm.so.6:{mpi.library}|")


@pytest.mark.parametrize(
    ("flags", "env"),
    [
        (["--mca", "mca_base_env_list", "A=1"], {}),
        ([], {"OMPI_MCA_mca_base_env_list": "A=1"}),
    ],
)
def test_run_extends_an_env_list(openmpi, flags, env):
    line = [*openmpi._mpirun(), *flags, "-n", "1", "printenv", "A", "LD_PRELOAD"]
    assert call(openmpi, "run", *line, **env).stdout.split() == ["1", str(openmpi.library)]


def test_run_offloads_and_reports(mpi):
    options = ["--set", "WINNOW_MIN_BYTES=0", "--report=out.json"]
    call(mpi, "run", *options, "--", *mpi._mpirun(), "-n", "2", mpi.program("latency"))
    assert json.loads((mpi.scratch / "out.json").read_text())["calls_offloaded"] == 18


@pytest.mark.parametrize(
    ("flags", "export"),
    [
        ([], "ALL,LD_PRELOAD="),
        (["--export=NONE"], "LD_PRELOAD="),
        (["--export", "A=1,LD_PRELOAD=x.so,B"], "A=1,B,LD_PRELOAD=x.so:"),
    ],
)
def test_srun_gets_an_export(openmpi, flags, export):
    srun = mock(openmpi, "srun", 'printf "%s\\n" "$@" "$WINNOW_CORES|$LD_PRELOAD"')
    job = call(openmpi, "run", "--set", "CORES=0,1", "--", srun, *flags, "a b")
    expected = [f"--export={export}{openmpi.library},WINNOW_CORES", "a b", "0,1|"]
    assert job.stdout.splitlines()[-3:] == expected


LOOKALIKES = (
    "--export=A --export B -x LD_PRELOAD=a.so -x LD_PRELOAD -genv LD_PRELOAD b.so"
    " --mca mca_base_env_list C --gloo"
)


@pytest.mark.parametrize(
    "start",
    [
        "srun",
        "srun -n 2 -N4 -J name --mpi pmix --time=5",
        "srun -n2 --pty",
        "srun -ln 2 -lK",
        "srun -K1",
        "srun --new-switch --",
        "srun -n1 first : -n1",
        "srun --container-writable",
        "mpirun.openmpi -np 2 --mca btl self --oversubscribe",
        "mpirun.mpich -genv A 1 -env B=2",
        "mpirun.mpich -n 2 -l",
        "horovodrun -np 2 --verbose",
        "horovodrun -np 2 python : -v",
    ],
)
def test_the_programs_arguments_are_its_own(openmpi, start):
    printed = call(openmpi, "run", "--dry-run", *f"{start} program {LOOKALIKES}".split()).stdout
    launchers_part, programs_part = printed.split(" program ")
    assert programs_part.split() == LOOKALIKES.split()
    assert str(openmpi.library) in launchers_part


@pytest.mark.parametrize(
    "start",
    [
        "srun -ln 2 --new-option 1 --new-switch --export=LD_PRELOAD=a.so",
        "srun first : -J name --export LD_PRELOAD=a.so",
        "mpirun.openmpi --new-switch --mca a b -n 1 first : -q -x LD_PRELOAD=a.so",
        "mpirun.mpich -genv A=1 -genv B -2 -env LD_PRELOAD a.so",
    ],
)
def test_a_preload_is_found_among_other_options(openmpi, start):
    printed = call(openmpi, "run", "--dry-run", *start.split(), "program").stdout
    assert f"a.so:{openmpi.library} program" in printed


def test_dry_run_prints_what_horovodrun_would_get(openmpi):
    line = ["--set", "LOG=info", "--", mock(openmpi, "horovodrun", 'touch ran; exec "$@"'), *SHOW]
    printed = call(openmpi, "run", "--dry-run", *line).stdout
    assert not (openmpi.scratch / "ran").exists()
    replayed = subprocess.check_output(
        ["sh", "-c", printed], cwd=openmpi.scratch, env=environment(), text=True
    )
    assert replayed == call(openmpi, "run", *line).stdout == f"{openmpi.library}||info|{SHOW[-1]}\n"


@pytest.mark.parametrize(("command", "status"), [("run", 7), ("compare", 128 + signal.SIGTERM)])
def test_signal_reaches_the_launcher(openmpi, command, status):
    script = "trap 'rm srun; exit 7' TERM; echo up >&2; for i in $(seq 300); do sleep 0.1; done"
    line = [openmpi.prefix / "bin/winnow", command, mock(openmpi, "srun", script)]
    with subprocess.Popen(
        line, cwd=openmpi.scratch, env=environment(), stderr=subprocess.PIPE, text=True
    ) as process:
        assert "up\n" in process.stderr
        process.terminate()
        assert process.wait(60) == status
    assert list(openmpi.scratch.iterdir()) == []


@pytest.mark.parametrize(
    ("command", "status"), [("run", -signal.SIGTERM), ("compare", 128 + signal.SIGTERM)]
)
def test_signal_before_the_launch_keeps_the_job_from_starting(openmpi, command, status):
    script = """trap '' TERM; [ "$1" = --version ] || exec touch ran
        echo 'mpirun (Open MPI) 4.1.4'; kill $PPID"""
    call(openmpi, command, mock(openmpi, "mpirun", script), "program", status=status)
    assert [path.name for path in openmpi.scratch.iterdir()] == ["mpirun"]


def test_compare_on_a_real_job(mpi):
    line = [*mpi._mpirun(), "-n", "2", mpi.program("latency")]
    job = call(mpi, "compare", "--set", "MIN_BYTES=2K", "--", *line)
    assert [(row[0], row[4]) for row in rows_of(job)] == [
        (size, "Pass") for size in ("1024", "2048", "4096") * 2
    ]
    assert re.findall(r"Datatype: (\w+)", job.stdout) == ["MPI_INT", "MPI_FLOAT"]
    assert "offloaded 12 of 18 calls" in job.stdout
    assert "dense" in job.stdout
    assert list(mpi.scratch.iterdir()) == []


def test_compare_reads_a_table_with_tags(mpi):
    tag = "--tag-output" if mpi.family == "openmpi" else "-prepend-rank"
    job = call(mpi, "compare", "--", *mpi._mpirun(), tag, "-n", "2", mpi.program("latency"))
    assert [row[0] for row in rows_of(job)] == ["1024", "2048", "4096"] * 2


def test_compare_times_any_program(mpi):
    job = call(mpi, "compare", "--runs", "2", "--", *mpi._mpirun(), "-n", "2", mpi.program("sizes"))
    assert re.findall(r"running (\w+) Winnow", job.stderr) == ["without"] + ["without", "with"] * 2
    for title in ("Wall time", "Time in sums"):
        assert re.search(rf"{title}( +[\d.]+ \([\d.]+ to [\d.]+\)){{2}}", job.stdout), job.stdout
    assert "offloaded 4 of 4 calls" in job.stdout
    assert "observe" not in job.stdout


def test_compare_points_to_observe_mode_if_nothing_is_offloaded(openmpi):
    line = [*openmpi._mpirun(), "-n", "2", openmpi.program("latency")]
    job = call(openmpi, "compare", "--set", "MIN_BYTES=1G", "--", *line)
    assert "offloaded 0 of 18 calls" in job.stdout
    assert "WINNOW_MODE=observe" in job.stdout


@pytest.mark.parametrize(
    ("seconds", "verdict"),
    [
        ("9 4 2 4.1 2.1", "1.98x faster"),
        ("9 2 4 2.1 4.1", "1.98x slower"),
        ("9 4 3 5 6", "is noise"),
    ],
)
def test_compare_says_when_a_difference_is_noise(openmpi, seconds, verdict):
    script = f"""echo >>runs; set -- {seconds}; shift $(($(wc -l <runs) - 1))
        echo '{{"calls_offloaded":1,"calls_passed":0,"seconds_in_sums":'$1'}}' >$WINNOW_REPORT"""
    job = call(openmpi, "compare", "--runs", "2", mock(openmpi, "job", script))
    assert re.search(rf"Time in sums .*{verdict}", job.stdout), job.stdout


def test_compare_takes_the_average_column_and_wants_a_report(openmpi):
    plain = table("4 6.00 1.00 9.00 100", "12 ranks said hello", "8 1.00 0.50 2.00 100")
    srun = mock_osu(openmpi, plain, table("4 2.00 1.00 3.00 100", "8 4.00 3.00 5.00 100"))
    job = call(openmpi, "compare", srun, "osu", status=1)
    assert rows_of(job) == [["4", "6.00", "2.00", "3.00"], ["8", "1.00", "4.00", "0.25"]]
    assert "no report" in job.stderr


@pytest.mark.parametrize(
    ("plain", "winnow", "status", "cause"),
    [
        ("exit 3", "true", 3, "failed without Winnow, with status 3"),
        ("echo 4 1.0", "true", 1, "no report"),
        (table("4 1.0"), "echo last words; exit 5", 5, "> last words"),
        (table("4 1.0 Pass"), table("4 1.0 Fail"), 1, "validation failed with Winnow, at 4 bytes"),
        (table("4 1.0", "8 1.0"), table("4 1.0"), 1, "no row for 8 bytes"),
    ],
    ids=["plain-fails", "no-report", "winnow-fails", "validation", "short-table"],
)
def test_compare_says_what_went_wrong(openmpi, plain, winnow, status, cause):
    srun = mock_osu(openmpi, plain, winnow)
    assert cause in call(openmpi, "compare", srun, "osu", status=status).stderr


@pytest.mark.parametrize(
    ("options", "passes"),
    [
        ([], [("scan", "0"), ("scan+pack", "0"), ("sum", "0"), ("unpack", "0")]),
        (["--threads=0,2"], [("scanner", "0"), ("scanner", "2")]),
    ],
)
def test_codec_bench(openmpi, options, passes):
    fixed = "--size=2M --iterations=1 --kernels=portable --density=1%,1 --run-length=7 --format=csv"
    job = call(openmpi, *fixed.split(), *options, program="winnow-codec-bench")
    rows = list(csv.DictReader(job.stdout.splitlines()))
    assert [(row["pass"], row["workers"]) for row in rows] == passes * 2
    assert {row["density"] for row in rows} == {"0.01", "1"}
    assert all(float(row["read_gb_s"]) > 0 for row in rows)


@pytest.mark.parametrize("option", ["--size 1K", "--density 2", "--kernels x", "--threads 1,"])
def test_codec_bench_names_a_bad_value(openmpi, option):
    name, value = option.split()
    job = call(openmpi, name, value, program="winnow-codec-bench", status=2)
    assert f"bad {name} '{value}'" in job.stderr


@pytest.mark.parametrize("sample", ["winnow.ini", "omnireduce.cfg"])
def test_info_gives_the_line_of_each_value_in_the_samples(openmpi, sample):
    path = SOURCE / "config" / sample
    lines = call(openmpi, "info", WINNOW_CONFIG=str(path), WINNOW_IB_PORT="2").stdout.splitlines()
    fields = {line.split()[0]: line.split()[1:] for line in lines if line}
    value, source = fields["WINNOW_IB_DEVICE"]
    number = int(source.removeprefix(f"{path}:"))
    assert path.read_text().splitlines()[number - 1].endswith(f"= {value}")
    assert fields["WINNOW_AGGREGATORS"][0] == "192.0.2.11:19875,192.0.2.12:19875"
    assert fields["WINNOW_IB_PORT"] == ["2", "environment"]


def test_run_forwards_a_file_so_that_it_resolves_elsewhere(openmpi):
    (openmpi.scratch / "a.ini").write_text("threads = 3\n")
    info = [openmpi.prefix / "bin/winnow", "info"]
    line = [*openmpi._mpirun(), "-n", "1", "-wdir", "/", *info]
    job = call(openmpi, "run", "--set", "CONFIG=a.ini", *line)
    assert re.search(rf"WINNOW_THREADS +3 +{openmpi.scratch}/a.ini:1", job.stdout)
