"""Fine-tunes two copies of a Hugging Face model with DDP in turn, on gloo and on winnow.

Rank 0 prints the median seconds of a step on each. The two must end with the same weights. The
text is Debian's copy of the GPL.
"""

from __future__ import annotations

import argparse
import copy
import statistics
import time
from pathlib import Path

import torch
import torch.distributed as dist
import transformers
from torch.nn.parallel import DistributedDataParallel

STEPS, WARM_UP, BATCH, LENGTH = 5, 2, 8, 32


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--fetch", action="store_true", help="only download the model")
    options = parser.parse_args()

    torch.manual_seed(0)
    is_causal = "gpt" in options.model
    kind = "AutoModelForCausalLM" if is_causal else "AutoModelForSequenceClassification"
    model = getattr(transformers, kind).from_pretrained(options.model).float().train()
    tokenizer = transformers.AutoTokenizer.from_pretrained(options.model)
    if options.fetch:
        return

    dist.init_process_group("winnow")
    words = torch.tensor(tokenizer(Path("/usr/share/common-licenses/GPL-3").read_text()).input_ids)
    shape = (STEPS, dist.get_world_size(), BATCH, LENGTH)
    batches = words[: torch.Size(shape).numel()].view(shape)[:, dist.get_rank()]
    models = [
        DistributedDataParallel(copy.deepcopy(model), process_group=group, init_sync=False)
        for group in (dist.new_group(backend="gloo"), None)
    ]
    optimizers = [torch.optim.AdamW(one.parameters(), lr=2e-5, fused=True) for one in models]

    seconds: list[list[float]] = [[], []]
    for step, ids in enumerate(batches):
        for one, optimizer, times in zip(models, optimizers, seconds, strict=True):
            torch.manual_seed(step)
            dist.barrier()
            start = time.perf_counter()
            optimizer.zero_grad()
            one(input_ids=ids, labels=ids if is_causal else ids[:, 0] % 2).loss.backward()
            optimizer.step()
            times.append(time.perf_counter() - start)

    torch.testing.assert_close(*(one.state_dict() for one in models), rtol=0, atol=0)
    if dist.get_rank() == 0:
        print("result:", *(statistics.median(times[WARM_UP:]) for times in seconds), sep="\t")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
