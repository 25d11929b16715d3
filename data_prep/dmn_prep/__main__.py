"""Prepares data for training, and prints its sizes and where it is.

dmn prepare --dataset=ds2
dmn prepare --flagfile=experiments/ds2.flags
"""

import dataclasses

from dmn_prep import cli
from dmn_prep.config import DataConfig, TextConfig

# With no flag file, a paper's data set means that paper's preparation.
PAPER = TextConfig(
    tokens="words",
    min_count=100,
    punctuation=False,
    end_token=True,
    max_words=20,
    long_sentences="cut",
    selection="random",
    max_facts=50,
    train_tokens=0,
    read_tokens=0,
    keep_answer=False,
)
STORIES = dataclasses.replace(
    PAPER,
    vectors="none",
    min_count=0,
    max_words=16,
    long_sentences="split",
    selection="latest",
    max_facts=130,
)
DEFAULTS = {"ds1": PAPER, "ds2": PAPER, "ds3": PAPER, "babi": STORIES}


def main(argv: list[str]) -> None:
    flags = cli.Flags(argv, __doc__, DataConfig, TextConfig, cli.Folders, shares_flagfiles=True)
    data, folders = flags.read(DataConfig), flags.read(cli.Folders)
    # A flag file must mean here what it means to train.
    text = flags.read(TextConfig, None if flags.flagfile else DEFAULTS.get(data.dataset))

    from dmn_prep.prepare import prepare

    prepared = prepare(data, text, folders.data_dir, folders.pretrained_dir)
    print(prepared.describe())
    print(prepared.folder)


if __name__ == "__main__":
    cli.run(main)
