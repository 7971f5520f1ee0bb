//! Where arrays live and programs run.

use std::thread;

use jax::prelude::*;
use jax::sharding::Sharding;
use jax::{default_device, device_put, with_default_device};
use jax_workspace::{assert_close, engine, on_each_backend, xla};

#[test]
fn devices_are_listed_and_named() -> jax::Result<()> {
    for (device, name) in [(engine(), "cpu"), (xla(), "xla-cpu")] {
        assert_eq!(device.to_string(), format!("{name}:0"));
        assert_eq!(with_default_device(&device, jax::default_backend)?, name);
        assert_eq!(with_default_device(&device, jax::devices)?, jax::devices_of(name)?);
    }
    assert_eq!(jax::devices_of("cpu")?, [engine()]);
    Ok(())
}

#[test]
fn a_default_device_holds_for_one_scope_of_one_thread() -> jax::Result<()> {
    let (other, usual) = (xla(), default_device()?);
    let other = if other == usual { engine() } else { other };
    with_default_device(&other, || {
        assert_eq!(array![1].device(), Some(other));
        assert_eq!(thread::spawn(|| array![1].device()).join().unwrap(), Some(usual));
    });
    assert_eq!(array![1].device(), Some(usual));
    Ok(())
}

#[test]
fn computation_follows_the_committed_operand() -> jax::Result<()> {
    for (there, here) in [(xla(), engine()), (engine(), xla())] {
        with_default_device(&here, || -> jax::Result<()> {
            let (x, ys) = device_put(&(array![1.0], vec![array![2.0]]), &there)?;
            let z = device_put(&jnp::asarray(ndarray::array![3.0f32]), &there)?;
            assert_eq!(ys[0].sharding(), Some(Sharding::Single(there)));
            for (committed, sum) in [(&x, 5.0), (&ys[0], 6.0), (&z, 7.0)] {
                let result = array![4.0] + committed;
                assert_eq!(result.device(), Some(there));
                assert_close(&result, &[sum], 0.0);
            }
            let error = jax::catch(|| x.to_device(here).unwrap() + &x).unwrap_err();
            for part in [&format!("{here} and {there}"), "device_put"] {
                assert!(error.message().contains(part), "{error}");
            }
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn an_array_made_in_a_trace_is_only_where_it_is_used() -> jax::Result<()> {
    #[jit]
    fn ignores(x: &Array) -> Array {
        // No device could hold this.
        let _unused = jnp::arange(1i64 << 50);
        x.clone()
    }
    #[jit]
    fn uses(x: &Array) -> Array {
        x + jnp::arange(x.shape()[0])
    }
    for (there, here) in [(xla(), engine()), (engine(), xla())] {
        let x = device_put(&array![5, 5], &there)?;
        assert!(!jax::compile(ignores, &x)?.stablehlo()?.contains("iota"));
        assert_close(&ignores(&x), &[5.0, 5.0], 0.0);
        let y = with_default_device(&here, || uses(&x));
        assert_eq!((y.device(), y.to_vec::<i32>()?), (Some(there), vec![5, 6]));
    }
    Ok(())
}

#[test]
fn a_trace_has_no_device_and_none_names_no_device() {
    let f = |x: &Array| {
        assert_eq!((x.device(), x.sharding()), (None, None));
        x.to_device(None).unwrap() + jnp::ones_with(1, x.device())
    };
    on_each_backend(|| {
        assert_close(&jit(f)(&array![1.0]), &[2.0], 0.0);
        assert_eq!(jnp::ones_with(1, None::<jax::Device>).device(), default_device().ok());
    });
}

#[test]
fn the_inspection_object_describes_the_library() -> jax::Result<()> {
    let info = jax::array_namespace_info();
    assert_eq!(info.default_device(), None);
    assert_eq!(info.devices()?, jax::devices()?);
    assert!([DType::Bool, DType::F32, DType::C128].iter().all(|x| info.dtypes(None).contains(x)));
    assert_eq!(info.default_dtypes().real_floating, DType::F32);
    assert_eq!(info.capabilities().max_dimensions, 64);
    Ok(())
}
