//! Several devices of one client as one back end, whose buffers are [`Shards`].
//!
//! A graph is compiled when it is run, once for each way in which its arguments are laid out. The
//! devices wait for each other in collectives, and XLA aborts if one never arrives. So all of them
//! start programs in one order, and nothing may make a program fail on only some.

use std::any::Any;
use std::ptr;
use std::sync::{Arc, Mutex, mpsc};

use super::buffer::XlaBuffer;
use super::client::XlaDevice;
use super::deferred::{Failure, with_failures_deferred};
use super::executable::XlaExecutable;
use super::options::partitioned_options;
use super::plugin::Event;
use super::sys::{self, Handle};
use super::{chosen_layouts, compiler, lock};
use crate::ArrayType;
use crate::backend::stablehlo::Partitioning;
use crate::backend::{Backend, Buffer, Buffers, Executable, HostBuffer, MemoryUse, Shards};
use crate::config::{self, LOG_COMPILES};
use crate::error::{Result, error};
use crate::ir::{Graph, Layout, Mesh, Op};
use crate::shape::joined;

/// The most layouts of its arguments that one graph stays compiled for.
const CAPACITY: usize = 32;

/// Held while a program is started on its devices. The channel closes when the last program on
/// CPUs has ended: the next must not start before, since the CPU plugin queues a start on the very
/// threads that a running collective needs.
static LAUNCHING: Mutex<Option<mpsc::Receiver<()>>> = Mutex::new(None);

#[derive(Clone)]
struct Group {
    devices: Vec<XlaDevice>,
    /// The mesh of an array that is copied to every device only because a program needs it.
    flat: &'static Mesh,
}

/// The back end for `members`, which are distinct devices of one platform, in the order of `flat`.
pub(crate) fn join(members: &[&dyn Backend], flat: &'static Mesh) -> Result<Box<dyn Backend>> {
    let own = |&member: &&dyn Backend| (member as &dyn Any).downcast_ref::<XlaDevice>().copied();
    let devices = members.iter().map(own).collect::<Option<_>>();
    let devices = devices.ok_or_else(|| error!(Device, "only XLA's devices can work together"))?;
    Ok(Box::new(Group { devices, flat }))
}

impl Backend for Group {
    fn description(&self) -> String {
        format!("{} of {}", self.devices.len(), self.devices[0].kind)
    }

    fn compile(&self, graph: &Graph, donatable: &[bool]) -> Result<Box<dyn Executable>> {
        let failure = Arc::default();
        Ok(Box::new(Versions {
            group: self.clone(),
            graph: with_failures_deferred(graph, &failure)?,
            named_meshes: graph.meshes(),
            donatable: donatable.into(),
            failure,
            compiled: Mutex::default(),
        }))
    }

    fn upload(&self, ty: &ArrayType, data: Arc<HostBuffer>) -> Result<Buffer> {
        let devices = self.devices.iter().map(|device| device as _);
        Shards::upload(Layout::replicated(self.flat, ty.ndim()), devices, ty, &data)
    }
}

/// A graph, and what it has been compiled to.
struct Versions {
    group: Group,
    graph: Arc<Graph>,
    named_meshes: Vec<&'static Mesh>,
    donatable: Box<[bool]>,
    /// That of the run that holds [`LAUNCHING`].
    failure: Failure,
    /// The newest first.
    compiled: Mutex<Vec<Arc<Version>>>,
}

struct Version {
    executable: XlaExecutable,
    /// The mesh that replicated arrays are taken to be on.
    mesh: &'static Mesh,
    inputs: Vec<Layout>,
    outputs: Vec<Layout>,
}

impl Executable for Versions {
    fn run(&self, arguments: Buffers) -> Result<Buffers> {
        let shards: Option<Vec<_>> = arguments.iter().map(Shards::of).collect();
        let shards = shards.ok_or_else(|| error!(Device, "an argument is not on the mesh"))?;
        let version =
            self.version_for(&Vec::from_iter(shards.iter().map(|shards| &shards.layout)))?;
        let (work, host_calls) = (version.executable.begin_run()?, &version.executable.host_calls);
        let (mut previous, (running, ended)) = (lock(&LAUNCHING), mpsc::channel());
        if self.group.devices[0].client.is_cpu {
            previous.replace(ended).into_iter().flatten().for_each(drop);
        }
        if host_calls.is_empty() {
            let ((results, ends), work) =
                (self.launch(&version, &arguments, &shards)?, Arc::new((work, running)));
            ends.into_iter().try_for_each(|end| end.hold(work.clone()))?;
            return Ok(results);
        }
        host_calls.supervise(|| {
            let (results, ends) = self.launch(&version, &arguments, &shards)?;
            let outcome = ends.into_iter().map(Event::wait).fold(Ok(()), Result::and);
            lock(&self.failure).take().map_or(outcome, Err).map(|()| results)
        })
    }

    fn prepare(&self, layouts: &[Option<&Layout>]) -> Result<()> {
        let layout = |(input, ty): (usize, ArrayType)| match layouts.get(input) {
            Some(&Some(layout)) if layout.mesh.group == self.group.flat.group => layout.clone(),
            _ => Layout::replicated(self.group.flat, ty.ndim()),
        };
        let layouts = Vec::from_iter(self.graph.input_types().into_iter().enumerate().map(layout));
        self.version_for(&Vec::from_iter(&layouts)).map(drop)
    }

    fn memory(&self) -> Result<MemoryUse> {
        let newest = lock(&self.compiled).first().cloned();
        newest.expect("the program has been prepared").executable.memory()
    }
}

impl Versions {
    fn version_for(&self, arguments: &[&Layout]) -> Result<Arc<Version>> {
        let layouts = || arguments.iter().copied();
        let is_same = |(a, b): (&Layout, &Layout)| a == b || a.is_replicated() && b.is_replicated();
        let mesh = self.meshes_for(arguments).next();
        let fits = |version: &&Arc<Version>| {
            mesh == Some(version.mesh) && version.inputs.iter().zip(layouts()).all(is_same)
        };
        if let Some(version) = lock(&self.compiled).iter().find(fits) {
            return Ok(version.clone());
        }
        let version = Arc::new(self.compile(arguments)?);
        let mut compiled = lock(&self.compiled);
        if LOG_COMPILES.get() && !compiled.is_empty() {
            let specs = joined(layouts(), ", ");
            config::warn(format_args!("compiled again, for arguments sharded as {specs}"));
        }
        compiled.truncate(CAPACITY - 1);
        compiled.insert(0, version.clone());
        Ok(version)
    }

    /// The meshes that the results may be on, the most fitting first.
    fn meshes_for(&self, arguments: &[&Layout]) -> impl Iterator<Item = &'static Mesh> {
        let of = |whole: bool| {
            arguments.iter().filter(move |x| x.is_replicated() == whole).map(|x| x.mesh)
        };
        let (named, flat) = (self.named_meshes.iter().copied(), self.group.flat);
        of(false).chain(named).chain(of(true).filter(move |&mesh| mesh != flat)).chain([flat])
    }

    fn compile(&self, arguments: &[&Layout]) -> Result<Version> {
        let (devices, graph) = (&self.group.devices, &self.graph);
        let meshes = Vec::from_iter(self.meshes_for(arguments));
        let mesh = meshes[0];
        // The partitioner carries a layout only between arrays on one mesh.
        let on_mesh = |&layout: &&Layout| match layout.is_replicated() && layout.mesh != mesh {
            true => Layout::replicated(mesh, layout.cuts.len()),
            false => layout.clone(),
        };
        let inputs = Vec::from_iter(arguments.iter().map(on_mesh));

        let results = graph.output_types();
        let compile = |outputs: Vec<Option<Layout>>| {
            let options = partitioned_options(devices, outputs.contains(&None));
            let partitioning = Partitioning { mesh, inputs: inputs.clone(), outputs };
            XlaExecutable::with(devices[0], graph, &self.donatable, Some(&partitioning), &options)
        };
        let mut executable = compile(vec![None; results.len()])?;
        let module = compiler::optimized_module(devices[0].client, executable.handle);
        let liked =
            |result| stated_layout(graph, result).into_iter().chain(inputs.clone()).collect();
        let read = |module: Vec<u8>| chosen_layouts::of_results(&module, &results, liked, &meshes);
        let chosen = module.ok().and_then(read).unwrap_or_else(|| vec![None; results.len()]);
        // Where no partition spec says what the partitioner chose, the choice is made for it.
        let decided = |(result, ty): (usize, &ArrayType)| {
            let layout = chosen[result].clone().or_else(|| stated_layout(graph, result));
            layout.unwrap_or_else(|| Layout::replicated(mesh, ty.ndim()))
        };
        let outputs = Vec::from_iter(results.iter().enumerate().map(decided));
        if chosen.contains(&None) {
            executable = compile(outputs.iter().cloned().map(Some).collect())?;
        }
        Ok(Version { executable, mesh, inputs, outputs })
    }

    /// Starts the program, and returns its results and the event of its end on each device.
    fn launch(
        &self,
        version: &Version,
        arguments: &Buffers,
        shards: &[&Shards],
    ) -> Result<(Buffers, Vec<Event>)> {
        let devices = &self.group.devices;
        let (mut inputs, mut kept) = (vec![Vec::new(); devices.len()], Vec::new());
        for (index, (argument, shards)) in arguments.iter().zip(shards).enumerate() {
            let mut is_shared =
                matches!(argument, Buffer::Device(all) if Arc::strong_count(all) > 1);
            for ((list, device), block) in inputs.iter_mut().zip(devices).zip(&shards.blocks) {
                let (block, may_overwrite) = XlaBuffer::on(device, block)?;
                list.push(block.handle.0);
                is_shared |= !may_overwrite;
            }
            kept.extend(
                (is_shared && self.donatable.get(index) == Some(&true)).then_some(index as i64),
            );
        }
        let mut options = sys::ExecuteOptions {
            non_donatable_input_indices: kept.as_ptr(),
            num_non_donatable_input_indices: kept.len(),
            ..Default::default()
        };
        let nulls = |count| -> Vec<Handle> { vec![ptr::null_mut(); count] };
        let (mut outputs, mut ends) =
            (vec![nulls(version.outputs.len()); devices.len()], nulls(devices.len()));
        let input_lists = Vec::from_iter(inputs.iter().map(|list| list.as_ptr()));
        let output_lists = Vec::from_iter(outputs.iter_mut().map(|list| list.as_mut_ptr()));
        let plugin = devices[0].client.plugin;
        // SAFETY: there is a list for each device in the order that the program was compiled for,
        // of blocks with its layouts, and all outlive the call. A block that is donated has no
        // other handle. On success the outputs and the events are new objects.
        unsafe {
            plugin.call(sys::LoadedExecutableExecute {
                executable: version.executable.handle.0,
                options: &raw mut options,
                argument_lists: input_lists.as_ptr(),
                num_devices: devices.len(),
                num_args: arguments.len(),
                output_lists: output_lists.as_ptr(),
                device_complete_events: ends.as_mut_ptr(),
                ..Default::default()
            })?;
            let result = |(index, layout): (usize, &Layout)| {
                let block = |(device, list): (_, &Vec<_>)| {
                    Buffer::Device(Arc::new(XlaBuffer::new(device, list[index], false)))
                };
                let blocks = devices.iter().zip(&outputs).map(block).collect();
                Buffer::from(Shards { layout: layout.clone(), blocks })
            };
            let ends = ends.into_iter().map(|end| Event::new(plugin, end)).collect();
            Ok((version.outputs.iter().enumerate().map(result).collect(), ends))
        }
    }
}

/// The layout that the graph itself gives one of its results.
fn stated_layout(graph: &Graph, result: usize) -> Option<Layout> {
    let value = graph.outputs()[result];
    let mut naming_a_mesh =
        graph.equations().iter().filter(|equation| equation.op.mesh().is_some());
    naming_a_mesh.find_map(|equation| {
        let position = equation.outputs.iter().position(|&output| output == value)?;
        match &equation.op {
            Op::Constrain(layout) => Some(layout.clone()),
            Op::ShardMap(map) => Some(map.outputs[position].clone()),
            _ => None,
        }
    })
}
