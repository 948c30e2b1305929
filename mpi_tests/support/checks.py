"""Compares a program's own count of its calls with Winnow's report."""

import re
from collections import namedtuple

# Tests that count bytes need this, since on a busy machine a sender may compress its floats.
UNCODED = {"WINNOW_LOSSLESS": 0}

Calls = namedtuple("Calls", "eligible ineligible refused")


def calls_made(job):
    """The program's own count of rank 0's calls."""
    counts = re.search(r"calls: (\d+) eligible, (\d+) ineligible, (\d+) refused", job.stdout)
    assert counts, str(job)
    return Calls(*map(int, counts.groups()))


def reasons(job):
    """Why calls were passed on, leaving out the reasons that never applied."""
    counts = job.report["passed_by_reason"]
    assert sum(counts.values()) == job.report["calls_passed"], str(job)
    return {reason: count for reason, count in counts.items() if count}


def assert_all_offloaded(job):
    assert job.report["calls_offloaded"] == calls_made(job).eligible > 0, str(job)
    assert reasons(job) == {}, str(job)
