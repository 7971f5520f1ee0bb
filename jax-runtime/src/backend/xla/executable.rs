//! Compiles graphs, and starts the programs.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use smallvec::{SmallVec, smallvec};

use super::buffer::XlaBuffer;
use super::client::{Client, XlaDevice};
use super::compiler;
use super::host_call::HostCalls;
use super::in_flight::InFlight;
use super::options::compile_options;
use super::plugin::{Event, Object};
use super::sys::{self, Handle};
use crate::backend::stablehlo::{self, Hardware, Partitioning};
use crate::backend::stack::with_stack_of;
use crate::backend::{Buffer, Buffers, Executable, MemoryUse};
use crate::error::{Result, error};
use crate::ir::{Graph, HostCall, Op};
use crate::{ArrayType, config};

/// XLA's compiler recurses along chains of operations.
const COMPILER_STACK_BYTES: usize = 256 << 20;

pub(super) struct XlaExecutable {
    device: XlaDevice,
    pub handle: Object,
    donatable: Box<[bool]>,
    outputs: usize,
    pub host_calls: HostCalls,
    has_run: AtomicBool,
}

struct Target<'a> {
    client: &'a Client,
    host_calls: &'a mut HostCalls,
    hardware: Hardware,
    partitioning: Option<&'a Partitioning>,
}

impl<'a> Target<'a> {
    fn new(client: &'a Client, graph: &Graph, host_calls: &'a mut HostCalls) -> Self {
        // Factorisations, and their derivatives, amplify the rounding of the products around them.
        let is_sensitive = graph.contains(&|op| matches!(op, Op::Linalg(_)));
        let full_precision = config::FULL_PRECISION.get() || is_sensitive;
        let hardware =
            if client.is_cpu { Hardware::Cpu } else { Hardware::Accelerator { full_precision } };
        Self { client, host_calls, hardware, partitioning: None }
    }
}

impl stablehlo::Target for Target<'_> {
    fn host_call(&mut self, call: &HostCall, operands: Vec<ArrayType>) -> Result<u64> {
        if !self.client.runs_host_calls {
            let (name, platform) = (call.kernel.name(), &self.client.platform);
            return Err(error!(
                Unsupported,
                "{name} calls back into Rust, which a program can do on cpu, xla-cpu and cuda, not on {platform}"
            ));
        }
        Ok(self.host_calls.register(call, operands, self.client.driver))
    }

    fn hardware(&self) -> Hardware {
        self.hardware
    }

    fn partitioning(&self) -> Option<&Partitioning> {
        self.partitioning
    }
}

impl XlaExecutable {
    pub fn compile(device: XlaDevice, graph: &Graph, donatable: &[bool]) -> Result<Self> {
        Self::with(device, graph, donatable, None, &compile_options(device.client, graph))
    }

    /// Compiles for devices like `device`. A partitioned program is for `group` to start.
    pub fn with(
        device: XlaDevice,
        graph: &Graph,
        donatable: &[bool],
        partitioning: Option<&Partitioning>,
        options: &[u8],
    ) -> Result<Self> {
        let _work = InFlight::begin()?;
        let (client, mut host_calls) = (device.client, HostCalls::default());
        let mut target = Target { partitioning, ..Target::new(client, graph, &mut host_calls) };
        let handle = with_stack_of(COMPILER_STACK_BYTES, || {
            let text = stablehlo::write(graph, donatable, &mut target)?;
            compiler::compile(&device, &text, options)
        })?;
        let outputs = graph.outputs().len();
        Ok(Self {
            device,
            handle,
            donatable: donatable.into(),
            outputs,
            host_calls,
            has_run: false.into(),
        })
    }

    pub fn begin_run(&self) -> Result<InFlight> {
        Ok(InFlight::begin()?.first_run(!self.has_run.swap(true, Ordering::Relaxed)))
    }

    /// Starts the program, and returns its results and the event of its end.
    fn launch(&self, arguments: &Buffers) -> Result<(Buffers, Event)> {
        let mut inputs = SmallVec::<[Handle; 8]>::new();
        let mut kept = SmallVec::<[i64; 8]>::new();
        for (index, argument) in arguments.iter().enumerate() {
            let (buffer, may_overwrite) = XlaBuffer::on(&self.device, argument)?;
            inputs.push(buffer.handle.0);
            if !may_overwrite && self.donatable.get(index) == Some(&true) {
                kept.push(index as i64);
            }
        }
        let mut options = sys::ExecuteOptions {
            non_donatable_input_indices: kept.as_ptr(),
            num_non_donatable_input_indices: kept.len(),
            ..Default::default()
        };
        let mut outputs: SmallVec<[Handle; 8]> = smallvec![ptr::null_mut(); self.outputs];
        let (input_list, output_list) = (inputs.as_ptr(), outputs.as_mut_ptr());
        let mut end = ptr::null_mut();
        let plugin = self.device.client.plugin;
        // SAFETY: each list has one entry for the one device, and outlives the call. A buffer that
        // is donated has no other handle. On success the outputs and the event are new objects.
        unsafe {
            plugin.call(sys::LoadedExecutableExecute {
                executable: self.handle.0,
                options: &raw mut options,
                argument_lists: &raw const input_list,
                num_devices: 1,
                num_args: inputs.len(),
                output_lists: &raw const output_list,
                device_complete_events: &raw mut end,
                execute_device: self.device.handle.0,
                ..Default::default()
            })?;
            let own =
                |&output| Buffer::Device(Arc::new(XlaBuffer::new(&self.device, output, false)));
            Ok((outputs.iter().map(own).collect(), Event::new(plugin, end)))
        }
    }
}

impl Executable for XlaExecutable {
    fn run(&self, arguments: Buffers) -> Result<Buffers> {
        let work = self.begin_run()?;
        if self.host_calls.is_empty() {
            let (results, end) = self.launch(&arguments)?;
            end.hold(work)?;
            return Ok(results);
        }
        // Waiting puts the effects before whatever the caller does next, and keeps the kernels alive.
        self.host_calls.supervise(|| {
            let (results, end) = self.launch(&arguments)?;
            end.wait().map(|()| results)
        })
    }

    fn memory(&self) -> Result<MemoryUse> {
        super::memory::of_program(self.device.client, self.handle)
    }
}

impl Drop for XlaExecutable {
    fn drop(&mut self) {
        let arguments =
            sys::LoadedExecutableDestroy { executable: self.handle.0, ..Default::default() };
        // SAFETY: this is the handle's last use. The plugin keeps the code for runs in flight.
        unsafe { self.device.client.plugin.call(arguments) }.ok();
    }
}
