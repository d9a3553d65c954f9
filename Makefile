# Each target installs what it needs. docs/building.md describes them.

PYTHON ?= python3
JOBS ?= $(shell nproc)
# Passed to CMake when it configures build/.
CMAKE_ARGS ?=
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 600
# The interpreters that the wheels and the GPU check are built for.
WHEEL_PYTHON ?= .venv/bin/python
PYTHON310 ?= build-python310/bin/python
PYTHON311 ?= build-python311/bin/python
PYTHON312 ?= build-python312/bin/python

LLVM := /usr/lib/llvm-22/bin
PIP := .venv/bin/python -m pip install --quiet --no-compile
COMMANDS := tile-cache tile-compile tile-opt tile-serve
CONDA = $(if $(shell command -v micromamba),,$(error $@ comes from conda-forge: install micromamba)) \
  micromamba create --quiet --yes -c conda-forge --prefix
OLD_JAX := build-jax-0.6/stamp build-jax-0.8/stamp
LONG_CHECKS := $(patsubst %,test-%-long,language kernels frameworks inductor model processors \
  bundle cache remote service report ray install gpu-check wheels)
LONG_RANDOM := test-products-long test-triton-long
FIND_CXX := find cmake include lib python tools unittests -name '*.cpp' -o -name '*.h'

export PATH := $(CURDIR)/.venv/bin:$(PATH)
export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)

.PHONY: build demo cluster install test test-long $(LONG_CHECKS) $(LONG_RANDOM) \
  lint format reference bench fast-path wheel wheels gpu-check packages clean
.NOTPARALLEL:

build: build/build.ninja
	cmake --build build --target tilec-product
	ln -sf $(COMMANDS:%=../../build/bin/%) .venv/bin/
	echo "$(CURDIR)/build/python" > "$$(echo .venv/lib/python*/site-packages)/tilec.pth"

demo: build
	.venv/bin/python examples/demo.py --out build/demo

cluster: build build-servers/debian.stamp
	.venv/bin/python examples/cluster/start.py

install: build
	cmake --install build --strip --prefix "$(PREFIX)"

test: build build/headers.stamp .venv/ptxas.stamp build-servers/debian.stamp
	cmake --build build
	$(LLVM)/lit -sv -j $(JOBS) build/test
	ctest --test-dir build/unittests --output-on-failure --no-tests=error -j $(JOBS)
	.venv/bin/python -m pytest -q -n $(JOBS)

# The random kernels use the cores that the other checks leave idle.
test-long: build .venv/test.stamp .venv/ptxas.stamp
	printf '%s\n' '$(MAKE) -o build $(LONG_CHECKS)' 'nice $(MAKE) -o build $(LONG_RANDOM)' | \
	  xargs -P 2 -L 1 env

test-bundle-long: build
	cmake --build build --target bundle-fuzzer
	mkdir -p build/bundle-corpus
	build/bin/bundle-fuzzer -max_total_time=$(FUZZ_SECONDS) -malloc_limit_mb=64 -artifact_prefix=build/ \
	  build/bundle-corpus

test-cache-long: build .venv/test.stamp
	SOAK_SECONDS=60 .venv/bin/python -m pytest -qs python/tests/test_cache_processes.py -k eight_processes
	cmake --build build --target cache-fuzzer
	mkdir -p build/cache-corpus
	build/bin/cache-fuzzer -max_total_time=$(FUZZ_SECONDS) -malloc_limit_mb=4 -artifact_prefix=build/ \
	  build/cache-corpus test/Tools/Inputs/format-1
	scripts/test-second-build.sh

test-gpu-check-long: gpu-check
	scripts/rehearse-gpu-check.sh "$(PYTHON312)" dist/gpu-check

test-install-long: wheel
	scripts/test-install.sh dist/tilec-*.whl
	scripts/test-install.sh "git+file://$(CURDIR)"

test-inductor-long: build .venv/test.stamp
	.venv/bin/python -m pytest -q python/tests/long_inductor.py

test-frameworks-long: build .venv/test.stamp $(OLD_JAX)
	.venv/bin/python -m pytest -q -n $(JOBS) python/tests/long_frameworks.py
	for python in $(OLD_JAX:stamp=bin/python); do \
	  PYTHONPATH=build/python $$python -m pytest -q --devices=cpu python/tests/test_jax.py || exit; \
	done

test-kernels-long: build .venv/test.stamp
	.venv/bin/python -m pytest -q python/tests/long_kernels.py
	RANDOM_PADDING=2000 .venv/bin/python -m pytest -q -n $(JOBS) python/tests/test_random_padding.py

test-language-long: build .venv/test.stamp .venv/ptxas.stamp
	SANITIZE_TESTS=1 .venv/bin/python -m pytest -q -n $(JOBS) --devices=sm_80
	cmake --build build --target frontend-fuzzer
	mkdir -p build/frontend-corpus
	build/bin/frontend-fuzzer -max_total_time=$(FUZZ_SECONDS) -timeout=30 -artifact_prefix=build/ \
	  build/frontend-corpus unittests/Frontend/Seeds

test-model-long: build .venv/test.stamp
	.venv/bin/python -m pytest -q python/tests/long_gpt2.py

test-processors-long: build .venv/test.stamp
	scripts/install-debian-packages.sh requirements/debian-long.txt
	clang-22 --target=aarch64-linux-gnu -fuse-ld=lld python/tests/run_entry.c -o build/run-entry
	RUN_AARCH64="qemu-aarch64 -L /usr/aarch64-linux-gnu build/run-entry" \
	  .venv/bin/python -m pytest -q -n $(JOBS) -k 'aarch64 or v4'

# NumPy's threads would only spin beside the other workers.
test-products-long: export OPENBLAS_NUM_THREADS := 1
test-products-long: build .venv/test.stamp .venv/ptxas.stamp
	WHOLE_CORPUS=1 .venv/bin/python -m pytest -q -n $(JOBS) python/tests/test_corpus.py
	RANDOM_LOOPS=5000 .venv/bin/python -m pytest -q -n $(JOBS) python/tests/test_random_loops.py \
	  --devices=sm_80,sm_90,sm_100,sm_120,gfx942

test-ray-long: build .venv/test.stamp .venv/ptxas.stamp .venv/ray.stamp
	.venv/bin/python -m pytest -q python/tests/long_ray.py

test-remote-long: build .venv/test.stamp build-servers/debian.stamp build-servers/conda.stamp \
  build-servers/libcurl-7.76.stamp build-servers/libcurl-7.81.stamp
	.venv/bin/python -m pytest -q python/tests/long_remote.py
	.venv/bin/python -m pytest -q -n $(JOBS) python/tests/long_old_libcurl.py

test-service-long: build .venv/test.stamp .venv/long.stamp .venv/ptxas.stamp build-servers/debian.stamp
	.venv/bin/python -m pytest -q python/tests/long_service.py

test-triton-long: build .venv/test.stamp .venv/ptxas.stamp
	RANDOM_TRITON=3001 .venv/bin/python -m pytest -q -n $(JOBS) python/tests/test_triton_random.py

test-report-long: build .venv/test.stamp .venv/ptxas.stamp .venv/browser.stamp
	scripts/install-debian-packages.sh requirements/debian-browser.txt
	.venv/bin/python -m pytest -q python/tests/long_report.py

test-wheels-long: wheels build-oldest/stamp
	scripts/test-oldest-system.sh build-oldest "$(PYTHON310)" dist/wheels/*-cp310-*.whl
	scripts/test-oldest-system.sh build-oldest "$(PYTHON311)" dist/wheels/*-cp311-*.whl
	scripts/test-oldest-system.sh build-oldest "$(PYTHON312)" dist/wheels/*-cp312-abi3-*.whl

# clang-tidy reads the generated and the precompiled headers, so it needs a build.
lint: build build/headers.stamp .venv/lint.stamp
	$(FIND_CXX) | xargs clang-format-22 --dry-run --Werror
	.venv/bin/ruff format --check
	.venv/bin/ruff check
	.venv/bin/mypy
	scripts/write-reference.sh build/reference
	diff -ru docs/reference build/reference || { echo 'Run `make reference`.'; exit 1; }
	cmake --build build --target tidy-scope
	$(FIND_CXX) | grep 'cpp$$' | \
	  xargs -P $(JOBS) -n 1 clang-tidy-22 --load build/lib/libtidy-scope.so -p build --quiet

format: .venv/lint.stamp
	$(FIND_CXX) | xargs clang-format-22 -i
	.venv/bin/ruff check --fix-only
	.venv/bin/ruff format

reference: | packages
	scripts/write-reference.sh docs/reference

bench: build .venv/test.stamp .venv/ptxas.stamp build-cutile/stamp build-llama/stamp \
  build-servers/debian.stamp
	scripts/install-debian-packages.sh requirements/debian-bench.txt
	cmake --build build --target bundle-bench cache-scale
	.venv/bin/python benchmarks/run.py

fast-path: build .venv/test.stamp .venv/ptxas.stamp build-cutile/stamp
	.venv/bin/python benchmarks/fast_path.py

wheel: .venv/build.stamp
	rm -f dist/tilec-*.whl
	scripts/build-wheel.sh "$(WHEEL_PYTHON)" dist

# The last has the stable ABI, and so serves every later Python.
wheels: $(PYTHON310) $(PYTHON311) $(PYTHON312) | packages
	rm -rf dist/wheels
	for python in $^; do scripts/build-wheel.sh $$python dist/wheels || exit; done

# Assertions stay on, so ccache already holds every object but the Python module's.
gpu-check: .venv/build.stamp $(PYTHON312)
	rm -rf dist/gpu-check
	scripts/build-wheel.sh "$(PYTHON312)" dist/gpu-check cmake.define.TILEC_ASSERTIONS=ON \
	  build-dir=build-gpu-check
	cp --parents pyproject.toml benchmarks/*.py benchmarks/corpus/*.py examples/*.py \
	  examples/gpt2/*.py python/tests/*.py scripts/gpu_*.py dist/gpu-check
	cp scripts/gpu_check.py dist/gpu-check/run.py
	@echo "Copy dist/gpu-check to the GPU machine, and run: python3 gpu-check/run.py"

clean:
	rm -rf build build-*/ dist .venv

packages:
	@scripts/install-debian-packages.sh requirements/debian-build.txt requirements/debian.txt

build/build.ninja: .venv/build.stamp
	cmake -S . -B build -G Ninja -DPython_EXECUTABLE="$(CURDIR)/.venv/bin/python" $(CMAKE_ARGS)

# The vendors' headers, which the loaders are checked against, come with Triton and jaxlib.
build/headers.stamp: .venv/test.stamp | build/build.ninja
	cmake build
	touch $@

.venv/pyvenv.cfg: | packages
	$(PYTHON) -m venv .venv

.venv/%.stamp: requirements/%.txt .venv/pyvenv.cfg
	$(PIP) -r $<
	touch $@

# Without a CUDA toolkit, ptxas comes from NVIDIA's wheel.
.venv/ptxas.stamp: .venv/pyvenv.cfg
	command -v ptxas || { $(PIP) --no-deps 'nvidia-cuda-nvcc==13.0.*' && \
	  ln -sr .venv/lib/python*/site-packages/nvidia/cu13/bin/ptxas .venv/bin/; }
	touch $@

# cuTile is a peer in the benchmark. It needs other CUDA packages than PyTorch does.
build-cutile/stamp: requirements/bench.txt .venv/pyvenv.cfg
	$(PIP) --upgrade --no-warn-conflicts --target build-cutile -r $<
	touch $@

# llama.cpp is another, and gguf writes its model.
build-llama/stamp: .venv/pyvenv.cfg
	$(CONDA) "$(CURDIR)/build-llama" 'llama.cpp=*=cpu*'
	$(PIP) 'gguf~=0.19'
	touch $@

build-python3%/bin/python:
	$(CONDA) "$(CURDIR)/build-python3$*" python=3.$*

# The oldest libraries that manylinux_2_34 allows.
build-oldest/stamp:
	$(CONDA) "$(CURDIR)/build-oldest" sysroot_linux-64=2.34 libgcc-ng=11 libstdcxx-ng=11 zlib
	touch $@

build-jax-%/stamp: requirements/build.txt | packages
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-compile -r $< 'jax==$*.*' flatbuffers pytest
	touch $@

# The servers of the cluster, which the remote cache is also tested against.
build-servers/debian.stamp: | packages
	scripts/unpack-debian-packages.sh build-servers nginx redis-server redis-tools
	touch $@

build-servers/conda.stamp:
	$(CONDA) "$(CURDIR)/build-servers/conda" seaweedfs=4.18
	touch $@

build-servers/libcurl-%.stamp:
	$(CONDA) "$(CURDIR)/$(@:.stamp=)" libcurl=$*
	touch $@
