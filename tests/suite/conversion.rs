//! Data from and to `Vec`s and `ndarray`s: any layout, and no copy where none is needed.

use jax::prelude::*;
use ndarray::{Array2, Array3, ShapeBuilder, s};

/// Enough elements for a `Vec` of any dtype to be used where it lies.
const LARGE: usize = 1 << 20;

fn on_engine(test: impl FnOnce() -> jax::Result<()>) -> jax::Result<()> {
    jax::with_default_device(&jax::devices_of("cpu")?[0], test)
}

#[test]
fn every_layout_keeps_its_elements() -> jax::Result<()> {
    for rows in [0, 3, LARGE / 64] {
        let number = |(i, j, k)| (100 * i + 10 * j + k) as i32;
        let standard = Array3::from_shape_fn((rows, 4, 8), number);
        let layouts = [
            Array3::from_shape_fn((rows, 4, 8).f(), number),
            standard.clone().permuted_axes([1, 2, 0]),
            standard.clone().slice_move(s![..;-1, .., ..;3]),
            standard.clone().slice_move(s![rows / 3.., .., ..]),
            standard.clone().slice_move(s![..rows - rows / 3, .., ..]),
            standard,
        ];
        for owned in layouts {
            let expected = owned.clone().into_dyn();
            assert_eq!(Array::from(owned.view()).as_ndarray::<i32>()?, expected);
            assert_eq!(Array::from(owned).into_ndarray::<i32>()?, expected);
        }
    }
    let row = ndarray::array![true, false];
    let repeated = Array::from(row.broadcast((2, 2)).unwrap());
    assert_eq!(repeated.to_vec::<bool>()?, [true, false, true, false]);
    Ok(())
}

#[test]
fn owned_memory_goes_in_and_out_without_a_copy() -> jax::Result<()> {
    on_engine(|| {
        let matrix = Array2::from_elem((LARGE / 4, 4), 1.5f64);
        let address = matrix.as_ptr();
        let x = Array::from(matrix);
        assert_eq!(x.as_ndarray::<f64>()?.as_ptr(), address);
        assert_eq!(x.sum(..).item::<f64>()?, 1.5 * LARGE as f64);
        assert_eq!(x.into_ndarray::<f64>()?.as_ptr(), address);

        let flags = vec![true; LARGE];
        let address = flags.as_ptr();
        assert_eq!(Array::from(flags).into_ndarray::<bool>()?.as_ptr(), address);

        let computed = jnp::arange(1000);
        let address = computed.as_ndarray::<i32>()?.as_ptr();
        let taken = computed.into_ndarray::<i32>()?;
        assert_eq!(taken.as_ptr(), address);
        assert!(taken.into_iter().eq(0..1000));
        Ok(())
    })
}

#[test]
fn shared_memory_is_not_given_away() -> jax::Result<()> {
    let x: Array = (0..LARGE as i32).collect();
    x.clone().into_ndarray::<i32>()?.fill(-1);
    assert!(x.to_vec::<i32>()?.into_iter().eq(0..LARGE as i32));
    Ok(())
}

#[test]
fn adopted_memory_can_be_donated_on_every_platform() -> jax::Result<()> {
    #[jit]
    fn increment(x: Array) -> Array {
        x + 1
    }
    for device in ["cpu", "xla-cpu"].into_iter().flat_map(jax::devices_of).flatten() {
        let x = jax::with_default_device(&device, || increment((0..LARGE as i32).collect()));
        assert!(x.into_ndarray::<i32>()?.into_iter().eq(1..=LARGE as i32));
    }
    Ok(())
}
