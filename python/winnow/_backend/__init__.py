"""The torch.distributed backend called "winnow".

PyTorch calls register() through an entry point, perhaps at every import of torch. So this module
loads nothing else until a process group is made.
"""

from __future__ import annotations

from typing import Any

NAME = "winnow"


def _create(options: Any, nccl_options: Any) -> Any:
    from winnow._backend.group import ProcessGroup

    return ProcessGroup(options, nccl_options)


def register() -> None:
    """Makes the backend known to torch.distributed, unless it already is."""
    import torch.distributed as dist

    if dist.is_available() and NAME not in dist.Backend.backend_list:
        dist.Backend.register_backend(NAME, _create, extended_api=True, devices=["cpu", "cuda"])
