#!/usr/bin/env bash
# Usage: test-oldest-system.sh SYSTEM PYTHON WHEEL
#
# Installs WHEEL for PYTHON outside the checkout, and uses it on the oldest
# libraries that its tag allows. SYSTEM is a conda environment that has them.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
system=$(realpath "$1")
sysroot=$(echo "$system"/*-conda-linux-gnu/sysroot)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$2" -m venv "$scratch/env"
"$scratch/env/bin/pip" install --quiet --no-compile "$3"
cp -r "$root/examples" "$scratch"
cd "$scratch"
export TILEC_CACHE_DIR=$scratch/cache
unset PYTHONPATH

# A conda Python's own search path comes before the loader's, and has a new libstdc++.
old=("$sysroot"/lib64/ld-linux*.so.? --inhibit-cache --library-path "$sysroot/lib64:$system/lib"
  --preload "$system/lib/libgcc_s.so.1 $system/lib/libstdc++.so.6")

"${old[@]}" env/bin/python - "$system" <<'END'
import os, re, sys

system = sys.argv[1]
sys.path.insert(0, "examples")
sys.argv = ["demo.py", "--out", "demo"]
import demo
assert demo.main() == 0

maps = open("/proc/self/maps").read()
basic = set(re.findall(r"/\S*/lib(?:c|m|gcc_s|stdc\+\+)[-.]\S*", maps))
assert all(path.startswith(system) for path in basic), basic
assert "libstdc++.so.6.0.29" in maps and "libtilec_simulator" in maps
assert os.confstr("CS_GNU_LIBC_VERSION") == "glibc 2.34"
END

package=$(echo env/lib/python3.??/site-packages/tilec)
for command in "$package"/bin/tile-*; do
  "${old[@]}" "$command" --help >/dev/null
done
"${old[@]}" "$package/bin/tile-compile" examples/kernels.py --target gfx942 -o add.hsaco \
  --kernel 'add(float32[::1], float32[::1], float32[::1], 256)'
"${old[@]}" --list "$package/lib/libtilec_runtime.so.1" >/dev/null
echo "${3##*/} runs on glibc 2.34 and GCC 11's libstdc++"
