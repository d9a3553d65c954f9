// RUN: tile-opt %s --tilegpu-attach-target=name=sm_90 --convert-tile-to-tilegpu \
// RUN:   --tilegpu-pipeline-loads \
// RUN:   | FileCheck %s --check-prefixes=CHECK,TMA
// RUN: tile-opt %s --tilegpu-attach-target=name=sm_80 --convert-tile-to-tilegpu \
// RUN:   --tilegpu-pipeline-loads \
// RUN:   | FileCheck %s --check-prefixes=CHECK,COPY
// RUN: tile-opt %s --tilegpu-attach-target=name=gfx942 --convert-tile-to-tilegpu \
// RUN:   --tilegpu-pipeline-loads \
// RUN:   | FileCheck %s --check-prefixes=CHECK,REGS

!in = !tile.array<f16, [?, ?*8], [?*8, 1], align = 16>
!out = !tile.array<f32, [?, ?*4], [?*4, 1], align = 16>
!tile = tensor<64x64xf16>
!sums = tensor<64x64xf32>
!table = !tile.array<i32, [?], [1]>

// CHECK-LABEL: @both_operands

// TMA:         tilegpu.mbarrier_init
// TMA:           tilegpu.tma_issue
// TMA:         tilegpu.prologue
// TMA:         scf.for
// TMA:           tilegpu.mbarrier_wait
// TMA:           tilegpu.mma_wait
// TMA-NEXT:      tilegpu.tma_issue {{.*}} after_readers
// TMA-COUNT-2:     tilegpu.tma_load
// TMA:         tilegpu.mbarrier_inval

// COPY-COUNT-2:   tilegpu.copy_async
// COPY:           tilegpu.commit
// COPY:         tilegpu.prologue
// COPY:         scf.for
// COPY-NEXT:      tilegpu.wait
// COPY:           %[[RUNS:.*]] = arith.cmpi ugt
// COPY-COUNT-2:   tilegpu.copy_async %{{.*}} if %[[RUNS]]
// COPY:           tilegpu.commit
// COPY:           tilegpu.mma
// COPY:         tilegpu.wait {{.*}} pending 0

// A load for an iteration that does not run is moved out of its array.
// REGS:         scf.for
// REGS-COUNT-2:   tilegpu.write
// REGS:           %[[RUNS:.*]] = arith.cmpi ugt
// REGS:           %[[ROW:.*]] = arith.select %[[RUNS]], %arg3, %c-1
// REGS:           tile.load %arg0[%[[ROW]],
// REGS:           tilegpu.mma
tile.kernel @both_operands(%a: !in, %b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %y = tile.load %b[%k, %n] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %y, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

// CHECK-LABEL: @a_converted_operand_is_read_back
// TMA:  tilegpu.mbarrier_wait
// COPY: tilegpu.wait
// TMA:  %[[TILE:.*]] = tilegpu.read
// COPY: %[[TILE:.*]] = tilegpu.read
// REGS: scf.for {{.*}} iter_args({{.*}}, %[[TILE:[^ ]*]] = {{[^,]*}}, %{{[^,]*}}) ->
// CHECK: arith.negf %[[TILE]]
tile.kernel @a_converted_operand_is_read_back(%a: !in, %b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %t = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %x = arith.negf %t : !tile
    %y = tile.load %b[%k, %n] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %y, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

// CHECK-LABEL: @a_condition_runs_ahead
// TMA:  tilegpu.prologue
// COPY: tilegpu.prologue
// CHECK: scf.for
// CHECK: %[[TAKEN:.*]] = arith.cmpi ne
// CHECK: %[[BOTH:.*]] = arith.andi %[[TAKEN]],
// TMA:   tilegpu.tma_load {{.*}} if %[[BOTH]]
// COPY:  tilegpu.copy_async {{.*}} if %[[BOTH]]
// REGS:  arith.select %[[BOTH]]
tile.kernel @a_condition_runs_ahead(%a: !in, %b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %taken = arith.cmpi ne, %k, %one : i32
    %next = scf.if %taken -> !sums {
      %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
      %y = tile.load %b[%k, %n] : !in[i32, i32] -> !tile
      %z = tile.mma %x, %y, %acc : !tile, !tile -> !sums
      scf.yield %z : !sums
    } else {
      scf.yield %acc : !sums
    }
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

// The page's number is loaded an iteration before the load that needs it.
// CHECK-LABEL: @a_page_table
// CHECK: scf.for {{.*}} -> (tensor<64x64xf32{{.*}}, tensor<1xi32
// CHECK:   tile.load %arg4
// CHECK:   tilegpu.mma
tile.kernel @a_page_table(%a: !in, %b: !in, %out: !out, %n: i32, %pages: !table)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %entry = tile.load %pages[%k] : !table[i32] -> tensor<1xi32>
    %page = tile.item %entry : tensor<1xi32>
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %y = tile.load %b[%page, %n] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %y, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}
