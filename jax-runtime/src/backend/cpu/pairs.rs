//! Loads and stores neighbouring 32-bit elements, such as the parts of a complex number, as one.
//!
//! An access to every second element goes lane by lane, but a pair is a dense 64-bit element. The
//! nest then has half as many lanes, so this pays only if it does little arithmetic.

use jax_kernels::ElementType::{self, U32, U64};
use jax_kernels::vector::{Access, Binary, Nest, Sink, TermId, TermKind};

use super::lower::FEW_ELEMENTS;

/// A strided access takes about as long as so much arithmetic, in the units of [`Nest::cost`].
const STRIDED_COST: usize = 12;

/// Rewrites a nest whose memory is planned: its accesses no longer count in the buffers' elements.
pub(super) fn join(nest: &mut Nest) {
    if cfg!(target_endian = "big") || nest.points() <= FEW_ELEMENTS {
        return;
    }
    let is_word = |term: TermId| nest.terms[term].element.size() == 4;
    let load_has_partner = |term: TermId| {
        let partner = nest.terms[term].load().filter(|_| is_word(term)).and_then(partner_of);
        partner.is_some_and(|partner| nest.reads().any(|load| *load == partner))
    };
    let is_plain = |sink: &&Sink| sink.reduction.is_none() && sink.overwrites.is_none();
    let sinks = || nest.sinks.iter().filter(is_plain).filter(|sink| is_word(sink.term));
    let sink_partner = |sink: &Sink| {
        let partner = partner_of(&sink.target)?;
        sinks().find(|other| other.target == partner).filter(|_| is_plain(&sink))
    };
    let paired = (0..nest.terms.len()).filter(|&term| load_has_partner(term)).count()
        + nest.sinks.iter().filter_map(sink_partner).count();
    let moving = nest.accesses().filter(|access| access.strides.last() != Some(&0)).count();
    if 2 * paired <= moving || nest.cost() / nest.points() > paired * STRIDED_COST {
        return;
    }

    let mut joined = Nest { extents: nest.extents.clone(), ..Nest::default() };
    let mut positions = Vec::with_capacity(nest.terms.len());
    for (id, mut term) in nest.terms.iter().cloned().enumerate() {
        term.operands_mut().iter_mut().for_each(|operand| *operand = positions[*operand]);
        positions.push(match term.load() {
            Some(load) if load_has_partner(id) => load_half(&mut joined, load, term.element),
            _ => joined.push(term.element, term.kind),
        });
    }
    for sink in &nest.sinks {
        let sink = match sink_partner(sink) {
            None => Sink { term: positions[sink.term], ..sink.clone() },
            Some(_) if is_high(&sink.target) => continue,
            Some(high) => {
                let halves = [sink, high].map(|sink| positions[sink.term]);
                Sink::new(packed(&mut joined, halves), pairs_of(&sink.target))
            }
        };
        joined.sinks.push(sink);
    }
    *nest = joined;
}

/// The access to the other element of each pair, if `access` runs along one element of each.
fn partner_of(access: &Access) -> Option<Access> {
    let strides = &access.strides;
    let is_half = strides.last() == Some(&2) && strides.iter().all(|stride| stride % 2 == 0);
    is_half.then(|| Access { offset: access.offset ^ 1, ..access.clone() })
}

fn is_high(half: &Access) -> bool {
    half.offset & 1 == 1
}

fn pairs_of(half: &Access) -> Access {
    let strides = half.strides.iter().map(|stride| stride / 2).collect();
    Access { buffer: half.buffer, offset: half.offset >> 1, strides }
}

fn load_half(nest: &mut Nest, half: &Access, element: ElementType) -> TermId {
    let pair = nest.push(U64, TermKind::Load(pairs_of(half)));
    let wide = if is_high(half) { shifted(nest, Binary::ShiftRightLogical, pair) } else { pair };
    let bits = nest.push(U32, TermKind::Convert(wide));
    nest.push(element, TermKind::Bitcast(bits))
}

fn packed(nest: &mut Nest, halves: [TermId; 2]) -> TermId {
    let [low, high] = halves.map(|half| {
        let bits = nest.push(U32, TermKind::Bitcast(half));
        nest.push(U64, TermKind::Convert(bits))
    });
    let high = shifted(nest, Binary::ShiftLeft, high);
    nest.push(U64, TermKind::Binary(Binary::Or, [low, high]))
}

fn shifted(nest: &mut Nest, shift: Binary, pair: TermId) -> TermId {
    let distance = nest.push(U64, TermKind::Constant(32));
    nest.push(U64, TermKind::Binary(shift, [pair, distance]))
}
