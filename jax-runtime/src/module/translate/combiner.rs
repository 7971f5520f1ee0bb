//! The regions of reductions, scatters and sorts: functions of scalars.

use crate::array::Spec;
use crate::error::{Result, ensure};
use crate::ir::{BinaryOp, Graph, Op, Reducer};
use crate::module::limits::{MAX_AXES, check_room};
use crate::shape::{inserted, joined};
use crate::trace::{self, Closed, Region};
use crate::transform::batch::{Batch, Lanes};
use crate::{Array, ArrayType, DType};

pub(super) struct Combiner(pub Closed);

impl Combiner {
    /// The graph, if it captures nothing.
    pub fn graph(&self) -> Option<&Graph> {
        self.0.captures.is_empty().then_some(&self.0.graph)
    }

    /// The one operation that the region applies to its two parameters, in order.
    pub fn only_operation(&self) -> Option<&Op> {
        let graph = self.graph()?;
        let [only] = graph.equations() else { return None };
        let commutes = matches!(only.op, Op::Binary(op) if reducer_of(op).is_some());
        let applies = only.inputs[..] == *graph.inputs()
            || (commutes && only.inputs.iter().rev().eq(graph.inputs()));
        (applies && only.outputs[..] == *graph.outputs()).then_some(&only.op)
    }

    pub fn reducer(&self) -> Option<Reducer> {
        if let Op::Binary(op) = self.only_operation()? { reducer_of(*op) } else { None }
    }

    /// Checks that the parameters are one element of each of the arrays.
    pub fn check<'a>(&self, arrays: impl IntoIterator<Item = &'a Array>) -> Result<()> {
        let own = self.0.graph.input_types().split_off(self.0.captures.len());
        let arrays = Vec::from_iter(arrays);
        let wanted: Vec<_> = arrays.iter().map(|x| ArrayType::scalar(x.dtype())).collect();
        ensure!(own == wanted, "the region must take ({})", joined(wanted, ", "));
        let gives_scalars = self.0.results.iter().all(|result| result.ty.ndim() == 0);
        ensure!(gives_scalars && !self.0.results.is_empty(), "the region must give scalars");
        check_room_for_lanes(&self.0.graph, arrays.iter().map(|x| x.size()).max().unwrap_or(1))
    }

    /// Checks that [`Self::combine`] takes two sets like `arrays`, and so any parts of them.
    pub fn check_combines(&self, arrays: &[Array]) -> Result<()> {
        let _abandoned = Region::open();
        self.combine(arrays, arrays).map(drop)
    }

    /// Applies the region to each position of arrays of one shape.
    pub fn map(&self, arrays: &[Array]) -> Result<Vec<Array>> {
        self.check(arrays)?;
        let (Closed { graph, captures, .. }, shape) = (&self.0, one_shape(arrays)?);
        let results = trace::record(captures.iter().chain(arrays), |b, operands| {
            if let Some(op) = self.only_operation().filter(|op| op.is_elementwise()) {
                return b.try_emit(op.clone(), operands);
            }
            if shape.is_empty() {
                return Ok(b.inline(graph, operands).into());
            }
            let (shared, arrays) = operands.split_at(captures.len());
            let batch = Batch(shape.iter().product());
            let lanes = arrays.iter().map(|&x| Lanes::batched(b.reshape(x, &[batch.0])));
            let arguments: Vec<_> =
                shared.iter().copied().map(Lanes::shared).chain(lanes).collect();
            let results = batch.apply(b, graph, &arguments)?;
            Ok(batch.spread_all(b, &results).into_iter().map(|x| b.reshape(x, shape)).collect())
        });
        Ok(results?.into_vec())
    }

    /// As [`Self::map`], for a region that makes one set of values out of two.
    pub fn combine(&self, earlier: &[Array], later: &[Array]) -> Result<Vec<Array>> {
        let results = self.map(&[earlier, later].concat())?;
        let keeps_types = results.iter().map(Array::ty).eq(earlier.iter().map(Array::ty));
        ensure!(keeps_types, "the region must give the types of its first parameters");
        Ok(results)
    }

    /// The same for sets that end with a boolean. A set in which that is false counts for nothing.
    pub fn with_presence(&self) -> Result<Self> {
        let Closed { graph, captures, results } = &self.0;
        let (types, flag) = (graph.input_types(), ArrayType::scalar(DType::Bool));
        let set = [graph.output_types(), vec![flag.clone()]].concat();
        let count = results.len();
        let keeps_types = types[captures.len()..] == [&set[..count]; 2].concat();
        ensure!(keeps_types, "the region must give the types of its first parameters");
        let types = [&types[..captures.len()], &set, &set].concat();
        let graph = graph.builder().subgraph(&types, |b, inputs| {
            let (shared, sets) = inputs.split_at(captures.len());
            let (x, y) = sets.split_at(set.len());
            let mut both = b.inline(graph, &[shared, &x[..count], &y[..count]].concat());
            both.push(x[count]);
            let choose = |i: usize| {
                let with_later = b.select(x[count], both[i], y[i]);
                b.select(y[count], with_later, x[i])
            };
            Ok((0..set.len()).map(choose).collect())
        })?;
        let results = [&results[..], &[Spec::new(flag, false)]].concat();
        Ok(Self(Closed { graph, captures: captures.clone(), results }))
    }
}

fn check_room_for_lanes(graph: &Graph, lanes: usize) -> Result<()> {
    graph.equations().iter().try_for_each(|equation| {
        let mut shapes = equation.outputs.iter().map(|&x| graph.ty(x).shape());
        shapes.try_for_each(|shape| check_room(&inserted(shape, 0, lanes), MAX_AXES))?;
        equation.op.bodies().iter().try_for_each(|body| check_room_for_lanes(body, lanes))
    })
}

pub(super) fn one_shape(arrays: &[Array]) -> Result<&[usize]> {
    ensure!(!arrays.is_empty(), "there must be an operand");
    let shape = arrays[0].shape();
    ensure!(arrays.iter().all(|x| x.shape() == shape), "the operands must have one shape");
    Ok(shape)
}

fn reducer_of(op: BinaryOp) -> Option<Reducer> {
    Reducer::ALL.iter().copied().find(|reducer| reducer.binary() == op)
}
