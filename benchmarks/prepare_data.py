"""Times preparation from the raw files, start-up included, with an empty cache.

python benchmarks/prepare_data.py ds2 squad
"""

import json
import sys
import tempfile

from compare import measure

from dmn_prep.downloads import data_folder

if __name__ == "__main__":
    for name in sys.argv[1:] or ["ds2"]:
        command = [
            sys.executable,
            "-m",
            "dmn_prep",
            f"--dataset={name}",
            f"--data_dir={data_folder()}",
        ]
        with tempfile.TemporaryDirectory() as cache:
            _, seconds, peak_mb = measure(command, DMN_CACHE_DIR=cache)
        print(
            json.dumps({"dataset": name, "seconds": round(seconds, 1), "peak_mb": round(peak_mb)})
        )
