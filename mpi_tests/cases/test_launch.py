"""`winnow run` gets Winnow into every rank and keeps the user's preload, or says that it cannot."""

import json
import subprocess

import pytest
from command import call, environment, mock
from launcher import SOURCE, require

OWN = "libm.so.6"


def preloads(mpi, *command, **env):
    return call(mpi, "run", "--", *command, **env).stdout.split()


@pytest.mark.parametrize("where", ["before", "after"])
def test_a_preload_that_env_sets_is_kept(mpi, where):
    env = ["env", "-u", "UNUSED", "A=1", f"LD_PRELOAD={OWN}"]
    launcher = [*mpi._mpirun(), "-n", "1"]
    line = [*env, *launcher] if where == "before" else [*launcher, *env]
    assert preloads(mpi, *line, "printenv", "LD_PRELOAD") == [f"{OWN}:{mpi.library}"]


@pytest.mark.parametrize(
    ("flags", "env"),
    [
        (f"--mca mca_base_env_list LD_PRELOAD={OWN};A=1", {}),
        (f"--mca mca_base_env_list A=1,LD_PRELOAD={OWN} --mca mca_base_env_list_delimiter ,", {}),
        ("", {"OMPI_MCA_mca_base_env_list": f"A=1;LD_PRELOAD={OWN}"}),
        ("", {"OMPI_MCA_mca_base_env_list": "A=1;LD_PRELOAD", "LD_PRELOAD": OWN}),
    ],
)
def test_a_preload_in_an_env_list_is_kept(openmpi, flags, env):
    line = [*openmpi._mpirun(), *flags.split(), "-n", "1", "printenv", "A", "LD_PRELOAD"]
    assert preloads(openmpi, *line, **env) == ["1", f"{OWN}:{openmpi.library}"]


@pytest.mark.parametrize("start", ["mpirun.openmpi --app apps", "./job.sh", "env A=2 ./job.sh"])
def test_other_hosts_get_the_preload_from_a_file_or_a_script(openmpi, start):
    """The emulated hosts' ssh hands on the environment, which a real one does not."""
    lab = require([str(SOURCE / "scripts" / "netlab"), "2", "none"])
    application = "-np 2 -x B=1 printenv LD_PRELOAD WINNOW_LOG"
    (openmpi.scratch / "apps").write_text(f"{application}\n")
    mock(openmpi, "job.sh", f"mpirun.openmpi {application}")
    ssh = mock(openmpi, "agent", 'unset LD_PRELOAD WINNOW_LOG; exec $NETLAB_SSH "$@"')
    winnow = [openmpi.prefix / "bin/winnow", "run", "--set", "LOG=error", "--"]
    output = subprocess.check_output(
        [*lab, "env", f"OMPI_MCA_plm_rsh_agent={ssh}", *winnow, *start.split()],
        cwd=openmpi.scratch,
        env=environment(LD_PRELOAD=OWN),
        text=True,
        timeout=60,
    )
    assert sorted(output.split()) == sorted([f"{OWN}:{openmpi.library}", "error"] * 2)


@pytest.mark.parametrize("start", ["mpirun.openmpi --app", "srun --multi-prog"])
def test_a_file_that_replaces_the_preload_is_refused(openmpi, start):
    (openmpi.scratch / "apps").write_text("# LD_PRELOAD\n-np 1 env LD_PRELOAD=x.so program\n")
    job = call(openmpi, "run", "--", *start.split(), "apps", status=2)
    assert "apps:2 sets LD_PRELOAD" in job.stderr


def test_a_script_that_replaces_the_preload_gets_a_warning(openmpi):
    line = ["run", "--dry-run", "--", "srun", "sh", "-c"]
    assert "may run without Winnow" in call(openmpi, *line, "LD_PRELOAD=x.so a").stderr
    assert call(openmpi, *line, "LD_PRELOAD=x.so:$LD_PRELOAD a").stderr == ""


@pytest.mark.parametrize("own", ["", OWN])
def test_the_preload_that_srun_has_is_extended(openmpi, own):
    srun = mock(openmpi, "srun", 'echo "$LD_PRELOAD"')
    assert preloads(openmpi, srun, "x", LD_PRELOAD=own) == [f"{own}:{openmpi.library}".lstrip(":")]


def test_sruns_own_export_variable_wins(openmpi):
    srun = mock(openmpi, "srun", 'echo "$@"')
    words = preloads(openmpi, srun, "x", ":", "y", SRUN_EXPORT_ENV="A", SLURM_EXPORT_ENV="B")
    assert words == [f"--export=A,LD_PRELOAD={openmpi.library}", "x", ":", "y"]


def test_a_script_gets_slurms_lists_extended(openmpi):
    names = ["SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"]
    values = preloads(openmpi, "printenv", *names, SLURM_EXPORT_ENV="NONE", SRUN_EXPORT_ENV="A")
    assert values == ["LD_PRELOAD", "A,LD_PRELOAD"]


def test_intels_launcher_is_taken_for_hydra(openmpi):
    script = '[ "$1" = --version ] && echo "Intel(R) MPI Library for Linux" || echo "$@"'
    words = preloads(openmpi, mock(openmpi, "mpirun", script), "x")
    assert words == ["-genv", "LD_PRELOAD", str(openmpi.library), "x"]


def test_a_report_that_no_rank_makes_is_noticed(mpi):
    line = ["run", "--report=out.json", "--", *mpi._mpirun(), "-n", "2"]
    lost = call(mpi, *line, "sh", "-c", 'unset LD_PRELOAD; exec "$0"', mpi.program("latency"))
    assert "no rank has started Winnow" in lost.stderr
    assert "no rank has" not in call(mpi, *line, "false", status=1).stderr
    assert call(mpi, *line, mpi.program("latency")).stderr == ""
    assert json.loads((mpi.scratch / "out.json").read_text())["calls_offloaded"] > 0
    assert [path.name for path in mpi.scratch.iterdir()] == ["out.json"]


def test_a_program_with_address_sanitizer_starts(openmpi):
    (openmpi.scratch / "main.c").write_text("int main(void) { return 7; }\n")
    subprocess.run(["gcc", "-fsanitize=address", "main.c"], cwd=openmpi.scratch, check=True)
    assert call(openmpi, "run", "--", "./a.out", status=7).stderr == ""


def test_a_script_with_a_launchers_name_runs_once(openmpi):
    script = mock(openmpi, "mpirun_job.sh", 'echo "$@" >>runs')
    call(openmpi, "run", "--", script, "a")
    assert (openmpi.scratch / "runs").read_text() == "a\n"


def test_a_program_may_be_told_its_launcher(openmpi):
    script = mock(openmpi, "driver", 'echo "$@" "$LD_PRELOAD"')
    words = preloads(openmpi, script, "--launcher", "srun", "x")
    assert words == ["--launcher", "srun", "x", str(openmpi.library)]


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        (["env", "-iv", "x"], 2, "'env' would take LD_PRELOAD"),
        (["env", "-S", "LD_PRELOAD=y.so x"], 2, "'env' would take LD_PRELOAD"),
        (["--multi-prog", "-n1", "apps"], 2, "apps:1 sets LD_PRELOAD"),
        (["x", "--mode", "env", "-i", "input"], 0, "may run without Winnow"),
        (["bash", "-ec", "LD_PRELOAD=y.so x"], 0, "may run without Winnow"),
    ],
)
def test_what_would_lose_the_preload_is_named(openmpi, words, status, text):
    (openmpi.scratch / "apps").write_text("0 env -i x\n")
    assert text in call(openmpi, "run", "--dry-run", "--", "srun", *words, status=status).stderr
