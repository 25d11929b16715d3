"""The model card of an export: what it was trained on, how, and what it scored."""

from typing import Any

SCORES = ("exact_match", "f1", "declines_unanswerable", "withholds_right", "sure_but_wrong")


def model_card(name: str, manifest: dict[str, Any], used: set[str], result: dict[str, Any]) -> str:
    """`manifest` is the export's own, which names no path."""
    text = manifest["text"]
    base = [f"base_model: {text['pretrained']!r}"] if text["tokens"] == "pieces" else []
    header = ["library_name: dmn-jax", "pipeline_tag: question-answering", *base]
    sections = {
        "Scores": _scores(result),
        "Data": _flags(manifest["data"], used),
        "Settings": _flags(manifest["text"] | manifest["model"] | manifest["training"], used),
    }
    origin = "Fine-tuned from another model. " if manifest.get("init_from") else ""
    return (
        "\n\n".join(
            [
                "\n".join(["---", *header, "---"]),
                f"# {name}",
                f"A memory network, trained with dmn-jax. {origin}Ask it with "
                "`dmn ask --checkpoint=FOLDER` or, from the hub, `--checkpoint=hf://OWNER/NAME`.",
                *(f"## {heading}\n\n{body}" for heading, body in sections.items()),
            ]
        )
        + "\n"
    )


def _scores(result: dict[str, Any]) -> str:
    best = result.get("best", {})
    rows = [
        ("Validation", key, best.get(f"valid_{key}"), result.get("valid_examples"))
        for key in SCORES
    ]
    rows += [("Test", key, result.get(key), result.get("examples")) for key in SCORES]
    lines = [
        f"| {split} | `{key}` | {value:.1f} | {count:,} |"
        for split, key, value, count in rows
        if value is not None
    ]
    if not lines:
        return "The run recorded none."
    method = f"One seed, on {result['device']}, before the weights were rounded to float16."
    return "\n".join(
        ["| Split | Score | Percent | Questions |", "|---|---|---|---|", *lines, "", method]
    )


def _flags(settings: dict[str, Any], used: set[str]) -> str:
    """Indented, so that no value can end the block."""
    lines = (f"    {name} = {value!r}" for name, value in settings.items() if name in used)
    return "\n".join(line for line in lines if not line.endswith(("= ''", "= []", "= ()")))
