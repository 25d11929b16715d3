"""Times a tuned PyTorch training step of the DMN and of DMN+: the speed to beat.

    python torch_dmn.py --shape ds2 [--mode eager|graph|compile] [--dtype float32|bfloat16]

It uses the library GRU (cuDNN on a GPU), hoists every input projection out of the loops (the
gate's too), scores all facts at once and uses fused Adam. `graph` replays the whole step as one
CUDA graph. Every example is full length, so no side gains from padding.
No dropout or clipping; the embedding is trained. Prints one JSON line. Needs only torch.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn


class Shape(NamedTuple):
    model: str
    batch: int
    facts: int
    words: int  # per fact, with the end-of-sentence token where the model has one
    question: int
    vocab: int
    embed: int
    hidden: int
    hops: int


SHAPES = {
    "ds1": Shape("dmn", 64, 50, 21, 12, 27_000, 50, 400, 3),
    "ds2": Shape("dmn", 64, 50, 21, 12, 27_000, 50, 200, 3),
    "ds3": Shape("dmn", 64, 50, 21, 12, 27_000, 50, 100, 5),
    "babi-short": Shape("dmn_plus", 128, 10, 7, 4, 40, 80, 80, 3),
    "babi-long": Shape("dmn_plus", 128, 70, 7, 8, 40, 80, 80, 3),
}


class DMN(nn.Module):
    """One GRU over the whole page, sigmoid gates, softmax over the vocabulary."""

    def __init__(self, s: Shape) -> None:
        super().__init__()
        h, self.s = s.hidden, s
        self.embed = nn.Embedding(s.vocab, s.embed)
        self.read = nn.GRU(s.embed, h, batch_first=True)
        self.ask = nn.GRU(s.embed, h, batch_first=True)
        self.bilinear = nn.Linear(h, h, bias=False)
        self.gate_q, self.gate_m = nn.Linear(4 * h + 1, h), nn.Linear(3 * h + 1, h, bias=False)
        self.gate = nn.Sequential(nn.Tanh(), nn.Linear(h, 1))
        self.episode_x, self.episode_h = nn.Linear(h, 3 * h), nn.Linear(h, 3 * h, bias=False)
        self.update = nn.GRUCell(h, h)
        self.answer = nn.Linear(2 * h, s.vocab, bias=False)

    def forward(self, page: Tensor, question: Tensor) -> Tensor:
        s = self.s
        c = self.read(self.embed(page.flatten(1)))[0][:, s.words - 1 :: s.words]
        q = self.ask(self.embed(question))[1][0]
        cw, xs = self.bilinear(c), self.episode_x(c).unbind(1)

        def against(vector: Tensor) -> list[Tensor]:
            v = vector[:, None].expand_as(c)
            return [v, c * v, (c - v).abs(), (cw * v).sum(-1, keepdim=True)]

        fixed, memory = self.gate_q(torch.cat([c, *against(q)], -1)), torch.zeros_like(q)
        for _ in range(s.hops):
            z = fixed + self.gate_m(torch.cat(against(memory), -1))
            h = torch.zeros_like(q)
            for x, g in zip(xs, self.gate(z).sigmoid().unbind(1), strict=True):
                (xg, xn), (hg, hn) = (v.split(2 * s.hidden, -1) for v in (x, self.episode_h(h)))
                keep, reset = (xg + hg).sigmoid().chunk(2, -1)
                h = h.lerp(torch.addcmul(xn, reset, hn).tanh().lerp(h, keep), g)
            memory = self.update(h, memory)
        return self.answer(torch.cat([q, memory], -1))


class DMNPlus(nn.Module):
    """Positional sentence encoding, fusion layer, attention GRU, untied ReLU update."""

    def __init__(self, s: Shape) -> None:
        super().__init__()
        h, self.s = s.hidden, s
        j = torch.arange(1, s.words + 1)[:, None] / s.words
        d = torch.arange(1, s.embed + 1) / s.embed
        self.register_buffer("position", (1 - j) - d * (1 - 2 * j))
        self.embed = nn.Embedding(s.vocab, s.embed)
        self.fuse = nn.GRU(s.embed, h, batch_first=True, bidirectional=True)
        self.ask = nn.GRU(s.embed, h, batch_first=True)
        self.gate_q, self.gate_m = nn.Linear(2 * h, h), nn.Linear(2 * h, h, bias=False)
        self.gate = nn.Sequential(nn.Tanh(), nn.Linear(h, 1))
        self.episode_x, self.episode_h = nn.Linear(h, 2 * h), nn.Linear(h, 2 * h, bias=False)
        self.update = nn.ModuleList(nn.Linear(3 * h, h) for _ in range(s.hops))
        self.answer = nn.Linear(2 * h, s.vocab)

    def forward(self, page: Tensor, question: Tensor) -> Tensor:
        both = self.fuse((self.embed(page) * self.position).sum(2))[0]
        c = torch.add(*both.chunk(2, -1))
        q = memory = self.ask(self.embed(question))[1][0]
        xs = self.episode_x(c).unbind(1)

        def against(vector: Tensor) -> Tensor:
            return torch.cat([c * vector[:, None], (c - vector[:, None]).abs()], -1)

        fixed = self.gate_q(against(q))
        for update in self.update:
            z = fixed + self.gate_m(against(memory))
            h = torch.zeros_like(q)
            for x, g in zip(xs, self.gate(z).softmax(1).unbind(1), strict=True):
                (xr, xn), (hr, hn) = x.chunk(2, -1), self.episode_h(h).chunk(2, -1)
                h = h.lerp(torch.addcmul(xn, (xr + hr).sigmoid(), hn).tanh(), g)
            memory = update(torch.cat([memory, h, q], -1)).relu()
        return self.answer(torch.cat([q, memory], -1))


def make_step(s: Shape, device: str, dtype: torch.dtype, mode: str) -> Callable[[], None]:
    graph = mode == "graph"
    model = {"dmn": DMN, "dmn_plus": DMNPlus}[s.model](s).to(device, dtype)
    adam = torch.optim.Adam(model.parameters(), fused=True, capturable=graph)
    run = torch.compile(model) if mode == "compile" else model
    page = torch.randint(s.vocab, (s.batch, s.facts, s.words), device=device)
    question = torch.randint(s.vocab, (s.batch, s.question), device=device)
    answer = torch.randint(s.vocab, (s.batch,), device=device)

    def step() -> None:
        adam.zero_grad()
        nn.functional.cross_entropy(run(page, question), answer).backward()
        adam.step()

    if not graph:
        return step
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    recording = torch.cuda.CUDAGraph()
    with torch.cuda.graph(recording):
        step()
    return lambda _alive=step: recording.replay()  # the graph does not own its tensors


def median_ms(step: Callable[[], None], repeats: int) -> float:
    times = []
    for _ in range(repeats + 2):
        start = time.perf_counter()
        step()
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times[2:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", choices=SHAPES, nargs="+", default=["ds2"])
    parser.add_argument(
        "--mode", choices=["eager", "graph", "compile"], nargs="+", default=["eager"]
    )
    parser.add_argument("--dtype", choices=["float32", "bfloat16", "float16"], default="float32")
    parser.add_argument("--repeats", type=int, default=10)
    args = parser.parse_args()
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = True
    torch.set_flush_denormal(True)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    for name in args.shape:
        for mode in args.mode:
            step = make_step(SHAPES[name], device, getattr(torch, args.dtype), mode)
            row = {"shape": name, "mode": mode, "dtype": args.dtype, "device": device}
            print(
                json.dumps(row | {"step_ms": round(median_ms(step, args.repeats), 2)}), flush=True
            )


if __name__ == "__main__":
    main()
