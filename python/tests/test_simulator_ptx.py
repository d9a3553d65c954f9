"""Small PTX kernels: one for each kind of fault, and for what LLVM and Triton do not print."""

import numpy as np
import pytest

import tilec as ct

PROLOGUE = """\
.version 8.0
.target sm_90
.address_size 64
.extern .shared .align 16 .b8 smem[];
.const .align 4 .b32 table[3] = {10, 20, -30};
.visible .entry k(.param .u64 array) LIMIT
{
  .reg .pred %p<4>;
  .reg .b16 %h<4>;
  .reg .b32 %r<16>, %t, %s;
  .reg .b64 %rd<4>, %x, %g;
  ld.param.u64 %x, [array];
  mov.u32 %t, %tid.x;
  mad.wide.u32 %g, %t, 4, %x;  // The thread's word of the array,
  mov.u32 %s, smem;
  mad.lo.u32 %s, %t, 4, %s;    // and of shared memory.
"""
FIRST_LINE = PROLOGUE.count("\n") + 1


def run(body, array=None, *, threads=64, limit="", **options):
    """Runs `body` on an array that by default holds each thread's number."""
    array = np.arange(threads, dtype=np.int32) if array is None else array
    code = PROLOGUE.replace("LIMIT", limit) + body + "\nret;\n}\n"
    options.setdefault("shared_bytes", 4096)
    counters = ct.simulator.run(code, "k", block=threads, args=[array], **options)
    return array, counters


def result_of(body, **options):
    """The value of %r0 in each thread."""
    return run(body + "st.global.b32 [%g], %r0;", **options)[0]


def faults(message):
    return pytest.raises(ct.TileSimulationError, match=message)


THREADS = np.arange(64)
LANES = THREADS % 32
EXCHANGE = "st.shared.b32 [%s], %t; {} xor.b32 %r1, %s, {}; ld.shared.b32 %r0, [%r1];"
COPY = "cp.async.ca.shared.global [%s], [%g], 4; cp.async.commit_group;"
SECOND_COPY = "cp.async.ca.shared.global [%s+256], [%g], 4; cp.async.commit_group;"
FIRST_WARP = "setp.lt.u32 %p0, %t, 32;"
ODD = "and.b32 %r15, %t, 1; setp.ne.u32 %p0, %r15, 0;"

FAULTS = {
    "load past the end": ("ld.global.b32 %r0, [%g+4];", "out-of-bounds.* byte 256 of array 0"),
    "store before the start": ("st.global.b32 [%g+-4], 0;", "out-of-bounds.* byte -4 of array 0"),
    "null pointer": ("ld.global.b32 %r0, [0];", "near no array"),
    "past shared memory": ("st.shared.b32 [%s+3844], 0;", "out-of-bounds.*shared store"),
    "past local memory": (".local .b32 l[2]; st.local.b32 [l+8], 0;", "out-of-bounds.*local"),
    "store to a table": ("st.b32 [table], 0;", "read-only"),
    "misaligned global": ("ld.global.v2.b32 {%r0, %r1}, [%x+4];", "misaligned.*multiple of 8"),
    "misaligned shared": ("st.shared.b32 [%s+2], 0;", "misaligned"),
    "misaligned matrix row": (
        "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [%s];",
        "misaligned.*multiple of 16",
    ),
    "poison from shared memory": (
        "ld.shared.f32 %r1, [%s]; max.f32 %r0, %r1, 0f00000000; st.global.f32 [%g], %r0;",
        "uninitialized value: global store",
    ),
    "poison through a shuffle": (
        "shfl.sync.idx.b32 %r0, %r1, 0, 31, -1; st.global.b32 [%g], %r0;",
        "uninitialized value: global store",
    ),
    "poison through a carry": (
        "and.b32 %r1, %r1, 1; add.u32 %r1, %r1, 7; shr.u32 %r0, %r1, 3; st.global.b32 [%g], %r0;",
        "uninitialized value: global store",
    ),
    "poisoned address": ("ld.shared.b32 %r0, [%r1];", "uninitialized value used as an address"),
    "poisoned condition": ("@%p1 ret;", "uninitialized value used as a condition"),
    "load after another warp's store": (EXCHANGE.format("", 128), "race: shared"),
    "load after another lane's store": (EXCHANGE.format("", 4), "race: shared"),
    "warp barrier between warps": (EXCHANGE.format("bar.warp.sync -1;", 128), "race: shared"),
    "store after a load": (
        EXCHANGE.format("bar.sync 0;", 128) + "st.shared.b32 [%s], 0;",
        "race: shared",
    ),
    "store after another warp's load, hidden behind its own": (
        "ld.shared.b32 %r0, [smem]; bar.warp.sync -1; setp.eq.u32 %p0, %t, 0;"
        "@%p0 st.shared.b32 [smem], 1;",
        "race: shared",
    ),
    "stores of different values": ("st.shared.b32 [smem], %t;", "race: shared store"),
    "global race": ("ld.global.b32 %r0, [%x]; st.global.b32 [%g], 5;", "race: global"),
    "store under a non-coherent load": (
        "ld.global.nc.b32 %r0, [%g]; bar.sync 0; st.global.b32 [%g], 5;",
        "stale data",
    ),
    "copy without a wait": (COPY + "ld.shared.b32 %r0, [%s];", "missing wait"),
    "store under a copy": (COPY + "st.shared.b32 [%s], 0;", "missing wait"),
    "wait that leaves the copy": (
        COPY + SECOND_COPY + "cp.async.wait_group 1; ld.shared.b32 %r0, [%s+256];",
        "missing wait",
    ),
    "copy that is not committed": (
        "cp.async.ca.shared.global [%s], [%g], 4; cp.async.wait_group 0; ld.shared.b32 %r0, [%s];",
        "missing wait",
    ),
    "barrier before the wait": (
        COPY + "bar.sync 0; cp.async.wait_all; xor.b32 %r1, %s, 4; ld.shared.b32 %r0, [%r1];",
        "race: shared load",
    ),
    "copy over what others still read": (
        EXCHANGE.format("bar.sync 0;", 4) + COPY,
        "race: shared store",
    ),
    "source larger than the copy": ("cp.async.ca.shared.global [%s], [%g], 4, 8;", "source size"),
    "different barriers": (FIRST_WARP + "@%p0 bar.sync 0; @!%p0 bar.sync 1;", "deadlock"),
    "barrier in half the lanes": (ODD + "@%p0 bar.sync 0;", "deadlock"),
    "shuffle in half the lanes": (ODD + "@%p0 shfl.sync.bfly.b32 %r0, %t, 2, 31, -1;", "deadlock"),
    "endless loop": ("L: bra L;", "endless loop"),
    "trap": ("trap;", "trapped"),
    "unknown opcode": ("frobnicate.b32 %r0;", "unknown instruction 'frobnicate'"),
    "unknown modifier": ("add.cc.u32 %r0, %t, 1;", r"unknown instruction: 'add' with \.cc"),
    "unknown opcode that never runs": ("ret; frobnicate;", "unknown instruction"),
    "undeclared register": ("mov.b32 %r0, %r16;", "unknown name '%r16'"),
    "missing operand": ("add.u32 %r0, %t;", "too few operands"),
    "syntax": ("add.u32 %r0 %t;", f"cannot parse PTX at line {FIRST_LINE}"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_fault(name):
    body, message = FAULTS[name]
    for seed in range(1 if name == "endless loop" else 4):
        with faults(message):
            run(body, seed=seed)


def test_fault_names_both_threads_their_lines_and_the_block():
    body = "setp.eq.u32 %p0, %t, 3; setp.eq.u32 %p1, %t, 5;\n"
    body += "@%p0 st.shared.b32 \t[smem+8], 1;\n@%p1 ld.shared.b16 %h0, [smem+10];"
    with faults("race") as caught:
        run(body)
    assert (
        "race: shared load of 2 bytes at byte 10 of 4096; "
        "no barrier orders it after another thread's store\n"
        f"  thread 5 at line {FIRST_LINE + 2}: @%p1 ld.shared.b16 %h0, [smem+10]\n"
        f"  after thread 3 at line {FIRST_LINE + 1}: @%p0 st.shared.b32 [smem+8], 1\n"
        "  in block (0, 0, 0) of k"
    ) in str(caught.value)


def test_gaps_of_a_sliced_array_are_out_of_bounds():
    whole = np.zeros((8, 16), np.int32)
    run("st.global.b32 [%g], 1;", whole[:, :8], threads=8)
    with faults("out-of-bounds.* byte 32 of array 0"):
        run("st.global.b32 [%g], 1;", whole[:, :8], threads=9)
    assert whole.sum() == 8


def test_reversed_array_lies_before_its_address():
    whole = np.zeros(4, np.int32)
    run("st.global.b32 [%g+-12], %t;", whole[::-1], threads=4)
    assert whole.tolist() == [0, 1, 2, 3]


def test_store_to_a_read_only_array_is_a_fault():
    array = np.zeros(64, np.int32)
    array.flags.writeable = False
    with faults("read-only"):
        run("st.global.b32 [%g], 1;", array)


def test_each_block_starts_with_poisoned_shared_memory():
    body = "mov.u32 %r1, %ctaid.x; setp.eq.u32 %p0, %r1, 0; @%p0 st.shared.b32 [%s], 1;"
    for seed in range(4):
        with faults("uninitialized"):
            result_of(body + "ld.shared.b32 %r0, [%s];", grid=2, seed=seed)


def test_seed_chooses_the_order_of_blocks():
    last = {result_of("mov.u32 %r0, %ctaid.x;", grid=8, seed=seed)[0] for seed in range(8)}
    assert len(last) > 1


RESULTS = {
    "barrier": (EXCHANGE.format("bar.sync 0;", 128), THREADS ^ 32),
    "warp barrier": (EXCHANGE.format("bar.warp.sync -1;", 4), THREADS ^ 1),
    "stores of one value": ("st.shared.b32 [smem], 7; bar.sync 0; ld.shared.b32 %r0, [smem];", 7),
    "barrier after some have left": (
        ODD + "@%p0 bra OUT; bar.sync 0; mov.b32 %r0, 0; bra ON; OUT: ret; ON:",
        THREADS * (THREADS % 2),
    ),
    "oldest copy": (
        COPY + SECOND_COPY + "cp.async.wait_group 1; ld.shared.b32 %r0, [%s];",
        THREADS,
    ),
    "copy filled with zeros": (
        "st.global.b32 [%g], -1; and.b32 %r1, %t, 3;"
        "cp.async.ca.shared.global [%s], [%g], 4, %r1; cp.async.wait_all; ld.shared.b32 %r0, [%s];",
        256 ** (THREADS % 4) - 1,
    ),
    "copy that ignores its source": (
        "setp.eq.u32 %p0, 0, 0; cp.async.ca.shared.global [%s], [0], 4, %p0; cp.async.wait_all;"
        "ld.shared.b32 %r0, [%s];",
        0,
    ),
    "defined half of a word": (
        "st.shared.b16 [%s+2], 9; ld.shared.b32 %r1, [%s]; mov.b32 {%h0, %h1}, %r1;"
        "cvt.u32.u16 %r0, %h1;",
        9,
    ),
    "poison that is not selected": ("setp.eq.u32 %p0, 0, 0; selp.b32 %r0, 4, %r1, %p0;", 4),
    "poison above a sum": ("shl.b32 %r1, %r1, 8; add.u32 %r1, %r1, 7; and.b32 %r0, %r1, 255;", 7),
    "lanes meet again after a loop": (
        "mov.b32 %r1, 0; L: add.u32 %r1, %r1, 1; setp.le.u32 %p0, %r1, %t; @%p0 bra L;"
        "shfl.sync.bfly.b32 %r0, %r1, 1, 31, -1;",
        (THREADS ^ 1) + 1,
    ),
    "lanes meet again at an earlier line": (
        ODD + "mov.b32 %r1, 1; @%p0 bra COLD; JOIN: shfl.sync.bfly.b32 %r0, %r1, 1, 31, -1;"
        "bra END; COLD: mov.b32 %r1, 2; bra JOIN; END:",
        2 - THREADS % 2,
    ),
    "jump table": (
        "and.b32 %r1, %t, 1; mov.b32 %r0, 0; T: .branchtargets A, B; brx.idx %r1, T;"
        "A: mov.b32 %r0, 5; B:",
        5 - 5 * (THREADS % 2),
    ),
    "registers of inner braces": (
        "mov.b32 %r0, 1; { .reg .b32 %r0; mov.b32 %r0, 2; } { .reg .pred q; setp.lt.u32 q, %t, 9;"
        "@!q add.u32 %r0, %r0, 2; }",
        np.where(THREADS < 9, 1, 3),
    ),
    "generic addresses": (
        ".local .b32 l; cvta.local.u64 %rd0, l; st.b32 [%rd0], %t; ld.local.b32 %r1, [l];"
        "cvt.u64.u32 %rd1, %s; cvta.shared.u64 %rd1, %rd1; st.b32 [%rd1], %r1;"
        "ld.shared.b32 %r0, [%s];",
        THREADS,
    ),
    "table": ("ld.const.s8 %r0, [table+8];", -30),
    "shuffle up": ("shfl.sync.up.b32 %r0, %t, 3, 0, -1;", THREADS - 3 * (LANES >= 3)),
    "shuffle down in segments": (
        "shfl.sync.down.b32 %r0|%p0, %t, 1, 0x181f, -1; @!%p0 mov.b32 %r0, -1;",
        np.where(LANES % 8 < 7, THREADS + 1, -1),
    ),
    "shuffle by index": ("shfl.sync.idx.b32 %r0, %t, 5, 31, -1;", THREADS - LANES + 5),
    "ballot": (ODD + "vote.sync.ballot.b32 %r0, !%p0, -1;", 0x55555555),
    "vote": (
        FIRST_WARP + "vote.sync.all.pred %p1, %p0, -1; selp.b32 %r0, 1, 0, %p1;",
        THREADS < 32,
    ),
    "sum of a warp": ("redux.sync.add.u32 %r0, %t, -1;", 32 * (THREADS - LANES) + 496),
    "signed least of a warp": (
        "sub.s32 %r1, 5, %t; redux.sync.min.s32 %r0, %r1, -1;",
        LANES - THREADS - 26,
    ),
    "truth table": ("lop3.b32 %r0, 0xf0, 0xcc, 0xaa, 0x68;", 0x68),
    "insert": ("bfi.b32 %r0, 0xab, 0x11111111, 28, 8;", 0xB1111111),
    "signed field past the top": ("bfe.s32 %r0, 0x80000000, 30, 8;", -2),
    "byte signs": ("prmt.b32 %r0, 0x80017f02, 0x44332211, 0xb974;", 0xFF004411),
    "mask": ("bmsk.clamp.b32 %r0, 4, 8;", 0xFF0),
    "sign extension": ("szext.wrap.s32 %r0, 0x1c, 4;", -4),
    "saturated conversion": ("cvt.sat.s8.s32 %r0, -300;", -128),
    "two predicates": (
        "setp.lo.and.u32 %p1|%p2, %t, 9, 1; selp.b32 %r0, 1, 0, %p2;",
        THREADS >= 9,
    ),
    "rounding up": ("add.rp.f32 %r0, 0f3f800000, 0f00800000;", 0x3F800001),
    "rounding down": ("fma.rm.f32 %r0, 0f3f800000, 0f3f800000, 0f80800000;", 0x3F7FFFFF),
    # The sum is a little over a tie, by less than a double can hold.
    "one rounding in fma": ("fma.rn.f32 %r0, 0f3f800800, 0f3f800800, 0f00800000;", 0x3F801001),
    "flushed subnormal": ("mul.ftz.f32 %r0, 0f80800000, 0.5;", 0x80000000),
    "saturated float": ("add.sat.f32 %r0, 0f7fc00000, 1.0;", 0),
    "packed conversion": ("cvt.rz.relu.f16x2.f32 %r0, 100000.0, -1.0;", 0x7BFF0000),
    "tie away from zero": ("cvt.rna.tf32.f32 %r0, 0f3f801000;", 0x3F802000),
    "fp8": (
        "cvt.rn.satfinite.e4m3x2.f32 %h0, 1000.0, -1.5; cvt.rn.f16x2.e4m3x2 %r0, %h0;",
        0x5F00BE00,
    ),
    "class": ("testp.subnormal.f32 %p0, 0f00000001; selp.b32 %r0, 1, 0, %p0;", 1),
    "logarithm": ("lg2.approx.f32 %r1, 8.0; rcp.rn.f32 %r1, %r1; mov.b32 %r0, %r1;", 0x3EAAAAAB),
}


@pytest.mark.parametrize("name", RESULTS)
def test_result(name):
    body, expected = RESULTS[name]
    expected = np.broadcast_to(expected, 64).astype(np.int32)
    for seed in range(4):
        np.testing.assert_array_equal(result_of(body, seed=seed), expected)


@pytest.mark.parametrize("transposed", [False, True])
def test_stmatrix_stores_a_row_at_each_address(transposed):
    array = np.arange(64, dtype=np.int16)
    run(
        "ld.global.b32 %r0, [%g]; shl.b32 %r1, %t, 4;"
        f"stmatrix.sync.aligned.m8n8.x1{'.trans' * transposed}.shared.b16 [%r1], {{%r0}};"
        "bar.sync 0; ld.shared.b32 %r0, [%s]; st.global.b32 [%g], %r0;",
        array,
        threads=32,
    )
    matrix = np.arange(64).reshape(8, 8)
    np.testing.assert_array_equal(array.reshape(8, 8), matrix.T if transposed else matrix)


# Ones, but for rows 8 to 15 of A, which are in %r2 and left undefined.
PRODUCT = (
    "mov.b32 %r1, 0x3c003c00; mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16"
    "{%r3, %r4}, {%r1, %r2, %r1, %r2}, {%r1, %r1}, {%r1, %r1};"
)


def test_poisoned_rows_of_a_product_spoil_only_their_own():
    np.testing.assert_array_equal(result_of(PRODUCT + "mov.b32 %r0, %r3;").view(np.float16), 17)
    with faults("uninitialized"):
        result_of(PRODUCT + "mov.b32 %r0, %r4;")


@pytest.mark.parametrize(
    ("store", "stride", "conflicts"),
    [
        ("b32 [%r1], 0", 4, 0),
        ("b32 [%r1], 0", 0, 0),
        ("b8 [%r1], 0", 1, 0),
        ("b32 [%r1], 0", 8, 1),
        ("b32 [%r1], 0", 128, 31),
        ("b64 [%r1], 0", 8, 0),
        ("v4.b32 [%r1], {0, 0, 0, 0}", 16, 0),
        ("v4.b32 [%r1], {0, 0, 0, 0}", 128, 28),
    ],
)
def test_bank_conflicts(store, stride, conflicts):
    _, counters = run(f"mul.lo.u32 %r1, %t, {stride}; st.shared.{store};", threads=32)
    assert (counters["shared_accesses"], counters["bank_conflicts"]) == (1, conflicts)


def test_loop_counters_leave_out_what_runs_once():
    _, counters = run(
        "shl.b32 %r1, %t, 3; mov.b32 %r0, 0; st.shared.b32 [%r1], 0;"
        "L: st.shared.b32 [%r1], 0; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 3; @%p0 bra L;",
        threads=32,
    )
    assert (counters["bank_conflicts"], counters["loop_bank_conflicts"]) == (4, 3)
    assert counters["instructions"] == 5 + 3 + 3 * 4 + 1


def test_global_requests_are_counted_by_width_and_sector():
    room = np.zeros(1024 + 8, np.int32)
    _, counters = run(
        "mad.wide.u32 %rd0, %t, 16, %x; ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%rd0];"
        "bar.sync 0; mad.wide.u32 %rd0, %t, 128, %x; st.global.b16 [%rd0], 0;",
        room[-room.ctypes.data % 32 // 4 :],
        threads=32,
    )
    requests = {name: n for name, n in counters.items() if name.startswith("global_") and n}
    assert requests == {"global_loads_16": 1, "global_stores_2": 1}
    assert (counters["sectors"], counters["barriers"]) == (16 + 32, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threads": 1025}, "the block"),
        ({"grid": (1, 65536)}, "the grid"),
        ({"limit": ".reqntid 128"}, r"requires the block \(128, 1, 1\)"),
        ({"limit": ".maxntid 32, 1, 1"}, "limit of 32"),
        ({"shared_bytes": 228 * 1024}, "shared memory"),
    ],
)
def test_launch_that_a_gpu_would_refuse(options, message):
    with faults(message):
        run("", **options)


@pytest.mark.parametrize(
    ("entry", "args", "message"),
    [
        ("other", [None], "no kernel is named 'other'; the code has k"),
        ("k", [], "takes 1 arguments, not 0"),
        ("k", [np.int32(0)], "takes 8 bytes, not 4"),
    ],
)
def test_wrong_entry_or_arguments(entry, args, message):
    with faults(message):
        ct.simulator.run(PROLOGUE.replace("LIMIT", "") + "}", entry, block=1, args=args)


def test_crlf_works_and_a_byte_order_mark_is_named():
    code = PROLOGUE.replace("LIMIT", "") + "st.global.b32 [%g], 3;\n}\n"
    array = np.zeros(1, np.int32)
    ct.simulator.run(code.replace("\n", "\r\n"), "k", block=1, args=[array])
    assert array[0] == 3
    with faults("byte order mark"):
        ct.simulator.run("\ufeff" + code, "k", block=1, args=[array])


def test_text_that_is_cut_anywhere_is_an_error():
    code = PROLOGUE.replace("LIMIT", ".reqntid 1") + PRODUCT + "\n}"
    for length in range(len(code)):
        with pytest.raises(ct.TileSimulationError):
            ct.simulator.run(code[:length], "k", block=1, args=[None])
