//! Ordinary Rust means the same inside a body. Each program is compiled with and without `#[traced]`.

use std::collections::HashMap;
use std::fmt::{Debug, Write};
use std::rc::Rc;

use jax::prelude::*;

macro_rules! programs {
    ($(fn $name:ident() $body:block)*) => {$(
        #[test]
        fn $name() {
            fn plain() -> impl Debug $body
            #[traced]
            fn rewritten() -> impl Debug $body
            assert_eq!(format!("{:?}", rewritten()), format!("{:?}", plain()));
        }
    )*};
}

#[derive(Debug, Default)]
struct Counter {
    count: usize,
    log: Vec<String>,
}

impl Counter {
    fn bump(&mut self) -> usize {
        self.count += 1;
        self.count
    }
}

fn consume(text: String) -> usize {
    text.into_bytes().len()
}

programs! {
    fn a_match_keeps_its_temporaries() {
        let shared = Rc::new(1u8);
        match Rc::clone(&shared).count_ones() {
            1 => Rc::strong_count(&shared),
            _ => 0,
        }
    }

    fn a_macro_names_what_cannot_change() {
        let (step, mut total) = (2, 0);
        macro_rules! advance {
            ($total:ident) => { $total += step };
        }
        advance!(total);
        total
    }

    fn a_type_of_ones_own_is_inferred_from_later_uses() {
        use HashMap as Registry;
        let mut registry = Registry::new();
        if registry.is_empty() {
            registry.clear();
        }
        for key in [1, 2] {
            registry.insert(key, Rc::new(key));
        }
        registry.len()
    }

    fn mutation() {
        let (mut counter, mut text) = (Counter::default(), String::new());
        for word in ["a", "bb", "ccc"] {
            if word.len() > 1 && counter.bump() > 0 {
                counter.log.push(word.to_string());
                write!(text, "{word}{}", counter.count).unwrap();
            }
            counter.count += counter.log.len();
        }
        while counter.count < 9 {
            let alias = &mut counter;
            alias.bump();
        }
        let cell = std::cell::RefCell::new(vec![1]);
        let first = || if text.is_empty() { None } else { Some(*cell.borrow().first()? + 1) };
        if counter.count > 0 {
            let next = first()?;
            cell.borrow_mut().push(next);
        }
        Some((counter, text, cell))
    }

    fn moves_and_drops() {
        let (text, shared) = (String::from("abc"), Rc::new(1));
        let other = shared.clone();
        let length = if text.len() > 5 { consume(text) + 1 } else { consume(text) };
        let release = || drop(other);
        release();
        let pair = (String::from("x"), String::from("yz"));
        let (first, _) = pair;
        (length, Rc::strong_count(&shared), consume(first), consume(pair.1))
    }

    fn coercions() {
        let (owned, numbers) = (String::from("abc"), vec![1u8, 2]);
        let boxed: Box<dyn Debug> = if owned.is_empty() { Box::new(1) } else { Box::new("two") };
        let text: &str = if numbers.len() > 1 { &owned } else { "none" };
        let part = if owned.len() > 9 { &numbers[..1] } else { &[] };
        let parsed: Option<u64> = if text == "abc" { "7".parse().ok() } else { None };
        let empty = if part.is_empty() { Vec::new() } else { numbers.clone() };
        format!("{boxed:?} {text} {part:?} {parsed:?} {empty:?}")
    }

    fn indexing() {
        let mut grid = vec![vec![3, 1], vec![2]];
        grid[1].push(5);
        grid[0][0] += grid[1][1];
        grid[0][..].sort();
        let last = grid.len() - 1;
        let row = &mut grid[last];
        row[0] = row[1] * 2;
        let names = HashMap::from([("a", 1.5)]);
        let borrowed = &grid[0];
        (borrowed.clone(), grid[last][0], names["a"], "hello"[1..3].to_string(), grid[0].to_vec())
    }

    fn numbers_are_inferred_late() {
        let (mut size, mut rate, mut best) = (1, 0.5, f32::NEG_INFINITY);
        while size < 9usize {
            size *= 2;
            rate = 2.0 * rate - 0.25;
            best = best.max(rate);
        }
        let square = |x| x * x;
        let halves: Vec<_> = (0..3).map(|i| -(i as f32).sqrt() / 2.0).collect();
        (vec![0u8; size].len(), rate, best, square(3), halves, b'a' as u32, 1 << size, !size)
    }

    fn exits() {
        let mut seen = Vec::new();
        let mut stack = vec![1, 2, 3, 4];
        'outer: while let Some(top) = stack.pop() {
            for i in (0..5).filter(|i| i % 2 == 0) {
                match (top, i) {
                    (3, _) => continue 'outer,
                    (1, 2) => break 'outer,
                    _ => seen.push(top * 10 + i),
                }
            }
        }
        let mut n = 0;
        let name = loop {
            n += 1;
            if n == 3 {
                break n.to_string();
            }
        };
        let parse = |text: &str| {
            if text.is_empty() {
                return None;
            }
            let Ok(number) = text.parse::<i32>() else { return Some(-1) };
            if number > 0 { Some(number.checked_sub(1)?) } else { None }
        };
        (seen, name, ["", "x", "5"].map(parse))
    }

    fn matching() {
        let describe = |n: &u8| match n {
            0 => "none".to_string(),
            1 | 2 => "few".to_string(),
            big @ 100.. => format!("{}!", *big),
            other if *other < 10 => format!("{other}"),
            _ => "many".to_string(),
        };
        let mut total = 0;
        for n in [Some(2), None, Some(7)] {
            if let Some(n) = n && n > 2 {
                total += n;
            }
        }
        ([0, 2, 7, 50, 200].each_ref().map(describe), total)
    }

    fn closures() {
        let (mut calls, mut counter, step) = (0, Counter::default(), 2);
        let mut next = || {
            calls += step;
            if calls > 2 { calls } else { 0 }
        };
        let values = [next(), next()];
        let alias = &mut counter;
        values.iter().for_each(|&value| {
            if value > 0 {
                Counter::bump(alias);
            }
        });
        let name = String::from("moved");
        let length = std::thread::spawn(move || consume(name) + step).join().unwrap();
        (values, calls, counter, length)
    }
}

#[test]
fn an_unrolled_range_stays_on_the_host() {
    #[traced]
    fn squares(count: usize) -> Vec<usize> {
        let mut all = Vec::new();
        #[unroll]
        for i in 0..count {
            all.push(i * i);
        }
        all
    }
    assert_eq!(squares(4), [0, 1, 4, 9]);
}

#[test]
fn what_shows_no_cell_is_passed_on_under_a_traced_condition() {
    use std::rc::Rc;

    struct Model {
        layers: Vec<Box<dyn Fn(Array) -> Array>>,
        scale: Rc<f32>,
    }
    impl Model {
        fn apply(&self, x: Array) -> Array {
            self.layers.iter().fold(x, |x, layer| layer(x)) * *self.scale
        }
    }
    #[traced]
    fn repeated(model: &Model, f: impl Fn(Array) -> Array, x: Array) -> Array {
        let (mut y, both) = (x, |x| f(model.apply(x)));
        let mut shared = Vec::new();
        if !model.layers.is_empty() {
            shared.push(Rc::new(1.0f32));
        }
        for _ in 0..2 {
            y = both(f(model.apply(y))) + 0.5 + *shared[0];
        }
        y
    }
    let model = Model { layers: vec![Box::new(|x| x + 1.0)], scale: Rc::new(2.0) };
    let result = jit(|x: &Array| repeated(&model, |x| -x, x.clone()))(&1.0.into());
    let step = |y: f32| -2.0 * (-2.0 * (y + 1.0) + 1.0) + 1.5;
    assert_eq!(result.item::<f32>().unwrap(), step(step(1.0)));
}

#[test]
fn looking_for_cells_settles_no_type_and_trusts_a_bound() {
    use std::rc::Rc;

    fn total(values: Vec<f32>, extra: Option<Rc<f32>>) -> f32 {
        values.iter().sum::<f32>() + extra.map_or(0.0, |extra| *extra)
    }
    #[traced]
    fn scaled<F: Fn(Array) -> Array + Send>(x: &Array, text: &str, f: F) -> Array {
        let (parsed, none) = (text.parse().unwrap(), None);
        let (listed, empty) = (std::iter::once(2.0).collect(), Default::default());
        if x > 0 { f(x * (total(vec![parsed], none) + total(listed, empty))) } else { x }
    }
    let result = jit(|x: &Array| scaled(x, "1.5", |y| y + 1.0))(&2.0.into());
    assert_eq!(result.item::<f32>().unwrap(), 8.0);
}
