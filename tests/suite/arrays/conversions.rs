//! Rust data into arrays, and back.

use jax::prelude::*;
use jax_workspace::on_each_backend;
use ndarray::{ShapeBuilder, s};

#[test]
fn an_ndarray_of_any_layout_keeps_its_order() {
    let cube = ndarray::Array::from_iter(0..24i16).into_shape_with_order((2, 3, 4)).unwrap();
    let fortran = ndarray::Array::from_shape_vec((2, 3).f(), (0..6).collect()).unwrap();
    let row = ndarray::array![1, 2, 3];
    let views = [
        cube.view().into_dyn(),
        cube.t().into_dyn(),
        cube.view().permuted_axes([1, 2, 0]).into_dyn(),
        cube.slice(s![..;-1, ..;-1, ..;-1]).into_dyn(),
        cube.slice(s![1.., ..;2, 1..;-2]).into_dyn(),
        cube.slice(s![1, 2, 3]).into_dyn(),
        cube.slice(s![.., ..0, ..;-1]).into_dyn(),
        fortran.view().into_dyn(),
        row.broadcast((2, 3)).unwrap().into_dyn(),
    ];
    on_each_backend(|| {
        for view in &views {
            assert_eq!(Array::from(view).to_ndarray::<i16>().unwrap(), view);
            assert_eq!(Array::from(view).t().to_ndarray::<i16>().unwrap(), view.t());
            assert_eq!(jnp::negative(view).to_ndarray::<i16>().unwrap(), view.map(|x| -x));
        }
    });
}

#[test]
fn data_of_64_bits_keeps_every_digit() {
    on_each_backend(|| {
        assert_eq!((Array::from(vec![0.1f64]) * 1).to_vec::<f64>().unwrap(), [0.1]);
        assert_eq!((Array::from(vec![u64::MAX]) - 1).to_vec::<u64>().unwrap(), [u64::MAX - 1]);
    });
}

#[test]
fn reading_as_another_dtype_or_size_is_an_error() {
    let message = array![1.5].to_vec::<i32>().unwrap_err().to_string();
    assert!(message.contains("float32[1] as int32"), "{message}");
    let message = array![1, 2].item::<i32>().unwrap_err().to_string();
    assert!(message.contains("one element, got int32[2]"), "{message}");
}
