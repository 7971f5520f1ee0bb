//! One pass over a batch of products: the choice of tiles, and of how they are scheduled.

use super::OUT;
use super::blocked::Blocked;
use super::direct::Direct;
use super::product::Product;
use super::tile::{Operands, Tiling};
use crate::ElementType;
use crate::copy::StridedCopy;
use crate::strided::Axis;

#[derive(Clone, Debug)]
pub(super) struct Pass {
    /// Whether the transposed product is computed, of the operands in the other order.
    swapped: bool,
    schedule: Schedule,
    staging: Option<Box<Staging>>,
}

#[derive(Clone, Debug)]
enum Schedule {
    Direct(Direct),
    Blocked(Box<Blocked>),
}

/// A result whose rows are not contiguous is computed at the start of the scratch.
#[derive(Clone, Debug)]
struct Staging {
    bytes: usize,
    load: Option<StridedCopy>,
    store: StridedCopy,
}

impl Pass {
    /// The cheapest way to compute `product`, and whether that is by its transpose.
    pub fn choose(element: ElementType, product: &Product) -> (Product, bool, Tiling) {
        [(product.clone(), false), (product.transposed(), true)]
            .into_iter()
            .flat_map(|(product, swapped)| {
                let product = product.with_batch_in_rows();
                Tiling::candidates(element, &product)
                    .into_iter()
                    .map(move |tiling| (product.clone(), swapped, tiling))
            })
            .min_by_key(|(product, _, tiling)| tiling.cycles(product))
            .expect("broadcast tiles suit every product")
    }

    pub fn new(element: ElementType, product: &Product) -> Self {
        let (mut product, swapped, tiling) = Self::choose(element, product);
        let staging = tiling.needs_staging(&product).then(|| Box::new(Staging::new(&mut product)));
        let schedule = match Direct::new(&product, &tiling) {
            Some(direct) => Schedule::Direct(direct),
            None => Schedule::Blocked(Box::new(Blocked::new(product, tiling))),
        };
        Self { swapped, schedule, staging }
    }

    pub fn scratch_bytes(&self) -> usize {
        let staged = self.staging.as_ref().map_or(0, |staging| staging.bytes);
        match &self.schedule {
            Schedule::Direct(_) => staged,
            Schedule::Blocked(blocked) => staged + blocked.scratch_bytes(),
        }
    }

    #[inline]
    pub unsafe fn run(&self, mut operands: Operands, scratch: *mut u8) {
        if self.swapped {
            (operands.lhs, operands.rhs) = (operands.rhs, operands.lhs);
        }
        // SAFETY: the caller's operands and scratch are as planned, and the schedule has what is
        // left of the scratch after the staged result.
        unsafe {
            let Some(staging) = &self.staging else {
                return self.multiply(operands, scratch);
            };
            if let Some(load) = &staging.load {
                load.run(operands.out, scratch);
            }
            self.multiply(Operands { out: scratch, ..operands }, scratch.add(staging.bytes));
            staging.store.run(scratch, operands.out);
        }
    }

    #[inline]
    unsafe fn multiply(&self, operands: Operands, scratch: *mut u8) {
        // SAFETY: as in `run`.
        unsafe {
            match &self.schedule {
                Schedule::Direct(direct) => direct.run(operands),
                Schedule::Blocked(blocked) => blocked.run(operands, scratch),
            }
        }
    }
}

impl Staging {
    /// Redirects the result of `product` to a contiguous buffer.
    fn new(product: &mut Product) -> Self {
        let mut bytes = product.sizes[OUT];
        let mut axes = Vec::new();
        for axis in [&mut product.columns, &mut product.rows]
            .into_iter()
            .chain(product.batch.iter_mut().rev())
        {
            let strides =
                [bytes as isize, std::mem::replace(&mut axis.strides[OUT], bytes as isize)];
            axes.push(Axis { length: axis.length, strides });
            bytes *= axis.length;
        }
        let mut backwards = axes.clone();
        backwards.iter_mut().for_each(|axis| axis.strides.reverse());
        Self {
            bytes: bytes.next_multiple_of(64),
            load: product.accumulate.then(|| StridedCopy::along(product.sizes[OUT], backwards)),
            store: StridedCopy::along(product.sizes[OUT], axes),
        }
    }
}
