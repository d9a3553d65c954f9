// RUN: tile-opt %s --tilegpu-attach-target=name=sm_80 --convert-tile-to-tilegpu \
// RUN:   --tilegpu-pipeline-loads --tilegpu-prefetch-next-tile --verify-diagnostics \
// RUN:   | FileCheck %s

!in = !tile.array<f16, [?, ?*8], [?*8, 1], align = 16>
!out = !tile.array<f32, [?, ?*4], [?*4, 1], align = 16>
!tile = tensor<64x64xf16>
!sums = tensor<64x64xf32>

// CHECK-LABEL: @the_next_prologue_comes_before_the_store
// CHECK: tilegpu.alloc
// CHECK: scf.if
// CHECK:   tilegpu.prologue
// CHECK: scf.for
// CHECK-NOT: tilegpu.prologue
// CHECK:     tilegpu.mma
// CHECK:   tilegpu.wait {{.*}} pending 0
// CHECK:   %[[IS_FOLLOWED:.*]] = arith.cmpi ugt
// CHECK:   scf.if %[[IS_FOLLOWED]]
// CHECK:     tilegpu.prologue
// CHECK:   tile.store
tile.kernel @the_next_prologue_comes_before_the_store(%a: !in, %b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  scf.for %t = %zero to %n step %one : i32 {
    %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
      %x = tile.load %a[%t, %k] : !in[i32, i32] -> !tile
      %y = tile.load %b[%k, %n] : !in[i32, i32] -> !tile
      %next = tile.mma %x, %y, %acc : !tile, !tile -> !sums
      scf.yield %next : !sums
    }
    tile.store %sum, %out[%t, %n] : !sums, !out[i32, i32]
  }
  tile.return
}

// CHECK-LABEL: @the_epilogue_writes_an_operand
// CHECK-NOT: scf.if
tile.kernel @the_epilogue_writes_an_operand(%a: !in, %b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  // expected-remark @below {{while it stores its results because the loop may write an array}}
  scf.for %t = %zero to %n step %one : i32 {
    %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
      %x = tile.load %a[%t, %k] : !in[i32, i32] -> !tile
      %y = tile.load %b[%k, %n] : !in[i32, i32] -> !tile
      %next = tile.mma %x, %y, %acc : !tile, !tile -> !sums
      scf.yield %next : !sums
    }
    tile.store %sum, %out[%t, %n] : !sums, !out[i32, i32]
    %halves = arith.truncf %sum : !sums to !tile
    tile.store %halves, %a[%t, %t] : !tile, !in[i32, i32]
  }
  tile.return
}

!long = tensor<64x256xf16>
!deep = tensor<256x64xf16>

// CHECK-LABEL: @two_pipelines_do_not_fit_together
// CHECK-NOT: scf.if
tile.kernel @two_pipelines_do_not_fit_together(%a: !in, %b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  // expected-remark @below {{while it stores its results because shared memory has no room for both}}
  scf.for %t = %zero to %n step %one : i32 {
    %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
      %x = tile.load %a[%t, %k] : !in[i32, i32] -> !long
      %y = tile.load %b[%k, %n] : !in[i32, i32] -> !deep
      %next = tile.mma %x, %y, %acc : !long, !deep -> !sums
      scf.yield %next : !sums
    }
    tile.store %sum, %out[%t, %n] : !sums, !out[i32, i32]
    %other = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
      %x = tile.load %a[%n, %k] : !in[i32, i32] -> !long
      %y = tile.load %b[%k, %n] : !in[i32, i32] -> !deep
      %next = tile.mma %x, %y, %acc : !long, !deep -> !sums
      scf.yield %next : !sums
    }
    tile.store %other, %out[%n, %n] : !sums, !out[i32, i32]
  }
  tile.return
}
