"""An ordinary script for Hugging Face's Trainer, and then for accelerate. It names no backend."""

import sys

import accelerate
import torch
import transformers

transformers.set_seed(0)
config = transformers.BertConfig(
    vocab_size=5000,
    hidden_size=32,
    num_hidden_layers=1,
    num_attention_heads=2,
    intermediate_size=32,
)
model = transformers.BertForSequenceClassification(config)
rows = [{"input_ids": torch.randint(5000, (8,)), "labels": i % 2} for i in range(32)]
arguments = transformers.TrainingArguments(
    sys.argv[1], max_steps=3, use_cpu=True, report_to=[], save_strategy="no", disable_tqdm=True
)
transformers.Trainer(model, arguments, train_dataset=rows).train()

accelerator = accelerate.Accelerator(cpu=True)
total = accelerator.reduce(sum(weight.detach().double().sum() for weight in model.parameters()))
accelerator.print(f"backend {torch.distributed.get_backend()}, weights {total.item().hex()}")
