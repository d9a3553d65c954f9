#!/usr/bin/env bash
# Usage: rehearse-gpu-check.sh PYTHON312 FOLDER
#
# Runs a copy of the GPU check against the simulator, in a new environment with
# the packages that the GPU machine is expected to have, and with no network.
# It runs in pieces of a minute, each going on from the last one's results.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$1" -m venv "$scratch/env"
# Triton's side runs in its interpreter, whose loops fail from NumPy 2.4 on.
"$scratch/env/bin/pip" install --quiet --no-compile 'numpy<2.4' ml-dtypes \
  -r "$root/requirements/test.txt"
cp -r "$2" "$scratch/gpu-check"
cd "$scratch"
status=3
while ((status == 3)); do
  env -u PYTHONPATH unshare --map-root-user --net \
    env/bin/python gpu-check/run.py --simulate sm_90 --seconds 60 && status=0 || status=$?
done
exit "$status"
