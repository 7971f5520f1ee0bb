//! Refuses a module that is too deep or too large once its calls are inlined, before any is.

use rustc_hash::FxHashMap;

use super::syntax::{Block, Operation, Program, excerpt, located};
use crate::Error;
use crate::error::{Result, ensure, error};

/// How deep regions and calls together may nest, and how deep brackets may.
pub(super) const MAX_DEPTH: usize = 100;
/// The most that a module may weigh. An operation weighs 1, and 1 more for each operand, result
/// and attribute.
pub(super) const MAX_WEIGHT: usize = 1 << 23;
/// The factor on what becomes many primitives: a library function, or a region that a reduction
/// applies once for each level of a tree.
const EXPANSION: usize = 64;
/// How the names of the operations that become many primitives start.
const LIBRARY: [&str; 5] =
    ["chlo.", "stablehlo.custom_call", "stablehlo.power", "stablehlo.reduce", "stablehlo.rng"];
/// The weight of a region that has one binary operation.
const SIMPLE_REGION: usize = 8;

/// The most axes of any array, and of one whose windows have as many again.
pub(super) const MAX_AXES: usize = 60;
pub(super) const MAX_WINDOWED_AXES: usize = 30;

#[derive(Clone, Copy, Default)]
struct Extent {
    weight: usize,
    depth: usize,
}

/// How deep the program goes, if it is within the limits.
pub(super) fn check(program: &Program, text: &str) -> Result<usize> {
    let mut survey = Survey { program, text, functions: FxHashMap::default() };
    survey.functions.insert(program.entry, None);
    Ok(survey.block(&program.functions[program.entry].body, 0)?.depth)
}

/// Refuses an array so near the limits of any array that what is computed on the way to a result,
/// in a wider dtype or with more axes, could pass them. `most_axes` is one of the constants above.
pub(super) fn check_room(shape: &[usize], most_axes: usize) -> Result<()> {
    let size = shape.iter().try_fold(1u64, |size, &length| size.checked_mul(length.max(1) as u64));
    ensure!(
        shape.len() <= most_axes && size.is_some_and(|size| size <= 1 << 50),
        "an array here has at most {most_axes} axes and 2^50 elements, got the shape {shape:?}"
    );
    Ok(())
}

pub(super) fn too_deep() -> Error {
    error!(Unsupported, "regions, calls and brackets nest at most {MAX_DEPTH} deep")
}

pub(super) fn too_large() -> Error {
    error!(
        Unsupported,
        "with its calls inlined, a module has at most {MAX_WEIGHT} operations, operands, results \
         and attributes"
    )
}

struct Survey<'a> {
    program: &'a Program<'a>,
    text: &'a str,
    /// `None` while the function is being measured.
    functions: FxHashMap<&'a str, Option<Extent>>,
}

impl<'a> Survey<'a> {
    fn block(&mut self, block: &Block<'a>, level: usize) -> Result<Extent> {
        let mut total = Extent { weight: block.parameters.len() + block.results.len(), depth: 0 };
        for operation in &block.operations {
            let Extent { weight, depth } = self.operation(operation, level)?;
            total = Extent { weight: total.weight + weight, depth: total.depth.max(depth) };
            if total.weight > MAX_WEIGHT {
                return Err(located(too_large(), self.text, operation.offset));
            }
        }
        Ok(total)
    }

    fn operation(&mut self, op: &Operation<'a>, level: usize) -> Result<Extent> {
        let text = self.text;
        let refuse = |error| Err(located(error, text, op.offset));
        if level > MAX_DEPTH {
            return refuse(too_deep());
        }
        let is_control = matches!(op.name, "stablehlo.while" | "stablehlo.case" | "stablehlo.if");
        let is_library = LIBRARY.iter().any(|start| op.name.starts_with(start));
        let own = if is_library { EXPANSION } else { 1 };
        let mut weight = own + op.operands.len() + op.results.len() + op.all_attributes().count();
        let mut depth = 0;
        for region in &op.regions {
            let inner = self.block(region, level + 1)?;
            let copies = if is_control || inner.weight <= SIMPLE_REGION { 1 } else { EXPANSION };
            weight = weight.saturating_add(copies * inner.weight).min(MAX_WEIGHT + 1);
            depth = depth.max(inner.depth + 1);
        }
        for name in op.callee().into_iter().chain(op.rule()) {
            let shown = excerpt(name);
            let inner = match (self.functions.get(name), self.program.functions.get(name)) {
                (Some(&Some(known)), _) => known,
                (Some(None), _) => return refuse(error!(Unsupported, "@{shown} calls itself")),
                (None, None) => return refuse(error!(Syntax, "there is no function @{shown}")),
                (None, Some(function)) => {
                    self.functions.insert(name, None);
                    let inner = self.block(&function.body, level + 1)?;
                    self.functions.insert(name, Some(inner));
                    inner
                }
            };
            (weight, depth) = (weight + inner.weight, depth.max(inner.depth + 1));
        }
        if level + depth > MAX_DEPTH { refuse(too_deep()) } else { Ok(Extent { weight, depth }) }
    }
}
