"""A GPU's stream, in a launch whose arrays are not all on that GPU."""

import subprocess

import pytest

import processes
import tilec as ct

# The simulator is the rest of the driver. A copy to `pinned` is queued on the stream 64. That
# stream is of device 2, and memory is of device 1 if its address is an odd multiple of 4.
DRIVER = """
    float *pinned;
    int capturing;

    int cuStreamSynchronize(long stream) {
      if (stream == 64)
        *pinned = 5;
      return 0;
    }
    int cuStreamIsCapturing(long stream, int *status) { return *status = capturing, 0; }

    int cuDevicePrimaryCtxRetain(void **context, int device);
    int cuStreamGetCtx(long stream, void **context) { return cuDevicePrimaryCtxRetain(context, 2); }
    int cuPointerGetAttribute(int *device, int what, long at) { return *device = at / 4 % 2, 0; }
"""

PRELUDE = """
    import ctypes, json, types
    import numpy as np
    import tilec as ct

    @ct.kernel
    def double(x):
        ct.store(x, 0, ct.load(x, 0, ()) * 2)

    @ct.kernel
    def nothing():
        pass

    def make_stream(handle, kind="cuda", index=0):
        device = types.SimpleNamespace(type=kind, index=index)
        return types.SimpleNamespace(cuda_stream=handle, device=device)

    def count_gpu_launches():
        counters = (ctypes.c_uint64 * 100)()
        ctypes.CDLL("libcuda.so.1").tilecSimTakeCounters(counters)
        return counters[0]
"""


@pytest.fixture
def run(tmp_path):
    with ct.simulate("sm_80"), open("/proc/self/maps") as maps:
        line = next(line for line in maps if "libtilec_simulator" in line)
    simulator = line[line.index("/") :].rstrip("\n")
    source = processes.write(tmp_path / "driver.c", DRIVER)
    link = ["-Wl,--no-as-needed", simulator, "-Xlinker", f"-rpath={simulator.rpartition('/')[0]}"]
    library = tmp_path / "libcuda.so.1"
    subprocess.run(["clang-22", "-shared", "-fPIC", source, *link, "-o", library], check=True)

    def run(body):
        script = processes.write(tmp_path / "main.py", PRELUDE + body)
        return processes.run(script, LD_LIBRARY_PATH=tmp_path)[0]

    return run


def test_a_kernel_with_no_arrays_runs_on_the_gpu_of_its_stream(run):
    body = """
    counts = []
    for stream in (0, None, make_stream(0, "cpu"), make_stream(0), make_stream(64, index=3)):
        ct.launch(stream, (1,), nothing, ())
        counts.append(count_gpu_launches())
    tuned = ct.autotune([{}, {"occupancy": 2}])(nothing)
    ct.launch(make_stream(64, index=3), (1,), tuned, ())
    print(json.dumps([counts, count_gpu_launches() > 2]))
    """
    assert run(body) == [[0, 0, 0, 1, 1], True]


def test_a_launch_on_host_arrays_follows_the_work_of_its_stream(run):
    body = """
    driver = ctypes.CDLL("libcuda.so.1")
    driver.cuInit(0)
    x = np.ones(1, np.float32)
    ctypes.c_void_p.in_dll(driver, "pinned").value = x.ctypes.data
    results = []
    for stream in (None, make_stream(64), make_stream(128)):
        ct.launch(stream, (1,), double, (x,))
        results.append(x.item())
    ctypes.c_int.in_dll(driver, "capturing").value = 1
    try:
        ct.launch(make_stream(64), (1,), double, (x,))
    except ct.TileUnsupportedFeatureError:
        print(json.dumps([*results, x.item()]))
    """
    assert run(body) == [2, 10, 20, 20]


def test_arrays_on_peers_launch_on_the_gpu_of_the_stream(run):
    body = """
    @ct.kernel
    def copy(x, out):
        ct.store(out, 0, ct.load(x, 0, ()))

    driver = ctypes.CDLL("libcuda.so.1")
    memory = np.array([5, 0], np.float32)
    shape, strides = ctypes.c_int64(2), ctypes.c_int64(4)
    words = [memory.ctypes.data, 4, 1 + (1 << 32), *map(ctypes.addressof, (shape, strides))]
    driver.tilecSimSetArrays((ctypes.c_uint64 * 5)(*words), ctypes.c_size_t(1))
    on_0, on_1 = (
        types.SimpleNamespace(__cuda_array_interface__=part.__array_interface__)
        for part in (memory[:1], memory[1:])
    )
    ct.launch(make_stream(64, index=2), (1,), copy, (on_0, on_1))

    cases = [(0, on_1, on_1), (make_stream(0), on_1, on_1), (64, on_1, on_1), (64, on_0, on_1)]
    cases += [(make_stream(0, index=3), on_0, on_1), (0, on_1, on_0)]
    targets = [ct._native.get_cuda_target(device) for device in range(4)]
    devices = [targets.index(copy._describe(args, stream)[1]) for stream, *args in cases]
    print(json.dumps([memory.tolist(), devices]))
    """
    assert run(body) == [[5, 5], [1, 1, 2, 2, 3, 0]]
