"""A pretrained BERT-style encoder as the input module."""

import json
import shutil

import jax
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from dmn_jax import InputError, Reader, train
from dmn_jax.model.bert import Bert
from dmn_jax.model.layers import Dropout
from dmn_prep.encoder_files import LAYER, read_encoder
from dmn_prep.pretrained import WordPieces
from samples import PIECES, town_rows, write_rows

# [CLS] who lit the lamp [SEP] the keeper lit the lamp at dusk . it burned until morning . [SEP]
QUESTION = [101, 2040, 5507, 1996, 10437, 102]
PAGE = [1996, 10684, 5507, 1996, 10437, 2012, 18406, 1012, 2009, 5296, 2127, 2851, 1012, 102]
# Recorded from the last hidden state of transformers 5.27.1's BertModel, by token and unit.
RECORDED = {(0, 0): -0.03807, (4, 100): -0.09678, (7, 200): 0.02732, (-1, 383): -0.26210}


@pytest.fixture(scope="module")
def tiny(pretrained_dir, tmp_path_factory):
    """A random two-layer BERT, under the names that the hub's files use."""
    folder = shutil.copytree(pretrained_dir, tmp_path_factory.mktemp("encoder") / "tiny")
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    tokenizer["model"]["vocab"] |= {"[CLS]": len(PIECES), "[SEP]": len(PIECES) + 1}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    config = {"model_type": "bert", "hidden_act": "gelu", "num_attention_heads": 2}
    (folder / "config.json").write_text(json.dumps(config))
    rng, width = np.random.default_rng(0), 16
    tables = {"word": len(PIECES) + 2, "position": 512, "token_type": 2}
    tensors = {
        f"embeddings.{k}_embeddings.weight": rng.normal(size=(n, width)) for k, n in tables.items()
    }
    parts = [f"encoder.layer.{n}.{names.split('|')[0]}" for n in (0, 1) for names in LAYER.values()]
    for part in ["embeddings.LayerNorm", *parts]:
        matrix = rng.normal(0, 0.1, (width, width))
        tensors[f"{part}.weight"] = np.ones(width) if "Norm" in part else matrix
        tensors[f"{part}.bias"] = np.zeros(width)
    stored = {f"bert.{name}": array.astype(np.float32) for name, array in tensors.items()}
    save_file(stored, folder / "model.safetensors")
    return folder


@pytest.mark.parametrize("rank", [0, 4])
def test_the_encoder_matches_the_reference_implementation_despite_padding(rank):
    try:
        encoder = WordPieces.latest("cross-encoder/ms-marco-MiniLM-L6-v2").encoder
    except InputError as error:
        pytest.skip(str(error))
    tokens = np.array([[*QUESTION, 0, 0, *PAGE, 0]])
    segments = 1 * (np.arange(tokens.shape[1]) >= len(QUESTION))[None]

    @jax.jit
    def encode(weights, tokens, segments):
        inputs = tokens, segments, tokens > 0, jax.numpy.zeros((*tokens.shape, 384))
        return Bert(encoder, rank).apply(
            {"frozen": {"weights": weights}},
            *inputs,
            Dropout(0.0, None, tokens[:, 0]),
            rngs={"params": jax.random.key(0)},
            mutable="params",
        )[0]

    states = np.array(encode(encoder.weights, tokens, segments))[tokens > 0]
    assert [states[place] for place in RECORDED] == pytest.approx([*RECORDED.values()], abs=1e-4)


def test_adapters_learn_and_the_run_insists_on_its_encoder(tiny, tmp_path, capsys):
    flags = ["--experiment=reader_accurate", "--hidden=16", "--adapter_rank=4", "--max_facts=6"]
    flags += [f"--data={write_rows(tmp_path / 'towns.jsonl', town_rows(150))}", "--batch_size=16"]
    flags += ["--learning_rate=0.01", "--epochs=5", "--decay_epochs=5"]
    train.main([*flags, f"--pretrained_dir={tiny}", f"--run_dir={tmp_path / 'run'}"])
    assert json.loads(capsys.readouterr().out)["exact_match"] > 90
    reader = Reader.load(tmp_path / "run", tiny)
    assert np.abs(reader.trained.params["input"]["bert"]["query_up"]).max() > 0.01
    page = reader.read("The gate is made of oak. The mill was built in 1875.")
    assert page.ask("when was the mill built", threshold=0).text == "1875"

    other = shutil.copytree(tiny, tmp_path / "other")
    tensors = load_file(other / "model.safetensors")
    save_file(
        {name: a.astype(np.float16) for name, a in tensors.items()}, other / "model.safetensors"
    )
    assert read_encoder(other).checksum == read_encoder(tiny).checksum
    tensors["bert.encoder.layer.1.output.dense.bias"] += 1
    save_file(tensors, other / "model.safetensors")
    with pytest.raises(InputError, match="trained with another copy"):
        Reader.load(tmp_path / "run", other)


def test_another_architecture_is_refused_by_name(tiny, tmp_path):
    other = shutil.copytree(tiny, tmp_path / "other")
    (other / "config.json").write_text(json.dumps({"model_type": "roberta", "hidden_act": "gelu"}))
    with pytest.raises(InputError, match="its model_type is roberta, not bert or distilbert"):
        read_encoder(other)
