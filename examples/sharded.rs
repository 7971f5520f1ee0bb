//! Trains one network on one device and on four, divided in three ways, to the same losses.
//!
//! On a CPU, run it with `JAX_PLATFORMS=xla-cpu JAX_NUM_CPU_DEVICES=4`.

use jax::prelude::*;
use jax::sharding::{Mesh, shard_map, spec, visualize};
use jax::{Result, device_put};

const STEPS: usize = 100;
const RATE: f32 = 0.1;

#[derive(Tree, Clone)]
struct Network {
    hidden: Array,
    output: Array,
}

#[derive(Tree)]
struct Batch {
    inputs: Array,
    targets: Array,
}

#[traced]
fn loss(network: &Network, batch: &Batch) -> Array {
    let predictions = batch.inputs.matmul(network.hidden).tanh().matmul(network.output);
    (predictions - batch.targets).square().mean(..)
}

/// Says nothing of devices: XLA divides the work as the arguments are divided.
#[jit]
fn step(network: Network, batch: &Batch) -> (Network, Array) {
    let (value, gradient) = value_and_grad_at(&network, |network| loss(network, batch));
    (tree::map2(&network, &gradient, |p, g| p - RATE * g), value)
}

/// The same step, where each device takes its own rows and the one collective is written out.
#[jit]
fn step_by_hand(network: Network, batch: &Batch, mesh: Mesh) -> (Network, Array) {
    let on_device = |rows: &Batch| {
        value_and_grad_at(&network, |network| lax::pmean(loss(network, rows), "data"))
    };
    let (value, gradient) = shard_map(mesh, [spec("data")], [spec(())], on_device)(batch);
    (tree::map2(&network, &gradient, |p, g| p - RATE * g), value)
}

fn train(
    mut network: Network,
    step: impl Fn(Network) -> (Network, Array),
) -> Result<(Network, Vec<f32>)> {
    let mut losses = Vec::new();
    for _ in 0..STEPS {
        let loss;
        (network, loss) = step(network);
        losses.push(loss);
    }
    Ok((network, losses.iter().map(Array::item).collect::<Result<_>>()?))
}

fn main() -> Result<()> {
    let (line, square) = (Mesh::new([("data", 4)])?, Mesh::new([("data", 2), ("model", 2)])?);
    let inputs = random::normal(random::key(0), [256, 16]);
    let batch = Batch { targets: inputs.get((.., ..4)).sin(), inputs };
    let network = Network {
        hidden: random::normal(random::key(1), [16, 64]) / 4.0,
        output: random::normal(random::key(2), [64, 4]) / 8.0,
    };

    let (_, expected) = train(network.clone(), |network| step(network, &batch))?;
    println!("one device: the loss falls from {} to {}", expected[0], expected[STEPS - 1]);
    assert!(expected[STEPS - 1] < expected[0] / 5.0, "the network has not learnt");
    let check = |name: &str, (trained, losses): (Network, Vec<f32>)| {
        let errors = losses.iter().zip(&expected).map(|(loss, expected)| (loss - expected).abs());
        let error = errors.max_by(f32::total_cmp).unwrap_or(f32::NAN);
        println!("\n{name}: the losses differ by at most {error:.1e}; the hidden weights are on");
        assert!(error < 1e-4);
        visualize(&trained.hidden).map(|picture| println!("{picture}"))
    };

    let rows = device_put(&batch, &line.sharding("data"))?;
    let copies = device_put(&network, &line.sharding(()))?;
    check("data-parallel", train(copies.clone(), |network| step(network, &rows))?)?;
    check("data-parallel by hand", train(copies, |network| step_by_hand(network, &rows, line))?)?;

    // Each device has half of the rows and half of the hidden units.
    let rows = device_put(&batch, &square.sharding("data"))?;
    let halves = Network {
        hidden: device_put(&network.hidden, &square.sharding((.., "model")))?,
        output: device_put(&network.output, &square.sharding("model"))?,
    };
    check("tensor-parallel", train(halves, |network| step(network, &rows))?)
}
