"""Small AMDGPU kernels: faults that are AMD's own, and each intrinsic that crosses lanes."""

import numpy as np
import pytest

import tilec as ct

KERNEL = """\
@lds = external addrspace(3) global [0 x i8], align 16
@table = addrspace(4) constant { i8, [2 x i32] } { i8 1, [2 x i32] [i32 20, i32 30] }

define amdgpu_kernel void @k(i8 %unused, ptr addrspace(1) %x) #0 {
entry:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %g = getelementptr i32, ptr addrspace(1) %x, i32 %t
  %s = getelementptr i32, ptr addrspace(3) @lds, i32 %t
  %odd = trunc i32 %t to i1
BODY
  store i32 %r, ptr addrspace(1) %g
  ret void
}
attributes #0 = { "amdgpu-flat-work-group-size"="1,128" }
"""
THREADS = np.arange(128)
LANES = THREADS % 64


def run(body, *, block=128, **options):
    """The value of %r in each thread. The array starts out as the threads' numbers."""
    array = THREADS.astype(np.int32)
    code = KERNEL.replace("BODY", body.replace(";", "\n"))
    options.setdefault("shared_bytes", 512)
    ct.simulator.run(code, "k", block=block, args=[np.int8(0), array], **options)
    return array


def faults(message):
    return pytest.raises(ct.TileSimulationError, match=message)


def exchange(between, distance=64):
    return (
        f"store i32 %t, ptr addrspace(3) %s; {between} %u = xor i32 %t, {distance};"
        "%o = getelementptr i32, ptr addrspace(3) @lds, i32 %u; %r = load i32, ptr addrspace(3) %o"
    )


def buffer(size):
    return (
        "%b = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1"
        f"(ptr addrspace(1) %x, i16 0, i64 {size}, i32 0); %at = shl i32 %t, 2;"
    )


def dpp(control, rows=15, banks=15, zero="false"):
    return (
        "%r = call i32 @llvm.amdgcn.update.dpp.i32"
        f"(i32 -1, i32 %t, i32 {control}, i32 {rows}, i32 {banks}, i1 {zero})"
    )


BARRIER = "call void @llvm.amdgcn.s.barrier();"
RELEASE = 'fence syncscope("workgroup") release;'
ACQUIRE = 'fence syncscope("workgroup") acquire;'
BUFFER_LOAD = (
    "%r = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %b, i32 %at, i32 0, i32 0)"
)

FAULTS = {
    "no barrier": (exchange(RELEASE + ACQUIRE), "race: shared|uninitialized"),
    "barrier without a fence": (exchange(BARRIER), "race: shared"),
    "fence after the barrier": (exchange(BARRIER + RELEASE), "race: shared"),
    "fence for one wave": (exchange('fence syncscope("wavefront") release;' + BARRIER), "race"),
    "lanes without a wave barrier": (exchange("", 1), "race: shared"),
    "barrier in half the lanes": (
        f"br i1 %odd, label %a, label %b; a:; {BARRIER} br label %b; b:; %r = add i32 %t, 0",
        "deadlock",
    ),
    "uninitialized LDS": ("%r = load i32, ptr addrspace(3) %s", "uninitialized value"),
    "poison": ("%r = select i1 %odd, i32 0, i32 poison", "uninitialized value"),
    "shift by the width": ("%r = shl i32 1, %t", "uninitialized value"),
    "past the array": (
        "%p = getelementptr i32, ptr addrspace(1) %g, i32 128;%r = load i32, ptr addrspace(1) %p",
        r"out-of-bounds.*\n  thread \d+ at %r = load",
    ),
    "buffer larger than its array": (
        buffer(1024) + BUFFER_LOAD.replace("i32 0, i32 0", "i32 512, i32 0"),
        "out-of-bounds",
    ),
    "false alignment": ("%r = load i32, ptr addrspace(1) %g, align 8", "misaligned"),
    "false assumption": ("call void @llvm.assume(i1 %odd); %r = add i32 %t, 0", "trapped"),
    "unknown intrinsic": ("%r = call i32 @llvm.amdgcn.s.getreg(i32 0)", "unknown instruction"),
    "wide integer": ("%w = zext i32 %t to i128; %r = trunc i128 %w to i32", "unsupported"),
    "syntax": ("%r = frobnicate", "cannot parse LLVM IR at line 10"),
    "invalid": ("%r = add i32 %r, 1", "invalid LLVM IR"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_fault(name):
    body, message = FAULTS[name]
    for seed in range(4):
        with faults(message):
            run(body, seed=seed)


RESULTS = {
    "barrier": (exchange(RELEASE + BARRIER + ACQUIRE), THREADS ^ 64),
    "wave barrier": (exchange("call void @llvm.amdgcn.wave.barrier();", 1), THREADS ^ 1),
    "phis that swap": (
        "br label %l; l:; %r = phi i32 [1, %entry], [%b, %l]; %b = phi i32 [2, %entry], [%r, %l];"
        "%i = phi i32 [0, %entry], [%n, %l]; %n = add i32 %i, 1; %more = icmp ule i32 %n, %t;"
        "br i1 %more, label %l, label %e; e:",
        1 + THREADS % 2,
    ),
    "switch": (
        "switch i32 %t, label %e [i32 3, label %a i32 70, label %a]; a:; br label %e;"
        "e:; %r = phi i32 [0, %entry], [1, %a]",
        np.isin(THREADS, [3, 70]),
    ),
    "element chosen at run time": (
        "%v = insertelement <2 x i32> <i32 5, i32 6>, i32 %t, i1 %odd;"
        "%r = extractelement <2 x i32> %v, i32 0",
        np.where(THREADS % 2, 5, THREADS),
    ),
    "vector of bits": (
        "%v = insertelement <4 x i1> <i1 1, i1 0, i1 0, i1 1>, i1 %odd, i32 1;"
        "%n = bitcast <4 x i1> %v to i4; %r = zext i4 %n to i32",
        9 + 2 * (THREADS % 2),
    ),
    "table": (
        "%i = zext i1 %odd to i32;"
        "%p = getelementptr { i8, [2 x i32] }, ptr addrspace(4) @table, i32 0, i32 1, i32 %i;"
        "%r = load i32, ptr addrspace(4) %p",
        20 + 10 * (THREADS % 2),
    ),
    "private memory through a flat pointer": (
        "%p = alloca i32, addrspace(5); %f = addrspacecast ptr addrspace(5) %p to ptr;"
        "store i32 %t, ptr %f; %r = load i32, ptr addrspace(5) %p",
        THREADS,
    ),
    "buffer load past the end": (buffer(42) + BUFFER_LOAD, THREADS * (THREADS < 10)),
    "buffer store past the end": (
        buffer(40) + "call void @llvm.amdgcn.raw.ptr.buffer.store.i32"
        "(i32 -1, ptr addrspace(8) %b, i32 %at, i32 0, i32 0); %r = load i32, ptr addrspace(1) %g",
        np.where(THREADS < 10, -1, THREADS),
    ),
    "lane number": (
        "%l = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0);"
        "%r = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %l)",
        LANES,
    ),
    "bpermute": (
        "%a = mul i32 %t, 12; %r = call i32 @llvm.amdgcn.ds.bpermute(i32 %a, i32 %t)",
        THREADS - LANES + THREADS * 3 % 64,
    ),
    "swizzle": ("%r = call i32 @llvm.amdgcn.ds.swizzle(i32 %t, i32 16415)", THREADS ^ 16),
    "quad swizzle": ("%r = call i32 @llvm.amdgcn.ds.swizzle(i32 %t, i32 32795)", THREADS ^ 3),
    "readlane": ("%r = call i32 @llvm.amdgcn.readlane.i32(i32 %t, i32 9)", THREADS - LANES + 9),
    "first active lane": (
        "br i1 %odd, label %a, label %e; a:; %f = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %t);"
        "br label %e; e:; %r = phi i32 [0, %entry], [%f, %a]",
        (THREADS - LANES + 1) * (THREADS % 2),
    ),
    "row shift left": (dpp(0x102), np.where(LANES % 16 < 14, THREADS + 2, -1)),
    "row shift right": (dpp(0x112, zero="true"), np.where(LANES % 16 > 1, THREADS - 2, 0)),
    "row rotation": (dpp(0x121), THREADS // 16 * 16 + (THREADS - 1) % 16),
    "mirror in some rows and banks": (
        dpp(0x140, rows=1, banks=2),
        np.where(LANES // 4 == 1, THREADS ^ 15, -1),
    ),
    "bytes": (
        "%r = call i32 @llvm.amdgcn.perm(i32 u0x44332211, i32 u0x80017f02, i32 u0x090c0104)",
        0xFF007F11,
    ),
    "exponent": (
        "%f = call float @llvm.ldexp.f32.i32(float 0.75, i32 %t);"
        "%p = call {float, i32} @llvm.frexp.f32.i32(float %f);"
        "%r = extractvalue {float, i32} %p, 1",
        THREADS,
    ),
    "flushed subnormal": (
        "%f = call float @llvm.amdgcn.exp2.f32(float -130.0); %r = bitcast float %f to i32",
        0,
    ),
}


@pytest.mark.parametrize("name", RESULTS)
def test_result(name):
    body, expected = RESULTS[name]
    np.testing.assert_array_equal(run(body), np.broadcast_to(expected, 128).astype(np.int32))


def test_grid_size_is_in_the_hidden_arguments():
    body = "%h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr();"
    body += "%p = getelementptr i32, ptr addrspace(4) %h, i32 1; %r = load i32, ptr addrspace(4) %p"
    np.testing.assert_array_equal(run(body, grid=(2, 3, 4)), 3)


def test_more_threads_than_the_kernel_allows_are_refused():
    with faults("limit of 128"):
        run("%r = add i32 %t, 0", block=192)
