import tilec as ct


@ct.kernel
def matmul(a, b, out):
    acc = ct.zeros((64, 64), out.dtype)
    for k in range(ct.cdiv(a.shape[1], 64)):
        acc = ct.mma(ct.load(a, (0, k), (64, 64)), ct.load(b, (k, 0), (64, 64)), acc)
    ct.store(out, (0, 0), acc)


@ct.kernel
def masked_matmul(a, b, out, depth):
    acc = ct.zeros((64, 64), out.dtype)
    i = ct.arange(64, dtype=ct.int32)
    for k in range(ct.cdiv(depth, 64)):
        columns = k * 64 + i[None, :]
        left = ct.gather(a, (i[:, None], columns), mask=columns < depth)
        acc = ct.mma(left, ct.load(b, (k, 0), (64, 64)), acc)
    ct.store(out, (0, 0), acc)


@ct.kernel
def accumulate(x, out):
    tile = ct.load(x, (ct.bid(0),), (4096,))
    ct.atomic_add(out, ct.arange(4096, dtype=ct.int32), tile, memory_order=ct.MemoryOrder.RELAXED)
