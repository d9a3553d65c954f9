#!/usr/bin/env bash
# Usage: build-wheel.sh PYTHON OUT_DIR [SCIKIT_BUILD_SETTING=VALUE...]
#
# Builds the wheel for the interpreter PYTHON. The build tools live in an
# environment that lasts: pip's temporary one has a new path every time, which
# would recompile the Python module.
set -euo pipefail
cd "$(dirname "$0")/.."
python=$1 out=$2
shift 2

tools=build-tools/$("$python" -c 'import sys; print(sys.implementation.cache_tag)')
[[ -d $tools ]] || "$python" -m venv "$tools"
"$tools/bin/python" -m pip install --quiet -r requirements/build.txt
"$tools/bin/python" -m pip wheel . --no-deps --no-build-isolation --wheel-dir "$out" \
  "${@/#/--config-settings=}"

wheels=("$out"/tilec-*.whl)
bytes=$(stat --format=%s "${wheels[0]}")
echo "${wheels[0]}: $((bytes / 1000000)) MB"
((bytes < 55000000)) || { echo "error: the wheel must stay under 55 MB" >&2; exit 1; }
