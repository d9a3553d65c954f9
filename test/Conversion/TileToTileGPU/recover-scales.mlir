// RUN: tile-opt %s --tilegpu-attach-target=name=sm_100 --tilegpu-recover-scales | FileCheck %s
// RUN: tile-opt %s --tilegpu-attach-target=name=gfx950 --tilegpu-recover-scales | FileCheck %s
// RUN: tile-opt %s --tilegpu-attach-target=name=sm_90 --tilegpu-recover-scales \
// RUN:   | FileCheck %s --check-prefix=HOPPER --implicit-check-not='scales('

// HOPPER: arith.mulf

!out = !tile.array<f32, [?, ?], [?, 1]>
!blocks = tensor<128x4x32xf32>
!sums = tensor<128x128xf32>

// CHECK-LABEL: @one_scale_for_each_block
// CHECK-NOT: arith.mulf
// CHECK: tile.mma {{.*}} scales({{.*}} : tensor<128x4xi8>, tensor<4x128xi8>) : tensor<128x128xf8E4M3FN>
tile.kernel @one_scale_for_each_block(%x: f8E4M3FN, %s: i8, %out: !out, %n: i32) {
  %zeros = arith.constant dense<0.0> : !sums
  %narrow = tile.splat %x : tensor<128x4x32xf8E4M3FN>
  %scales = tile.splat %s : tensor<128x4x1xi8>
  %wide = tile.convert %narrow "float8_e4m3fn" to "float32" nearest_even : tensor<128x4x32xf8E4M3FN> -> !blocks
  %powers = tile.convert %scales "float8_e8m0fnu" to "float32" nearest_even : tensor<128x4x1xi8> -> tensor<128x4x1xf32>
  %spread = tile.broadcast %powers : tensor<128x4x1xf32> -> !blocks
  %scaled = arith.mulf %wide, %spread fastmath<reassoc> : !blocks
  %left = tile.reshape %scaled : !blocks -> !sums
  %right = tile.permute %left, [1, 0] : !sums -> !sums
  %sum = tile.mma %left, %right, %zeros : !sums, !sums -> !sums
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

// CHECK-LABEL: @a_product_that_the_kernel_wrote_is_rounded
// CHECK: arith.mulf
// CHECK-NOT: scales(
tile.kernel @a_product_that_the_kernel_wrote_is_rounded(%x: f8E4M3FN, %s: i8, %out: !out, %n: i32) {
  %zeros = arith.constant dense<0.0> : !sums
  %narrow = tile.splat %x : tensor<128x4x32xf8E4M3FN>
  %scales = tile.splat %s : tensor<128x4x1xi8>
  %wide = tile.convert %narrow "float8_e4m3fn" to "float32" nearest_even : tensor<128x4x32xf8E4M3FN> -> !blocks
  %powers = tile.convert %scales "float8_e8m0fnu" to "float32" nearest_even : tensor<128x4x1xi8> -> tensor<128x4x1xf32>
  %spread = tile.broadcast %powers : tensor<128x4x1xf32> -> !blocks
  %scaled = arith.mulf %wide, %spread : !blocks
  %left = tile.reshape %scaled : !blocks -> !sums
  %right = tile.permute %left, [1, 0] : !sums -> !sums
  %sum = tile.mma %left, %right, %zeros : !sums, !sums -> !sums
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}
