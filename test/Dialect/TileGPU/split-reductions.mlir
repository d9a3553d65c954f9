// RUN: tile-opt %s --tilegpu-split-reductions | FileCheck %s

!rows = tensor<2x32xf32, #tilegpu.layout<registers = [], lanes = [1, 2, 4, 8, 16], warps = [32]>>
!of_rows = tensor<2x1xf32, #tilegpu.layout<registers = [], lanes = [0, 0, 0, 0, 0], warps = [1]>>
!of_all = tensor<1x1xf32, #tilegpu.layout<registers = [], lanes = [0, 0, 0, 0, 0], warps = [0]>>

// CHECK-LABEL: @within_a_warp
// CHECK: tile.reduce
// CHECK-NOT: tilegpu.convert
tile.kernel @within_a_warp(%x: f32) {
  %t = tile.splat %x : !rows
  %0 = tile.reduce %t over [1] : !rows -> !of_rows {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tile.yield %c : f32
  }
  tile.return
}

// CHECK-LABEL: @across_warps
// CHECK: %[[OWN:.*]] = tile.reduce %{{.*}} over [1, 2, 3, 4, 5]
// CHECK: %[[ALL:.*]] = tilegpu.convert %[[OWN]] : tensor<2x1x1x1x1x1xf32
// CHECK: tile.reduce %[[ALL]] over [0]
tile.kernel @across_warps(%x: f32) {
  %t = tile.splat %x : !rows
  %0 = tile.reduce %t over [0, 1] : !rows -> !of_all {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tile.yield %c : f32
  }
  tile.return
}
