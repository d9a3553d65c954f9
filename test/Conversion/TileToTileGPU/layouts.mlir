// RUN: tile-opt %s --split-input-file --verify-diagnostics --tilegpu-attach-target=name=sm_90 \
// RUN:   --convert-tile-to-tilegpu --mlir-print-local-scope | FileCheck %s

!array = !tile.array<f32, [?, ?*4], [?*4, 1], align = 16>
!tile = tensor<32x32xf32>

// CHECK-LABEL: @a_layout_spreads_from_the_load
// CHECK: tile.load {{.*}}tilegpu.vector = array<i32: 1, 2>{{.*}} -> [[TYPE:tensor<.*registers = \[1, 2,.*>>]]
// CHECK-NEXT: arith.negf %{{.*}} : [[TYPE]]
// CHECK-NEXT: tile.store
tile.kernel @a_layout_spreads_from_the_load(%a: !array, %i: i32) attributes {num_warps = 4 : i32} {
  %0 = tile.load %a[%i, %i] : !array[i32, i32] -> !tile
  %1 = arith.negf %0 : !tile
  tile.store %1, %a[%i, %i] : !tile, !array[i32, i32]
  tile.return
}

// CHECK-LABEL: @choices_meet_before_the_loop
// CHECK: tilegpu.convert
// CHECK: scf.for
// CHECK-NOT: tilegpu.convert
// CHECK: tile.store
tile.kernel @choices_meet_before_the_loop(%a: !array, %i: i32) attributes {num_warps = 4 : i32} {
  %0 = tile.load %a[%i, %i] : !array[i32, i32] -> !tile
  %1 = tile.permute %0, [1, 0] : !tile -> !tile
  scf.for %k = %i to %i step %i : i32 {
    tile.store %1, %a[%k, %i] : !tile, !array[i32, i32]
  }
  tile.return
}

!strided = !tile.array<f32, [?, ?], [?, ?]>
!unaligned = !tile.array<f32, [?, ?*4], [?*4, 1], align = 8>

tile.kernel @short_vectors(%a: !strided, %b: !unaligned, %i: i32) attributes {num_warps = 4 : i32} {
  // expected-remark @below {{This load is scalar because no stride of an array is known to be 1}}
  %0 = tile.load %a[%i, %i] : !strided[i32, i32] -> !tile
  // expected-remark @below {{This store moves only 8 bytes at a time because the address of an array}}
  tile.store %0, %b[%i, %i] : !tile, !unaligned[i32, i32]
  tile.return
}

// CHECK-LABEL: @one_row_fills_an_instruction
// CHECK: tilegpu.mma {{.*}}m16n8k16{{.*}} -> tensor<1x64xf32
tile.kernel @one_row_fills_an_instruction(%a: !array, %i: i32) attributes {num_warps = 4 : i32} {
  %x = arith.constant dense<1.0> : tensor<1x32xf16>
  %y = arith.constant dense<1.0> : tensor<32x64xf16>
  %z = arith.constant dense<1.0> : tensor<1x64xf32>
  %0 = tile.mma %x, %y, %z : tensor<1x32xf16>, tensor<32x64xf16> -> tensor<1x64xf32>
  tile.store %0, %a[%i, %i] : tensor<1x64xf32>, !array[i32, i32]
  tile.return
}

tile.kernel @lesser_instructions() attributes {num_warps = 1 : i32} {
  %floats = arith.constant dense<1.0> : !tile
  // expected-remark @below {{scalar multiply-adds because no tensor instruction takes its dtype}}
  %0 = tile.mma %floats, %floats, %floats : !tile, !tile -> !tile
  %few = arith.constant dense<1.0> : tensor<4x4xf16>
  // expected-remark @below {{scalar multiply-adds because its tiles are too small}}
  %1 = tile.mma %few, %few, %few : tensor<4x4xf16>, tensor<4x4xf16> -> tensor<4x4xf16>
  %halves = arith.constant dense<1.0> : tensor<32x32xf16>
  // expected-remark @below {{does not use wgmma because that needs 64 rows}}
  %2 = tile.mma %halves, %halves, %floats : tensor<32x32xf16>, tensor<32x32xf16> -> !tile
  %x = arith.constant dense<1.0> : tensor<64x32xf16>
  %z = arith.constant dense<1.0> : tensor<64x32xf32>
  // expected-remark @below {{does not use wgmma because its accumulator does not fit}}
  %3 = tile.mma %x, %halves, %z : tensor<64x32xf16>, tensor<32x32xf16> -> tensor<64x32xf32>
  tile.return
}

// -----

!array = !tile.array<f32, [?*4], [1], align = 16>
tile.kernel @too_large(%a: !array, %i: i32) attributes {num_warps = 1 : i32} {
  // expected-error @below {{this tile of 65536 elements needs 2048 in each thread}}
  %0 = tile.load %a[%i] : !array[i32] -> tensor<65536xf32>
  tile.store %0, %a[%i] : tensor<65536xf32>, !array[i32]
  tile.return
}
