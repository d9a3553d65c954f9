// RUN: tile-opt %s --tilegpu-attach-target=name=sm_100 --convert-tile-to-tilegpu \
// RUN:   --tilegpu-pipeline-loads --tilegpu-place-in-tensor-memory --tilegpu-assign-roles -o %t.1
// RUN: FileCheck %s --check-prefix=ASSIGN < %t.1
// RUN: tile-opt %t.1 --tilegpu-form-channels --mlir-print-local-scope -o %t.2
// RUN: FileCheck %s --check-prefix=CHANNEL < %t.2
// RUN: tile-opt %t.2 --tilegpu-split-roles | FileCheck %s --check-prefix=SPLIT

!in = !tile.array<f16, [?, ?*8], [?*8, 1], align = 16>
!out = !tile.array<f32, [?, ?*4], [?*4, 1], align = 16>
!tile = tensor<128x128xf16>
!sums = tensor<128x128xf32>

// ASSIGN-LABEL: @matmul
// ASSIGN-COUNT-2: tilegpu.tma_load {{.*}}role<loader>
// ASSIGN: tilegpu.tensor_mma {{.*}}role<issuer>

// Both operands share a ring, and the product hands each stage back.
// CHANNEL-LABEL: @matmul
// CHANNEL-DAG: tilegpu.alloc {stages = 3 : i32} : <tensor<2xi64>
// CHANNEL-DAG: tilegpu.channel {{.*}} arrivals [4, 1]
// CHANNEL: scf.for
// CHANNEL: tilegpu.acquire %[[RING:.*]][%[[STAGE:.*]]] as 0({{.*}}role<loader>
// CHANNEL: tilegpu.tma_issue %[[RING]][%[[STAGE]]]
// CHANNEL-COUNT-2: tilegpu.tma_load
// CHANNEL: tilegpu.acquire %[[RING]][%[[STAGE]]] as 1({{.*}}role<issuer>
// CHANNEL-NEXT: tilegpu.tensor_mma
// CHANNEL-NEXT: tilegpu.release %[[RING]][%[[STAGE]]] as 1({{.*}} after products
// CHANNEL: tilegpu.join
// CHANNEL: tile.store

// SPLIT-LABEL: @matmul
// SPLIT: tilegpu.roles [#tilegpu.role<consumer>, #tilegpu.role<loader>, #tilegpu.role<issuer>]
// SPLIT-NOT: tilegpu.t{{ma_load|ensor_mma}}
// SPLIT: tile.store
// SPLIT-NEXT: }, {
// SPLIT-NOT: tilegpu.tensor_mma
// SPLIT: tilegpu.tma_load
// SPLIT: }, {
// SPLIT-NOT: tilegpu.tma_load
// SPLIT: tilegpu.tensor_mma
tile.kernel @matmul(%a: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32, warp_roles} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %y = tile.load %a[%k, %n] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %y, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

// The first product need not wait for the second, which waits for the consumers.
// ASSIGN-LABEL: @attention
// ASSIGN: tilegpu.tensor_mma {{.*}}role<issuer>
// ASSIGN: tilegpu.tensor_mma {{.*}}role<late_issuer>

// CHANNEL-LABEL: @attention
// CHANNEL: tilegpu.alloc {stages = 2 : i32} : <tensor<128x128xf32>, {{.*}}inTensorMemory
tile.kernel @attention(%a: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32, warp_roles} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %y = tile.load %a[%k, %n] : !in[i32, i32] -> !tile
    %scores = tile.mma %x, %y, %zeros : !tile, !tile -> !sums
    %squares = arith.mulf %scores, %scores : !sums
    %cubes = arith.mulf %squares, %scores : !sums
    %weights = arith.truncf %cubes : !sums to !tile
    %next = tile.mma %weights, %y, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

// ASSIGN-LABEL: @an_atomic_is_not_repeated
// ASSIGN: tile.atomic
// ASSIGN: tilegpu.write %{{.*}}, %[[SLOT:[^ ]*]] :
// ASSIGN-NEXT: tilegpu.read %[[SLOT]] {{.*}}role<consumer|loader>

// SPLIT-LABEL: @an_atomic_is_not_repeated
// SPLIT: tile.atomic
// SPLIT-NOT: tile.atomic
tile.kernel @an_atomic_is_not_repeated(%a: !in, %out: !out, %n: i32, %counter: !tile.array<i32, [?], [1]>)
    attributes {num_warps = 4 : i32, warp_roles} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %ones = arith.constant dense<1> : tensor<1xi32>
  %ticket = tile.atomic add relaxed device %ones, %counter[%ones] : tensor<1xi32>, !tile.array<i32, [?], [1]>[tensor<1xi32>]
  %row = tile.item %ticket : tensor<1xi32>
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %x = tile.load %a[%row, %k] : !in[i32, i32] -> !tile
    %y = tile.load %a[%k, %row] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %y, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}
