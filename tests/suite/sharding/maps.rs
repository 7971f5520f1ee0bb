//! `shard_map`, `pmap` and the values of the collectives.

use jax::catch;
use jax::prelude::*;
use jax::sharding::{Mesh, pmap, shard_map, spec, with_sharding_constraint};
use jax_workspace::{assert_close, engine, on_each_backend};

use super::{assert_refused, counting, line, on_four_devices, square};

type Function = fn(&Array) -> Array;

const RING: [(usize, usize); 4] = [(0, 1), (1, 2), (2, 3), (3, 0)];

#[test]
fn collectives_on_a_line() {
    let all = |x: &Array| {
        let with_nan = jnp::where_(lax::axis_index("i").eq(2), f32::NAN, x);
        vec![
            lax::psum(x, "i"),
            lax::pmean(x.astype(DType::I32), "i"),
            lax::pmax(x, "i"),
            lax::pmin(x.astype(DType::BF16), "i"),
            lax::pmax(with_nan, "i"),
            lax::pmin(x.gt(2), "i"),
            lax::psum(Array::from(2), "i") + lax::axis_index("i"),
            lax::ppermute(x, "i", [(0, 3), (3, 1)]),
            lax::all_gather(x, "i", 0).dot(array![1000.0, 100.0, 10.0, 1.0]),
            lax::psum_scatter(x * jnp::arange(4), "i", 0),
        ]
    };
    let expected = [
        [10.0; 4],
        [2.5; 4],
        [4.0; 4],
        [1.0; 4],
        [f64::NAN; 4],
        [0.0; 4],
        [8.0, 9.0, 10.0, 11.0],
        [0.0, 2.0, 0.0, 3.0],
        [3142.0; 4],
        [0.0, 10.0, 20.0, 30.0],
    ];
    on_four_devices(|| {
        let results = pmap("i", all)(&array![3.0, 1.0, 4.0, 2.0]);
        results.iter().zip(expected).for_each(|(y, expected)| assert_close(y, &expected, 0.0));
        assert_eq!(results[0].sharding(), Some(line().sharding("i")));
        // The result of one map is the argument of another, whatever that calls its axis.
        assert_close(&pmap("j", |x: &Array| lax::pmax(x, "j"))(&results[6]), &[11.0; 4], 0.0);
        Ok(())
    });
}

#[test]
fn collectives_take_every_dtype() {
    let in_dtype = |x: &Array, dtype: DType| {
        let x = x.astype(dtype);
        let gathered = lax::all_gather(lax::ppermute(&x, "i", RING), "i", 0);
        let mut results = vec![gathered.get(0), lax::psum(&x, "i")];
        results.extend((dtype != DType::Bool).then(|| lax::psum_scatter(gathered, "i", 0)));
        results.extend((!dtype.is_complex()).then(|| lax::pmax(&x, "i")));
        results
    };
    on_four_devices(|| {
        let all = |x: &Array| DType::ALL.map(|dtype| in_dtype(x, dtype));
        for (dtype, results) in DType::ALL.into_iter().zip(pmap("i", all)(&array![3, 0, 4, 2])) {
            let expected: &[_] = match dtype {
                DType::Bool => &[[1.0; 4], [3.0; 4], [1.0; 4]],
                _ => &[[2.0; 4], [9.0; 4], [8.0, 12.0, 0.0, 16.0], [4.0; 4]],
            };
            results.iter().zip(expected).for_each(|(y, expected)| assert_close(y, expected, 0.0));
        }
        Ok(())
    });
}

#[test]
fn collectives_follow_the_named_axes_of_a_square() {
    on_four_devices(|| {
        let both = spec(("a", "b"));
        let out_specs =
            [spec((.., "b")), spec("a"), spec(()), both.clone(), both.clone(), both.clone()];
        let results = shard_map(square(), [both], out_specs, |x: &Array| {
            [
                lax::psum(x, "a"),
                lax::pmax(x, "b"),
                lax::pmean(x, ["a", "b"]),
                lax::axis_index(["b", "a"]).reshape([1, 1]),
                lax::ppermute(x, "a", [(0, 1), (1, 0)]),
                lax::all_gather_tiled(x, ["b", "a"], 1).get((.., 1..2)),
            ]
        })(&counting(2, 2));
        let swapped = [2.0, 3.0, 0.0, 1.0];
        let expected: [&[f64]; 6] =
            [&[2.0, 4.0], &[1.0, 3.0], &[1.5], &[0.0, 2.0, 1.0, 3.0], &swapped, &[2.0; 4]];
        results.iter().zip(expected).for_each(|(y, expected)| assert_close(y, expected, 0.0));
        Ok(())
    });
}

#[test]
fn collectives_work_in_loops_and_branches_and_under_vmap() {
    /// Passes `x` round the ring until the running totals reach `limit` somewhere.
    #[traced]
    fn circulate(x: &Array, limit: &Array) -> Array {
        let (mut x, mut total) = (x.clone(), jnp::zeros_like(x));
        while lax::pmax(total.sum(..), "i") < limit {
            total += x;
            x = lax::ppermute(x, "i", RING);
        }
        if lax::psum(total.sum(..), "i") > 15.0 { total - lax::pmin(total, "i") } else { total }
    }
    on_four_devices(|| {
        let (x, limits, i) = (array![1.0, 2.0, 3.0, 4.0], array![1.0, 5.0], [spec("i")]);
        let outside = |limit: &Array| {
            shard_map(line(), i.clone(), i.clone(), |x: &Array| circulate(x, limit))(&x)
        };
        assert_close(&outside(&Array::from(5.0f32)), &[2.0, 0.0, 2.0, 4.0], 0.0);
        let expected = [1.0, 2.0, 3.0, 4.0, 2.0, 0.0, 2.0, 4.0];
        assert_close(&vmap(outside)(&limits), &expected, 0.0);
        let inside = |x: &Array| vmap_at(&limits, |limit| circulate(x, &limit));
        assert_close(&shard_map(line(), i.clone(), [spec((.., "i"))], inside)(&x), &expected, 0.0);

        let gathered = shard_map(line(), i.clone(), i, |x: &Array| {
            lax::psum_scatter_tiled(lax::all_gather_tiled(x, "i", 0), "i", 0)
        });
        let scaled = Vec::from_iter((0..8).map(|n| f64::from(4 * n)));
        assert_close(&vmap(gathered)(&counting(2, 4)), &scaled, 0.0);
        Ok(())
    });
}

#[test]
fn a_mesh_of_one_device_works_on_every_platform() {
    on_each_backend(|| {
        let mesh = Mesh::new([("i", 1)]).unwrap();
        let f = shard_map(mesh, [spec("i")], [spec(())], |x: &Array| {
            let gathered = lax::all_gather(lax::ppermute(x, "i", [(0, 0)]), "i", 0);
            lax::psum(gathered * x + lax::ppermute(x, "i", []) + lax::axis_index("i"), "i").sum(..)
        });
        let constrained = |x: &Array| f(&with_sharding_constraint(x, mesh.sharding("i")));
        let (value, slopes) = value_and_grad(constrained)(&array![1.0, 2.0]);
        assert_close(&value, &[5.0], 0.0);
        assert_close(&slopes, &[2.0, 4.0], 0.0);
    });
}

#[test]
fn a_map_that_would_be_wrong_or_hang_is_refused() {
    #[traced]
    fn comes_to_vary(x: &Array) -> Array {
        let (mut first, mut second) = (jnp::zeros([1]), jnp::zeros([1]));
        for _ in 0..3 {
            (first, second) = (second, x.clone());
        }
        first
    }
    #[traced]
    fn chosen_by_device(x: &Array) -> Array {
        if x[0] > 0.0 { jnp::ones([1]) } else { jnp::zeros([1]) }
    }
    #[traced]
    fn sums_on_some(x: &Array) -> Array {
        lax::psum(if x[0] > 0.0 { lax::psum(x, "i") } else { x.clone() }, "i")
    }
    #[traced]
    fn loops_unequally(x: &Array) -> Array {
        let mut x = x.clone();
        while x[0] < 9.0 {
            x += lax::ppermute(x, "i", [(0, 0)]);
        }
        lax::psum(x, "i")
    }
    let varies = "result 0 may vary along \"i\"";
    let refusals: [(Function, _); _] = [
        (|x| x.clone(), varies),
        (|_| lax::axis_index("i"), varies),
        (comes_to_vary, varies),
        (chosen_by_device, varies),
        (sums_on_some, "`psum` needs every device"),
        (loops_unequally, "`ppermute` needs every device"),
        (|x| lax::psum(x, "j"), "has no axis \"j\""),
        (|x| lax::ppermute(x, "i", [(0, 1)]), "index 1 must be below"),
        (|x| lax::ppermute(x, "i", [(0, 0), (0, 0)]), "may send only once"),
        (|x| pmap("j", |x: &Array| x.clone())(x), "cannot be used inside"),
    ];
    // What holds for one device holds for many, so a mistake shows before it is run on them.
    jax::with_default_device(&engine(), || {
        for (f, cause) in refusals {
            let mapped = shard_map(Mesh::new([("i", 1)]).unwrap(), [spec("i")], [spec(())], f);
            assert_refused(catch(|| mapped(&array![1.0])), cause);
        }
        assert_refused(catch(|| lax::psum(array![1], "i")), "only a `shard_map` or a `pmap`");
        assert_refused(catch(|| pmap("i", |x: &Array| -x)(&array![1, 2])), "JAX_NUM_CPU_DEVICES=2");
    });
}

#[test]
fn each_device_prints_and_a_failed_assertion_stops_them_all() {
    #[traced]
    fn climb(x: &Array) -> Array {
        jax::debug::print!("device {} has {}", lax::axis_index("i"), x);
        let mut x = x.clone();
        while lax::pmin(x, "i") > 0 {
            assert!(x < 9, "reached {}", x);
            x += 1;
        }
        x
    }
    let (printed, _) = on_four_devices(|| {
        assert_close(&pmap("i", climb)(&array![0, 1, 2, 3]), &[0.0, 1.0, 2.0, 3.0], 0.0);
        assert_refused(catch(|| pmap("i", climb)(&array![1, 2, 7, 3])), "reached 9");
        Ok(())
    });
    assert_eq!(printed.matches("device ").count(), 8, "{printed}");
    assert!(printed.contains("device 2 has 7\n"), "{printed}");
}
