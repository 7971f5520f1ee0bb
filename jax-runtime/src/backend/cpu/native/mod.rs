//! Loops over small arrays, compiled to machine code by Cranelift.
//!
//! A vector program costs some nanoseconds to enter, which is most of a step of a small loop. Here
//! each element of a small array is a register instead, so layout operations cost nothing and
//! arithmetic is one instruction. A large array stays in memory, where the loop may read windows of
//! it or update them in place. Any other operation on small arrays calls a routine.
//!
//! Every method that returns `None` gives up on the whole loop, which then runs as a routine.

mod arrays;
mod control;
mod indexing;
mod lanes;
mod memory;
mod scalars;

use std::mem::ManuallyDrop;
use std::ops::Range;
use std::sync::Mutex;

use cranelift_codegen::ir::{self, AbiParam, InstBuilder, types};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::Module;
use jax_kernels::Level;
use rustc_hash::FxHashMap;

pub(super) use lanes::with_lanes_apart;

use super::routine::{Pointer, Routine, Task};
use super::schedule::Origin;
use crate::ArrayType;
use crate::error::{Error, Result};
use crate::ir::{Graph, Op, Value};

/// The most elements of an array that is held in registers.
const SMALL: usize = 64;
/// The most scalar operations in a loop's code, which bounds the time to compile it.
const MOST_WORK: usize = 6000;
/// With more scalar operations than this for each equation, vectors are faster.
const WORK_PER_EQUATION: usize = 24;
/// A scan with fewer steps does not repay its compilation.
const FEWEST_STEPS: usize = 16;

const ADDRESS: ir::Type = if cfg!(target_pointer_width = "64") { types::I64 } else { types::I32 };

/// Where an array is while the code runs.
#[derive(Clone)]
enum Held {
    /// Its elements, in row-major order.
    Registers(Vec<ir::Value>),
    /// `is_owned` if no other live array shares the memory, so that it may be updated.
    Memory { address: ir::Value, is_owned: bool },
}

impl Held {
    fn registers(&self) -> Option<&[ir::Value]> {
        if let Self::Registers(elements) = self { Some(elements) } else { None }
    }

    /// The same array, for a reader that must not update it.
    fn lent(&self) -> Self {
        match *self {
            Self::Memory { address, .. } => Self::Memory { address, is_owned: false },
            _ => self.clone(),
        }
    }
}

/// An operand with its type.
type Typed<'a> = (Held, &'a ArrayType);

struct Emitter<'a> {
    code: FunctionBuilder<'a>,
    level: Level,
    has_fma: bool,
    /// The factors of each floating-point product, for sums to fuse with.
    products: FxHashMap<ir::Value, [ir::Value; 2]>,
    /// The argument that calls of routines take first, and the block that they fail to.
    context: ir::Value,
    failed: ir::Block,
    routines: Vec<Routine>,
    equations: usize,
    work: usize,
}

/// A compiled loop. It takes the tables of inputs and outputs, and returns whether a routine failed.
type Entry = unsafe extern "C" fn(*const Pointer, *const Pointer, *mut Context) -> bool;

pub(super) struct NativeLoop {
    /// The operands that are carried.
    pub carry: Range<usize>,
    entry: Entry,
    routines: Vec<Routine>,
    /// Owns the code. Nothing touches it until it is dropped; the lock only makes it `Sync`.
    module: ManuallyDrop<Mutex<JITModule>>,
}

struct Context<'a> {
    routines: &'a [Routine],
    workspace: Pointer,
    error: Option<Error>,
}

impl NativeLoop {
    /// Compiles a scan or a while loop, if that is likely to be faster than a routine. Each carried
    /// output of the task must be the same memory as its input.
    pub fn compile(op: &Op, graph: &Graph, operands: &[Value], level: Level) -> Option<Self> {
        let carry = match op {
            Op::Scan(scan) if scan.length >= FEWEST_STEPS => {
                scan.constants..scan.constants + scan.carries
            }
            Op::While(params) => params.constants..operands.len(),
            _ => return None,
        };
        if !op.bodies().iter().all(|body| may_fit(body)) {
            return None;
        }
        let mut flags = settings::builder();
        let options = [
            ("opt_level", "speed"),
            ("enable_verifier", "false"),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
        ];
        for (name, value) in options {
            flags.set(name, value).expect("Cranelift has this setting");
        }
        let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
        let has_fma =
            isa.has_native_fma() && (level > Level::Portable || cfg!(target_arch = "aarch64"));
        let mut module =
            JITModule::new(JITBuilder::with_isa(isa, cranelift_module::default_libcall_names()));

        let mut unit = module.make_context();
        unit.func.signature.params = vec![AbiParam::new(ADDRESS); 3];
        unit.func.signature.returns = vec![AbiParam::new(types::I8)];
        let mut builder_context = FunctionBuilderContext::new();
        let mut code = FunctionBuilder::new(&mut unit.func, &mut builder_context);
        let (start, failed) = (code.create_block(), code.create_block());
        code.append_block_params_for_function_params(start);
        code.switch_to_block(start);
        let [inputs, outputs, context] =
            code.block_params(start).try_into().expect("there are three");
        let mut emitter = Emitter {
            code,
            level,
            has_fma,
            products: FxHashMap::default(),
            context,
            failed,
            routines: Vec::new(),
            equations: 0,
            work: 0,
        };
        emitter.outermost_loop(op, &graph.types(operands), carry.clone(), [inputs, outputs])?;
        let routines = emitter.finish(&module)?;

        let id = module.declare_anonymous_function(&unit.func.signature).ok()?;
        // Where the system allows no executable memory, the loop runs as a routine.
        let defined =
            module.define_function(id, &mut unit).is_ok() && module.finalize_definitions().is_ok();
        if !defined {
            // SAFETY: no pointer to the code was taken.
            unsafe { module.free_memory() };
            return None;
        }
        // SAFETY: the function has this signature, in the platform's calling convention.
        let entry =
            unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(id)) };
        Some(Self { carry, entry, routines, module: ManuallyDrop::new(Mutex::new(module)) })
    }
}

/// A quick test that spares most large loops the attempt: only indexing and control flow may have
/// a large operand or result.
fn may_fit(graph: &Graph) -> bool {
    graph.equations().len() <= MOST_WORK
        && graph.equations().iter().all(|equation| match &equation.op {
            Op::Gather(_) | Op::Scatter(_) | Op::Slice(_) => true,
            op if !op.bodies().is_empty() => op.bodies().iter().all(|body| may_fit(body)),
            _ => equation
                .inputs
                .iter()
                .chain(&equation.outputs)
                .all(|&value| graph.ty(value).size() <= SMALL),
        })
}

impl Emitter<'_> {
    /// Ends the function, unless its code would be slower than a routine.
    fn finish(mut self, module: &JITModule) -> Option<Vec<Routine>> {
        if self.work > WORK_PER_EQUATION * self.equations
            || self.routines.len() > 1 + self.equations / 3
        {
            return None;
        }
        let succeeded = self.code.ins().iconst(types::I8, 0);
        self.code.ins().return_(&[succeeded]);
        self.code.switch_to_block(self.failed);
        self.code.set_cold_block(self.failed);
        let failed = self.code.ins().iconst(types::I8, 1);
        self.code.ins().return_(&[failed]);
        self.code.seal_all_blocks();
        self.code.finalize(module.target_config());
        Some(self.routines)
    }

    /// Calls a function of the host's C calling convention.
    fn call(
        &mut self,
        function: *const (),
        arguments: &[ir::Value],
        result: ir::Type,
    ) -> ir::Value {
        let mut signature = ir::Signature::new(self.code.func.signature.call_conv);
        signature.params = arguments
            .iter()
            .map(|&argument| AbiParam::new(self.code.func.dfg.value_type(argument)))
            .collect();
        signature.returns = vec![AbiParam::new(result)];
        let (signature, address) =
            (self.code.import_signature(signature), self.offset(function.expose_provenance()));
        let call = self.code.ins().call_indirect(signature, address, arguments);
        self.code.inst_results(call)[0]
    }

    /// Runs `routine` on the memory at `addresses`: its inputs, then its outputs.
    fn call_routine(&mut self, routine: Routine, addresses: &[ir::Value]) {
        let table = self.stack_memory(addresses.len() * ADDRESS.bytes() as usize);
        self.store(table, addresses);
        let arguments =
            [self.context, self.offset(self.routines.len()), table, self.offset(addresses.len())];
        self.routines.push(routine);
        let (has_failed, next) =
            (self.call(run_routine as *const (), &arguments, types::I8), self.code.create_block());
        self.code.ins().brif(has_failed, self.failed, &[], next, &[]);
        self.code.switch_to_block(next);
    }

    fn offset(&mut self, bytes: usize) -> ir::Value {
        self.code.ins().iconst(ADDRESS, bytes as i64)
    }
}

/// Runs a routine for machine code, and returns whether it failed.
///
/// # Safety
///
/// `context` is that of the running loop, and `table` has the routine's `count` operands.
unsafe extern "C" fn run_routine(
    context: *mut Context,
    index: usize,
    table: *const Pointer,
    count: usize,
) -> bool {
    // SAFETY: the caller's promise. The outputs are stack memory that overlaps nothing.
    unsafe {
        let routine = &(*context).routines[index];
        let (inputs, outputs) =
            std::slice::from_raw_parts(table, count).split_at(count - routine.outputs().len());
        (*context).error = routine.run(inputs, outputs, (*context).workspace).err();
        for (output, target) in routine.outputs().iter().zip(outputs) {
            if let Origin::Forwarded(input) = output.origin {
                target.copy_from_nonoverlapping(inputs[input], output.bytes);
            }
        }
        (*context).error.is_some()
    }
}

impl Task for NativeLoop {
    fn scratch_bytes(&self) -> usize {
        self.routines.iter().map(Routine::workspace_bytes).fold(0, usize::max)
    }

    unsafe fn run(&self, inputs: &[Pointer], outputs: &[Pointer], scratch: Pointer) -> Result<()> {
        let mut context = Context { routines: &self.routines, workspace: scratch, error: None };
        // SAFETY: the caller's promise; the code was compiled for arrays of these types, and clamps
        // every index that it computes.
        unsafe { (self.entry)(inputs.as_ptr(), outputs.as_ptr(), &mut context) };
        context.error.map_or(Ok(()), Err)
    }
}

impl Drop for NativeLoop {
    fn drop(&mut self) {
        // SAFETY: the module is taken once, and no run outlives the task that `entry` is in.
        unsafe {
            let module = ManuallyDrop::take(&mut self.module);
            module.into_inner().expect("it is never locked").free_memory();
        }
    }
}
