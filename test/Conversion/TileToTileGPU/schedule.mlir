// RUN: tile-opt %s --verify-diagnostics --tilegpu-attach-target=name=sm_90 --tilegpu-schedule \
// RUN:   | FileCheck %s

!in = !tile.array<f16, [?, ?*8], [?*8, 1], align = 16>
!out = !tile.array<f32, [?, ?*4], [?*4, 1], align = 16>
!lhs = tensor<128x64xf16>
!rhs = tensor<64x128xf16>
!acc = tensor<128x128xf32>

// CHECK-LABEL: @every_kernel_gets_its_warps
// CHECK-SAME: num_warps = 1
tile.kernel @every_kernel_gets_its_warps() {
  tile.return
}

// CHECK-LABEL: @hints_that_fit_are_kept
// CHECK-SAME: num_warps = 8 : i32, occupancy = 1
tile.kernel @hints_that_fit_are_kept(%a: !in, %out: !out, %n: i32)
    attributes {num_warps = 8 : i32, occupancy = 1 : i32} {
  %zeros = arith.constant dense<0.0> : !acc
  %sum = scf.for %k = %n to %n step %n iter_args(%acc = %zeros) -> !acc : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !lhs
    %y = tile.load %a[%k, %n] : !in[i32, i32] -> !rhs
    %next = tile.mma %x, %y, %acc : !lhs, !rhs -> !acc
    scf.yield %next : !acc
  }
  tile.store %sum, %out[%n, %n] : !acc, !out[i32, i32]
  tile.return
}

// CHECK-LABEL: @too_few_warps
// CHECK-SAME: num_warps = {{4|8}}
// expected-remark-re @below {{The hint num_worker_warps=1 gave way to {{4|8}} because registers would spill.}}
tile.kernel @too_few_warps(%a: !in, %out: !out, %n: i32) attributes {num_warps = 1 : i32} {
  %zeros = arith.constant dense<0.0> : !acc
  %sum = scf.for %k = %n to %n step %n iter_args(%acc = %zeros) -> !acc : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !lhs
    %y = tile.load %a[%k, %n] : !in[i32, i32] -> !rhs
    %next = tile.mma %x, %y, %acc : !lhs, !rhs -> !acc
    scf.yield %next : !acc
  }
  tile.store %sum, %out[%n, %n] : !acc, !out[i32, i32]
  tile.return
}

// CHECK-LABEL: @too_many_blocks
// CHECK-NOT: occupancy = 16
// expected-remark @below {{The hint occupancy=16 gave way to}}
tile.kernel @too_many_blocks(%a: !in, %out: !out, %n: i32) attributes {occupancy = 16 : i32} {
  %zeros = arith.constant dense<0.0> : !acc
  %sum = scf.for %k = %n to %n step %n iter_args(%acc = %zeros) -> !acc : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !lhs
    %y = tile.load %a[%k, %n] : !in[i32, i32] -> !rhs
    %next = tile.mma %x, %y, %acc : !lhs, !rhs -> !acc
    scf.yield %next : !acc
  }
  tile.store %sum, %out[%n, %n] : !acc, !out[i32, i32]
  tile.return
}

!tall = tensor<256x64xf16>
!wide = tensor<64x256xf16>
!huge = tensor<256x256xf32>

// CHECK-LABEL: @sums_that_fill_the_register_file_are_halved
// CHECK: scf.for %[[HALF:.*]] = %c0{{.*}} to %c2
// CHECK:   scf.for
// CHECK:     arith.addi %{{.*}}, %[[HALF]]
// CHECK:     tile.mma {{.*}} -> tensor<128x256xf32>
// CHECK:   tile.store {{.*}} : tensor<128x256xf32>
// expected-remark @below {{Each block works through its tiles in 2 parts because otherwise registers would spill.}}
tile.kernel @sums_that_fill_the_register_file_are_halved(%a: !in, %out: !out, %n: i32) {
  %zeros = arith.constant dense<0.0> : !huge
  %sum = scf.for %k = %n to %n step %n iter_args(%acc = %zeros) -> !huge : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tall
    %y = tile.load %a[%k, %n] : !in[i32, i32] -> !wide
    %next = tile.mma %x, %y, %acc : !tall, !wide -> !huge
    scf.yield %next : !huge
  }
  tile.store %sum, %out[%n, %n] : !huge, !out[i32, i32]
  tile.return
}

// CHECK-LABEL: @a_print_cannot_be_repeated
// CHECK: tile.mma {{.*}} -> tensor<256x256xf32>
tile.kernel @a_print_cannot_be_repeated(%a: !in, %out: !out, %n: i32) {
  %zeros = arith.constant dense<0.0> : !huge
  %sum = scf.for %k = %n to %n step %n iter_args(%acc = %zeros) -> !huge : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tall
    %y = tile.load %a[%k, %n] : !in[i32, i32] -> !wide
    %next = tile.mma %x, %y, %acc : !tall, !wide -> !huge
    scf.yield %next : !huge
  }
  tile.store %sum, %out[%n, %n] : !huge, !out[i32, i32]
  tile.print "done"
  tile.return
}

!long = tensor<64x1024xf16>
!deep = tensor<1024x64xf16>
!small = tensor<64x64xf32>

// CHECK-LABEL: @operands_that_fill_shared_memory_are_halved_along_k
// CHECK: scf.for {{.*}} : i64
// CHECK:   tile.mma {{.*}} : tensor<64x{{128|256}}xf16>, {{.*}} -> tensor<64x64xf32>
// expected-remark @below {{Each block works through its tiles in}}
tile.kernel @operands_that_fill_shared_memory_are_halved_along_k(%a: !in, %out: !out, %n: i32) {
  %zeros = arith.constant dense<0.0> : !small
  %sum = scf.for %k = %n to %n step %n iter_args(%acc = %zeros) -> !small : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !long
    %y = tile.load %a[%k, %n] : !in[i32, i32] -> !deep
    %next = tile.mma %x, %y, %acc : !long, !deep -> !small
    scf.yield %next : !small
  }
  tile.store %sum, %out[%n, %n] : !small, !out[i32, i32]
  tile.return
}
