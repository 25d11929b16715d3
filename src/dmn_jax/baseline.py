"""Scores the paper's sliding window, which is right if it contains the answer.

dmn baseline --dataset=ds3
"""

import json

from dmn_jax.scoring.windows import window_accuracy
from dmn_prep import cli
from dmn_prep.config import DataConfig
from dmn_prep.downloads import data_folder
from dmn_prep.sources.datasets import load_dataset, source_files


def main(argv: list[str]) -> None:
    flags = cli.Flags(argv, __doc__, DataConfig, cli.Folders, shares_flagfiles=True)
    config, folder = flags.read(DataConfig), data_folder(flags.read(cli.Folders).data_dir)
    for split, row in window_accuracy(load_dataset(config, source_files(config, folder))).items():
        print(json.dumps({"split": split, **row}))


if __name__ == "__main__":
    cli.run(main)
