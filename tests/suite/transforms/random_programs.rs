//! Random programs under random stacks of transformations.
//!
//! `JAX_TEST_SEED=n` runs other programs.

use jax::prelude::*;
use jax::{Modes, check_grads, with_default_device};
use jax_workspace::Dice;
use jax_workspace::engine;

use super::laws::{self, about};

/// 0, 1, and the lengths around each width of a vector and of the engine's block of eight.
const LENGTHS: [usize; 18] = [0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 63, 65, 127, 129];

/// A smooth, bounded function from two matrices of one shape to a third.
#[derive(Debug)]
enum Program {
    First,
    Second,
    Unary(usize, Box<Program>),
    Binary(usize, Box<[Program; 2]>),
    /// The second program on the result of the first.
    Nested(Nesting, Box<[Program; 2]>),
}

#[derive(Clone, Copy, Debug)]
enum Nesting {
    Cond,
    Scan,
    While,
    Checkpoint,
    Rows,
    Gradient,
}

const UNARY: [fn(&Array) -> Array; 12] = [
    |x| x.sin(),
    |x| nn::softplus(x) - 1,
    |x| nn::softmax(x, 1),
    |x| x - x.sum(Keep(0)) / x.shape()[0].max(1),
    |x| (x.cumsum(1) / 4).tanh(),
    |x| jnp::flip(x, 1),
    |x| x.t().reshape(x.shape()),
    |x| lax::pad(x, 0.5, &[(0, 0, 0), (1, -1, 0)]),
    |x| x.get((.., jnp::arange(x.shape()[1]) / 2)),
    |x| x.at((.., jnp::arange(x.shape()[1]) / 3 * 2)).add(x).cos(),
    |x| x.at((.., jnp::step(1.., 2))).set(0.25),
    |x| jnp::concatenate([x.get(1..), x.get(..1) * x.get(..1)], 0),
];

const BINARY: [fn(&Array, &Array) -> Array; 5] = [
    |x, y| (x + y) / 2,
    |x, y| (x * y).sin(),
    |x, y| x / (y * y + 1),
    |x, y| (x.matmul(y.t()).matmul(x) / (x.size() + 1)).tanh(),
    |x, y| jnp::where_((jnp::arange(x.shape()[1]) % 3).eq(0), x, y),
];

impl Program {
    fn draw(dice: &mut Dice, depth: usize) -> Self {
        use Nesting::*;
        let kind = if depth == 0 { dice.below(2) } else { 2 + dice.below(4) };
        let (choice, nesting) =
            (dice.below(60), dice.pick(&[Cond, Scan, While, Checkpoint, Rows, Gradient]));
        let mut child = || Self::draw(dice, depth - 1);
        match kind {
            0 => Self::First,
            1 => Self::Second,
            2 => Self::Unary(choice % UNARY.len(), Box::new(child())),
            3 | 4 => Self::Binary(choice % BINARY.len(), Box::new([child(), child()])),
            _ => Self::Nested(nesting, Box::new([child(), child()])),
        }
    }

    fn run(&self, x: &Array, y: &Array) -> Array {
        let (nesting, start, inner) = match self {
            Self::First => return x.clone(),
            Self::Second => return y.clone(),
            Self::Unary(op, operand) => return UNARY[*op](&operand.run(x, y)),
            Self::Binary(op, operands) => {
                return BINARY[*op](&operands[0].run(x, y), &operands[1].run(x, y));
            }
            Self::Nested(nesting, parts) => {
                (nesting, parts[0].run(x, y), |x: &Array, y: &Array| parts[1].run(x, y))
            }
        };
        // A number from 0 to 3 that differs between lanes.
        let choice = || ((x.sum(..) * 3 + 0.3).sin() * 1.9 + 2).astype(DType::I32);
        match nesting {
            Nesting::Cond => lax::cond(choice().lt(2), || inner(&start, y), || start.cos()),
            Nesting::Scan => {
                let (last, all) = lax::scan(start, &jnp::stack([x, y], 0), |carry, row| {
                    (inner(&carry, &row), carry * y)
                });
                (last + all.get(1)) / 2
            }
            Nesting::While => lax::fori_loop(0, choice(), start, |_, carry| inner(&carry, y)),
            Nesting::Checkpoint => checkpoint(|start: &Array| inner(start, y))(&start),
            Nesting::Rows => vmap_at((&start, y), |(a, b)| {
                inner(&a.expand_dims(0), &b.expand_dims(0)).squeeze(0)
            }),
            Nesting::Gradient => grad_at(&start, |start| (inner(start, y) * x).sum(..)).tanh(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Transformation {
    Grad,
    Jvp,
    VmapFirst,
    VmapBoth,
    Jit,
}

/// `program` under `stack`, again as a function of two matrices. `looped` replaces `vmap` by a loop.
fn transformed(
    program: &Program,
    stack: &[Transformation],
    looped: bool,
    x: &Array,
    y: &Array,
) -> Array {
    let Some((outer, rest)) = stack.split_first() else { return program.run(x, y) };
    let f = |x: &Array, y: &Array| transformed(program, rest, looped, x, y);
    let mixed = |lanes: Array| lanes.get(0) - lanes.get(1) / 2;
    match outer {
        Transformation::Grad => {
            let (dx, dy) = grad_at(&(x, y), |(x, y)| (f(x, y) * (x - 0.3)).sum(..));
            dx + dy / 2
        }
        Transformation::Jvp => jvp(|(x, y): &(Array, Array)| f(x, y))(&(x, y), &(y, x)).1,
        Transformation::VmapFirst if looped => mixed(jnp::stack([f(x, y), f(&-y, y)], 0)),
        Transformation::VmapFirst => mixed(vmap_at(jnp::stack([x, &-y], 0), |x| f(&x, y))),
        Transformation::VmapBoth if looped => mixed(jnp::stack([f(x, y), f(y, x)], 0)),
        Transformation::VmapBoth => {
            mixed(vmap_at((jnp::stack([x, y], 0), jnp::stack([y, x], 0)), |(x, y)| f(&x, &y)))
        }
        Transformation::Jit => jit(|x: &Array| f(x, y))(x),
    }
}

#[test]
fn transformed_programs_agree_between_back_ends_with_loops_and_with_finite_differences() {
    use Transformation::*;
    let first = jax_workspace::setting("JAX_TEST_SEED", 0) * 1000;
    for seed in first..first + 2 * LENGTHS.len() as u64 {
        let mut dice = Dice(seed);
        let program = Program::draw(&mut dice, 3);
        let stack: Vec<_> = (0..1 + dice.below(3))
            .map(|_| dice.pick(&[Grad, Jvp, VmapFirst, VmapBoth, Jit]))
            .collect();
        let shape = [dice.pick(&[1, 2, 3, 5]), LENGTHS[seed as usize % LENGTHS.len()]];
        let shape = if seed % 3 == 0 { [shape[1], shape[0]] } else { shape };
        about((seed, shape, &stack, &program), || {
            with_default_device(&engine(), || {
                let inputs = [dice.signed(&shape), dice.signed(&shape)];
                let f = |looped: bool, inputs: &[Array]| {
                    vec![transformed(&program, &stack, looped, &inputs[0], &inputs[1])]
                };
                laws::back_ends_agree(&|inputs| f(false, inputs), &inputs);
                laws::survives_export(&|inputs| f(false, inputs), &inputs).unwrap();
                laws::assert_all_close(
                    &jit(|x: &[Array]| f(false, x))(&inputs),
                    &jit(|x: &[Array]| f(true, x))(&inputs),
                );
                check_grads(
                    jit(|(x, y): &(Array, Array)| program.run(x, y)),
                    &<(Array, Array)>::from(inputs),
                    1,
                    Modes::Both,
                )
                .unwrap();
            });
        });
    }
}
