module {
  func.func public @main(%0: tensor<3xf32>) -> (tensor<3xf32>) {
    %1 = "stablehlo.slice"(%0) {start_indices = array<i64: 0>, limit_indices = array<i64: 1>, strides = array<i64: 1>} : (tensor<3xf32>) -> (tensor<1xf32>)
    %2 = "stablehlo.reshape"(%1) : (tensor<1xf32>) -> (tensor<f32>)
    %3 = "stablehlo.slice"(%0) {start_indices = array<i64: 1>, limit_indices = array<i64: 2>, strides = array<i64: 1>} : (tensor<3xf32>) -> (tensor<1xf32>)
    %4 = "stablehlo.reshape"(%3) : (tensor<1xf32>) -> (tensor<f32>)
    %5 = "stablehlo.slice"(%0) {start_indices = array<i64: 2>, limit_indices = array<i64: 3>, strides = array<i64: 1>} : (tensor<3xf32>) -> (tensor<1xf32>)
    %6 = "stablehlo.reshape"(%5) : (tensor<1xf32>) -> (tensor<f32>)
    %7 = "stablehlo.composite"(%2) {name = "jax_rust.stop_gradient", composite_attributes = {parameters = []}, decomposition = @decomposition0} : (tensor<f32>) -> (tensor<f32>)
    %8 = "stablehlo.multiply"(%2, %7) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
    %9 = "stablehlo.composite"(%2, %4) {name = "jax_rust.custom_jvp", composite_attributes = {parameters = [1], jax_rust_rule = "rule1"}, decomposition = @decomposition1} : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
    %10 = "stablehlo.composite"(%6) {name = "jax_rust.custom_jvp", composite_attributes = {parameters = [0], jax_rust_rule = "rule2"}, decomposition = @decomposition2} : (tensor<f32>) -> (tensor<f32>)
    %11 = "stablehlo.constant"() {value = dense<10.0> : tensor<f32>} : () -> (tensor<f32>)
    %12 = "stablehlo.multiply"(%10, %11) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
    %13 = "stablehlo.broadcast_in_dim"(%8) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> (tensor<1xf32>)
    %14 = "stablehlo.broadcast_in_dim"(%9) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> (tensor<1xf32>)
    %15 = "stablehlo.broadcast_in_dim"(%12) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> (tensor<1xf32>)
    %16 = "stablehlo.concatenate"(%13, %14, %15) {dimension = 0} : (tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> (tensor<3xf32>)
    "func.return"(%16) : (tensor<3xf32>) -> ()
  }
  func.func private @decomposition0(%17: tensor<f32>) -> (tensor<f32>) {
    "func.return"(%17) : (tensor<f32>) -> ()
  }
  func.func private @decomposition1(%18: tensor<f32>, %19: tensor<f32>) -> (tensor<f32>) {
    %20 = "stablehlo.round_nearest_afz"(%19) : (tensor<f32>) -> (tensor<f32>)
    %21 = "stablehlo.multiply"(%20, %18) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
    "func.return"(%21) : (tensor<f32>) -> ()
  }
  func.func private @rule1(%22: tensor<f32>, %23: tensor<f32>, %24: tensor<f32>, %25: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
    %26 = "stablehlo.multiply"(%25, %23) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
    %27 = "stablehlo.multiply"(%26, %23) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
    "func.return"(%24, %27) : (tensor<f32>, tensor<f32>) -> ()
  }
  func.func private @decomposition2(%28: tensor<f32>) -> (tensor<f32>) {
    %29 = "stablehlo.constant"() {value = dense<2.0> : tensor<f32>} : () -> (tensor<f32>)
    %30 = "stablehlo.multiply"(%28, %29) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
    "func.return"(%30) : (tensor<f32>) -> ()
  }
  func.func private @rule2(%31: tensor<f32>, %32: tensor<f32>, %33: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
    %34 = "stablehlo.constant"() {value = dense<2.0> : tensor<f32>} : () -> (tensor<f32>)
    %35 = "stablehlo.multiply"(%31, %34) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
    %36 = "stablehlo.composite"(%31, %33) {name = "jax_rust.custom_transpose", composite_attributes = {parameters = [1, 0], jax_rust_rule = "rule3"}, decomposition = @decomposition3} : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
    "func.return"(%35, %36) : (tensor<f32>, tensor<f32>) -> ()
  }
  func.func private @decomposition3(%37: tensor<f32>, %38: tensor<f32>) -> (tensor<f32>) {
    %39 = "stablehlo.constant"() {value = dense<0.0> : tensor<f32>} : () -> (tensor<f32>)
    "func.return"(%39) : (tensor<f32>) -> ()
  }
  func.func private @rule3(%40: tensor<f32>, %41: tensor<f32>) -> (tensor<f32>) {
    %42 = "stablehlo.minimum"(%41, %40) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
    "func.return"(%42) : (tensor<f32>) -> ()
  }
}
