"""Fast sums of sparse data. Installing it gives torch.distributed a backend called "winnow".

The functions here sum arrays and tensors over MPI. For the sparsifiers, see winnow.torch.

Importing this package neither starts MPI nor loads the library, so a worker process that imports
the main module again stays out of the job.
"""

from winnow._allreduce import allreduce
from winnow._library import Error, load
from winnow._process import Counters, counters, version

__all__ = ["Counters", "Error", "allreduce", "counters", "load", "version"]
