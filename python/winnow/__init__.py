"""Sums sparse arrays and tensors over MPI, through libwinnow.so. For DDP, see winnow.torch.

Importing this package neither starts MPI nor loads the library, so a worker process that imports
the main module again stays out of the job.
"""

from winnow._allreduce import allreduce
from winnow._counters import Counters, counters
from winnow._library import Error, load, version

__all__ = ["Counters", "Error", "allreduce", "counters", "load", "version"]
