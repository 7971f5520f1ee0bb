//! Running totals by a work-efficient parallel scan, over anything that can be sliced and joined.

use super::{Padding, Span};

/// Operations along one axis of some kind of sequence.
pub(crate) trait Sequences {
    type Sequence: Clone;

    fn slice(&mut self, x: &Self::Sequence, span: Span) -> Self::Sequence;

    /// Combines sequences of one length elementwise, `earlier` on the left.
    fn combine(&mut self, earlier: &Self::Sequence, later: &Self::Sequence) -> Self::Sequence;

    /// Pads both with zeros to one length, and takes each element from the one that has it.
    fn merge(&mut self, parts: [(&Self::Sequence, Padding); 2]) -> Self::Sequence;

    /// The inclusive running totals of `x`, in a logarithmic number of steps.
    fn scan(&mut self, x: &Self::Sequence, length: usize) -> Self::Sequence {
        if length < 2 {
            return x.clone();
        }
        let alternate = |start, length| Span { start, length, stride: 2 };
        let (pairs, later_evens) = (length / 2, (length - 1) / 2);
        let (left, right) =
            (self.slice(x, alternate(0, pairs)), self.slice(x, alternate(1, pairs)));
        let paired = self.combine(&left, &right);
        let odd = self.scan(&paired, pairs);

        let padding = |low: usize, high: usize, interior| Padding {
            low: low as isize,
            high: high as isize,
            interior,
        };
        let mut even = self.slice(x, Span::contiguous(0, 1));
        if later_evens > 0 {
            let (before, own) = (
                self.slice(&odd, Span::contiguous(0, later_evens)),
                self.slice(x, alternate(2, later_evens)),
            );
            let later = self.combine(&before, &own);
            even = self.merge([(&even, padding(0, later_evens, 0)), (&later, padding(1, 0, 0))]);
        }
        self.merge([(&even, padding(0, 1 - length % 2, 1)), (&odd, padding(1, length % 2, 1))])
    }
}
