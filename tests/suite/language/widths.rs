//! The ways in which a literal that becomes an array gets its type, compared with plain Rust.
//!
//! As an `i32`, each `power` would overflow and each `byte` would keep its ninth bit.

use jax::config::DISABLE_JIT;
use jax::prelude::*;

use super::harness;

const MODULUS: i64 = 1_000_003;
const PRIME: i64 = 977;
const FIRST: u64 = 70_000;

fn modulus() -> u64 {
    1_000_003
}

fn widest(x: u64) -> i32 {
    x as i32
}

programs! {
    fn through_the_arms_and_the_subject_of_a_match(a, b) {
        let (mut power, mut other, mut third) = (1, 1, 1);
        for _ in 0..25 {
            (power, other, third) = (power * 3, other * 3, third * 3);
        }
        let chosen = match a {
            0 => power,
            1 | 2 => MODULUS,
            _ => -5,
        };
        let reduced = match other {
            0 => 0,
            n => (n % modulus()) as i32,
        };
        let on_the_host = match Some(PRIME) {
            Some(prime) => (third % prime) as i32,
            None => b,
        };
        let square = match b { 0 => 70_000, _ => 90_000 };
        (chosen % 1009) as i32 + reduced + on_the_host + (square * square % PRIME) as i32
    }

    fn through_arithmetic_that_is_an_array_already(a, b) {
        let (mut power, mut small, mut other) = (1, 1, 1);
        for _ in 0..25 {
            power *= 3;
            other *= 3;
            small += 1;
        }
        let rest = small % modulus();
        let mixed = (a as i64 * PRIME + MODULUS) % PRIME;
        ((power + rest) % 1009) as i32 + ((other - mixed) % 1009) as i32 + b
    }

    fn through_branches_between_constants(a, b) {
        let mut power = 1;
        for _ in 0..25 {
            power *= 3;
        }
        (power % if a > b { MODULUS } else { PRIME }) as i32
    }

    fn through_the_value_of_an_exit(a, b) {
        let mut power = 1;
        let last = loop {
            power *= 3;
            if a + 20 < b || power % 1000 == 443 {
                break power;
            }
        };
        let wide = 'found: {
            if a > 0 {
                break 'found 70_000;
            }
            90_000
        };
        (last % MODULUS) as i32 + (wide * wide % modulus()) as i32
    }

    fn through_tuples_arrays_and_options(a, b) {
        let (mut first, mut second, mut third) = (1, 1, 1);
        for _ in 0..25 {
            (first, second, third) = (first * 3, second * 3, third * 3);
        }
        let (pair, list, maybe) = ((first, a), [second, second + 1], Some(third));
        let mut total = (pair.0 % MODULUS) as i32 + (list.map(|x| x + 1)[1] % modulus()) as i32;
        if let Some(value) = maybe {
            total += (value % 977u64) as i32;
        }
        let (wide, _) = if a > b { (70_000, 0) } else { (90_000, 1) };
        let factors = [70_000, 90_000];
        total + (wide * wide % MODULUS) as i32 + ((factors[0] * factors[1] + b as i64) % 977) as i32
    }

    fn through_closures_methods_and_later_assignment(a, b) {
        let (mut first, mut second, mut third) = (1, 1, 1);
        for _ in 0..25 {
            (first, second, third) = (first * 3, second * 3, third * 3);
        }
        let reduced = |x| x % MODULUS;
        let late;
        if a > b {
            late = third;
            first += 1;
        } else {
            second += 1;
            late = third + 1;
        }
        let one = (a as i64).abs().pow(2);
        let sum = reduced(first) + (second + one) % 977;
        (sum % 1009) as i32 + (late % modulus()) as i32 + b
    }

    fn through_a_variable_that_stays_on_the_host(a, b) {
        let (mut power, divisor) = (1, 977);
        for _ in 0..25 {
            power *= 3;
        }
        (power % divisor) as i32 + widest(divisor) + a * b
    }

    fn through_an_assertion_or_a_position(a, b) {
        let (mut first, mut second, mut third) = (1, 1, 1);
        for _ in 0..25 {
            (first, second, third) = (first * 3, second * 3, third * 3);
        }
        assert!(first > 5u64);
        assert_ne!(second, MODULUS);
        let mut total = (first % 977) as i32 + (second % 977) as i32;
        for (position, _) in (a..b).enumerate() {
            total += ((third + position) % 977) as i32;
        }
        total
    }

    fn through_a_shift_or_an_open_range(a, b) {
        let (mut total, mut square) = (a, 300);
        for i in 35..38 {
            total += ((1 << i) % MODULUS) as i32;
            square *= 300;
        }
        for i in FIRST.. {
            total += ((square + i) % 977) as i32;
            if total % 3 == b % 3 || i > 70_004 {
                break;
            }
        }
        total
    }

    fn a_narrow_type_arrives_in_the_same_ways(a, b) {
        let mut byte = 200;
        if a > b {
            byte <<= 1;
        }
        let chosen = match a {
            0 => 3u8,
            _ => !byte / 2,
        };
        chosen as i32
    }
}

/// Each literal meets an array, which says nothing of the others.
#[test]
fn an_array_does_not_join_the_integers_around_it() {
    #[jit]
    fn mixed(x: &Array) -> Array {
        let mut total = 0;
        for i in 0..x.size() {
            for j in 0..2 {
                total += (x * i + FIRST) * (j - 1);
            }
        }
        total
    }
    assert_eq!(mixed(&array![1, 2]).to_vec::<i32>().unwrap(), [-140_001, -140_002]);
}

#[test]
fn a_borrowed_constant_outlives_its_statement() {
    #[jit]
    fn scaled(x: &Array, is_wide: bool) -> Array {
        let axes = [1, 0].iter();
        let reversed = [[2, 3], [4, 5]][1].iter().rev();
        let sizes = if is_wide { [4, 2].iter() } else { [2, 3].iter() };
        let (first, only) = ([7, 8].first(), Some(5).iter());
        let factors: [usize; _] = [reversed.sum(), sizes.product(), *first.unwrap(), only.sum()];
        axes.fold(x.clone(), |y, axis| y.sum(*axis)) * factors.iter().product::<usize>()
    }
    assert_eq!(scaled(&array![[1, 2]], true).item::<i32>().unwrap(), 3 * 9 * 8 * 7 * 5);
}

#[test]
fn a_closure_that_captures_nothing_is_still_a_function() {
    #[jit]
    fn scaled(x: &Array) -> Array {
        let n = 2;
        let next = |k| k + 1;
        let first = next(n);
        let pointer: fn(i32) -> i32 = next;
        x * (first + pointer(1))
    }
    assert_eq!(scaled(&array![1]).to_string(), "[5]");
}

fn same<T>(value: T) -> T {
    value
}

/// Functions in which Rust would infer `u64` for `power`, by a way that the macro cannot follow.
macro_rules! hidden_links {
    ($power:ident, $n:ident, $doubles:ident: $($link:expr;)*) => {
        [$({
            #[jit]
            fn linked($doubles: &Array, $n: u64) -> jax::Result<Array> {
                let mut $power = 1;
                for _ in 0..40 {
                    if $doubles > 0 {
                        $power *= 2;
                    }
                }
                Ok($link)
            }
            (stringify!($link), linked as fn(&Array, u64) -> jax::Result<Array>)
        }),*]
    };
}

#[test]
fn a_literal_whose_type_comes_through_generic_code_is_refused() {
    struct Wrapper<T> {
        inner: T,
    }
    macro_rules! unchanged {
        ($value:expr) => {
            $value
        };
    }
    let functions = hidden_links! { power, n, doubles:
        same(power) + n;
        n / same(power);
        same(power) + (doubles * n) as i64;
        same(power) > (doubles * n) as u64;
        { assert_ne!(same(power), n); power };
        same(power) % 1000 + n;
        (same(power) >> 8) == n;
        same(power).clamp(0, n);
        { let later = || same(power) + n; later() };
        same(power) < n;
        same(power * 3) * 5 % modulus() + n;
        Wrapper { inner: power }.inner + n;
        unchanged!(power) + n;
        [power].first().unwrap() + n;
        None.unwrap_or_else(|| power) + n;
        if doubles > 0 { same(power) } else { n };
        { let mut list = Vec::new(); list.push(power); list.remove(0) + n };
        { let mut wide = 0; wide += n; wide += same(power); wide };
        { let mut wide = 1; wide += n; wide = same(power); wide >> 1 };
        { let mut steps = 0u8; for _ in same(power)..n { steps += 1; } steps };
    };
    let is_refusal = |error: jax::Error| error.message().contains("a suffix");
    for (link, function) in functions {
        assert!(function(&1.into(), 5).is_err_and(is_refusal), "{link}");
    }
    assert!(DISABLE_JIT.with(true, || functions[0].1(&1.into(), 5)).is_err_and(is_refusal));
}

#[test]
fn a_literal_goes_through_generic_code_if_its_type_is_not_in_doubt() {
    fn shifted(index: Array, n: usize) -> Array {
        index + n
    }
    #[jit]
    fn suffixed(doubles: &Array, n: u64) -> Array {
        let mut power = 1_u64;
        for _ in 0..40 {
            if doubles > 0 {
                power *= 2;
            }
        }
        same(power) + n
    }
    #[jit]
    fn indexed(x: &Array, n: usize) -> Array {
        let (mut total, mut position) = (0.0, 0);
        for i in 0..3 {
            total += x.get(shifted(i, n));
        }
        while total > position {
            position += 1;
        }
        total + x.get(same(position) - 11) + x.get(jnp::minimum(same(position), n))
    }
    #[derive(Tree)]
    struct Counts {
        first: Array,
        second: Array,
    }
    #[traced]
    fn counted(depth: &Array) -> Counts {
        let mut level = 1;
        while level <= depth {
            level += 1;
        }
        Counts { first: level, second: level * 2 }
    }
    #[jit]
    fn weighted(tokens: &Array) -> Array {
        let (mut total, mut count) = (tokens[0].clone(), 0);
        for i in 0..4 {
            total += tokens[i] * shifted(i, 1).astype(DType::I32) + same(i);
            if tokens[i] > 1 {
                count += 1;
            }
        }
        total / count.maximum(1)
    }
    assert_eq!(weighted(&Array::from(vec![0_i64, 2, 2, 3])).item::<i64>().unwrap(), (22 + 6) / 3);
    let counts = jit(counted)(&Array::from(3_usize));
    assert_eq!(format!("{} {}", counts.first, counts.second), "4 8");
    assert_eq!(suffixed(&1.into(), 5).item::<u64>().unwrap(), (1 << 40) + 5);
    assert_eq!(indexed(&array![1.0, 2.0, 3.0, 4.0], 1).item::<f32>().unwrap(), 9.0 + 3.0 + 2.0);
}
