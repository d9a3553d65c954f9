#!/usr/bin/env bash
# Usage: build-wheel.sh PYTHON OUT_DIR [SCIKIT_BUILD_SETTING=VALUE...]
#
# Builds the manylinux wheel for the interpreter PYTHON. The build tools live in
# an environment that lasts: pip's temporary one has a new path every time,
# which would recompile the Python module.
set -euo pipefail
cd "$(dirname "$0")/.."
python=$1 out=$2
shift 2

tools=build-tools/$("$python" -c 'import sys; print(sys.implementation.cache_tag)')
[[ -d $tools ]] || "$python" -m venv "$tools"
"$tools/bin/python" -m pip install --quiet -r requirements/wheel.txt

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$tools/bin/python" -m pip wheel . --no-deps --no-build-isolation --wheel-dir "$scratch" \
  "${@/#/--config-settings=}"
# auditwheel fails on any symbol that is too new for the platform.
PATH=$PWD/$tools/bin:$PATH auditwheel repair --plat "manylinux_2_34_$(uname -m)" --only-plat \
  --wheel-dir "$scratch/tagged" "$scratch"/*.whl

wheel=$(echo "$scratch"/tagged/*.whl)
bytes=$(stat --format=%s "$wheel")
echo "$out/${wheel##*/}: $((bytes / 1000000)) MB"
((bytes < 55000000)) || { echo "error: the wheel must stay under 55 MB" >&2; exit 1; }
mkdir -p "$out"
mv "$wheel" "$out"
