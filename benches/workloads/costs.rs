//! Each workload's time with ten times the work, and beside that of the function it differentiates.

use crate::{Variant, Workload};

const NOT_LINEAR: [&str; 4] = ["tiny_call", "sort", "transformer_block", "nbody"];
const WITH_GRADIENT: [&str; 7] = [
    "layer_norm_grad",
    "mlp_train",
    "per_example_grads",
    "cnn_train",
    "lstm_grad",
    "ode_grad",
    "hmc",
];

pub fn report(workloads: &[Workload]) -> jax::Result<()> {
    println!(
        "{:<20}{:>14}{:>18}{:>22}",
        "workload", "warm call µs", "10 × work / 1 ×", "gradient / function"
    );
    for (name, workload) in workloads.iter().filter(|(name, _)| !NOT_LINEAR.contains(name)) {
        let time = |variant| workload(variant).map(|measured| measured.warm_call.as_secs_f64());
        let standard = time(Variant::STANDARD)?;
        let growth = time(Variant { scale: 10, ..Variant::STANDARD })? / standard;
        print!("{name:<20}{:>14.1}{growth:>18.1}", standard * 1e6);
        if WITH_GRADIENT.contains(name) {
            print!("{:>22.1}", standard / time(Variant { gradient: false, ..Variant::STANDARD })?);
        }
        println!();
    }
    Ok(())
}
