//! The kinds of tile, what each costs, and the blocking that each wants.

use fearless_simd::SimdBase;

use super::factor::Factor;
use super::kernels::{self, DOT_ROWS, INTEGER_COLUMNS, ROWS};
use super::product::Product;
use super::{LHS, OUT, RHS};
use crate::ElementType;
use crate::lanes::{Isa, for_isa};
use crate::strided::Axis;

/// Where a product or a tile starts in each array.
#[derive(Clone, Copy)]
pub(super) struct Operands {
    pub lhs: *const u8,
    pub rhs: *const u8,
    pub out: *mut u8,
}

impl Operands {
    #[inline(always)]
    pub fn offset(self, [lhs, rhs, out]: [isize; 3]) -> Self {
        Self {
            lhs: self.lhs.wrapping_offset(lhs),
            rhs: self.rhs.wrapping_offset(rhs),
            out: self.out.wrapping_offset(out),
        }
    }
}

/// Computes a tile at the operands, and again at each further step along the axis.
pub(super) type Kernel = unsafe fn(&Tile, &Operands, &Axis<3>);

/// A part of the result that one call computes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tile {
    pub kernel: Kernel,
    pub rows: Axis<3>,
    pub depth: Axis<3>,
    pub columns: Axis<3>,
    pub accumulate: bool,
    /// How many bytes ahead to prefetch `rhs`, or 0 not to.
    pub lookahead: isize,
}

impl Tile {
    /// # Safety
    /// At each step of `repeat`, the tile is within valid arrays, and `out` overlaps no other.
    #[inline(always)]
    pub unsafe fn run(&self, at: Operands, repeat: &Axis<3>) {
        // SAFETY: the caller's promise; `Tiling::tile` matched the kernel to the tile.
        unsafe { (self.kernel)(self, &at, repeat) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// Lanes run along the columns, and each element of `lhs` is broadcast to them. The columns
    /// are contiguous in `rhs` and in the result.
    Broadcast,
    /// Lanes run along the depth, which is contiguous in both operands, and are summed at the end.
    Dot,
    /// Like `Broadcast` for one row, but the sums stay in memory, so that `rhs` is read in order.
    Sweep,
}

/// A kind of tile for one element type and instruction set.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tiling {
    kind: Kind,
    /// The most rows in a tile.
    pub rows: usize,
    /// The most columns in a tile.
    pub columns: usize,
    lanes: usize,
    /// The steps along the depth in one lane. If there are two, `rhs` is always packed.
    pub steps: usize,
    /// The kernel for a number of rows and of columns.
    kernel: fn(usize, usize) -> Kernel,
}

impl Tiling {
    /// The tilings that can compute `product`.
    pub fn candidates(element: ElementType, product: &Product) -> Vec<Self> {
        let integer = |kernel| {
            vec![Self {
                kind: Kind::Broadcast,
                rows: ROWS,
                columns: INTEGER_COLUMNS,
                lanes: 4,
                steps: 1,
                kernel,
            }]
        };
        match element {
            ElementType::F32 => for_isa!(S => Self::in_vectors::<S, f32>(product)),
            ElementType::F64 => for_isa!(S => Self::in_vectors::<S, f64>(product)),
            #[cfg(target_arch = "x86_64")]
            ElementType::BF16 if super::pairs::are_fast() => {
                vec![Self::broadcast::<fearless_simd::Avx512, super::pairs::Pair>()]
            }
            ElementType::F16 | ElementType::BF16 => {
                panic!("matmul: {element:?} is multiplied as F32")
            }
            ElementType::Bool => integer(|_, _| kernels::integer::<bool>),
            ElementType::I8 | ElementType::U8 => integer(|_, _| kernels::integer::<u8>),
            ElementType::I16 | ElementType::U16 => integer(|_, _| kernels::integer::<u16>),
            ElementType::I32 | ElementType::U32 => {
                for_isa!(S => Self::in_vectors::<S, u32>(product))
            }
            ElementType::I64 | ElementType::U64 => {
                for_isa!(S => Self::in_vectors::<S, u64>(product))
            }
        }
    }

    fn broadcast<S: Isa, T: Factor>() -> Self {
        let lanes = T::Vector::<S>::LEN;
        Self {
            kind: Kind::Broadcast,
            rows: T::ROWS,
            columns: lanes * S::REGISTERS / 8,
            lanes,
            steps: T::STEPS,
            kernel: kernels::broadcast_for::<S, T>,
        }
    }

    fn in_vectors<S: Isa, T: Factor>(product: &Product) -> Vec<Self> {
        let broadcast = Self::broadcast::<S, T>();
        let tiling =
            |kind, rows, columns, kernel| Self { kind, rows, columns, kernel, ..broadcast };
        let mut tilings = vec![broadcast];
        if product.rows.length == 1 && product.columns.length >= 256 && broadcast.streams(product) {
            tilings[0] = tiling(Kind::Sweep, 1, 4096, |_, _| kernels::sweep::<S, T>);
        }
        if product.columns.length <= 16
            && product.is_contiguous(product.depth, LHS)
            && product.is_contiguous(product.depth, RHS)
        {
            tilings.push(tiling(
                Kind::Dot,
                DOT_ROWS,
                kernels::dot_columns(broadcast.lanes),
                kernels::dot_for::<S, T>,
            ));
        }
        tilings
    }

    #[inline]
    pub fn tile(&self, rows: Axis<3>, depth: Axis<3>, columns: Axis<3>, accumulate: bool) -> Tile {
        Tile {
            kernel: (self.kernel)(rows.length, columns.length),
            rows,
            depth,
            columns,
            accumulate,
            lookahead: 0,
        }
    }

    pub fn needs_staging(&self, product: &Product) -> bool {
        self.kind != Kind::Dot && !product.is_contiguous(product.columns, OUT)
    }

    /// Whether `rhs` is copied into panels one tile wide: because its rows are not contiguous, or
    /// because many tiles will read it and it is too spread out for the cache.
    pub fn packs_rhs(&self, product: &Product) -> bool {
        let spread = product.depth.strides[RHS].unsigned_abs();
        self.kind == Kind::Broadcast
            && product.depth.length != 0
            && (self.steps > 1
                || !product.is_contiguous(product.columns, RHS)
                || (product.rows.length > 4 * ROWS
                    && spread > self.columns * product.sizes[RHS]
                    && spread * product.depth.length > 16 << 10))
    }

    /// Whether blocks of `lhs` are copied, because a tile would touch a distant line at each step,
    /// or because the steps in a lane are not neighbours.
    pub fn packs_lhs(&self, product: &Product) -> bool {
        if self.steps > 1 {
            return !product.is_contiguous(product.depth, LHS);
        }
        self.kind == Kind::Broadcast
            && product.depth.strides[LHS].unsigned_abs() > 256
            && product.depth.length > 16
            && product.rows.length > 1
            && product.columns.length > 4 * self.columns
    }

    /// Whether `rhs` is large, and is read in place by tiles that are narrower than its rows.
    pub fn streams(&self, product: &Product) -> bool {
        let spread = product.depth.strides[RHS].unsigned_abs();
        self.kind == Kind::Broadcast
            && !self.packs_rhs(product)
            && spread > self.columns * product.sizes[RHS]
            && spread * product.depth.length * product.count() > 256 << 10
    }

    /// The length of the parts in which each sum is done.
    pub fn depth_block(&self, product: &Product) -> usize {
        let limit = match self.kind {
            Kind::Dot | Kind::Sweep => 4096,
            // The processor prefetches only a few rows at once.
            Kind::Broadcast if self.streams(product) => {
                16 * product.rows.length.div_ceil(2).clamp(1, 4)
            }
            Kind::Broadcast => 512 * self.steps,
        };
        let depth = product.depth.length.max(1);
        depth.div_ceil(depth.div_ceil(limit)).next_multiple_of(self.steps)
    }

    /// About how long the whole batch takes on one thread.
    pub fn cycles(&self, product: &Product) -> usize {
        let [rows, depth, columns] =
            [product.rows, product.depth, product.columns].map(|axis| axis.length as f64);
        let depth = (depth / self.steps as f64).ceil();
        let vectors = |length: f64| (length / self.lanes as f64).ceil();
        let tiles = (rows / self.rows as f64).ceil() * (columns / self.columns as f64).ceil();
        let work = match self.kind {
            Kind::Dot if columns == 1.0 => rows * (vectors(depth) + 2.0),
            Kind::Dot => {
                let blocks =
                    vectors(rows * self.columns as f64) * (columns / self.columns as f64).ceil();
                blocks * self.lanes as f64 * (0.6 * vectors(depth) + 2.5)
            }
            Kind::Broadcast | Kind::Sweep => {
                // A step is bound by its multiplications, or with few rows by its loads.
                let steps = depth * vectors(columns) * (rows / 2.0).max(1.5);
                let packing = if product.is_contiguous(product.columns, RHS) {
                    0.0
                } else if product.is_contiguous(product.depth, RHS) && depth.min(columns) >= 4.0 {
                    50.0 + 4.0 * self.lanes as f64 * vectors(depth) * vectors(columns)
                } else {
                    50.0 + depth * columns
                };
                let staging =
                    if self.needs_staging(product) { 20.0 + rows * columns / 2.0 } else { 0.0 };
                steps + rows * vectors(columns) + packing + staging
            }
        };
        (product.count() as f64 * (work + 16.0 * tiles)) as usize
    }
}
