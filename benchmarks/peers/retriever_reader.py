"""Scores and times what a user would pick instead: a retriever, then a SQuAD 2.0 reader.

    python retriever_reader.py nq/pages.jsonl [--retriever rerank] [--runtime int8]

It takes SQuAD JSON, where a page is a whole article, or the test rows of JSON Lines. The reader
sees the three best paragraphs: by `bm25`, by `dense` MiniLM vectors, or by a cross-encoder that
will `rerank` BM25's best twenty. `int8` is ONNX Runtime with dynamic quantisation. It prints one
JSON line, whose `median_ms` is for a page already indexed.
"""

import argparse
import functools
import json
import random
import re
import statistics
import string
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import bm25s
import Stemmer
import torch
import transformers as hf

RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
LONGEST_ANSWER, PARAGRAPHS, RERANKED = 25, 3, 20
SPLIT = {"stemmer": Stemmer.Stemmer("english"), "show_progress": False, "return_ids": False}


class Network:
    """One unpadded text, or pair of texts, a call: on a CPU that beats a padded batch."""

    def __init__(self, kind: type, name: str, runtime: str) -> None:
        self.tokenizer = hf.AutoTokenizer.from_pretrained(name)
        self.model, self.session = kind.from_pretrained(name).eval(), None
        if runtime == "int8":
            self.session = self._quantised(name)
        else:
            self.model.to(getattr(torch, runtime))

    def _quantised(self, name: str) -> Any:
        import onnxruntime
        from onnxruntime.quantization import QuantType, quantize_dynamic

        path = Path(tempfile.gettempdir()) / f"{name.replace('/', '--')}.int8.onnx"
        if not path.exists():
            model, plain = self.model, path.with_suffix(".float")

            class Positional(torch.nn.Module):
                def forward(self, ids: torch.Tensor, segments: torch.Tensor) -> tuple:
                    return self.model(input_ids=ids, token_type_ids=segments).to_tuple()

            wrapper, ids, names = Positional(), torch.full((1, 9), 9), ["ids", "segments"]
            wrapper.model, axes = model, {key: {1: "n"} for key in names}
            torch.onnx.export(
                wrapper.eval(),
                (ids, 0 * ids),
                plain,
                input_names=names,
                dynamic_axes=axes,
                dynamo=False,
            )
            only = {"per_channel": True, "op_types_to_quantize": ["MatMul"]}
            quantize_dynamic(plain, path, weight_type=QuantType.QInt8, **only)
            plain.unlink()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.add_session_config_entry("session.force_spinning_stop", "1")
        return onnxruntime.InferenceSession(path, options)

    @torch.inference_mode()
    def __call__(self, *texts: str) -> tuple[Any, list[torch.Tensor]]:
        coded = self.tokenizer(*texts, truncation=True, max_length=512, return_offsets_mapping=True)
        ids = torch.tensor([coded["input_ids"]])
        segments = torch.tensor([coded.get("token_type_ids", [0] * ids.shape[1])])
        if self.session:
            outputs = self.session.run(None, {"ids": ids.numpy(), "segments": segments.numpy()})
        else:
            outputs = self.model(input_ids=ids, token_type_ids=segments).to_tuple()
        return coded, [torch.as_tensor(output)[0].float() for output in outputs]


class Pipeline:
    def __init__(self, reader: str, retriever: str, runtime: str) -> None:
        self.retriever, self.reader = (
            retriever,
            Network(hf.AutoModelForQuestionAnswering, reader, runtime),
        )
        if retriever == "rerank":
            self.ranker = Network(hf.AutoModelForSequenceClassification, RERANKER, runtime)
        if retriever == "dense":
            self.ranker = Network(hf.AutoModel, EMBEDDER, runtime)

    def embed(self, text: str) -> torch.Tensor:
        return torch.nn.functional.normalize(self.ranker(text)[1][0].mean(0), dim=0)

    def read(self, text: str) -> tuple[list[str], Any]:
        """Headings and other short blocks join the paragraph after them."""
        paragraphs, short = [], ""
        for block in filter(None, (b.lstrip("# ").strip() for b in re.split(r"\n\s*\n", text))):
            short += block + "\n"
            if len(block.split()) >= 8:
                paragraphs, short = [*paragraphs, short.strip()], ""
        paragraphs += [short] if short else []
        if self.retriever == "dense":
            return paragraphs, torch.stack([self.embed(p) for p in paragraphs])
        index = bm25s.BM25()
        index.index(bm25s.tokenize(paragraphs, **SPLIT), show_progress=False)
        return paragraphs, index

    def ask(self, page: tuple[list[str], Any], question: str) -> tuple[str, bool]:
        """The best span, and whether it outscores "no answer"."""
        paragraphs, index = page
        if self.retriever == "dense":
            scores = (index @ self.embed(question)).numpy()
        else:
            scores = index.get_scores(bm25s.tokenize(question, **SPLIT)[0] or [""])
        best = [paragraphs[i] for i in (-scores).argsort(kind="stable")[:RERANKED]]
        if self.retriever == "rerank" and len(best) > PARAGRAPHS:
            best.sort(key=lambda text: -float(self.ranker(question, text)[1][0]))
        tidy = question[0].upper() + question[1:].rstrip("?") + "?"  # as the reader was trained
        return max(self.span(tidy, text) for text in best[:PARAGRAPHS])[1:]

    def span(self, question: str, text: str) -> tuple[float, str, bool]:
        coded, (starts, ends) = self.reader(question, text)
        inside = [i for i, part in enumerate(coded.sequence_ids()) if part == 1]
        scores = starts[inside, None] + ends[None, inside]
        allowed = torch.ones_like(scores, dtype=torch.bool).triu().tril(LONGEST_ANSWER - 1)
        first, last = divmod(int(scores.masked_fill(~allowed, -1e9).argmax()), len(inside))
        offsets, score = coded["offset_mapping"], float(scores[first, last])
        answer = text[offsets[inside[first]][0] : offsets[inside[last]][1]]
        return score, answer, score > float(starts[0] + ends[0])


def questions(path: Path) -> list[tuple[str, str, list[str]]]:
    if path.suffix == ".jsonl":
        rows = [json.loads(line) for line in path.open(encoding="utf-8")]
        text = functools.cache(lambda name: (path.parent / name).read_text(encoding="utf-8"))
        return [
            (
                text(r["page_file"]) if "page_file" in r else r.get("context") or r["page"],
                r["question"],
                r["answers"],
            )
            for r in rows
            if r.get("split", "test") == "test"
        ]
    return [
        (page, qa["question"], [answer["text"] for answer in qa["answers"]])
        for article in json.loads(path.read_text(encoding="utf-8"))["data"]
        for page in ["\n\n".join(p["context"] for p in article["paragraphs"])]
        for paragraph in article["paragraphs"]
        for qa in paragraph["qas"]
    ]


def words(answer: str) -> list[str]:
    bare = answer.lower().translate(str.maketrans("", "", string.punctuation))
    return re.sub(r"\b(a|an|the)\b", " ", bare).split()


def f1(guess: list[str], truth: list[str]) -> float:
    shared = sum((Counter(guess) & Counter(truth)).values())
    return 2 * shared / (len(guess) + len(truth)) if shared else 0.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--reader", default="deepset/roberta-base-squad2")
    parser.add_argument("--retriever", choices=["bm25", "dense", "rerank"], default="rerank")
    parser.add_argument("--runtime", choices=["float32", "bfloat16", "int8"], default="bfloat16")
    parser.add_argument("--questions", type=int, default=1000)
    args = parser.parse_args()

    items = questions(args.data)
    items = sorted(random.Random(0).sample(items, min(args.questions, len(items))))
    pipeline = Pipeline(args.reader, args.retriever, args.runtime)
    read, rows = functools.lru_cache(1)(pipeline.read), []
    for text, question, answers in items:
        page, start = read(text), time.perf_counter()
        guess, is_given = pipeline.ask(page, question)
        row = {"ms": 1e3 * (time.perf_counter() - start)}
        if truths := [words(answer) for answer in answers]:
            row |= {
                "exact_match": words(guess) in truths,
                "f1": max(f1(words(guess), t) for t in truths),
            }
            row |= {"withholds_right": not is_given} if row["exact_match"] else {}
        else:
            row |= {"declines_unanswerable": not is_given}
        rows.append(row)
    result = {
        "questions": len(rows),
        "median_ms": round(statistics.median(r["ms"] for r in rows), 1),
    }
    for key in ("exact_match", "f1", "withholds_right", "declines_unanswerable"):
        if values := [row[key] for row in rows if key in row]:
            result[key] = round(100 * statistics.mean(values), 1)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
