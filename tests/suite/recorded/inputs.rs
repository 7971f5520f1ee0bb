//! The inputs that every family can name. Only the recording script reads them.

macro_rules! inputs {
    ($(let $name:ident = $python:literal;)*) => {};
}

inputs! {
    // float32, of mixed signs, without zeros or ties.
    let s = "farray(1.75)";
    let v = "farray([0.5, -1.25, 2.75])";
    let w = "farray([3.5, -0.25, 1.5, 0.75, -2.125, 4.25, -1.75])";
    let a = "farray([[0.3, -1.7, 2.4], [-0.6, 1.1, -3.2]])";
    let b = "farray([[1.3, 0.4, -0.9], [-2.2, 2.6, 0.7]])";
    let square = "farray([[2.0, -0.5, 0.3], [0.7, 3.1, -1.2], [-0.4, 0.9, 1.6]])";
    let cube = "farray(np.sin(np.arange(1, 25) * 1.7).reshape(2, 3, 4).round(2) * 3)";

    // float32 in a domain.
    let positive = "farray([[0.2, 1.5, 3.7], [8.25, 0.9, 2.1]])";
    let unit = "farray([[0.05, 0.5, 0.93], [0.27, 0.71, 0.38]])";
    let edges = "farray([0.0, -0.0, inf, -inf, nan, 1.0, -1.0])";
    let gaps = "farray([[1.5, nan, -2.0, 4.0], [nan, nan, nan, nan], [0.5, 3.0, -1.0, 2.5]])";
    let empty = "np.zeros((0, 3), 'float32')";

    // Integers and booleans.
    let n = "iarray(2)";
    let seed = "iarray(42)";
    let i = "iarray([[7, -3, 0], [12, -8, 5]])";
    let j = "iarray([[2, 2, -5], [-4, -3, 1]])";
    let indices = "iarray([2, 0, 1, 2, 0])";
    let bytes = "np.uint8([[0, 1, 200], [255, 17, 128]])";
    let mask = "np.bool_([[1, 0, 1], [0, 0, 1]])";

    // Other dtypes, all of shape [2, 3].
    let half = "a.astype('float16')";
    let bfloat = "a.astype(jnp.bfloat16)";
    let double = "darray([[0.3, -1.7, 2.4], [-0.6, 1.1, -3.2]])";
    let long = "np.int64([[2**40 + 1, -3, 0], [12, -(2**35), 5]])";
    let z = "np.complex64(a + 1j * b)";
    let double_z = "np.complex128(double + 1j * double[::-1] / 3)";
}
