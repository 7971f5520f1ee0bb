//! Checks derivatives against finite differences.

use std::borrow::Borrow;

use crate::error::{Result, catch, error};
use crate::higher_order::{jvp, vjp};
use crate::tree::{self, OwnedTree, Tree, cloned_leaves};
use crate::{Array, DType, lax, random};

/// Which derivatives [`check_grads`] checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modes {
    /// [`jvp`].
    Forward,
    /// [`vjp`], and so [`grad`](crate::grad).
    Reverse,
    /// Both, and at higher orders each of the other.
    Both,
}

/// Compares the derivatives of `f` at `x`, up to `order`, with central differences along random
/// directions. The directions are the same on every call.
///
/// They must agree to 1e-5 if `x` and the result are in `float64`, and otherwise only to 2e-2, so
/// use `float64` where you can. Keep `x` away from kinks.
///
/// ```
/// use jax::prelude::*;
/// use jax::{Modes, check_grads};
///
/// let x = array![0.5f64, 2.0];
/// assert!(check_grads(|x: &Array| x.sin() * x, &x, 2, Modes::Both).is_ok());
///
/// let wrong = custom_jvp(|x: &Array| x.sin(), |x, _, dx| dx * x.sin());
/// assert!(check_grads(wrong, &x, 1, Modes::Both).is_err());
/// ```
///
/// # Errors
///
/// If a derivative disagrees, or cannot be taken.
pub fn check_grads<P: ?Sized, X, Y: OwnedTree>(
    f: impl Fn(&P) -> Y,
    x: &X,
    order: usize,
    modes: Modes,
) -> Result<()>
where
    X: Tree<Owned: Borrow<P>> + ?Sized,
{
    let flat = |leaves: &[Array]| {
        let mut results = cloned_leaves(&f(tree::with_leaves(x, leaves.iter().cloned()).borrow()));
        results.retain(|result| result.dtype().is_inexact());
        results
    };
    catch(|| Checker { modes }.check(&flat, &cloned_leaves(x), order, "f"))?
}

struct Checker {
    modes: Modes,
}

impl Checker {
    fn check(
        &self,
        f: &dyn Fn(&[Array]) -> Vec<Array>,
        x: &[Array],
        order: usize,
        name: &str,
    ) -> Result<()> {
        if order == 0 {
            return Ok(());
        }
        let y = f(x);
        let is_wide = x.iter().chain(&y).all(|leaf| leaf.dtype().real() == DType::F64);
        let (step, tolerance) = if is_wide { (1e-6, 1e-5) } else { (2e-3, 2e-2) };
        let (direction, weights) = (random_like(x, 2 * order), random_like(&y, 2 * order + 1));
        let moved =
            |distance: f64| f(&tree::map2(x, &direction, |x, direction| x + direction * distance));
        let slopes = tree::map2(&moved(step), &moved(-step), |ahead, behind| {
            (ahead - behind) / (2.0 * step)
        });

        if self.modes != Modes::Reverse {
            let (name, forward) =
                (format!("jvp({name})"), |x: &[Array]| jvp(f)(x, &direction[..]).1);
            forward(x)
                .iter()
                .zip(&slopes)
                .try_for_each(|(got, slope)| compare(&name, got, slope, tolerance))?;
            self.check(&forward, x, order - 1, &name)?;
        }
        if self.modes != Modes::Forward {
            let (name, reverse) = (format!("vjp({name})"), |x: &[Array]| vjp(f)(x).1(&weights));
            compare(
                &name,
                &pairing(&reverse(x), &direction),
                &pairing(&weights, &slopes),
                tolerance,
            )?;
            self.check(&reverse, x, order - 1, &name)?;
        }
        Ok(())
    }
}

fn random_like(leaves: &[Array], seed: usize) -> Vec<Array> {
    let key = random::key(seed);
    let draw = |(index, leaf): (usize, &Array)| {
        let [real, imaginary] = [0, 1]
            .map(|part| random::normal(random::fold_in(&key, 2 * index + part), leaf.shape()));
        let drawn = if leaf.dtype().is_complex() { lax::complex(real, imaginary) } else { real };
        lax::cast(&drawn, leaf.dtype(), leaf.is_weak())
    };
    leaves.iter().enumerate().map(draw).collect()
}

/// The real number that cotangents and tangents give together.
fn pairing(cotangents: &[Array], tangents: &[Array]) -> Array {
    let terms = cotangents
        .iter()
        .zip(tangents)
        .map(|(a, b)| lax::cast(&(a * b), DType::F64, false).sum(..));
    terms.fold(Array::from(0.0), |total, term| total + term)
}

fn compare(name: &str, got: &Array, expected: &Array, tolerance: f64) -> Result<()> {
    if (got - expected).abs().le((expected.abs() + 1) * tolerance).all(..).item()? {
        return Ok(());
    }
    Err(error!(
        Assertion,
        "check_grads: {name} gives {got}, but finite differences give {expected}"
    ))
}
