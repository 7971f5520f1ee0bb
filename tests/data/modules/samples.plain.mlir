module @jit_samples attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<4x6xf32>, %arg1: tensor<5xi32>) -> (tensor<3x2x3xf32> {jax.result_info = "result"}) {
    %0 = stablehlo.slice %arg1 [0:1] : (tensor<5xi32>) -> tensor<1xi32>
    %1 = stablehlo.reshape %0 : (tensor<1xi32>) -> tensor<i32>
    %c = stablehlo.constant dense<32> : tensor<i32>
    %2 = stablehlo.shift_right_logical %1, %c : tensor<i32>
    %3 = stablehlo.convert %2 : (tensor<i32>) -> tensor<ui32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [] : (tensor<ui32>) -> tensor<1xui32>
    %c_0 = stablehlo.constant dense<-1> : tensor<i32>
    %5 = stablehlo.and %1, %c_0 : tensor<i32>
    %6 = stablehlo.convert %5 : (tensor<i32>) -> tensor<ui32>
    %7 = stablehlo.broadcast_in_dim %6, dims = [] : (tensor<ui32>) -> tensor<1xui32>
    %8 = stablehlo.concatenate %4, %7, dim = 0 : (tensor<1xui32>, tensor<1xui32>) -> tensor<2xui32>
    %9 = call @_threefry_split(%8) : (tensor<2xui32>) -> tensor<3x2xui32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %cst_1 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %10 = call @_uniform(%9, %cst, %cst_1) : (tensor<3x2xui32>, tensor<f32>, tensor<f32>) -> tensor<3x2x3xf32>
    return %10 : tensor<3x2x3xf32>
  }
  func.func private @_threefry_split(%arg0: tensor<2xui32>) -> tensor<3x2xui32> {
    %0 = stablehlo.slice %arg0 [0:1] : (tensor<2xui32>) -> tensor<1xui32>
    %1 = stablehlo.reshape %0 : (tensor<1xui32>) -> tensor<ui32>
    %2 = stablehlo.slice %arg0 [1:2] : (tensor<2xui32>) -> tensor<1xui32>
    %3 = stablehlo.reshape %2 : (tensor<1xui32>) -> tensor<ui32>
    %4 = stablehlo.iota dim = 0 : tensor<3xui64>
    %c = stablehlo.constant dense<1> : tensor<ui64>
    %5 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<ui64>) -> tensor<3xui64>
    %6 = stablehlo.multiply %5, %4 : tensor<3xui64>
    %c_0 = stablehlo.constant dense<32> : tensor<ui64>
    %7 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<ui64>) -> tensor<3xui64>
    %8 = stablehlo.shift_right_logical %6, %7 : tensor<3xui64>
    %9 = stablehlo.convert %6 : (tensor<3xui64>) -> tensor<3xui32>
    %10 = stablehlo.convert %8 : (tensor<3xui64>) -> tensor<3xui32>
    %c_1 = stablehlo.constant dense<[13, 15, 26, 6]> : tensor<4xui32>
    %c_2 = stablehlo.constant dense<[17, 29, 16, 24]> : tensor<4xui32>
    %11 = stablehlo.xor %1, %3 : tensor<ui32>
    %c_3 = stablehlo.constant dense<466688986> : tensor<ui32>
    %12 = stablehlo.xor %11, %c_3 : tensor<ui32>
    %13 = stablehlo.broadcast_in_dim %1, dims = [] : (tensor<ui32>) -> tensor<3xui32>
    %14 = stablehlo.add %10, %13 : tensor<3xui32>
    %15 = stablehlo.broadcast_in_dim %3, dims = [] : (tensor<ui32>) -> tensor<3xui32>
    %16 = stablehlo.add %9, %15 : tensor<3xui32>
    %c_4 = stablehlo.constant dense<0> : tensor<i32>
    %c_5 = stablehlo.constant dense<0> : tensor<i32>
    %17:9 = stablehlo.while(%iterArg = %c_5, %iterArg_6 = %c_4, %iterArg_7 = %14, %iterArg_8 = %16, %iterArg_9 = %3, %iterArg_10 = %12, %iterArg_11 = %1, %iterArg_12 = %c_1, %iterArg_13 = %c_2) : tensor<i32>, tensor<i32>, tensor<3xui32>, tensor<3xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>
    cond {
      %c_14 = stablehlo.constant dense<5> : tensor<i32>
      %21 = stablehlo.compare LT, %iterArg, %c_14, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %21 : tensor<i1>
    } do {
      %c_14 = stablehlo.constant dense<1> : tensor<i32>
      %21 = stablehlo.add %iterArg_6, %c_14 : tensor<i32>
      %22 = stablehlo.slice %iterArg_12 [0:1] : (tensor<4xui32>) -> tensor<1xui32>
      %23 = stablehlo.reshape %22 : (tensor<1xui32>) -> tensor<ui32>
      %24 = stablehlo.slice %iterArg_12 [1:2] : (tensor<4xui32>) -> tensor<1xui32>
      %25 = stablehlo.reshape %24 : (tensor<1xui32>) -> tensor<ui32>
      %26 = stablehlo.slice %iterArg_12 [2:3] : (tensor<4xui32>) -> tensor<1xui32>
      %27 = stablehlo.reshape %26 : (tensor<1xui32>) -> tensor<ui32>
      %28 = stablehlo.slice %iterArg_12 [3:4] : (tensor<4xui32>) -> tensor<1xui32>
      %29 = stablehlo.reshape %28 : (tensor<1xui32>) -> tensor<ui32>
      %30 = stablehlo.add %iterArg_7, %iterArg_8 : tensor<3xui32>
      %31 = stablehlo.broadcast_in_dim %23, dims = [] : (tensor<ui32>) -> tensor<3xui32>
      %32 = stablehlo.shift_left %iterArg_8, %31 : tensor<3xui32>
      %c_15 = stablehlo.constant dense<32> : tensor<ui32>
      %33 = stablehlo.subtract %c_15, %23 : tensor<ui32>
      %34 = stablehlo.broadcast_in_dim %33, dims = [] : (tensor<ui32>) -> tensor<3xui32>
      %35 = stablehlo.shift_right_logical %iterArg_8, %34 : tensor<3xui32>
      %36 = stablehlo.or %32, %35 : tensor<3xui32>
      %37 = stablehlo.xor %30, %36 : tensor<3xui32>
      %38 = stablehlo.add %30, %37 : tensor<3xui32>
      %39 = stablehlo.broadcast_in_dim %25, dims = [] : (tensor<ui32>) -> tensor<3xui32>
      %40 = stablehlo.shift_left %37, %39 : tensor<3xui32>
      %c_16 = stablehlo.constant dense<32> : tensor<ui32>
      %41 = stablehlo.subtract %c_16, %25 : tensor<ui32>
      %42 = stablehlo.broadcast_in_dim %41, dims = [] : (tensor<ui32>) -> tensor<3xui32>
      %43 = stablehlo.shift_right_logical %37, %42 : tensor<3xui32>
      %44 = stablehlo.or %40, %43 : tensor<3xui32>
      %45 = stablehlo.xor %38, %44 : tensor<3xui32>
      %46 = stablehlo.add %38, %45 : tensor<3xui32>
      %47 = stablehlo.broadcast_in_dim %27, dims = [] : (tensor<ui32>) -> tensor<3xui32>
      %48 = stablehlo.shift_left %45, %47 : tensor<3xui32>
      %c_17 = stablehlo.constant dense<32> : tensor<ui32>
      %49 = stablehlo.subtract %c_17, %27 : tensor<ui32>
      %50 = stablehlo.broadcast_in_dim %49, dims = [] : (tensor<ui32>) -> tensor<3xui32>
      %51 = stablehlo.shift_right_logical %45, %50 : tensor<3xui32>
      %52 = stablehlo.or %48, %51 : tensor<3xui32>
      %53 = stablehlo.xor %46, %52 : tensor<3xui32>
      %54 = stablehlo.add %46, %53 : tensor<3xui32>
      %55 = stablehlo.broadcast_in_dim %29, dims = [] : (tensor<ui32>) -> tensor<3xui32>
      %56 = stablehlo.shift_left %53, %55 : tensor<3xui32>
      %c_18 = stablehlo.constant dense<32> : tensor<ui32>
      %57 = stablehlo.subtract %c_18, %29 : tensor<ui32>
      %58 = stablehlo.broadcast_in_dim %57, dims = [] : (tensor<ui32>) -> tensor<3xui32>
      %59 = stablehlo.shift_right_logical %53, %58 : tensor<3xui32>
      %60 = stablehlo.or %56, %59 : tensor<3xui32>
      %61 = stablehlo.xor %54, %60 : tensor<3xui32>
      %62 = stablehlo.broadcast_in_dim %iterArg_9, dims = [] : (tensor<ui32>) -> tensor<3xui32>
      %63 = stablehlo.add %54, %62 : tensor<3xui32>
      %64 = stablehlo.broadcast_in_dim %iterArg_10, dims = [] : (tensor<ui32>) -> tensor<3xui32>
      %65 = stablehlo.add %61, %64 : tensor<3xui32>
      %c_19 = stablehlo.constant dense<1> : tensor<i32>
      %66 = stablehlo.add %iterArg_6, %c_19 : tensor<i32>
      %67 = stablehlo.convert %66 : (tensor<i32>) -> tensor<ui32>
      %68 = stablehlo.broadcast_in_dim %67, dims = [] : (tensor<ui32>) -> tensor<3xui32>
      %69 = stablehlo.add %65, %68 : tensor<3xui32>
      %c_20 = stablehlo.constant dense<1> : tensor<i32>
      %70 = stablehlo.add %iterArg, %c_20 : tensor<i32>
      stablehlo.return %70, %21, %63, %69, %iterArg_10, %iterArg_11, %iterArg_9, %iterArg_13, %iterArg_12 : tensor<i32>, tensor<i32>, tensor<3xui32>, tensor<3xui32>, tensor<ui32>, tensor<ui32>, tensor<ui32>, tensor<4xui32>, tensor<4xui32>
    }
    %18 = stablehlo.broadcast_in_dim %17#2, dims = [0] : (tensor<3xui32>) -> tensor<3x1xui32>
    %19 = stablehlo.broadcast_in_dim %17#3, dims = [0] : (tensor<3xui32>) -> tensor<3x1xui32>
    %20 = stablehlo.concatenate %18, %19, dim = 1 : (tensor<3x1xui32>, tensor<3x1xui32>) -> tensor<3x2xui32>
    return %20 : tensor<3x2xui32>
  }
  func.func private @_uniform(%arg0: tensor<3x2xui32>, %arg1: tensor<f32>, %arg2: tensor<f32>) -> tensor<3x2x3xf32> {
    %0 = stablehlo.convert %arg1 : tensor<f32>
    %1 = stablehlo.convert %arg2 : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<1x1xf32>
    %3 = stablehlo.broadcast_in_dim %1, dims = [] : (tensor<f32>) -> tensor<1x1xf32>
    %4 = stablehlo.slice %arg0 [0:3, 0:1] : (tensor<3x2xui32>) -> tensor<3x1xui32>
    %5 = stablehlo.reshape %4 : (tensor<3x1xui32>) -> tensor<3xui32>
    %6 = stablehlo.slice %arg0 [0:3, 1:2] : (tensor<3x2xui32>) -> tensor<3x1xui32>
    %7 = stablehlo.reshape %6 : (tensor<3x1xui32>) -> tensor<3xui32>
    %8 = stablehlo.iota dim = 0 : tensor<2x3xui64>
    %9 = stablehlo.iota dim = 1 : tensor<2x3xui64>
    %c = stablehlo.constant dense<3> : tensor<ui64>
    %10 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<ui64>) -> tensor<2x3xui64>
    %11 = stablehlo.multiply %10, %8 : tensor<2x3xui64>
    %c_0 = stablehlo.constant dense<1> : tensor<ui64>
    %12 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<ui64>) -> tensor<2x3xui64>
    %13 = stablehlo.multiply %12, %9 : tensor<2x3xui64>
    %14 = stablehlo.add %11, %13 : tensor<2x3xui64>
    %c_1 = stablehlo.constant dense<32> : tensor<ui64>
    %15 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<ui64>) -> tensor<2x3xui64>
    %16 = stablehlo.shift_right_logical %14, %15 : tensor<2x3xui64>
    %17 = stablehlo.convert %14 : (tensor<2x3xui64>) -> tensor<2x3xui32>
    %18 = stablehlo.convert %16 : (tensor<2x3xui64>) -> tensor<2x3xui32>
    %19 = stablehlo.broadcast_in_dim %18, dims = [1, 2] : (tensor<2x3xui32>) -> tensor<1x2x3xui32>
    %20 = stablehlo.broadcast_in_dim %17, dims = [1, 2] : (tensor<2x3xui32>) -> tensor<1x2x3xui32>
    %21 = stablehlo.broadcast_in_dim %5, dims = [0] : (tensor<3xui32>) -> tensor<3x1x1xui32>
    %22 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<3xui32>) -> tensor<3x1x1xui32>
    %c_2 = stablehlo.constant dense<[13, 15, 26, 6]> : tensor<4xui32>
    %c_3 = stablehlo.constant dense<[17, 29, 16, 24]> : tensor<4xui32>
    %23 = stablehlo.xor %21, %22 : tensor<3x1x1xui32>
    %c_4 = stablehlo.constant dense<466688986> : tensor<ui32>
    %24 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<ui32>) -> tensor<3x1x1xui32>
    %25 = stablehlo.xor %23, %24 : tensor<3x1x1xui32>
    %26 = stablehlo.broadcast_in_dim %19, dims = [0, 1, 2] : (tensor<1x2x3xui32>) -> tensor<3x2x3xui32>
    %27 = stablehlo.broadcast_in_dim %21, dims = [0, 1, 2] : (tensor<3x1x1xui32>) -> tensor<3x2x3xui32>
    %28 = stablehlo.add %26, %27 : tensor<3x2x3xui32>
    %29 = stablehlo.broadcast_in_dim %20, dims = [0, 1, 2] : (tensor<1x2x3xui32>) -> tensor<3x2x3xui32>
    %30 = stablehlo.broadcast_in_dim %22, dims = [0, 1, 2] : (tensor<3x1x1xui32>) -> tensor<3x2x3xui32>
    %31 = stablehlo.add %29, %30 : tensor<3x2x3xui32>
    %c_5 = stablehlo.constant dense<0> : tensor<i32>
    %c_6 = stablehlo.constant dense<0> : tensor<i32>
    %32:9 = stablehlo.while(%iterArg = %c_6, %iterArg_9 = %c_5, %iterArg_10 = %28, %iterArg_11 = %31, %iterArg_12 = %22, %iterArg_13 = %25, %iterArg_14 = %21, %iterArg_15 = %c_2, %iterArg_16 = %c_3) : tensor<i32>, tensor<i32>, tensor<3x2x3xui32>, tensor<3x2x3xui32>, tensor<3x1x1xui32>, tensor<3x1x1xui32>, tensor<3x1x1xui32>, tensor<4xui32>, tensor<4xui32>
    cond {
      %c_17 = stablehlo.constant dense<5> : tensor<i32>
      %51 = stablehlo.compare LT, %iterArg, %c_17, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %51 : tensor<i1>
    } do {
      %c_17 = stablehlo.constant dense<1> : tensor<i32>
      %51 = stablehlo.add %iterArg_9, %c_17 : tensor<i32>
      %52 = stablehlo.slice %iterArg_15 [0:1] : (tensor<4xui32>) -> tensor<1xui32>
      %53 = stablehlo.reshape %52 : (tensor<1xui32>) -> tensor<ui32>
      %54 = stablehlo.slice %iterArg_15 [1:2] : (tensor<4xui32>) -> tensor<1xui32>
      %55 = stablehlo.reshape %54 : (tensor<1xui32>) -> tensor<ui32>
      %56 = stablehlo.slice %iterArg_15 [2:3] : (tensor<4xui32>) -> tensor<1xui32>
      %57 = stablehlo.reshape %56 : (tensor<1xui32>) -> tensor<ui32>
      %58 = stablehlo.slice %iterArg_15 [3:4] : (tensor<4xui32>) -> tensor<1xui32>
      %59 = stablehlo.reshape %58 : (tensor<1xui32>) -> tensor<ui32>
      %60 = stablehlo.add %iterArg_10, %iterArg_11 : tensor<3x2x3xui32>
      %61 = stablehlo.broadcast_in_dim %53, dims = [] : (tensor<ui32>) -> tensor<3x2x3xui32>
      %62 = stablehlo.shift_left %iterArg_11, %61 : tensor<3x2x3xui32>
      %c_18 = stablehlo.constant dense<32> : tensor<ui32>
      %63 = stablehlo.subtract %c_18, %53 : tensor<ui32>
      %64 = stablehlo.broadcast_in_dim %63, dims = [] : (tensor<ui32>) -> tensor<3x2x3xui32>
      %65 = stablehlo.shift_right_logical %iterArg_11, %64 : tensor<3x2x3xui32>
      %66 = stablehlo.or %62, %65 : tensor<3x2x3xui32>
      %67 = stablehlo.xor %60, %66 : tensor<3x2x3xui32>
      %68 = stablehlo.add %60, %67 : tensor<3x2x3xui32>
      %69 = stablehlo.broadcast_in_dim %55, dims = [] : (tensor<ui32>) -> tensor<3x2x3xui32>
      %70 = stablehlo.shift_left %67, %69 : tensor<3x2x3xui32>
      %c_19 = stablehlo.constant dense<32> : tensor<ui32>
      %71 = stablehlo.subtract %c_19, %55 : tensor<ui32>
      %72 = stablehlo.broadcast_in_dim %71, dims = [] : (tensor<ui32>) -> tensor<3x2x3xui32>
      %73 = stablehlo.shift_right_logical %67, %72 : tensor<3x2x3xui32>
      %74 = stablehlo.or %70, %73 : tensor<3x2x3xui32>
      %75 = stablehlo.xor %68, %74 : tensor<3x2x3xui32>
      %76 = stablehlo.add %68, %75 : tensor<3x2x3xui32>
      %77 = stablehlo.broadcast_in_dim %57, dims = [] : (tensor<ui32>) -> tensor<3x2x3xui32>
      %78 = stablehlo.shift_left %75, %77 : tensor<3x2x3xui32>
      %c_20 = stablehlo.constant dense<32> : tensor<ui32>
      %79 = stablehlo.subtract %c_20, %57 : tensor<ui32>
      %80 = stablehlo.broadcast_in_dim %79, dims = [] : (tensor<ui32>) -> tensor<3x2x3xui32>
      %81 = stablehlo.shift_right_logical %75, %80 : tensor<3x2x3xui32>
      %82 = stablehlo.or %78, %81 : tensor<3x2x3xui32>
      %83 = stablehlo.xor %76, %82 : tensor<3x2x3xui32>
      %84 = stablehlo.add %76, %83 : tensor<3x2x3xui32>
      %85 = stablehlo.broadcast_in_dim %59, dims = [] : (tensor<ui32>) -> tensor<3x2x3xui32>
      %86 = stablehlo.shift_left %83, %85 : tensor<3x2x3xui32>
      %c_21 = stablehlo.constant dense<32> : tensor<ui32>
      %87 = stablehlo.subtract %c_21, %59 : tensor<ui32>
      %88 = stablehlo.broadcast_in_dim %87, dims = [] : (tensor<ui32>) -> tensor<3x2x3xui32>
      %89 = stablehlo.shift_right_logical %83, %88 : tensor<3x2x3xui32>
      %90 = stablehlo.or %86, %89 : tensor<3x2x3xui32>
      %91 = stablehlo.xor %84, %90 : tensor<3x2x3xui32>
      %92 = stablehlo.broadcast_in_dim %iterArg_12, dims = [0, 1, 2] : (tensor<3x1x1xui32>) -> tensor<3x2x3xui32>
      %93 = stablehlo.add %84, %92 : tensor<3x2x3xui32>
      %94 = stablehlo.broadcast_in_dim %iterArg_13, dims = [0, 1, 2] : (tensor<3x1x1xui32>) -> tensor<3x2x3xui32>
      %95 = stablehlo.add %91, %94 : tensor<3x2x3xui32>
      %c_22 = stablehlo.constant dense<1> : tensor<i32>
      %96 = stablehlo.add %iterArg_9, %c_22 : tensor<i32>
      %97 = stablehlo.convert %96 : (tensor<i32>) -> tensor<ui32>
      %98 = stablehlo.broadcast_in_dim %97, dims = [] : (tensor<ui32>) -> tensor<3x2x3xui32>
      %99 = stablehlo.add %95, %98 : tensor<3x2x3xui32>
      %c_23 = stablehlo.constant dense<1> : tensor<i32>
      %100 = stablehlo.add %iterArg, %c_23 : tensor<i32>
      stablehlo.return %100, %51, %93, %99, %iterArg_13, %iterArg_14, %iterArg_12, %iterArg_16, %iterArg_15 : tensor<i32>, tensor<i32>, tensor<3x2x3xui32>, tensor<3x2x3xui32>, tensor<3x1x1xui32>, tensor<3x1x1xui32>, tensor<3x1x1xui32>, tensor<4xui32>, tensor<4xui32>
    }
    %33 = stablehlo.xor %32#2, %32#3 : tensor<3x2x3xui32>
    %c_7 = stablehlo.constant dense<9> : tensor<ui32>
    %34 = stablehlo.broadcast_in_dim %c_7, dims = [] : (tensor<ui32>) -> tensor<3x2x3xui32>
    %35 = stablehlo.shift_right_logical %33, %34 : tensor<3x2x3xui32>
    %c_8 = stablehlo.constant dense<1065353216> : tensor<ui32>
    %36 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<ui32>) -> tensor<3x2x3xui32>
    %37 = stablehlo.or %35, %36 : tensor<3x2x3xui32>
    %38 = stablehlo.bitcast_convert %37 : (tensor<3x2x3xui32>) -> tensor<3x2x3xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %39 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<3x2x3xf32>
    %40 = stablehlo.subtract %38, %39 : tensor<3x2x3xf32>
    %41 = stablehlo.subtract %3, %2 : tensor<1x1xf32>
    %42 = stablehlo.broadcast_in_dim %41, dims = [1, 2] : (tensor<1x1xf32>) -> tensor<1x1x1xf32>
    %43 = stablehlo.broadcast_in_dim %42, dims = [0, 1, 2] : (tensor<1x1x1xf32>) -> tensor<3x2x3xf32>
    %44 = stablehlo.multiply %40, %43 : tensor<3x2x3xf32>
    %45 = stablehlo.broadcast_in_dim %2, dims = [1, 2] : (tensor<1x1xf32>) -> tensor<1x1x1xf32>
    %46 = stablehlo.broadcast_in_dim %45, dims = [0, 1, 2] : (tensor<1x1x1xf32>) -> tensor<3x2x3xf32>
    %47 = stablehlo.add %44, %46 : tensor<3x2x3xf32>
    %48 = stablehlo.broadcast_in_dim %2, dims = [1, 2] : (tensor<1x1xf32>) -> tensor<1x1x1xf32>
    %49 = stablehlo.broadcast_in_dim %48, dims = [0, 1, 2] : (tensor<1x1x1xf32>) -> tensor<3x2x3xf32>
    %50 = stablehlo.maximum %49, %47 : tensor<3x2x3xf32>
    return %50 : tensor<3x2x3xf32>
  }
}
