#!/usr/bin/env bash
# Usage: test-install.sh WHEEL_OR_URL
#
# Installs tilec in a new environment outside the checkout, and uses it there.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
source=$1
[[ ! -f $source ]] || source=$(realpath "$source")

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"$root/.venv/bin/python" -m venv env
export PATH=$scratch/env/bin:/usr/bin:/bin TILEC_CACHE_DIR=$scratch/cache
unset PYTHONPATH
pip install --quiet "$source"

echo "== It needs only the system's basic libraries"
package=$(python -c 'import tilec; print(tilec.__path__[0])')
[[ $package == "$scratch"/* ]]
basic='linux-vdso|ld-linux.*|lib(c|m|gcc_s|stdc\+\+|z|tilec.*)\.so'
libraries=$(find "$package" -type f \( -name '*.so' -o -name 'tile-*' \) -exec ldd {} +)
if grep $'^\t' <<<"$libraries" | grep -Ev "^\s(.*/)?($basic)" || grep 'not found' <<<"$libraries"; then
  echo "error: the libraries above may be missing on a user's machine" >&2
  exit 1
fi

echo "== It runs kernels, and has the commands"
cp -r "$root/examples" .
python examples/demo.py --out demo
tile-compile examples/kernels.py --target gfx942 -o add.mlir \
  --kernel 'add(float32[::1], float32[::1], float32[::1], 256)'
tile-opt add.mlir -o /dev/null
tile-cache stats
coproc tile-serve --listen 127.0.0.1:0 --workers 1
read -r ready <&"${COPROC[0]}"
answer=$(TILEC_CACHE=off TILEC_SERVER=${ready##* } no_proxy=127.0.0.1 \
  tile-compile add.mlir --target gfx942 -o add.hsaco --json) || true
kill "$COPROC_PID"
grep '"cache": *"remote"' <<<"$answer"

echo "== It runs a program that imports cuda.tile, and that program's children"
mkdir unedited
sed 's/^import tilec as ct$/import cuda.tile as ct/' examples/kernels.py >unedited/kernels.py
grep -q '^import cuda.tile' unedited/kernels.py
cat >unedited/app.py <<'PYTHON'
import importlib.metadata, subprocess, sys
import cuda.tile as ct, numpy as np
from kernels import add

x, out = np.arange(8, dtype=np.float32), np.zeros(8, np.float32)
ct.launch(0, (1,), add, (x, x, out, 8))
assert (out == 2 * x).all() and importlib.metadata.version("cuda-tile") == ct.__version__
if len(sys.argv) == 1:
    subprocess.run([sys.executable, __file__, "child"], check=True)
PYTHON
python -m tilec unedited/app.py

echo "== It shares a process with PyTorch and Triton"
pip install --quiet --no-compile -r "$root/requirements/test.txt"
mkdir python
cp -r "$root/benchmarks" "$root/pyproject.toml" .
cp -r "$root/python/tests" python
python -m pytest -q python/tests/test_beside_peers.py

echo "== It runs a GPU test suite with no GPU, beside cuTile itself"
# On the path, examples/kernels.py would pass for a package that transformers looks for.
python -m pytest -q -p tilec.pytest_plugin --tilec-device=cpu --noconftest -o pythonpath= \
  python/tests/gpu_suite.py

echo "== A C program builds against it"
python -m pytest -q python/tests/test_build_systems.py
