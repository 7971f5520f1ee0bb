//! Tracks a vehicle with an extended Kalman filter, at 1 kHz, through the real-time call.
//!
//! The filter knows only how the vehicle moves and what the sensors measure. `jacfwd` linearises both.
//!
//! ```text
//! cargo run --release --example control_loop          # two seconds
//! cargo run --release --example control_loop -- 60    # a minute
//! ```

use std::time::{Duration, Instant};

use jax::placeholder;
use jax::prelude::*;

/// The time between two measurements, in seconds.
const PERIOD: f32 = 0.001;
const BEACONS: [[f32; 2]; 3] = [[-10.0, -5.0], [10.0, -5.0], [0.0, 15.0]];
/// The standard deviation of a measured distance, in metres.
const SENSOR_NOISE: f32 = 0.05;
/// The variance that one step adds to each part of the state.
const PROCESS_NOISE: f32 = 1e-7;

/// A normal distribution over the position (x, y), the heading and the speed.
#[derive(Tree)]
struct Belief {
    mean: Array![f32; 4],
    covariance: Array![f32; 4, 4],
}

#[traced]
fn advance(state: &Array![f32; 4], turn_rate: &Array![f32]) -> Array![f32; 4] {
    let (heading, speed) = (state[2], state[3]);
    let change =
        [speed * heading.cos(), speed * heading.sin(), turn_rate.clone(), Array::from(0.0f32)];
    state + PERIOD * jnp::stack(change, 0)
}

/// The distance to each beacon.
#[traced]
fn measure(state: &Array![f32; 4]) -> Array![f32; 3] {
    let beacons = Array::from(BEACONS.as_flattened()).reshape([3, 2]);
    linalg::norm(beacons - state[..2], 1)
}

#[traced]
fn predict(belief: &Belief, turn_rate: &Array![f32]) -> Belief {
    let motion: Array![f32; 4, 4] = jacfwd(|state: &Array| advance(state, turn_rate))(&belief.mean);
    let spread = motion.matmul(belief.covariance).matmul(motion.t());
    Belief {
        mean: advance(&belief.mean, turn_rate),
        covariance: spread + PROCESS_NOISE * jnp::eye(4),
    }
}

#[traced]
fn correct(belief: &Belief, distances: &Array![f32; 3]) -> Belief {
    let sensors: Array![f32; 3, 4] = jacfwd(measure)(&belief.mean);
    let (cross, noise) = (sensors.matmul(belief.covariance), SENSOR_NOISE * SENSOR_NOISE);
    let gain = linalg::solve(cross.matmul(sensors.t()) + noise * jnp::eye(3), cross).t();
    // Joseph's form keeps the covariance positive in spite of rounding.
    let kept = jnp::eye(4) - gain.matmul(sensors);
    Belief {
        mean: belief.mean + gain.dot(distances - measure(&belief.mean)),
        covariance: kept.matmul(belief.covariance).matmul(kept.t()) + noise * gain.matmul(gain.t()),
    }
}

/// The world that the filter does not see: a vehicle that drives in a circle.
fn true_state(time: f32) -> [f32; 4] {
    let (radius, heading) = (SPEED / TURN_RATE, TURN_RATE * time);
    [radius * heading.sin(), radius * (1.0 - heading.cos()), heading, SPEED]
}

const SPEED: f32 = 2.0;
const TURN_RATE: f32 = 0.5;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let seconds = std::env::args().nth(1).map_or(Ok(2), |text| text.parse::<u16>());
    let seconds =
        seconds.ok().filter(|&seconds| seconds > 0).ok_or("usage: control_loop [SECONDS]")?;
    let steps = usize::from(seconds) * 1000;

    // Everything that allocates or compiles happens before the loop.
    jax::config::set_threads(1);
    let floats = |shape: &[usize]| placeholder(DType::F32, shape);
    let like =
        (Belief { mean: floats(&[4]), covariance: floats(&[4, 4]) }, (floats(&[]), floats(&[3])));
    let compiled = jax::compile_at(&like, |(belief, (turn_rate, distances))| {
        (correct(&predict(&belief, &turn_rate), &distances), ())
    })?;
    let mut filter = compiled.real_time_with_state()?;
    let noise = (random::normal(random::key(0), [steps, 3]) * SENSOR_NOISE).to_vec::<f32>()?;
    let (mut mean, mut covariance) = ([0.5f32, -0.5, 0.3, 1.0], jnp::eye(4).to_vec::<f32>()?);
    let mut latencies = Vec::with_capacity(steps);

    let start = Instant::now();
    for (step, noise) in (1..).zip(noise.chunks(3)) {
        let deadline = start + Duration::from_millis(step);
        std::thread::sleep(deadline.saturating_duration_since(Instant::now()));
        let [x, y, ..] = true_state(step as f32 * PERIOD);
        let distances = [0, 1, 2].map(|i| (BEACONS[i][0] - x).hypot(BEACONS[i][1] - y) + noise[i]);

        let before = Instant::now();
        let call = filter.call().state(&mut mean).state(&mut covariance);
        call.argument(&[TURN_RATE]).argument(&distances).run()?;
        latencies.push(before.elapsed());
    }

    latencies.sort_unstable();
    println!("latency of {steps} calls at 1 kHz");
    for (name, fraction) in
        [("50%", 0.5), ("90%", 0.9), ("99%", 0.99), ("99.9%", 0.999), ("max", 1.0)]
    {
        println!("{name:>7} {:>9.1?}", latencies[((steps - 1) as f64 * fraction) as usize]);
    }
    let truth = true_state(f32::from(seconds));
    println!("estimate {mean:.3?}\n   truly {truth:.3?}");
    let error = mean.iter().zip(truth).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp);
    assert!(error.is_some_and(|error| error < SENSOR_NOISE), "the estimate is off by {error:?}");
    Ok(())
}
