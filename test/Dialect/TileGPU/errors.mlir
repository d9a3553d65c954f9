// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{offsets overlap or leave gaps}}
!shared = !tilegpu.shared<tensor<8xf32>, [1, 2, 3]>

// -----

// expected-error @below {{2 columns do not lay out 'tensor<8xf32>'}}
!shared = !tilegpu.shared<tensor<8xf32>, [1, 2]>

// -----

!half = tensor<8xf32, #tilegpu.layout<registers = [1], lanes = [2], warps = []>>
tile.kernel @k(%x: f32) {
  %t = tile.splat %x : !half
  // expected-error @below {{must be tile with a layout that covers it}}
  %0 = tilegpu.convert %t : !half -> !half
  tile.return
}

// -----

!small = !tilegpu.shared<tensor<2xf32>, [1]>
!large = !tilegpu.shared<tensor<4xf32>, [1, 2]>
tile.kernel @k(%i: i32) {
  %ring = tilegpu.alloc : !small
  // expected-error @below {{sees 16 bytes in a stage of 8}}
  %0 = tilegpu.stage %ring[%i] : !small -> !large
  tile.return
}
