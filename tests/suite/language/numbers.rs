//! Widths, casts, ranges at their limits and the order of evaluation, compared with plain Rust.

use jax::prelude::*;

use super::harness;

const MODULUS: i64 = 1_000_003;
const STEPS: u64 = 25;

struct Limits {
    byte: u8,
}

fn modulus() -> u64 {
    1_000_003
}

fn next(state: &mut i32) -> i32 {
    *state += 3;
    *state
}

programs! {
    fn a_literal_is_lifted_for_a_value_that_has_conditions_of_its_own(a, b) {
        let (mut chosen, mut most, mut popped, mut drawn) = (0, 0, 0, 0);
        chosen = if a > 0 { chosen } else { chosen + 1 };
        for i in 0..4 {
            most = if a * i > most { a * i } else { most };
        }
        let (mut stack, mut state) = (vec![a, b], 0i32);
        while let Some(top) = stack.pop() {
            popped += top;
        }
        for factor in [a, b] {
            drawn += factor * next(&mut state);
        }
        chosen + 3 * most + 5 * popped + 7 * drawn
    }

    fn a_literal_has_the_type_of_a_constant_a_call_or_a_field(a, b) {
        let mut total = a;
        for i in 70_000..70_020 {
            total += (i * i % MODULUS) as i32;
        }
        let mut power = 1;
        for _ in 0..25 {
            power *= 3;
        }
        let (limits, mut byte) = (Limits { byte: 3 }, 200);
        if a > b {
            byte <<= 1;
        }
        total + (power % modulus()) as i32 + (byte / 2 + limits.byte) as i32
    }

    fn a_type_reaches_a_literal_through_a_bound_a_branch_or_a_variable(a, b) {
        let (mut hash, mut last) = (1, 0);
        for i in 0..STEPS {
            hash = hash * 3 + last;
            last = i;
        }
        let divisor = MODULUS;
        let wide = if a > 0 { 70_000 } else { -90_000 };
        (hash % 977) as i32 + (wide * wide % divisor) as i32 + b
    }

    fn ranges_that_end_at_the_limit_of_their_type(a, b) {
        let mut total = a;
        for i in 253u8..=255 {
            total += i as i32;
        }
        for i in i32::MAX - (b + 3)..=i32::MAX {
            total += i % 7;
        }
        for i in ((a as i8)..=i8::MAX).step_by(61).rev() {
            total = total * 2 + i as i32;
        }
        for i in (i8::MIN..b as i8).rev().step_by(130) {
            total = total * 2 + i as i32;
        }
        total
    }

    fn ranges_over_a_whole_type(a, b) {
        let mut total = 0;
        for i in (a > 0) as u64..=u64::MAX {
            total += 1;
            if i > 2 {
                break;
            }
        }
        for i in (0..=u64::MAX).rev() {
            total += (i % 10) as i32;
            if total > b * 3 {
                break;
            }
        }
        for i in (i64::MIN..=i64::MAX).step_by(usize::MAX / 3) {
            total += (i % 100) as i32;
        }
        total
    }

    fn an_exit_ends_a_long_range(a, b) {
        for i in 0..usize::MAX {
            if i as i32 > a {
                return i as i32 * b;
            }
        }
        0
    }

    fn lifted_literals_keep_their_width(a, b) {
        let (mut byte, mut hash, mut wide, mut signed) = (1u8, 5381u32, 1i64, -64);
        if a > 0 {
            byte = 200;
        }
        for i in 0..b {
            hash = (hash << 5) ^ (hash >> 3) ^ i as u32;
            wide *= 100;
            signed >>= i as u32 % 2;
        }
        (!byte) as i32 + (byte << 1) as i32 + (hash % 1009) as i32 + (wide % 977) as i32 + signed
    }

    fn a_shift_has_the_type_of_its_left_side(a, b) {
        let mut total = a;
        for i in 30..34u8 {
            total += ((1u64 << i) % 1000) as i32 + (i << 3) as i32 + (-256 >> (i - 30));
        }
        total + ((1i64 << (b + 30)) % 1000) as i32 + ((200u8 << ((b + 3) % 8)) as i32)
    }

    fn lifted_floats_keep_their_width(a, b) {
        let (mut double, mut single) = (16777216.0, 16777216.0f32);
        for _ in 0..b {
            double += 1.0;
            single += 1.0;
        }
        a + double as i32 % 100 * 100 + single as i32 % 100
    }

    fn casts_from_floats_saturate(a, b) {
        let ratio = a as f32 / b as f32 * 100.0;
        ratio as i32 / 1000 + ratio as u8 as i32 + ratio as i8 as i32 + (ratio as u64 % 1000) as i32
    }

    fn casts_between_integers_extend_and_truncate(a, b) {
        let mut total = (a as u64 % 1000) as i32 + (b as i8 as u32 % 1000) as i32;
        for i in 126..130 {
            total += i as i8 as i32 + (-i as u16) as i32 + (-i as usize % 1000) as i32;
        }
        total
    }

    fn operands_are_evaluated_from_the_left(a, b) {
        let mut x = a;
        let sum = x * { x += 1; x } + if b > 0 { x *= 2; x } else { x } - x;
        let (first, second) = (x, { x += b; x });
        x = x - { x = 100; x };
        sum * 10000 + first * 1000 + second * 100 + x
    }

    fn a_literal_has_the_type_that_its_later_uses_give_it(a, b) {
        let mut squares = a as i64;
        for i in 70_000..70_020 {
            squares += i * i;
        }
        let (mut power, mut sum) = (1, 0u64);
        let mut byte = 200;
        for _ in 0..25 {
            power *= 3;
            sum += power;
        }
        if a > b {
            byte <<= 1;
        }
        let small: u8 = 3;
        (squares % 1_000_003) as i32 + (sum % 1_000_003) as i32 + (byte / 2 + small) as i32
    }

    fn a_range_reads_its_bounds_once(a, b) {
        let mut end = b;
        for mut i in a..end - 1 {
            end += 1;
            i *= 2;
            end += i;
        }
        end
    }

    fn a_match_on_nested_calls(a, b) {
        let mut total = 0;
        match (a - b).abs().abs() {
            0 | 1 => total += 5,
            n => total = n,
        }
        total + match b.abs().abs() { 3 => 100, _ => 0 }
    }

    fn a_closure_keeps_what_it_captured(a, b) {
        let mut k = 1;
        let before = move || k;
        if a > 0 {
            k = 2;
        }
        let after = move || k;
        k += b;
        k * 100 + after() * 10 + before()
    }
}
