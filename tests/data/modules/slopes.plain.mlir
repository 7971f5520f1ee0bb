module @jit_slopes attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<4x6xf32>, %arg1: tensor<5xi32>) -> (tensor<6xf32> {jax.result_info = "result[0]"}, tensor<6xf32> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.slice %arg0 [0:1, 0:6] : (tensor<4x6xf32>) -> tensor<1x6xf32>
    %1 = stablehlo.reshape %0 : (tensor<1x6xf32>) -> tensor<6xf32>
    %2 = stablehlo.abs %1 : tensor<6xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %3 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %4 = stablehlo.compare GT, %2, %3, FLOAT : (tensor<6xf32>, tensor<6xf32>) -> tensor<6xi1>
    %5 = stablehlo.compare NE, %1, %1, FLOAT : (tensor<6xf32>, tensor<6xf32>) -> tensor<6xi1>
    %6 = stablehlo.or %4, %5 : tensor<6xi1>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %7 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %8 = stablehlo.compare EQ, %2, %7, FLOAT : (tensor<6xf32>, tensor<6xf32>) -> tensor<6xi1>
    %9 = stablehlo.or %6, %8 : tensor<6xi1>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %10 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %11 = stablehlo.select %9, %10, %1 : tensor<6xi1>, tensor<6xf32>
    %12 = stablehlo.abs %11 : tensor<6xf32>
    %cst_2 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %13 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %14 = stablehlo.subtract %13, %12 : tensor<6xf32>
    %15 = stablehlo.abs %11 : tensor<6xf32>
    %cst_3 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %16 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %17 = stablehlo.add %16, %15 : tensor<6xf32>
    %18 = stablehlo.multiply %14, %17 : tensor<6xf32>
    %19 = stablehlo.log %18 : tensor<6xf32>
    %20 = stablehlo.negate %19 : tensor<6xf32>
    %cst_4 = stablehlo.constant dense<3.500000e+00> : tensor<f32>
    %21 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %22 = stablehlo.compare LT, %20, %21, FLOAT : (tensor<6xf32>, tensor<6xf32>) -> tensor<6xi1>
    %23 = stablehlo.not %22 : tensor<6xi1>
    %cst_5 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %24 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %25 = stablehlo.select %22, %24, %20 : tensor<6xi1>, tensor<6xf32>
    %26 = stablehlo.sqrt %25 : tensor<6xf32>
    %27 = stablehlo.bitcast_convert %26 : (tensor<6xf32>) -> tensor<6xi32>
    %c = stablehlo.constant dense<-4096> : tensor<i32>
    %28 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<6xi32>
    %29 = stablehlo.and %27, %28 : tensor<6xi32>
    %30 = stablehlo.bitcast_convert %29 : (tensor<6xi32>) -> tensor<6xf32>
    %31 = stablehlo.subtract %26, %30 : tensor<6xf32>
    %32 = stablehlo.multiply %30, %30 : tensor<6xf32>
    %33 = stablehlo.subtract %25, %32 : tensor<6xf32>
    %34 = stablehlo.add %26, %30 : tensor<6xf32>
    %35 = stablehlo.divide %33, %34 : tensor<6xf32>
    %cst_6 = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %36 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %cst_7 = stablehlo.constant dense<1.750000e+00> : tensor<f32>
    %37 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %38 = stablehlo.subtract %20, %37 : tensor<6xf32>
    %39 = stablehlo.subtract %26, %36 : tensor<6xf32>
    %40 = stablehlo.select %22, %38, %39 : tensor<6xi1>, tensor<6xf32>
    %cst_8 = stablehlo.constant dense<1.31467748> : tensor<f32>
    %41 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %cst_9 = stablehlo.constant dense<-0.167197958> : tensor<f32>
    %42 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %43 = stablehlo.select %23, %42, %41 : tensor<6xi1>, tensor<6xf32>
    %cst_10 = stablehlo.constant dense<0.250421584> : tensor<f32>
    %44 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %cst_11 = stablehlo.constant dense<0.00266256672> : tensor<f32>
    %45 = stablehlo.broadcast_in_dim %cst_11, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %46 = stablehlo.select %23, %45, %44 : tensor<6xi1>, tensor<6xf32>
    %cst_12 = stablehlo.constant dense<-6.19600236E-4> : tensor<f32>
    %47 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %cst_13 = stablehlo.constant dense<0.00684198458> : tensor<f32>
    %48 = stablehlo.broadcast_in_dim %cst_13, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %49 = stablehlo.select %23, %48, %47 : tensor<6xi1>, tensor<6xf32>
    %cst_14 = stablehlo.constant dense<-0.00190193101> : tensor<f32>
    %50 = stablehlo.broadcast_in_dim %cst_14, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %cst_15 = stablehlo.constant dense<-0.0034470004> : tensor<f32>
    %51 = stablehlo.broadcast_in_dim %cst_15, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %52 = stablehlo.select %23, %51, %50 : tensor<6xi1>, tensor<6xf32>
    %cst_16 = stablehlo.constant dense<2.01806368E-4> : tensor<f32>
    %53 = stablehlo.broadcast_in_dim %cst_16, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %cst_17 = stablehlo.constant dense<0.00115094346> : tensor<f32>
    %54 = stablehlo.broadcast_in_dim %cst_17, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %55 = stablehlo.select %23, %54, %53 : tensor<6xi1>, tensor<6xf32>
    %cst_18 = stablehlo.constant dense<1.5402964E-5> : tensor<f32>
    %56 = stablehlo.broadcast_in_dim %cst_18, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %cst_19 = stablehlo.constant dense<-2.16608154E-4> : tensor<f32>
    %57 = stablehlo.broadcast_in_dim %cst_19, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %58 = stablehlo.select %23, %57, %56 : tensor<6xi1>, tensor<6xf32>
    %cst_20 = stablehlo.constant dense<-5.30976786E-6> : tensor<f32>
    %59 = stablehlo.broadcast_in_dim %cst_20, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %cst_21 = stablehlo.constant dense<-5.21765432E-5> : tensor<f32>
    %60 = stablehlo.broadcast_in_dim %cst_21, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %61 = stablehlo.select %23, %60, %59 : tensor<6xi1>, tensor<6xf32>
    %cst_22 = stablehlo.constant dense<8.1217145E-8> : tensor<f32>
    %62 = stablehlo.broadcast_in_dim %cst_22, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %cst_23 = stablehlo.constant dense<5.37958113E-5> : tensor<f32>
    %63 = stablehlo.broadcast_in_dim %cst_23, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %64 = stablehlo.select %23, %63, %62 : tensor<6xi1>, tensor<6xf32>
    %cst_24 = stablehlo.constant dense<9.39520248E-8> : tensor<f32>
    %65 = stablehlo.broadcast_in_dim %cst_24, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %cst_25 = stablehlo.constant dense<-1.19642737E-5> : tensor<f32>
    %66 = stablehlo.broadcast_in_dim %cst_25, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %67 = stablehlo.select %23, %66, %65 : tensor<6xi1>, tensor<6xf32>
    %68 = stablehlo.fma %67, %40, %64 : tensor<6xf32>
    %69 = stablehlo.fma %68, %40, %61 : tensor<6xf32>
    %70 = stablehlo.fma %69, %40, %58 : tensor<6xf32>
    %71 = stablehlo.fma %70, %40, %55 : tensor<6xf32>
    %72 = stablehlo.fma %71, %40, %52 : tensor<6xf32>
    %73 = stablehlo.fma %72, %40, %49 : tensor<6xf32>
    %74 = stablehlo.fma %73, %40, %46 : tensor<6xf32>
    %75 = stablehlo.fma %74, %40, %43 : tensor<6xf32>
    %cst_26 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %76 = stablehlo.broadcast_in_dim %cst_26, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %77 = stablehlo.multiply %76, %35 : tensor<6xf32>
    %78 = stablehlo.add %77, %75 : tensor<6xf32>
    %cst_27 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %79 = stablehlo.broadcast_in_dim %cst_27, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %80 = stablehlo.multiply %79, %30 : tensor<6xf32>
    %81 = stablehlo.add %80, %78 : tensor<6xf32>
    %cst_28 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %82 = stablehlo.broadcast_in_dim %cst_28, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %83 = stablehlo.compare LT, %11, %82, FLOAT : (tensor<6xf32>, tensor<6xf32>) -> tensor<6xi1>
    %cst_29 = stablehlo.constant dense<-1.000000e+00> : tensor<f32>
    %84 = stablehlo.broadcast_in_dim %cst_29, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %cst_30 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %85 = stablehlo.broadcast_in_dim %cst_30, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %86 = stablehlo.select %83, %84, %85 : tensor<6xi1>, tensor<6xf32>
    %87 = stablehlo.multiply %11, %75 : tensor<6xf32>
    %88 = stablehlo.multiply %86, %81 : tensor<6xf32>
    %89 = stablehlo.select %22, %87, %88 : tensor<6xi1>, tensor<6xf32>
    %cst_31 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %90 = stablehlo.broadcast_in_dim %cst_31, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %cst_32 = stablehlo.constant dense<0x7F800000> : tensor<f32>
    %91 = stablehlo.broadcast_in_dim %cst_32, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %92 = stablehlo.multiply %1, %91 : tensor<6xf32>
    %93 = stablehlo.select %8, %92, %89 : tensor<6xi1>, tensor<6xf32>
    %94 = stablehlo.select %6, %90, %93 : tensor<6xi1>, tensor<6xf32>
    %95 = stablehlo.slice %arg0 [1:2, 0:6] : (tensor<4x6xf32>) -> tensor<1x6xf32>
    %96 = stablehlo.reshape %95 : (tensor<1x6xf32>) -> tensor<6xf32>
    %cst_33 = stablehlo.constant dense<2.000000e+02> : tensor<f32>
    %97 = stablehlo.broadcast_in_dim %cst_33, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %98 = stablehlo.subtract %96, %97 : tensor<6xf32>
    %cst_34 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %99 = stablehlo.broadcast_in_dim %cst_34, dims = [] : (tensor<f32>) -> tensor<6xf32>
    %100 = stablehlo.negate %98 : tensor<6xf32>
    %101 = stablehlo.exponential %100 : tensor<6xf32>
    %102 = stablehlo.add %99, %101 : tensor<6xf32>
    %103 = stablehlo.divide %99, %102 : tensor<6xf32>
    return %94, %103 : tensor<6xf32>, tensor<6xf32>
  }
}
