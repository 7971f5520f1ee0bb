//! Arrays print as NumPy's do.

use jax::prelude::*;

use super::recorded;

#[test]
fn the_text_is_numpys() {
    let arrays = recorded("display");
    let cases = include_str!("../../data/arrays/display.txt").split("# ").skip(1);
    let differences: Vec<_> = cases
        .map(|case| case.trim_end().split_once('\n').unwrap())
        .filter(|&(name, text)| arrays[name].to_string() != text)
        .map(|(name, text)| format!("{name}: expected\n{text}\ngot\n{}", arrays[name]))
        .collect();
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}

#[test]
fn a_format_applies_as_to_a_rust_number() {
    let third = jnp::ones(()) / 3.0;
    assert_eq!(format!("{third:+8.3}|{third:.1e}"), format!("{0:+8.3}|{0:.1e}", 1f32 / 3.0));
    assert_eq!(format!("{:>6}|{:<4}|", Array::from(0.5), Array::from(7)), "   0.5|7   |");
    assert_eq!(format!("{:.2}", array![0.5, 10.0]), "[ 0.50 10.00]");
}
