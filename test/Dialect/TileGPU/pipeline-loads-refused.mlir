// RUN: tile-opt %s --tilegpu-attach-target=name=sm_90 --convert-tile-to-tilegpu \
// RUN:   --tilegpu-pipeline-loads --verify-diagnostics

!in = !tile.array<f16, [?, ?*8], [?*8, 1], align = 16>
!out = !tile.array<f32, [?, ?*4], [?*4, 1], align = 16>
!tile = tensor<64x64xf16>
!sums = tensor<64x64xf32>
!table = !tile.array<i32, [?], [1]>

tile.kernel @written(%a: !in, %b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    // expected-remark @below {{not pipelined because the loop may write an array}}
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %y = tile.load %b[%k, %n] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %y, %acc : !tile, !tile -> !sums
    tile.store %y, %a[%k, %k] : !tile, !in[i32, i32]
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

tile.kernel @acquired(%a: !in, %flags: !table, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %t = tile.splat %k : tensor<128xi32>
    %seen = tile.atomic load acquire device %t, %flags[%k] : tensor<128xi32>, !table[i32]
    tile.store %seen, %flags[%k] : tensor<128xi32>, !table[i32]
    // expected-remark @below {{or wait for another block that does}}
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %x, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

tile.kernel @placed_by_an_inner_loop(%a: !in, %b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %j = scf.for %i = %zero to %k step %one iter_args(%s = %k) -> i32 : i32 {
      %t = arith.muli %s, %s : i32
      scf.yield %t : i32
    }
    // expected-remark @below {{its place or its condition depends on a product, an atomic or an inner loop}}
    %x = tile.load %a[%n, %j] : !in[i32, i32] -> !tile
    %y = tile.load %b[%k, %n] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %y, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

tile.kernel @guarded_by_an_assertion(%a: !in, %b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %iota = tile.iota : tensor<64xi32>
  %row = tile.reshape %iota : tensor<64xi32> -> tensor<1x64xi32>
  %columns = tile.broadcast %row : tensor<1x64xi32> -> tensor<64x64xi32>
  %padding = arith.constant 0.0 : f16
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %is_bad = arith.cmpi eq, %k, %one : i32
    scf.if %is_bad {
      tile.fail "bad"
    }
    // expected-remark @below {{it is unchecked, and an assertion in the loop may guard it}}
    %x = tile.gather %a[%k, %columns] padding(%padding : f16) unchecked
        : !in[i32, tensor<64x64xi32>] -> !tile
    %y = tile.load %b[%k, %n] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %y, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

tile.kernel @gathered(%a: !in, %b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %iota = tile.iota : tensor<64xi32>
  %row = tile.reshape %iota : tensor<64xi32> -> tensor<1x64xi32>
  %columns = tile.broadcast %row : tensor<1x64xi32> -> tensor<64x64xi32>
  %padding = arith.constant 0.0 : f16
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    // expected-remark @below {{uses cp.async, and not TMA, because its elements are not known to form a box}}
    %x = tile.gather %a[%k, %columns] padding(%padding : f16)
        : !in[i32, tensor<64x64xi32>] -> !tile
    %y = tile.load %b[%k, %n] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %y, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

tile.kernel @sliced(%b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %offset = arith.constant 64 : i64
  %a = tile.subarray %b offset %offset extents [%n, %n : i32, i32]
      strides [%n, %one : i32, i32] : !in -> !in
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    // expected-remark @below {{uses cp.async, and not TMA, because its array is an item of a list, or a slice}}
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %y = tile.load %b[%k, %n] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %y, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

tile.kernel @written_later(%a: !in, %b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    // expected-remark @below {{uses cp.async, and not TMA, because the kernel may write an array}}
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %y = tile.load %b[%k, %n] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %y, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  %ones = arith.constant dense<1.0> : !tile
  tile.store %ones, %a[%n, %n] : !tile, !in[i32, i32]
  tile.return
}

tile.kernel @padded_with_ones(%a: !in, %b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    // expected-remark @below {{passes through registers because an asynchronous copy can only pad with zeros}}
    %x = tile.load %a[%n, %k] padding(1.0 : f16) : !in[i32, i32] -> !tile
    %y = tile.load %b[%k, %n] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %y, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

!long = tensor<64x512xf16>
!deep = tensor<512x64xf16>

tile.kernel @one_stage(%a: !in, %b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    // expected-remark @below {{waits for the product before it because shared memory has room for only one stage}}
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !long
    %y = tile.load %b[%k, %n] : !in[i32, i32] -> !deep
    %next = tile.mma %x, %y, %acc : !long, !deep -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

!longer = tensor<64x1024xf16>
!deeper = tensor<1024x64xf16>

tile.kernel @no_stage(%a: !in, %b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    // expected-remark @+2 {{passes through registers because shared memory has no room for it}}
    // expected-remark @below {{not pipelined because a thread has no registers left for its next tile}}
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !longer
    // expected-remark @+2 {{passes through registers because shared memory has no room for it}}
    // expected-remark @below {{not pipelined because a thread has no registers left for its next tile}}
    %y = tile.load %b[%k, %n] : !in[i32, i32] -> !deeper
    %next = tile.mma %x, %y, %acc : !longer, !deeper -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}
