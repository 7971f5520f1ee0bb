//! Records operations into graphs.
//!
//! Each thread has a stack of open regions. While it is not empty, every operation goes into the
//! top one. An array from outside that region, traced or not, becomes an extra input: a capture.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use crate::array::{Arrays, Bounds, PackedBounds, Spec, Storage};
use crate::backend::Buffer;
use crate::error::{Result, caller, error, raise, suspect};
use crate::ir::{Builder, Graph, Op, Value, Values};
use crate::{Array, ArrayType, DType, Error};

/// The most regions that may be open at once. Every pass recurses into bodies, and this many levels
/// fit the 2 MB stack of a spawned thread in an unoptimised build.
const MAX_NESTING: usize = 128;

/// Names one region, among all that the process ever opens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TraceId(u64);

impl TraceId {
    fn tracer(self, spec: Spec, value: Value) -> Array {
        let bounds = PackedBounds::UNKNOWN;
        Array { spec, storage: Storage::Tracer { trace: self, value, bounds } }
    }
}

/// The region of the values that have a type and never had data.
const PLACEHOLDERS: TraceId = TraceId(u64::MAX);

/// What makes two arrays the same capture.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Identity {
    Tracer(TraceId, Value),
    Buffer(usize, ArrayType),
}

impl Identity {
    /// `None` for a number on the host, which is not worth sharing.
    pub fn of(array: &Array) -> Option<Self> {
        let address = match &array.storage {
            Storage::Scalar { .. } => return None,
            Storage::Tracer { trace, value, .. } => return Some(Self::Tracer(*trace, *value)),
            Storage::Buffer { buffer: Buffer::Host(buffer), .. } => Arc::as_ptr(buffer).addr(),
            Storage::Buffer { buffer: Buffer::Device(buffer), .. } => Arc::as_ptr(buffer).addr(),
        };
        Some(Self::Buffer(address, array.ty().clone()))
    }
}

struct Frame {
    id: TraceId,
    /// Whether it is an arm of a branch or the body of a loop, which the program may not enter.
    is_conditional: bool,
    builder: Builder,
    declared: Vec<Value>,
    captures: Vec<(Value, Array)>,
    captured: FxHashMap<Identity, Value>,
}

thread_local! {
    /// It has no destructor, so that other thread-locals' may compute. Empty, it holds no memory.
    static STACK: RefCell<ManuallyDrop<Vec<Frame>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
    /// Whether `STACK` has a frame. This is quicker to read.
    static ACTIVE: Cell<bool> = const { Cell::new(false) };
}

/// Whether operations on this thread are being recorded instead of run.
pub(crate) fn is_active() -> bool {
    ACTIVE.get()
}

/// Whether the program may pass over what is being recorded.
pub(crate) fn is_conditional() -> bool {
    is_active() && STACK.with_borrow(|stack| stack.iter().any(|frame| frame.is_conditional))
}

fn with_stack<T>(change: impl FnOnce(&mut Vec<Frame>) -> T) -> T {
    STACK.with_borrow_mut(|stack| {
        let result = change(stack);
        ACTIVE.set(!stack.is_empty());
        if stack.is_empty() {
            suspect(None);
            stack.shrink_to_fit();
        }
        result
    })
}

/// A traced value of a region that is never open.
#[track_caller]
pub(crate) fn placeholder(ty: ArrayType) -> Array {
    let value = Builder::new(caller()).input(ty.clone());
    PLACEHOLDERS.tracer(Spec::new(ty, false), value)
}

pub(crate) fn is_placeholder(array: &Array) -> bool {
    matches!(array.storage, Storage::Tracer { trace: PLACEHOLDERS, .. })
}

/// The error for a traced value that is used where its region is not open.
pub(crate) fn escaped(array: &Array) -> Error {
    if is_placeholder(array) {
        return error!(
            Trace,
            "a placeholder for {} has no data; it can only describe an argument",
            array.ty()
        );
    }
    error!(
        Trace,
        "a traced {} has escaped from the function, branch or loop that made it; a value may leave \
         one only as its result, not through a `RefCell`, a static or another thread",
        array.ty()
    )
}

impl Frame {
    /// The value that stands for `array` in this frame, whose enclosing ones are `outer`.
    fn value_of(&mut self, array: &Array, outer: &[Frame]) -> Result<Value> {
        match array.storage {
            Storage::Tracer { trace, value, .. } if trace == self.id => return Ok(value),
            Storage::Tracer { trace, .. } if !outer.iter().any(|frame| frame.id == trace) => {
                return Err(escaped(array));
            }
            Storage::Scalar { scalar, literal: true } => {
                return Ok(self.builder.emit(Op::Scalar(scalar), &[]));
            }
            _ => {}
        }
        let mut capture = || {
            let input = self.builder.input(array.ty().clone());
            self.captures.push((input, array.clone()));
            input
        };
        Ok(match Identity::of(array) {
            Some(identity) => *self.captured.entry(identity).or_insert_with(capture),
            None => capture(),
        })
    }

    fn tracer(&self, value: Value, weak: bool) -> Array {
        self.id.tracer(Spec::new(self.builder.ty(value).clone(), weak), value)
    }
}

/// Lets `build` add to the top region. It gets the operands' values, and returns the results'.
/// The results are strong.
#[track_caller]
pub(crate) fn record<'a>(
    operands: impl IntoIterator<Item = &'a Array>,
    build: impl FnOnce(&mut Builder, &[Value]) -> Result<Values>,
) -> Result<Arrays> {
    let location = caller();
    STACK.with_borrow_mut(|stack| {
        let (frame, outer) = stack.split_last_mut().expect("a region is open");
        frame.builder.location = location;
        let inputs: Result<Values> =
            operands.into_iter().map(|x| frame.value_of(x, outer)).collect();
        let outputs = build(&mut frame.builder, &inputs?)?;
        Ok(outputs.iter().map(|&value| frame.tracer(value, false)).collect())
    })
}

/// Records one primitive. A result is weak if all the numbers that it is made of are.
#[track_caller]
pub(crate) fn emit(op: Op, operands: &[&Array]) -> Result<Arrays> {
    let sources = match op {
        Op::Gather(_) => &operands[..1],
        Op::Scatter(_) => &operands[..2],
        Op::Bitcast(_) | Op::ArgReduce { .. } | Op::Convert(_) | Op::Threefry => &[],
        _ => operands,
    };
    let mut numbers = sources.iter().filter(|x| x.dtype() != DType::Bool).peekable();
    let weak = numbers.peek().is_some() && numbers.all(|x| x.is_weak());
    let bounds = Bounds::after(&op, operands);
    let results = record(operands.iter().copied(), |b, inputs| b.try_emit(op, inputs))?;
    Ok(results.into_iter().map(|result| result.with_weakness(weak).with_bounds(bounds)).collect())
}

/// A graph that is being recorded. Dropping it abandons the graph and any regions above it.
pub(crate) struct Region {
    id: TraceId,
    suspended: Option<Box<Frame>>,
    stays_on_its_thread: PhantomData<*const ()>,
}

/// A recorded function.
pub(crate) struct Closed {
    /// Takes the captures, then the declared inputs.
    pub graph: Arc<Graph>,
    pub captures: Vec<Array>,
    pub results: Vec<Spec>,
}

impl Region {
    #[track_caller]
    pub fn open() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        if STACK.with_borrow(|stack| stack.len()) == MAX_NESTING {
            raise(error!(
                Trace,
                "branches, loops and transformations are nested more than {MAX_NESTING} deep; does \
                 a function call itself under a traced condition? Write a loop instead"
            ));
        }
        let id = TraceId(NEXT_ID.fetch_add(1, Relaxed));
        let builder = Builder::new(caller());
        let frame = Frame {
            id,
            is_conditional: false,
            builder,
            declared: Vec::new(),
            captures: Vec::new(),
            captured: FxHashMap::default(),
        };
        with_stack(|stack| stack.push(frame));
        Self { id, suspended: None, stays_on_its_thread: PhantomData }
    }

    /// Opens an arm of a branch or the body of a loop.
    #[track_caller]
    pub fn open_conditional() -> Self {
        let region = Self::open();
        with_stack(|stack| stack.last_mut().expect("it is open").is_conditional = true);
        region
    }

    /// Declares the next input. The region is open, though not always on top.
    pub fn input(&mut self, spec: &Spec) -> Array {
        with_stack(|stack| {
            let frame =
                stack.iter_mut().rfind(|frame| frame.id == self.id).expect("the region is open");
            let value = frame.builder.input(spec.ty.clone());
            frame.declared.push(value);
            self.id.tracer(spec.clone(), value)
        })
    }

    pub fn inputs<'a>(&mut self, specs: impl IntoIterator<Item = &'a Spec>) -> Vec<Array> {
        specs.into_iter().map(|spec| self.input(spec)).collect()
    }

    /// Declares the inputs anew: `kept`, in that order, while each of `fixed` becomes a capture
    /// of the array beside it. The region is on top.
    pub fn redeclare<'a>(
        &mut self,
        kept: &[Array],
        fixed: impl Iterator<Item = (&'a Array, &'a Array)>,
    ) {
        let value_of = |input: &Array| match input.storage {
            Storage::Tracer { value, .. } => value,
            _ => unreachable!("an input is traced"),
        };
        let mut frame = self.pop();
        frame.declared = kept.iter().map(value_of).collect();
        frame.captures.extend(fixed.map(|(input, array)| (value_of(input), array.clone())));
        with_stack(|stack| stack.push(frame));
    }

    /// Whether `array` is one of the region's own values, which cannot be used outside it.
    pub fn made(&self, array: &Array) -> bool {
        matches!(array.storage, Storage::Tracer { trace, .. } if trace == self.id)
    }

    /// Takes the region off the top of the stack, so that a sibling can be recorded.
    pub fn suspend(&mut self) {
        self.suspended = Some(Box::new(self.pop()));
    }

    /// Puts the region back on the stack, if it is suspended.
    pub fn resume(&mut self) {
        with_stack(|stack| stack.extend(self.suspended.take().map(|frame| *frame)));
    }

    fn pop(&self) -> Frame {
        with_stack(|stack| stack.pop_if(|frame| frame.id == self.id)).expect("the region is on top")
    }

    pub fn close<'a>(mut self, outputs: impl IntoIterator<Item = &'a Array>) -> Result<Closed> {
        self.resume();
        let mut frame = self.pop();
        let (mut values, mut results) = (Vec::new(), Vec::new());
        for output in outputs {
            values.push(STACK.with_borrow(|outer| frame.value_of(output, outer))?);
            results.push(Spec::new(output.ty().clone(), output.is_weak()));
        }
        let (mut inputs, captures): (Vec<_>, Vec<_>) = frame.captures.into_iter().unzip();
        inputs.extend(frame.declared);
        frame.builder.reorder_inputs(inputs);
        Ok(Closed { graph: frame.builder.finish(values), captures, results })
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        with_stack(|stack| {
            if let Some(position) = stack.iter().rposition(|frame| frame.id == self.id) {
                stack.truncate(position);
            }
        });
    }
}
