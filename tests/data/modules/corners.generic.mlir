"builtin.module"() <{sym_name = "jit_corners"}> ({
  "func.func"() <{arg_attrs = [{}, {}], function_type = (tensor<4x6xf32>, tensor<5xi32>) -> (tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x6xf32>, tensor<4xui32>, tensor<3x5xui32>, tensor<4xui32>, tensor<3x5xui8>), res_attrs = [{jax.result_info = "result[0][0]"}, {jax.result_info = "result[0][1]"}, {jax.result_info = "result[1][0]"}, {jax.result_info = "result[1][1]"}, {jax.result_info = "result[2]"}, {jax.result_info = "result[3][0]"}, {jax.result_info = "result[3][1]"}, {jax.result_info = "result[4][0]"}, {jax.result_info = "result[4][1]"}], sym_name = "main", sym_visibility = "public"}> ({
  ^bb0(%arg1: tensor<4x6xf32>, %arg2: tensor<5xi32>):
    %3 = "stablehlo.constant"() <{value = dense<[1, 2, 4294967294, 4294967295]> : tensor<4xui32>}> : () -> tensor<4xui32>
    %4 = "stablehlo.constant"() <{value = dense<[1, 2, 4294967294, 4294967295]> : tensor<4xui32>}> : () -> tensor<4xui32>
    %5 = "stablehlo.constant"() <{value = dense<2.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %6 = "stablehlo.reduce_window"(%arg1, %5) <{base_dilations = array<i64: 1, 2>, padding = dense<[[0, 0], [0, 1]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 1, 3>, window_strides = array<i64: 1, 2>}> ({
    ^bb0(%arg9: tensor<f32>, %arg10: tensor<f32>):
      %33 = "stablehlo.add"(%arg10, %arg9) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%33) : (tensor<f32>) -> ()
    }) : (tensor<4x6xf32>, tensor<f32>) -> tensor<4x5xf32>
    %7 = "stablehlo.constant"() <{value = dense<2.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %8 = "stablehlo.reduce_window"(%arg1, %7) <{base_dilations = array<i64: 1, 2>, padding = dense<[[0, 0], [19, 19]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 1, 40>, window_strides = array<i64: 1, 2>}> ({
    ^bb0(%arg7: tensor<f32>, %arg8: tensor<f32>):
      %32 = "stablehlo.add"(%arg8, %arg7) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%32) : (tensor<f32>) -> ()
    }) : (tensor<4x6xf32>, tensor<f32>) -> tensor<4x5xf32>
    %9 = "stablehlo.constant"() <{value = dense<2.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %10 = "stablehlo.reduce_window"(%arg1, %9) <{base_dilations = array<i64: 1, 2>, padding = dense<[[0, 0], [0, 1]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 1, 3>, window_strides = array<i64: 1, 2>}> ({
    ^bb0(%arg5: tensor<f32>, %arg6: tensor<f32>):
      %28 = "stablehlo.add"(%arg5, %arg6) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      %29 = "stablehlo.constant"() <{value = dense<0.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %30 = "stablehlo.multiply"(%29, %arg5) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      %31 = "stablehlo.add"(%28, %30) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%31) : (tensor<f32>) -> ()
    }) : (tensor<4x6xf32>, tensor<f32>) -> tensor<4x5xf32>
    %11 = "stablehlo.constant"() <{value = dense<2.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %12 = "stablehlo.reduce_window"(%arg1, %11) <{base_dilations = array<i64: 1, 2>, padding = dense<[[0, 0], [19, 19]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 1, 40>, window_strides = array<i64: 1, 2>}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %24 = "stablehlo.add"(%arg3, %arg4) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      %25 = "stablehlo.constant"() <{value = dense<0.000000e+00> : tensor<f32>}> : () -> tensor<f32>
      %26 = "stablehlo.multiply"(%25, %arg3) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      %27 = "stablehlo.add"(%24, %26) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%27) : (tensor<f32>) -> ()
    }) : (tensor<4x6xf32>, tensor<f32>) -> tensor<4x5xf32>
    %13 = "stablehlo.composite"(%arg1) <{composite_attributes = {decomposition = "main", name = "chlo.tan", window = 3 : i64}, decomposition = @user.double, name = "user.double", version = 0 : i32}> : (tensor<4x6xf32>) -> tensor<4x6xf32>
    %14 = "stablehlo.reshape"(%3) : (tensor<4xui32>) -> tensor<2x2xui32>
    %15 = "stablehlo.bitcast_convert"(%14) : (tensor<2x2xui32>) -> tensor<2xui64>
    %16:2 = "stablehlo.rng_bit_generator"(%15) <{rng_algorithm = #stablehlo<rng_algorithm PHILOX>}> : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3x5xui32>)
    %17 = "stablehlo.bitcast_convert"(%16#0) : (tensor<2xui64>) -> tensor<2x2xui32>
    %18 = "stablehlo.reshape"(%17) : (tensor<2x2xui32>) -> tensor<4xui32>
    %19 = "stablehlo.reshape"(%4) : (tensor<4xui32>) -> tensor<2x2xui32>
    %20 = "stablehlo.bitcast_convert"(%19) : (tensor<2x2xui32>) -> tensor<2xui64>
    %21:2 = "stablehlo.rng_bit_generator"(%20) <{rng_algorithm = #stablehlo<rng_algorithm DEFAULT>}> : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3x5xui8>)
    %22 = "stablehlo.bitcast_convert"(%21#0) : (tensor<2xui64>) -> tensor<2x2xui32>
    %23 = "stablehlo.reshape"(%22) : (tensor<2x2xui32>) -> tensor<4xui32>
    "func.return"(%6, %8, %10, %12, %13, %18, %16#1, %23, %21#1) : (tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x6xf32>, tensor<4xui32>, tensor<3x5xui32>, tensor<4xui32>, tensor<3x5xui8>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4x6xf32>) -> tensor<4x6xf32>, res_attrs = [{}], sym_name = "user.double", sym_visibility = "private"}> ({
  ^bb0(%arg0: tensor<4x6xf32>):
    %0 = "stablehlo.constant"() <{value = dense<2.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %1 = "stablehlo.broadcast_in_dim"(%0) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<4x6xf32>
    %2 = "stablehlo.multiply"(%1, %arg0) : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<4x6xf32>
    "func.return"(%2) : (tensor<4x6xf32>) -> ()
  }) : () -> ()
}) {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} : () -> ()
