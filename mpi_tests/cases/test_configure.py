"""Configure says what it has found, and names the package that is missing."""

import re
import subprocess

import pytest
from launcher import SOURCE


@pytest.mark.long
@pytest.mark.parametrize(
    ("argument", "package"),
    [
        ("MPICC=mpicc.absent", "libopenmpi-dev"),
        # Autoconf's cache variable stands in for a machine without the header.
        ("ac_cv_header_ucp_api_ucp_h=no", "libucx-dev"),
        ("ac_cv_header_ini_h=no", "libinih-dev"),
    ],
)
def test_missing_dependency_is_named(tmp_path, argument, package):
    result = subprocess.run(
        [SOURCE / "configure", argument], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert result.returncode != 0
    assert package in result.stderr


def test_a_plain_configure_finds_every_mpi_and_says_so(tmp_path):
    command = [SOURCE / "configure", "--without-cuda", "--disable-dependency-tracking"]
    summary = subprocess.check_output(command, cwd=tmp_path, text=True).split("built with:")[1]
    assert re.search(r"Open MPI: +/.*\n +MPICH, Intel MPI: +/", summary), summary
