//! Sharded arrays, and programs that XLA divides among their devices.

use std::thread;

use jax::lax::Conv;
use jax::prelude::*;
use jax::primitive::{Primitive, bind};
use jax::sharding::{Mesh, Sharding, shard_map, spec, visualize, with_sharding_constraint};
use jax::{ArrayType, Buckets, catch, device_put, pad_to_bucket};
use jax_workspace::{assert_arrays_close, assert_close, engine, printed_by};

use super::{assert_refused, counting, four_devices, line, on_four_devices, put, square};

#[test]
fn each_device_holds_only_its_shard() {
    on_four_devices(|| {
        let x = put(&counting(4, 2), square(), ("b", "a"));
        assert_eq!((x.sharding(), x.device()), (Some(square().sharding(("b", "a"))), None));
        let blocks = [[0.0, 2.0], [4.0, 6.0], [1.0, 3.0], [5.0, 7.0]];
        for (y, scale) in [(&x, 1.0), (&(&x * 2.0), 2.0)] {
            for ((shard, block), device) in y.shards()?.iter().zip(blocks).zip(jax::devices()?) {
                assert_eq!((shard.data.shape(), shard.data.device()), (&[2, 1][..], Some(device)));
                assert_close(&shard.data, &block.map(|value| value * scale), 0.0);
            }
        }
        assert_eq!(x.shards()?[1].index, [2..4, 0..1]);

        // XLA's own account of one device's memory is a quarter of the array.
        let large = put(&counting(64, 64), line(), "i");
        let memory = jax::compile_at(&large, |x| x.tanh())?.memory()?;
        assert_eq!((memory.arguments, memory.results), (4096, 4096));

        let picture = "┌─────────────┬─────────────┐\n\
                       │ xla-cpu:0,2 │ xla-cpu:1,3 │\n\
                       └─────────────┴─────────────┘";
        assert_eq!(visualize(&put(&x, square(), (.., "b")))?, picture);
        assert_eq!(visualize(&x)?.lines().nth(3), Some("│ xla-cpu:1 │ xla-cpu:3 │"));
        Ok(())
    });
}

#[test]
fn devices_share_the_updates_of_a_bfloat16_scatter() {
    on_four_devices(|| {
        let updates = put(&jnp::ones([4096, 64]).astype(DType::BF16), line(), "i");
        let rows = put(&(jnp::arange(4096) % 32), line(), "i");
        let totals = |(updates, rows): (Array, Array)| {
            jnp::zeros([32, 64]).astype(DType::BF16).at(rows).add(updates)
        };
        let operands = (updates, rows);
        let memory = jax::compile_at(&operands, totals)?.memory()?;
        assert!(memory.workspace < 4096 * 64 * 2 * 3 / 4, "{memory:?}");
        assert_close(&totals(operands), &[128.0; 32 * 64], 0.0);
        Ok(())
    });
}

#[test]
fn an_array_survives_every_move() {
    on_four_devices(|| {
        let devices = jax::devices()?;
        let backwards = Mesh::of(&Vec::from_iter(devices.iter().copied().rev()), [("i", 4)])?;
        let values = Vec::from_iter(0..96i16);
        let mut x = Array::from(values.clone()).reshape([4, 6, 4]);
        for place in [
            square().sharding((.., "a", "b")),
            square().sharding(["b", "a"]),
            line().sharding((.., .., "i")),
            square().sharding(()),
            backwards.sharding("i"),
            Mesh::of(&devices[2..], [("i", 2), ("j", 1)])?.sharding(("j", "i")),
            Sharding::Single(devices[3]),
            square().sharding("b"),
            Sharding::Single(engine()),
        ] {
            x = device_put(&x, &place)?;
            assert_eq!((x.sharding(), x.to_vec::<i16>()?), (Some(place.clone()), values.clone()));
            let negated = -&x;
            assert_eq!(negated.sharding(), Some(place));
            assert!(negated.to_vec::<i16>()?.into_iter().eq(values.iter().map(|value| -value)));
        }
        let empty = put(&counting(0, 4), square(), ("a", "b"));
        assert!((&empty + 1.0f32).to_vec::<f32>()?.is_empty());
        assert_close(&empty.sum(0), &[0.0; 4], 0.0);
        Ok(())
    });
}

#[test]
fn operations_and_transformations_give_the_values_of_one_device() {
    let programs: [fn(&Array) -> Array; _] = [
        |x| nn::softmax(x.matmul(x.t()) / 1e3, -1),
        |x| jnp::sort(x.sin(), 0).cumsum(0).reshape([2, -1]),
        |x| x.at(x.cos().argmax(0)).add(x.max(0)).get((1..6, ..)),
        |x| linalg::solve(x.t().matmul(x.sin()) + jnp::eye(4) * 99.0, x.t()),
        |x| linalg::qr(x.sin() + jnp::eye(8).get((.., ..4)) * 3.0).1.abs(),
        |x| linalg::eigvals(x.matmul(x.sin().t()) / 99.0).abs().max(..),
        |x| fft::fft(x.sin()).abs() + random::normal(random::key(1), [8, 4]),
        |x| grad(|x: &Array| vmap(|row: &Array| row.sin().dot(row))(x).sum(..))(x),
    ];
    on_four_devices(|| {
        let (x, sharded) =
            (device_put(&counting(8, 4), &engine())?, put(&counting(8, 4), square(), ("a", "b")));
        for program in programs {
            assert_arrays_close(&jit(program)(&sharded), &jit(program)(&x), 1e-4);
        }
        assert_eq!(sharded.sum(0).sharding(), Some(square().sharding("b")));
        assert_eq!(sharded.t().sharding(), Some(square().sharding(("b", "a"))));
        assert_eq!(sharded.sum(..).sharding(), Some(square().sharding(())));
        let slopes = grad(|x: &Array| x.square().sum(..))(&sharded);
        assert_eq!(slopes.sharding(), sharded.sharding());
        Ok(())
    });
}

/// Left to itself, XLA gives wrong sums for the convolutions and fails on the transforms.
#[test]
fn convolutions_and_fourier_transforms_take_any_sharding() {
    type Case = (fn(&[Array]) -> Array, Vec<Array>);
    on_four_devices(|| {
        let waves = |shape: &[usize], spec| {
            let values = (0..shape.iter().product()).map(|i: usize| (i as f32).sin());
            put(&Array::from_slice(&Vec::from_iter(values), shape).unwrap(), square(), spec)
        };
        let cases: [Case; _] = [
            (
                |x| jnp::convolve(x[0].reshape([-1]), x[0].get(0), jnp::Overlap::Same),
                vec![waves(&[8, 8], spec(("a", "b")))],
            ),
            (
                |x| {
                    let depthwise = Conv::new().padding([(1, 1)]).feature_groups(4);
                    lax::conv_general_dilated(&x[0], &x[1], &depthwise) + &x[2]
                },
                vec![
                    waves(&[4, 4, 8], spec((.., .., "b"))),
                    waves(&[4, 1, 3], spec("a")),
                    waves(&[4, 4, 8], spec((.., "b", "a"))),
                ],
            ),
            (
                |x| lax::conv_general_dilated(&x[0], &x[1], &Conv::new().padding([(1, 2)])),
                vec![waves(&[4, 4, 16], spec((.., .., "a"))), waves(&[4, 4, 4], spec("b"))],
            ),
            (|x| fft::fft(&x[0]).imag(), vec![waves(&[4, 16], spec(("b", "a")))]),
        ];
        for (f, x) in cases {
            assert_arrays_close(&jit(f)(&x[..]), &jit(f)(&device_put(&x, &engine())?[..]), 1e-4);
        }
        let of_rows = |x: &Array| fft::fft(lax::all_gather_tiled(x, "i", 1)).real().get((.., ..1));
        let sums = shard_map(line(), [spec((.., "i"))], [spec("i")], of_rows)(&counting(2, 8));
        assert_close(&sums, [[28.0, 92.0]; 4].as_flattened(), 1e-5);
        Ok(())
    });
}

#[test]
fn results_and_padded_arrays_keep_the_shardings_that_fit() {
    on_four_devices(|| {
        // The partitioner cuts two rows among four devices, which no spec can say.
        let x = put(&counting(8, 1), line(), "i");
        let (folded, doubled) = jit(|x: &Array| (x.reshape([2, 4]), x * 2.0))(&x);
        assert_eq!(
            [folded.sharding(), doubled.sharding()],
            [Some(line().sharding(())), x.sharding()]
        );
        assert_arrays_close(&folded, &counting(2, 4), 0.0);
        assert_close(&doubled, &[0.0, 2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 14.0], 0.0);

        for mesh in [line(), square()] {
            assert_eq!((-put(&x, mesh, ())).sharding(), Some(mesh.sharding(())));
        }

        let x = put(&counting(2, 2), square(), ("a", "b"));
        for (length, kept) in [(4, spec(("a", "b"))), (3, spec((.., "b")))] {
            let (padded, _) =
                jax::block_until_ready(pad_to_bucket(&x, 0, Buckets::Lengths(&[length]))?)?;
            assert_eq!(padded.sharding(), Some(square().sharding(kept)));
            assert_close(&padded, &[0.0, 1.0, 2.0, 3.0, 0.0, 0.0, 0.0, 0.0][..2 * length], 0.0);
        }
        Ok(())
    });
}

#[test]
fn a_loaded_tree_is_placed_as_its_template_is() {
    on_four_devices(|| {
        let (x, last) = (counting(4, 2), jax::devices_of("xla-cpu")?[3]);
        let like = (put(&x, square(), ("a", "b")), device_put(&x, &last)?);
        let folder = tempfile::tempdir().unwrap();
        let (npz, safetensors) = (folder.path().join("x.npz"), folder.path().join("x.safetensors"));
        jax::io::save_npz(&npz, &like)?;
        jax::io::save_safetensors(&safetensors, &like)?;
        for (sharded, single) in [
            jax::io::load_npz_like(npz, &like)?,
            jax::io::load_safetensors_like(safetensors, &like)?,
        ] {
            assert_eq!((sharded.sharding(), single.device()), (like.0.sharding(), Some(last)));
            assert_arrays_close(&sharded, &x, 0.0);
        }
        Ok(())
    });
}

#[test]
fn a_constraint_lays_out_a_value_and_takes_the_program_to_its_mesh() {
    #[jit]
    fn doubled(x: &Array, mesh: Mesh) -> Array {
        with_sharding_constraint(x * 2.0, mesh.sharding((.., "i"))) + 1.0
    }
    on_four_devices(|| {
        let x = counting(1, 4);
        let y = doubled(&x, line());
        assert_eq!(y.sharding(), Some(line().sharding((.., "i"))));
        assert_close(&y, &[1.0, 3.0, 5.0, 7.0], 0.0);
        let slopes =
            vmap(grad(|x: &Array| doubled(x, line()).square().sum(..)))(&x.reshape([1, 1, 4]));
        assert_close(&slopes, &[4.0, 12.0, 20.0, 28.0], 0.0);
        assert_refused(catch(|| doubled(&x.to_device(engine()).unwrap(), line())), "device_put");
        Ok(())
    });
}

#[test]
fn a_training_loop_is_compiled_once_and_donates() {
    #[jit]
    fn step(w: Array, x: &Array, rate: f32) -> Array {
        w - rate * grad_at(&w, |w| x.matmul(w).sum(..))
    }
    let mut child = four_devices(|| {
        let x = put(&counting(2, 1), square(), "a");
        let mut w = put(&counting(1, 2), square(), (.., "b"));
        let (mut kept, mut shard) = (w.clone(), w.clone());
        for count in 1..=20 {
            w = step(w, &x, count as f32);
            match count {
                5 => kept = w.clone(),
                10 => shard = w.shards()?.remove(1).data,
                _ => {}
            }
        }
        assert_eq!(w.sharding(), Some(square().sharding((.., "b"))));
        assert_close(&w, &[-210.0, -209.0], 0.0);
        assert_close(&kept, &[-15.0, -14.0], 0.0);
        assert_close(&shard, &[-54.0], 0.0);
        let memory = jax::compile_at(&w, |w| step(w, &x, 1.0))?.memory()?;
        assert_eq!(memory.reused, 4);
        Ok(())
    });
    let (_, log) = printed_by(child.env("JAX_LOG_COMPILES", "1"));
    assert_eq!(log, "jax: compiled `step`\n");
}

#[test]
fn what_is_compiled_ahead_of_time_never_compiles_again() {
    let mut child = four_devices(|| {
        let (x, table) = (counting(4, 4), put(&counting(64, 64), line(), "i"));
        let [rows, columns, whole] =
            [spec("i"), spec((.., "i")), spec(())].map(|spec| put(&x, line(), spec));
        let f = jax::compile_at(&(&rows, &whole), |(x, y)| (x * y).sum(..) + table.max(..))?;
        for argument in [(&rows, &whole), (&x, &x), (&rows, &put(&x, square(), ()))] {
            assert_close(&f.call(argument)?, &[1240.0 + 4095.0], 0.0);
        }
        assert_refused(f.call((&columns, &whole)), "argument `0` was compiled sharded as");
        assert_refused(f.call((&whole, &whole)), "and is replicated");
        assert_refused(f.call((&rows, &rows)), "argument `1` was compiled replicated");
        Ok(())
    });
    assert_eq!(printed_by(child.env("JAX_LOG_COMPILES", "1")).1, "");
}

#[test]
fn a_sharded_program_comes_back_from_the_disk_cache() {
    let mut child = four_devices(|| {
        let mesh = Mesh::of(&jax::devices()?[1..3], [("i", 2)])?;
        let y = put(&counting(2, 2), mesh, "i").sum(1);
        assert_eq!(y.sharding(), Some(mesh.sharding("i")));
        assert_close(&y, &[1.0, 5.0], 0.0);
        Ok(())
    });
    let folder = tempfile::tempdir().unwrap();
    let mut run = || {
        assert_eq!(printed_by(child.env("JAX_COMPILATION_CACHE_DIR", folder.path())).1, "");
        let written = |entry: std::io::Result<std::fs::DirEntry>| entry?.metadata()?.modified();
        Vec::from_iter(folder.path().read_dir().unwrap().map(|entry| written(entry).unwrap()))
    };
    let first = run();
    assert_eq!((first.len(), run()), (1, first));
}

#[test]
fn a_sharded_program_prints_once_and_asserts() {
    #[jit]
    fn checked(x: &Array) -> jax::Result<Array> {
        jax::debug::print!("sums {}", x.sum(1));
        assert!(x.min(..) >= 0.0, "found {}", x.min(..));
        Ok(x.sum(..))
    }
    let (printed, _) = on_four_devices(|| {
        let x = put(&counting(4, 1), line(), "i");
        assert_close(&checked(&x)?, &[6.0], 0.0);
        assert_refused(checked(&-x), "found -3");
        Ok(())
    });
    assert_eq!(printed.matches("sums").count(), 2, "{printed}");
    assert!(printed.contains("sums [0. 1. 2. 3.]\n"), "{printed}");
}

#[test]
fn what_xla_would_abort_on_is_an_error() {
    on_four_devices(|| {
        let (devices, x) = (jax::devices()?, counting(6, 4));
        assert_refused(Mesh::of(&[devices[0]; 2], [("i", 2)]), "xla-cpu:0 must occur only once");
        assert_refused(Mesh::of(&[devices[0], engine()], [("i", 2)]), "of one platform");
        assert_refused(Mesh::of(&devices, [("i", 2)]), "need 2 devices, got 4");
        assert_refused(Mesh::new([("i", 8)]), "JAX_NUM_CPU_DEVICES");
        assert_refused(Mesh::new([("i", usize::MAX), ("j", 2)]), "got 4");
        assert_refused(Mesh::new([("i", 0)]), "at least one device");
        assert_refused(Mesh::new([("i", 2), ("i", 2)]), "only once");
        let on_engine = jax::with_default_device(&engine(), || Mesh::new([("i", 4)]));
        assert_refused(on_engine, "JAX_PLATFORMS=xla-cpu and JAX_NUM_CPU_DEVICES=4");
        for (spec, cause) in [
            (spec("i"), "axis 0 of float32[6,4] must divide evenly among the 4 devices"),
            (spec("j"), "has no axis \"j\""),
            (spec(("i", "i")), "only once"),
            (spec((.., .., "i")), "too many entries"),
        ] {
            assert_refused(device_put(&x, &line().sharding(spec)), cause);
        }
        let pair = put(&x, Mesh::new([("i", 2)])?, "i");
        assert_refused(catch(|| put(&x, line(), ()) + pair), "xla-cpu:0,1,2,3 and xla-cpu:0,1;");
        Ok(())
    });
}

#[test]
fn a_host_kernel_is_refused_on_several_devices() {
    #[derive(PartialEq)]
    struct OnHost;

    impl Primitive for OnHost {
        fn name(&self) -> &str {
            "kernel"
        }

        fn result_types(&self, operands: &[ArrayType]) -> jax::Result<Vec<ArrayType>> {
            Ok(operands.to_vec())
        }
    }
    on_four_devices(|| {
        let x = put(&counting(4, 1), line(), "i");
        assert_refused(catch(|| bind(OnHost, &[&x])), "kernel computes on the host");
        Ok(())
    });
}

/// Each thread's sums need all its devices, which overlap with the others' in opposite orders.
#[test]
fn threads_do_not_deadlock_and_the_process_exits_with_work_in_flight() {
    on_four_devices(|| {
        let all = jax::devices()?;
        let work = move |order: &[usize], rounds| {
            let devices = Vec::from_iter(order.iter().map(|&id| all[id]));
            let mesh = Mesh::of(&devices, [("i", order.len())]).unwrap();
            let step = jit(|x: &Array| x * 0.5 + x.mean(Keep(0)) * 0.5);
            (0..rounds).fold(put(&counting(4, 1024), mesh, "i"), |x, _| step(&x))
        };
        thread::scope(|scope| {
            for order in [&[0, 1, 2, 3][..], &[3, 2, 1, 0], &[2, 0], &[1, 2]] {
                let work = &work;
                scope.spawn(move || {
                    assert_eq!(work(order, 300).to_vec::<f32>().unwrap()[0], 1536.0)
                });
            }
        });
        // One device has a full queue of its own when the next sum begins.
        let (busy, x) = (counting(256, 256), work(&[0, 1, 2, 3], 1));
        for _ in 0..3 {
            let backlog = (0..40).fold(busy.clone(), |y, _| y.matmul(&busy));
            assert_close(&x.mean(0).get(0), &[1536.0], 0.0);
            backlog.block_until_ready()?;
        }

        let other = work.clone();
        thread::spawn(move || other(&[3, 2, 1, 0], usize::MAX));
        work(&[0, 1, 2, 3], 50);
        Ok(())
    });
}
