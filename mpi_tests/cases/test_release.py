"""What a release is made of: its tarball, manual pages, settings reference and modulefile."""

import re
import shutil
import subprocess
import tomllib

import pytest
from launcher import SOURCE, inherited_environment

TOOLS = ["winnow", "winnow-aggd", "winnow-bench", "winnow-codec-bench", "winnow-probe"]


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, timeout=120, **options)


def page(mpi, name):
    section = name.rpartition(".")[2]
    return (mpi.prefix / f"share/man/man{section}/{name}").read_text().replace("\\-", "-")


def test_the_tarball_holds_all_that_git_does(openmpi):
    if not (SOURCE / ".git").exists() or not shutil.which("git"):
        pytest.skip("this is no git checkout")
    directory = openmpi.scratch / "dist"
    output_of("make", "-sC", openmpi.build.directory, "distdir", f"distdir={directory}")
    tracked = output_of("git", "ls-files", cwd=SOURCE).splitlines()
    assert [file for file in tracked if not (directory / file).exists()] == []


def test_the_versions_agree(openmpi):
    version = openmpi.build.variable("PACKAGE_VERSION")
    wheel, alone = (
        tomllib.loads((SOURCE / place / "pyproject.toml").read_text())["project"]
        for place in (".", "python")
    )
    assert wheel["version"] == version
    assert wheel | {"dependencies": None} == alone | {"dependencies": None}
    assert (SOURCE / "debian/changelog").read_text().startswith(f"winnow ({version}) ")


@pytest.mark.parametrize("tool", TOOLS)
def test_a_tool_answers_outside_a_job_and_has_a_page(mpi, tool):
    assert {path.stem for path in (mpi.prefix / "bin").iterdir()} == set(TOOLS)
    # With these, either MPI fails to start.
    env = inherited_environment() | {"OMPI_MCA_pml": "absent", "UCX_TLS": "absent"}
    version = output_of(mpi.prefix / "bin" / tool, "--version", env=env)
    assert version == f"{tool} {mpi.build.variable('PACKAGE_VERSION')}\n"

    options = re.findall(r"--[\w-]+", output_of(mpi.prefix / "bin" / tool, "--help", env=env))
    assert "--version" in options
    assert [option for option in options if option not in page(mpi, f"{tool}.1")] == []


def test_the_commands_page_has_each_command(openmpi):
    commands = re.findall(r"^\.SS winnow (\w+)$", page(openmpi, "winnow.1"), re.M)
    assert commands == ["run", "compare", "doctor", "info", "status", "plan"]


def test_the_settings_reference_is_the_table(openmpi):
    table = output_of(openmpi.build.directory / "tools/reference/reference", "markdown")
    assert f"\n\n{table}\n" in (SOURCE / "docs/settings.md").read_text(), "run ./dev manual"

    listed = re.findall(r"^WINNOW_(\w+)", output_of(openmpi.prefix / "bin/winnow", "info"), re.M)
    assert re.findall(r"^\| `([A-Z]\w*[^_])`", table, re.M) == listed
    assert re.findall(r"^\\fBWINNOW_(\w+)", page(openmpi, "winnow.7"), re.M) == listed


def test_the_modulefile_names_the_installation(openmpi):
    version = openmpi.build.variable("PACKAGE_VERSION")
    text = (openmpi.prefix / "share/modulefiles/winnow" / version).read_text()
    assert dict(re.findall(r"^prepend-path (\w+) {(.*)}$", text, re.M)) == {
        "PATH": f"{openmpi.prefix}/bin",
        "MANPATH": f"{openmpi.prefix}/share/man",
        "LD_LIBRARY_PATH": f"{openmpi.prefix}/lib",
        "PKG_CONFIG_PATH": f"{openmpi.prefix}/lib/pkgconfig",
    }


def anchors(document):
    headings = re.findall(r"^#+ (.*)$", document.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_manuals_links_lead_somewhere():
    documents = [*SOURCE.glob("*.md"), SOURCE / "examples/README.md", *SOURCE.glob("docs/*.md")]
    links = [
        (document.parent / file if file else document, anchor)
        for document in documents
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", document.read_text())
    ]
    assert len(links) > len(documents)
    assert [file for file, _ in links if not file.exists()] == []
    assert [(file, at) for file, at in links if at and at not in anchors(file)] == []
