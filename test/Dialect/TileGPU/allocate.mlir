// RUN: tile-opt %s --pass-pipeline='builtin.module(tile.kernel(tilegpu-attach-target{name=gfx942},tilegpu-allocate-shared))' | FileCheck %s

!tile = tensor<64xf32, #tilegpu.layout<registers = [], lanes = [1, 2, 4, 8, 16, 32], warps = []>>
!shared = !tilegpu.shared<tensor<64xf32>, [1, 2, 4, 8, 16, 32]>

// CHECK-LABEL: @room_is_reused_after_the_loop_and_not_within_it
// CHECK: tilegpu.alloc {offset = 0
// CHECK: tilegpu.alloc {offset = 256
// CHECK: tilegpu.alloc {offset = 0
tile.kernel @room_is_reused_after_the_loop_and_not_within_it(%x: f32, %n: i32) {
  %t = tile.splat %x : !tile
  %outer = tilegpu.alloc : !shared
  scf.for %k = %n to %n step %n : i32 {
    tilegpu.write %t, %outer : !tile, !shared
    %inner = tilegpu.alloc : !shared
    tilegpu.write %t, %inner : !tile, !shared
  }
  %later = tilegpu.alloc : !shared
  tilegpu.write %t, %later : !tile, !shared
  tile.return
}
