//! Applies primitives, library functions and whole graphs: recorded during a trace, and otherwise
//! compiled and run at once.

use std::cell::RefCell;
use std::hash::Hash;
use std::rc::Rc;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use smallvec::smallvec;

use super::key::Key;
use super::program::{Program, as_array, buffers_on, into_arrays};
use super::recent::Recent;
use crate::array::{Arrays, Placement, Spec, Storage};
use crate::backend::{Buffer, HostBuffer, HostBuffers};
use crate::config::{DEBUG_NANS, FULL_PRECISION};
use crate::error::{OrRaise, Result, caller, on_behalf_of_caller};
use crate::ir::{Graph, Op};
use crate::trace::{self, Region};
use crate::{Array, Device};

fn program_for(graph: &Arc<Graph>, device: Device) -> Result<Arc<Program>> {
    type Programs = Recent<(Arc<Graph>, Device, bool), Arc<Program>>;
    static PROGRAMS: LazyLock<Mutex<Programs>> = LazyLock::new(|| Mutex::new(Recent::new()));
    let programs = || PROGRAMS.lock().unwrap_or_else(PoisonError::into_inner);

    let compile =
        || Program::compile(graph, &vec![false; graph.inputs().len()], device).map(Arc::new);
    // The checks name source lines, which equal graphs need not share.
    if DEBUG_NANS.get() {
        return compile();
    }
    let key = (graph.clone(), device, FULL_PRECISION.get());
    if let Some(program) = programs().get(&key) {
        return Ok(program);
    }
    let program = compile()?;
    programs().insert(key, program.clone());
    Ok(program)
}

/// Applies a graph. Its results take the weakness of `specs`.
#[track_caller]
pub(crate) fn apply<'a>(
    graph: &Arc<Graph>,
    arguments: &[&Array],
    specs: impl IntoIterator<Item = &'a Spec>,
) -> Vec<Array> {
    let results = if trace::is_active() {
        trace::record(arguments.iter().copied(), |b, inputs| Ok(b.inline(graph, inputs).into()))
    } else {
        run_graph(graph, arguments)
    };
    results
        .or_raise()
        .into_iter()
        .zip(specs)
        .map(|(result, spec)| result.with_weakness(spec.is_weak()))
        .collect()
}

fn run_graph(graph: &Arc<Graph>, arguments: &[&Array]) -> Result<Arrays> {
    let arguments = || arguments.iter().copied();
    assert!(arguments().map(Array::ty).eq(&graph.input_types()), "the arguments fit the graph");
    let mut placement = Placement::of(arguments())?;
    let program = program_for(graph, placement.device)?;
    let results = program.run(buffers_on(placement.device, arguments())?, &mut placement)?;
    let specs: Vec<_> = graph.output_types().into_iter().map(|ty| Spec::new(ty, false)).collect();
    Ok(into_arrays(results, &specs, placement).collect())
}

/// Applies a primitive with one result.
#[track_caller]
pub(crate) fn bind(op: Op, operands: &[&Array]) -> Array {
    match operands {
        // Most changes of layout come this way, which builds no list.
        &[x] if !trace::is_active() && can_be_keyed(&op) => {
            fused_list(op, std::slice::from_ref(x), |op, x| only(emit(op, x)))
        }
        _ => only(bind_many(op, operands)),
    }
}

/// Applies a primitive.
#[track_caller]
pub(crate) fn bind_many(op: Op, operands: &[&Array]) -> Arrays {
    if trace::is_active() {
        return trace::emit(op, operands).or_raise();
    }
    let operands: Arrays = operands.iter().map(|&operand| operand.clone()).collect();
    if can_be_keyed(&op) {
        return fused_many(op, &operands, emit);
    }
    let placement = Placement::of(&operands).or_raise();
    let plan =
        on_behalf_of_caller(|| Plan::new(&operands, placement.device, |inputs| emit(op, inputs)));
    plan.run_on_buffers(&operands, placement).or_raise()
}

/// A key is made by hashing, which cannot tell one body or host kernel from another.
fn can_be_keyed(op: &Op) -> bool {
    op.bodies().is_empty() && !matches!(op, Op::HostCall(_))
}

fn emit(op: Op, operands: &[Array]) -> Arrays {
    trace::emit(op, &Vec::from_iter(operands)).or_raise()
}

fn only(mut results: Arrays) -> Array {
    results.pop().expect("there is a result")
}

/// Runs a library function as one program when eager, so that no intermediate is stored, and
/// attributes its operations and errors to the caller's line.
///
/// `body` is a plain function, so all that it depends on is in `parameters`, whose `Hash` must
/// cover their whole value.
#[track_caller]
pub(crate) fn fused<P: Hash, const N: usize>(
    parameters: P,
    operands: [Array; N],
    body: fn(P, [Array; N]) -> Array,
) -> Array {
    run_keyed(body as usize, parameters, &operands, |parameters, inputs| {
        smallvec![body(parameters, std::array::from_fn(|i| inputs[i].clone()))]
    })
}

/// As [`fused`], for any number of operands and results.
#[track_caller]
pub(crate) fn fused_many<P: Hash>(
    parameters: P,
    operands: &[Array],
    body: fn(P, &[Array]) -> Arrays,
) -> Arrays {
    run_keyed(body as usize, parameters, operands, body)
}

/// As [`fused`], for any number of operands.
#[track_caller]
pub(crate) fn fused_list<P: Hash>(
    parameters: P,
    operands: &[Array],
    body: fn(P, &[Array]) -> Array,
) -> Array {
    run_keyed(body as usize, parameters, operands, |parameters, inputs| {
        smallvec![body(parameters, inputs)]
    })
}

/// As [`fused_many`], for a function with a fixed number of results.
#[track_caller]
pub(crate) fn fused_into<P: Hash, const N: usize>(
    parameters: P,
    operands: &[Array],
    body: fn(P, &[Array]) -> [Array; N],
) -> [Array; N] {
    run_keyed(body as usize, parameters, operands, |parameters, inputs| {
        body(parameters, inputs).into_iter().collect()
    })
}

type Body<'a> = &'a mut dyn FnMut(&[Array]) -> Arrays;

/// The generic part of a fused call, whose `body` stands for the function at `address`.
#[track_caller]
#[inline(always)]
fn run_keyed<P: Hash, R: Results>(
    address: usize,
    parameters: P,
    operands: &[Array],
    body: impl Fn(P, &[Array]) -> Arrays,
) -> R {
    let mut key = Key::default();
    key.add(&(address, &parameters));
    // Code that is not generic cannot take an `FnOnce` without a box.
    let mut parameters = Some(parameters);
    let mut once = |inputs: &[Array]| body(parameters.take().expect("the body runs once"), inputs);
    R::of_call(&mut key, operands, &mut once)
}

/// What a fused call returns.
trait Results {
    /// `key` names the function.
    #[track_caller]
    fn of_call(key: &mut Key, operands: &[Array], body: Body) -> Self;
}

impl Results for Arrays {
    fn of_call(key: &mut Key, operands: &[Array], body: Body) -> Self {
        let mut data = HostBuffers::new();
        match call(key, operands, body, &mut data) {
            Called::Lent(plan, placement) => plan.arrays(&mut data, placement),
            Called::Made(results) => *results,
        }
    }
}

/// Results of a known number are built where the caller wants them: moving them through a list is a
/// fifth of a small call.
impl<const N: usize> Results for [Array; N] {
    fn of_call(key: &mut Key, operands: &[Array], body: Body) -> Self {
        let mut data = HostBuffers::new();
        match call(key, operands, body, &mut data) {
            Called::Lent(plan, placement) => {
                // Field by field: moving each from `plan.array` would add a twentieth.
                let mut results = [const { Array::FALSE }; N];
                for (i, (result, data)) in results.iter_mut().zip(data.drain(..)).enumerate() {
                    result.spec = plan.results[i].clone();
                    result.storage = Storage::Buffer { buffer: Buffer::Host(data), placement };
                }
                results
            }
            Called::Made(results) => std::array::from_fn(|i| results[i].clone()),
        }
    }
}

impl Results for Array {
    fn of_call(key: &mut Key, operands: &[Array], body: Body) -> Self {
        let mut data = HostBuffers::new();
        match call(key, operands, body, &mut data) {
            Called::Lent(plan, placement) => plan.array(0, data.pop(), placement),
            Called::Made(results) => only(*results),
        }
    }
}

enum Called {
    /// The engine has read the operands where they lie, and has given the data of the results.
    Lent(Rc<Plan>, Placement),
    Made(Box<Arrays>),
}

#[track_caller]
#[inline]
fn call(key: &mut Key, operands: &[Array], body: Body, data: &mut HostBuffers) -> Called {
    if trace::is_active() {
        return Called::Made(on_behalf_of_caller(|| body(operands)).into());
    }
    let placement = Placement::of(operands).or_raise();
    let plan = Plan::find(key, operands, placement.device, body);
    let Some(outcome) = plan.program.run_lent(&plan.captures, operands, data) else {
        return Called::Made(plan.run_on_buffers(operands, placement).or_raise().into());
    };
    outcome.or_raise();
    Called::Lent(plan, placement)
}

/// A library function compiled for one set of operand types.
struct Plan {
    program: Arc<Program>,
    /// Tables that the function made for itself.
    captures: Vec<Array>,
    results: Vec<Spec>,
}

impl Plan {
    fn new(operands: &[Array], device: Device, body: impl FnOnce(&[Array]) -> Arrays) -> Self {
        let mut region = Region::open();
        let results = body(&region.inputs(operands.iter().map(|operand| &operand.spec)));
        let closed = region.close(&results).or_raise();
        Self {
            program: program_for(&closed.graph, device).or_raise(),
            captures: closed.captures,
            results: closed.results,
        }
    }

    /// This thread's plan for the function that `key` names.
    #[track_caller]
    fn find(key: &mut Key, operands: &[Array], device: Device, body: Body) -> Rc<Self> {
        thread_local! {
            static PLANS: RefCell<Recent<Box<[u64]>, Rc<Plan>>> = RefCell::new(Recent::new());
        }
        key.add_settings(device);
        if DEBUG_NANS.get() {
            key.add(&caller());
        }
        operands.iter().for_each(|operand| key.add_operand(operand));
        if let Ok(Some(plan)) = PLANS.try_with(|plans| plans.borrow_mut().get(key.words())) {
            return plan;
        }
        let plan = Rc::new(on_behalf_of_caller(|| Self::new(operands, device, body)));
        // A thread that is ending keeps nothing.
        let _ = PLANS.try_with(|plans| plans.borrow_mut().insert(key.words().into(), plan.clone()));
        plan
    }

    #[inline(always)]
    fn array(&self, result: usize, data: Option<Arc<HostBuffer>>, placement: Placement) -> Array {
        let buffer = Buffer::Host(data.expect("the function has so many results"));
        as_array(buffer, &self.results[result], placement)
    }

    fn arrays(&self, data: &mut HostBuffers, placement: Placement) -> Arrays {
        let mut results = Arrays::new();
        for (result, data) in data.drain(..).enumerate() {
            results.push(self.array(result, Some(data), placement));
        }
        results
    }

    fn run_on_buffers(&self, operands: &[Array], mut placement: Placement) -> Result<Arrays> {
        let arguments = buffers_on(placement.device, self.captures.iter().chain(operands))?;
        let buffers = self.program.run(arguments, &mut placement)?;
        Ok(into_arrays(buffers, &self.results, placement).collect())
    }
}
