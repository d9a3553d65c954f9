// RUN: tile-opt %s --split-input-file --verify-diagnostics --tilegpu-attach-target=name=sm_90 \
// RUN:   --tilegpu-legalize | FileCheck %s
// RUN: not tile-opt %s --split-input-file --tilegpu-legalize 2>&1 | FileCheck %s --check-prefix=BARE

// BARE: has no target; run tilegpu-attach-target first

!bytes = tensor<64x64xf8E4M3FN>
!halves = tensor<64x64xf16>
!sums = tensor<64x64xf32>

// CHECK-LABEL: @short_sums_start_from_zero
// CHECK: %[[ACC:.*]] = tile.splat %arg1
// CHECK: %[[ZERO:.*]] = arith.constant dense<0.0
// CHECK: %[[PART:.*]] = tile.mma %{{.*}}, %[[ZERO]] :
// CHECK: arith.addf %[[ACC]], %[[PART]]
tile.kernel @short_sums_start_from_zero(%x: f8E4M3FN, %y: f32) {
  %a = tile.splat %x : !bytes
  %acc = tile.splat %y : !sums
  %0 = tile.mma %a, %a, %acc : !bytes, !bytes -> !sums
  tile.return
}

// CHECK-LABEL: @fast_acc_keeps_its_accumulator
// CHECK: %[[ACC:.*]] = tile.splat %arg1
// CHECK: tile.mma %{{.*}}, %[[ACC]] {fast_acc}
// CHECK-NEXT: tile.return
tile.kernel @fast_acc_keeps_its_accumulator(%x: f8E4M3FN, %y: f32) {
  %a = tile.splat %x : !bytes
  %acc = tile.splat %y : !sums
  %0 = tile.mma %a, %a, %acc {fast_acc} : !bytes, !bytes -> !sums
  tile.return
}

// CHECK-LABEL: @an_accumulator_is_widened_and_narrowed_again
// CHECK: %[[SUM:.*]] = tile.mma {{.*}} -> tensor<64x64xf32>
// CHECK: tile.convert %[[SUM]] {{.*}} tensor<64x64xf16>
tile.kernel @an_accumulator_is_widened_and_narrowed_again(%x: f8E4M3FN, %y: f16) {
  %a = tile.splat %x : !bytes
  %acc = tile.splat %y : !halves
  %0 = tile.mma %a, %a, %acc {fast_acc} : !bytes, !bytes -> !halves
  tile.return
}

// CHECK-LABEL: @bytes_too_shallow_for_their_instruction_become_halves
// CHECK: tile.mma {{.*}} : tensor<16x16xf16>, tensor<16x16xf16>
tile.kernel @bytes_too_shallow_for_their_instruction_become_halves(%x: f8E4M3FN, %y: f32) {
  %a = tile.splat %x : tensor<16x16xf8E4M3FN>
  %acc = tile.splat %y : tensor<16x16xf32>
  %0 = tile.mma %a, %a, %acc : tensor<16x16xf8E4M3FN>, tensor<16x16xf8E4M3FN> -> tensor<16x16xf32>
  tile.return
}

// -----

tile.kernel @table() {
  // expected-error @below {{this 'arith.constant' is not supported on GPUs}}
  %0 = arith.constant dense<[1, 2]> : tensor<2xi32>
  tile.return
}

// -----

tile.kernel @three() {
  // expected-error @below {{'tensor<3xi32>' is not a tile}}
  %0 = arith.constant dense<1> : tensor<3xi32>
  tile.return
}
