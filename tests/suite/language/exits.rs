//! Branches, loops and exits. Each program is compiled as plain Rust on `i32` and under `#[jit]`.

use jax::prelude::*;

use super::harness;

programs! {
    fn else_if_chains(a, b) {
        if a > b { a - b } else if a == b { 0 } else if b > 4 { 1 } else { b * b }
    }

    fn a_return_in_a_branch(a, b) {
        if a < 0 {
            return -a;
        }
        let c = if b > 2 { b } else { return 7 };
        c + 100
    }

    fn both_arms_return(a, b) {
        if a > 0 {
            if b > 0 { return 1 } else { return 2 }
        }
        if b > 1 { return a; } else { return b; }
    }

    fn logic(a, b) {
        let mut total = 0;
        if a > 0 && b > 0 || !(a < 5 || b == 0) {
            total += 1;
        }
        if b != 0 && { total += 10; a / b > 1 } {
            total += 100;
        }
        if a == 1 || { if b == 2 { return -1; } b > 2 } {
            total += 1000;
        }
        total
    }

    fn matching(a, b) {
        const NINE: i32 = 9;
        let x = match a {
            0 | 1 => b,
            2..=5 if b > 1 => 20,
            NINE => return 90,
            n @ ..0 => n * b,
            n => n + 1000,
        };
        match b > a {
            true => x,
            false => -x,
        }
    }

    fn tuples_and_destructuring(a, b) {
        let (mut low, mut high) = if a < b { (a, b) } else { (b, 0) };
        for _ in 0..3 {
            (low, high) = (high, low + high);
        }
        low * 100 + high
    }

    fn break_and_continue_in_a_scan(a, b) {
        let mut total = 0;
        for i in 0..8 {
            if i == b {
                continue;
            }
            total += i;
            if i > a {
                break;
            }
            total *= 2;
        }
        total
    }

    fn a_break_leaves_its_own_loop(a, b) {
        let mut total = a - b;
        for i in 0..4 {
            for j in 0..5 {
                if j > i {
                    break;
                }
                total += j;
            }
        }
        total
    }

    fn labels(a, b) {
        let mut total = 0;
        'rows: for i in 0..4 {
            let mut j = 0;
            while j < b {
                j += 1;
                if i + j == a {
                    continue 'rows;
                }
                if i * j > 9 {
                    break 'rows;
                }
                if total > 40 {
                    return -total;
                }
                total += i + j;
            }
            total += 1;
        }
        total
    }

    fn loop_with_a_value(a, b) {
        let mut n = 0;
        let found = loop {
            n += 1;
            if n * n > a * b {
                break n * 10;
            }
            if n == 7 {
                break -1;
            }
        };
        found + n
    }

    fn a_loop_that_only_returns(a, b) {
        let mut n = a;
        loop {
            if n > b {
                return n;
            }
            n += 4;
        }
    }

    fn labelled_blocks(a, b) {
        let mut x = a;
        let y = 'early: {
            if a > 2 {
                break 'early 1;
            }
            x += 50;
            if b > 2 {
                break 'early b;
            }
            x += 500;
            3
        };
        x + y
    }

    fn shadowed_state(a, b) {
        let mut x = a;
        for i in 0..5 {
            x += 1;
            let x = x * 2 + i;
            if x > b {
                break;
            }
        }
        x
    }

    fn traced_exits_from_host_loops(a, b) {
        let mut total = 0;
        for step in [1, 2, 3, 4] {
            if a == step {
                continue;
            }
            total += step;
            if total > b + 3 {
                break;
            }
            if step == 3 && a > 5 {
                return -total;
            }
        }
        total
    }

    fn host_exits_after_traced_ones(a, b) {
        let mut total = a;
        for step in [1, 2, 3, 4] {
            if b > step {
                continue;
            }
            if step == 2 {
                return 1000 + total;
            }
            total += step;
            if step == 3 {
                break;
            }
        }
        total
    }

    fn traced_ranges(a, b) {
        let mut total = 0;
        for i in a..b {
            total = total * 2 + i;
        }
        for i in (a..=b).rev().step_by(2) {
            total = total * 2 - i;
        }
        for (n, i) in (b..a).step_by(3).enumerate() {
            total += n as i32 * i;
        }
        for i in 1.. {
            if i * i > a {
                total += i;
                break;
            }
        }
        total
    }

    fn host_ranges(a, b) {
        let mut total = a;
        for i in (2..12).step_by(4).rev() {
            total = total * 3 + i;
        }
        for i in (-2..3).rev().step_by(2) {
            total = total * 3 + i * b;
        }
        for _ in 0..String::new().len() {
            total = 0;
        }
        total
    }

    fn a_test_that_only_the_body_makes_traced(a, b) {
        let (mut x, mut count) = (0, 0);
        while x < 20 && count < 6 {
            (x, count) = (x + a * a + b, count + 1);
        }
        x * 10 + count
    }

    fn a_test_with_effects(a, b) {
        let mut n = a;
        while { n += 2; n < b } {
            n += 1;
        }
        while if n > 9 { return 0 } else { n < 4 } {
            n += 3;
        }
        n
    }

    fn a_return_in_a_closure(a, b) {
        let [first, second] = [b, a + 1].map(|x| {
            if x < a {
                return a - x;
            }
            x - a
        });
        let square = |x| x * x;
        square(first) * 10 + second
    }

    fn a_block_or_a_closure_makes_a_literal_an_array(a, b) {
        let (mut x, mut y) = (1, 2);
        x = x * 3 + 'pick: { if a > b { break 'pick a; } b };
        y = y * 3 + [a, b].map(|z| { let mut k = 0; k += 2; z + k }).into_iter().nth(1).unwrap();
        x * 100 + y
    }

    fn a_lift_inside_an_arm_does_not_see_other_guards(a, b) {
        let mut total = 1;
        match a {
            0 => total += 1,
            x @ 1.. if x != b => total += 2,
            _ => {
                let mut n = 0;
                while n < 2 {
                    total += b;
                    n += total * total + 1;
                }
            }
        }
        total
    }

    fn deferred_initialisation(a, b) {
        let (x, y) = (a, b);
        let larger;
        if x > y {
            larger = x;
        } else if x == y {
            larger = x * y;
        } else {
            larger = y;
        }
        larger
    }

    fn casts(a, b) {
        (a as f32 / 2.0) as i32 + (a > b) as i32 * 10 + (a * 100) as u8 as i32
    }
}
