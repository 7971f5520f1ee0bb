//! Fits a spring's stiffness and friction by reverse mode through an adaptive-step solver.
//!
//! The solver is a plain `while` loop, whose number of steps depends on the parameters.

#[path = "support/plot.rs"]
mod plot;

use jax::prelude::*;

const STIFFNESS: f32 = 4.0;
const FRICTION: f32 = 0.5;
const TOLERANCE: f32 = 1e-5;

/// The rate of change of a position and a velocity.
#[traced]
fn slope(spring: &Array, state: &Array) -> Array {
    jnp::stack([state[1], -spring.dot(state)], 0)
}

/// One Bogacki-Shampine step: the next state, and an estimate of its error.
#[traced]
fn attempt(spring: &Array, state: &Array, step: &Array) -> (Array, Array) {
    let k1 = slope(spring, state);
    let k2 = slope(spring, &(state + 0.5 * step * k1));
    let k3 = slope(spring, &(state + 0.75 * step * k2));
    let next = state + step * (2.0 * k1 + 3.0 * k2 + 4.0 * k3) / 9.0;
    let error = step * (-5.0 * k1 + 6.0 * k2 + 8.0 * k3 - 9.0 * slope(spring, &next)) / 72.0;
    // The choice of steps is not part of the solution, so it has no derivative.
    (next, lax::stop_gradient(&error.abs().max(..)))
}

/// The position at each of `times`, after a release from 1 at time 0.
#[jit]
fn solve(spring: &Array, times: &Array) -> Array {
    let mut state = array![1.0, 0.0];
    let mut now = 0.0;
    let mut size = 0.1;
    for time in times {
        while now < time {
            let step = jnp::minimum(size, time - now);
            let (next, error) = attempt(spring, &state, &step);
            if error <= TOLERANCE {
                state = next;
                now += step;
            }
            size = step * (0.9 * (TOLERANCE / error).cbrt()).clamp(0.2, 5.0);
        }
        state[0]
    }
}

/// Gradient descent with momentum on the squared error, as one compiled loop.
#[jit]
fn fit(mut spring: Array, times: &Array, observed: &Array) -> Array {
    let mut velocity = jnp::zeros_like(spring);
    for _ in 0..300 {
        let gradient =
            grad_at(&spring, |spring| (solve(spring, times) - observed).square().mean(..));
        velocity = 0.8 * velocity - gradient;
        spring += velocity;
    }
    spring
}

/// The closed-form solution.
fn position(time: f32) -> f32 {
    let (decay, frequency) = (FRICTION / 2.0, (STIFFNESS - FRICTION * FRICTION / 4.0).sqrt());
    let (sine, cosine) = (frequency * time).sin_cos();
    (-decay * time).exp() * (cosine + decay / frequency * sine)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let times = jnp::linspace(0.25, 8.0, 32);
    let exact: Vec<_> = times.to_vec()?.into_iter().map(position).collect();
    let observed = Array::from(exact) + random::normal(random::key(0), times.shape()) * 0.01;

    let spring = fit(array![2.5, 1.5], &times, &observed);
    println!("stiffness and friction {spring:.3}, truly [{STIFFNESS:.3} {FRICTION:.3}]");
    let error = (&spring - array![STIFFNESS, FRICTION]).abs().max(..).item::<f32>()?;
    assert!(error < 0.05, "the fit is off by {error}");

    let pairs = |xs: &Array, ys: &Array| -> jax::Result<Vec<(f64, f64)>> {
        Ok(xs
            .astype(DType::F64)
            .to_vec()?
            .into_iter()
            .zip(ys.astype(DType::F64).to_vec()?)
            .collect())
    };
    let fine = jnp::linspace(0.0, 8.0, 200);
    let fitted = pairs(&fine, &solve(&spring, &fine))?;
    plot::save("fit_ode", "time", ("fitted", fitted), ("observed", pairs(&times, &observed)?))
}
