#!/usr/bin/env bash
# Checks and times a checkout on whatever device JAX finds, with no network and no installing.
#
#     benchmarks/gpu.sh [--tiny] [PREPARED]
#
# With only JAX's stack there is nothing to prepare text with. Then bring PREPARED, the folder of
# `python -m dmn_prep --flagfile=experiments/quickstart.flags`.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-python3}
export PYTHONPATH=$root/src:$root/data_prep${PYTHONPATH:+:$PYTHONPATH}
export XLA_PYTHON_CLIENT_PREALLOCATE=false
run=$(mktemp -d)
trap 'rm -rf "$run"' EXIT

checked=(ds2 babi-short fast accurate)
timed=(--shape ds1 ds2 ds3 babi-short babi-long fast)
size=()
if [[ ${1:-} == --tiny ]]; then
  checked=(ds2) timed=(--shape babi-short) size=(--tiny --repeats 1)
  shift
fi

"$python" "$root/benchmarks/train_step.py" "${timed[@]}" "${size[@]}"
"$python" "$root/benchmarks/train_step.py" --shape accurate --dtype bfloat16 "${size[@]}"
"$python" "$root/benchmarks/values.py" "${checked[@]}"

# The second command must restore what the first saved, and go on from it.
train=("$python" -m dmn_jax.train --experiment=quickstart --run_dir="$run" ${1:+"--prepared=$1"})
"${train[@]}" --epochs=1 --noscore_test >/dev/null
"${train[@]}" 2>"$run/log" | "$python" -c '
import json, sys
result = json.load(sys.stdin)
print(json.dumps({key: result[key] for key in ("exact_match", "epochs", "wall_seconds", "device")}))
sys.exit(result["exact_match"] < 99 and "the quickstart has not learnt")'
grep '^Resuming' "$run/log"
