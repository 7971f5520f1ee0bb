//! Draws which devices hold which blocks of an array.

use std::collections::BTreeMap;

use crate::Array;
use crate::error::{Result, ensure};
use crate::shape::joined;

/// A grid with a cell for each block of a vector or a matrix, which names the devices that hold it.
///
/// ```
/// let x = jax::device_put(&jax::array![1, 2], &jax::devices_of("cpu")?[0])?;
/// assert_eq!(jax::sharding::visualize(&x)?, "┌───────┐\n│ cpu:0 │\n└───────┘");
/// # Ok::<(), jax::Error>(())
/// ```
///
/// # Errors
///
/// If an axis after the second is cut, or the array is a value in a trace.
pub fn visualize(x: &Array) -> Result<String> {
    let shards = x.shards()?;
    let mut rows = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for shard in &shards {
        let is_flat = shard.index.iter().zip(x.shape()).skip(2).all(|(own, &all)| own.len() == all);
        ensure!(is_flat, "a picture shows only two axes, and a later one of {} is cut", x.ty());
        let start = |axis: usize| shard.index.get(axis).map(|range| range.start);
        let (row, column) = if x.ndim() == 1 { (None, start(0)) } else { (start(0), start(1)) };
        rows.entry(row).or_default().entry(column).or_default().push(shard.device.id());
    }
    let label = |ids: &Vec<usize>| format!("{}:{}", shards[0].device.platform(), joined(ids, ","));
    let rows = Vec::from_iter(rows.values().map(|row| Vec::from_iter(row.values().map(label))));
    let width = 2 + rows.iter().flatten().map(|label| label.chars().count()).max().unwrap_or(0);
    let rule = |[left, middle, right]: [&str; 3]| {
        format!("{left}{}{right}", joined(rows[0].iter().map(|_| "─".repeat(width)), middle))
    };
    let cells = |row: &Vec<String>| joined(row.iter().map(|label| format!("{label:^width$}")), "│");
    let lines = rows.iter().map(|row| format!("\n│{}│\n", cells(row)));
    Ok(rule(["┌", "┬", "┐"]) + &joined(lines, &rule(["├", "┼", "┤"])) + &rule(["└", "┴", "┘"]))
}
