"""Times transformers and peft on the `accurate` shape of train_step.py. Prints one JSON line.

    python adapters.py [--dtype float32|bfloat16] [--compile]

The same encoder, adapters of the same rank on every matrix, and trained biases and norms; but only
a span head, with no memory. In bfloat16 the frozen weights are cast once, as peft's users do.
"""

import argparse
import json

import peft
import torch
import transformers as hf
from torch_dmn import median_ms

ENCODER, RANK = "deepset/tinyroberta-squad2", 32
BATCH, TOKENS = 32, 128


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dtype", choices=["float32", "bfloat16"], default="float32")
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--repeats", type=int, default=10)
    args = parser.parse_args()
    device, dtype = "cuda" if torch.cuda.is_available() else "cpu", getattr(torch, args.dtype)
    torch.set_flush_denormal(True)

    no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    model = hf.AutoModelForQuestionAnswering.from_pretrained(ENCODER, dtype=dtype, **no_dropout)
    adapters = peft.LoraConfig(r=RANK, target_modules=["query", "key", "value", "dense"])
    model = peft.get_peft_model(model, adapters, autocast_adapter_dtype=False).to(device).train()
    for name, weights in model.named_parameters():
        weights.requires_grad |= any(word in name for word in ("bias", "LayerNorm", "qa_outputs"))
    adam = torch.optim.Adam([p for p in model.parameters() if p.requires_grad], fused=True)
    run = torch.compile(model) if args.compile else model
    tokens = torch.randint(3, 50_000, (BATCH, TOKENS), device=device)
    places = torch.randint(TOKENS, (BATCH,), device=device)

    def step() -> None:
        adam.zero_grad()
        run(input_ids=tokens, start_positions=places, end_positions=places).loss.backward()
        adam.step()

    row = {"shape": "accurate", "dtype": args.dtype, "device": device}
    print(json.dumps(row | {"step_ms": round(median_ms(step, args.repeats), 2)}))


if __name__ == "__main__":
    main()
