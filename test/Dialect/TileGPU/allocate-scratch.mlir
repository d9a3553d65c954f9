// RUN: tile-opt %s --split-input-file --verify-diagnostics --tilegpu-attach-target=name=sm_80 \
// RUN:   --tilegpu-allocate-shared | FileCheck %s

!rows = tensor<32x32xf32, #tilegpu.layout<
    registers = [32, 64, 128, 256, 512], lanes = [1, 2, 4, 8, 16], warps = []>>
!reordered = tensor<32x32xf32, #tilegpu.layout<
    registers = [512, 256, 128, 64, 32], lanes = [1, 2, 4, 8, 16], warps = []>>
!columns = tensor<32x32xf32, #tilegpu.layout<
    registers = [1, 2, 4, 8, 16], lanes = [32, 64, 128, 256, 512], warps = []>>

// CHECK-LABEL: @only_a_conversion_between_threads_has_scratch
// CHECK:      tilegpu.convert %{{[0-9]+}} :
// CHECK:      %[[SCRATCH:.*]] = tilegpu.alloc {offset = 0
// CHECK-NEXT: tilegpu.convert %{{.*}} through %[[SCRATCH]]
tile.kernel @only_a_conversion_between_threads_has_scratch(%x: f32, %n: i32)
    attributes {num_warps = 1 : i32} {
  %t = tile.splat %x : !rows
  scf.for %k = %n to %n step %n : i32 {
    %0 = tilegpu.convert %t : !rows -> !reordered
    // expected-remark @below {{In each iteration, a tile of 1024 elements changes its layout}}
    %1 = tilegpu.convert %t : !rows -> !columns
  }
  tile.return
}

// -----

tile.kernel @too_many_stages() {
  // expected-error @below {{this needs 1048576 bytes of shared memory, and the target has}}
  %0 = tilegpu.alloc {stages = 65536 : i32} : !tilegpu.shared<tensor<4xf32>, [1, 2]>
  tile.return
}
