"""Runs an unchanged training script on the winnow backend.

usage: torchrun [OPTION...] -m winnow SCRIPT [ARGUMENT...]
       torchrun [OPTION...] -m winnow -m MODULE [ARGUMENT...]
"""

from __future__ import annotations

import functools
import os
import runpy
import sys
from typing import Any

from winnow import _backend


def _is_replaced(backend: str | None) -> bool:
    """`backend` may be a list such as "cpu:gloo,cuda:nccl"."""
    names = {part.rpartition(":")[2] for part in str(backend or "gloo").lower().split(",")}
    return names <= {"gloo", "nccl", "undefined"}


def _wrap_init_process_group() -> None:
    import torch.distributed as dist

    original = dist.init_process_group

    @functools.wraps(original)
    def init_process_group(backend: str | None = None, *arguments: Any, **options: Any) -> None:
        original(_backend.NAME if _is_replaced(backend) else backend, *arguments, **options)

    # Some of torch's own modules have imported it by name.
    for name, module in list(sys.modules.items()):
        if name.startswith("torch.") and vars(module).get("init_process_group") is original:
            vars(module)["init_process_group"] = init_process_group


def main() -> None:
    is_module = sys.argv[1:2] == ["-m"]
    command = sys.argv[1 + is_module :]
    if not command or command[0].startswith("-"):
        wants_help = command[:1] in (["-h"], ["--help"])
        print(__doc__, end="", file=sys.stdout if wants_help else sys.stderr)
        sys.exit(0 if wants_help else 2)
    if not is_module and not os.path.exists(command[0]):
        sys.exit(f"winnow: there is no script {command[0]}")

    _backend.register()
    _wrap_init_process_group()
    sys.argv = command
    if is_module:
        runpy.run_module(command[0], run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = os.path.dirname(os.path.realpath(command[0]))
        runpy.run_path(os.path.abspath(command[0]), run_name="__main__")


if __name__ == "__main__":
    main()
