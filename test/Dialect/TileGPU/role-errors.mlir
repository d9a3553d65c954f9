// RUN: tile-opt %s --split-input-file --verify-diagnostics

tile.kernel @k() {
  // expected-error @below {{needs single roles, in order}}
  tilegpu.roles [#tilegpu.role<loader>, #tilegpu.role<consumer>] {
    tilegpu.join
  }, {
    tilegpu.barrier
  }
  tile.return
}

// -----

tile.kernel @k() {
  // expected-error @below {{one join in the consumers'}}
  tilegpu.roles [#tilegpu.role<consumer>] {
    tilegpu.barrier
  }
  tile.return
}

// -----

tile.kernel @k() {
  // expected-error @below {{must end its kernel}}
  tilegpu.roles [#tilegpu.role<consumer>] {
    tilegpu.join
  }
  tilegpu.barrier
  tile.return
}

// -----

!array = !tile.array<i32, [?], [1]>
tile.kernel @k(%a: !array, %i: i32) {
  // expected-error @below {{may write arrays only in the consumers' region}}
  tilegpu.roles [#tilegpu.role<consumer>, #tilegpu.role<loader>] {
    tilegpu.join
  }, {
    %t = tile.splat %i : tensor<1xi32>
    tile.store %t, %a[%i] : tensor<1xi32>, !array[i32]
  }
  tile.return
}

// -----

tile.kernel @k(%c: i1) {
  scf.if %c {
    // expected-error @below {{cannot be in control flow}}
    tilegpu.join
  }
  tile.return
}

// -----

!bars = !tilegpu.shared<tensor<2xi64>, [1]>
tile.kernel @k() {
  %bars = tilegpu.alloc : !bars
  // expected-error @below {{needs at least one arrival each way}}
  tilegpu.channel %bars arrivals [1, 0] relays [0, 0] : !bars
  tile.return
}

// -----

!bars = !tilegpu.shared<tensor<2xi64>, [1]>
tile.kernel @k() {
  %bars = tilegpu.alloc : !bars
  // expected-error @below {{needs mbarriers that one channel has readied}}
  %stage = tilegpu.next_stage %bars : !bars
  tile.return
}

// -----

!bars = !tilegpu.shared<tensor<2xi64>, [1]>
tile.kernel @k(%i: i32) {
  %bars = tilegpu.alloc : !bars
  tilegpu.channel %bars arrivals [1, 1] relays [0, 0] : !bars
  %ring = tilegpu.alloc {stages = 2 : i32} : !bars
  // expected-error @below {{as many stages as its channel}}
  tilegpu.acquire %bars[%i] as 0(%ring) : !bars(!bars)
  tile.return
}

// -----

!bars = !tilegpu.shared<tensor<2xi64>, [1]>
tile.kernel @k(%i: i32) {
  %bars = tilegpu.alloc : !bars
  tilegpu.channel %bars arrivals [1, 1] relays [0, 0] : !bars
  %ring = tilegpu.alloc : !bars
  // expected-error @below {{names blocks that the cluster does not have}}
  tilegpu.release %bars[%i] as 1(%ring) after threads {blocks = 1 : i32} : !bars(!bars)
  tile.return
}

// -----

tile.kernel @k() {
  // expected-error @below {{names blocks that the cluster does not have}}
  %0 = tilegpu.rank 0
  tile.return
}

// -----

tile.kernel @k(%i: i32) {
  scf.for %k = %i to %i step %i : i32 {
    // expected-error @below {{must be taken once, and then passed on}}
    tilegpu.turn
  }
  tile.return
}

// -----

!sums = !tilegpu.shared<tensor<128x2xf32>, [1, 0, 0, 0, 0, 0, 0, 0], inTensorMemory = true>
!tile = tensor<128x2xf32, #tilegpu.layout<registers = [2], lanes = [1, 4, 8, 16, 32], warps = [64, 128]>>
tile.kernel @k() {
  %sums = tilegpu.alloc : !sums
  // expected-error @below {{cannot reach their elements in tensor memory}}
  %0 = tilegpu.read %sums : !sums -> !tile
  tile.return
}

// -----

!tile = !tilegpu.shared<tensor<1x1xf32>, []>
#one = #tilegpu.layout<registers = [], lanes = [], warps = []>
#small = #tilegpu.instruction<name = "f32", lhsType = f32, rhsType = f32, accType = f32,
  m = 1, n = 1, k = 1, lhs = #one, rhs = #one, acc = #one, inTensorMemory = true>
tile.kernel @k(%c: i1) {
  %a = tilegpu.alloc : !tile
  // expected-error @below {{to be in tensor memory}}
  tilegpu.tensor_mma %a, %a, %a if %c {instruction = #small} : !tile, !tile, !tile
  tile.return
}

// -----

!vector = !tile.array<f32, [?], [1]>
!shared = !tilegpu.shared<tensor<2xf32>, [1]>
tile.kernel @k(%a: !vector, %i: i32, %c: i1) {
  %stage = tilegpu.alloc : !shared
  // expected-error @below {{needs a tma_issue round it, or a kernel with roles}}
  tilegpu.tma_load %a[%i] to %stage if %c : !vector[i32], !shared
  tile.return
}
