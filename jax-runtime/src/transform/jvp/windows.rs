//! The derivative of a window's maximum or minimum, which is that of its first extreme element.

use crate::ir::{
    Builder, CompareOp, Extremum, Op, OutOfBounds, Reducer, Slide, Span, Value, Window,
};
use crate::shape::Dims;

pub(super) fn extremum(
    b: &mut Builder,
    reducer: Reducer,
    slides: &[Slide],
    x: Value,
    t: Value,
) -> Option<Value> {
    let extremum = if reducer == Reducer::Max { Extremum::Max } else { Extremum::Min };
    let winners = b.emit(Op::ArgReduceWindow { extremum, slides: slides.into() }, &[x]);
    if b.ty(winners).size() == 0 {
        return None;
    } else if slides.iter().all(|slide| slide.tiles()) {
        return Some(from_tiles(b, slides, winners, t));
    }
    let (axes, sizes) = ([0][..].into(), [1][..].into());
    let window = Window { axes, sizes, out_of_bounds: OutOfBounds::Clamp, unique: false };
    let flat = b.reshape(t, &[b.ty(t).size()]);
    let chosen = b.gather(&window, flat, &[winners]);
    Some(b.reshape(chosen, &b.shape(winners)))
}

/// Windows that tile the array are a reshape of it. Then a mask can choose, and unlike a gather
/// it transposes to elementwise work.
fn from_tiles(b: &mut Builder, slides: &[Slide], winners: Value, t: Value) -> Value {
    let (counts, mut shape, mut within) = (b.shape(winners), Dims::new(), Dims::new());
    for (slide, &count) in slides.iter().zip(&counts) {
        shape.push(count);
        if slide.size > 1 {
            within.push(shape.len());
            shape.push(slide.size);
        }
    }
    let covered = slides.iter().zip(&counts).map(|(s, count)| Span::contiguous(0, count * s.size));
    let covered: Vec<_> = covered.collect();
    let positions = b.iota(b.dtype(winners), &[b.ty(t).size()], 0);
    let positions = b.reshape(positions, &b.shape(t));
    let [positions, t] = [positions, t].map(|x| {
        let x = covered.iter().enumerate().fold(x, |x, (axis, &span)| b.slice_axis(x, axis, span));
        b.reshape(x, &shape)
    });
    let winners = b.expand(winners, &shape, &within);
    let wins = b.compare(CompareOp::Eq, positions, winners);
    let chosen = b.mask(wins, t);
    b.reduce(Reducer::Sum, chosen, &within)
}
