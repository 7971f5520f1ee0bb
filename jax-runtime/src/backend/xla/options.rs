//! The options given to a plugin. One of the wrong type aborts the process, so all are made here.

use std::env;
use std::ffi::c_int;

use super::client::{Client, XlaDevice};
use super::protobuf::{nested, number};
use super::sys;
use crate::error::{Result, error};
use crate::ir::Graph;

/// The devices that the CPU plugin has when it is given no count.
const DEFAULT_CPU_DEVICES: usize = 4;
/// Each device has a thread.
const MAX_CPU_DEVICES: usize = 256;
/// The PJRT version of the one CPU plugin that is known to have two code generators. XLA is removing
/// the older one, and refuses an option that it does not have.
const WITH_TWO_GENERATORS: c_int = 81;
/// The most elements for which the older generator's code is as fast as the newer one's.
const SMALL_ARRAY: usize = 128;
const NEWER_GENERATOR: &str = "xla_cpu_use_fusion_emitters";

pub(super) struct ClientOptions {
    pub values: Vec<sys::NamedValue>,
    /// How many of the client's devices to use.
    pub device_limit: usize,
}

impl ClientOptions {
    pub fn for_platform(platform: &str) -> Result<Self> {
        let mut options = Self { values: Vec::new(), device_limit: usize::MAX };
        match platform {
            "xla-cpu" => {
                options.device_limit = cpu_device_count()?;
                // The plugin may have only one thread for each device, and a program on all of them
                // can block all of those. A hidden device adds one for the work that it waits for.
                let count = options.device_limit + 1;
                // The plugin logs any count that it is given, so a small one only hides devices.
                if count > DEFAULT_CPU_DEVICES {
                    options.set("cpu_device_count", sys::NAMED_VALUE_INT64, count as i64);
                }
            }
            "cuda" | "rocm" => options.set("preallocate", sys::NAMED_VALUE_BOOL, 0),
            _ => {}
        }
        Ok(options)
    }

    fn set(&mut self, name: &'static str, r#type: c_int, int64_value: i64) {
        let (name, name_size) = (name.as_ptr(), name.len());
        let value = sys::NamedValue {
            name,
            name_size,
            r#type,
            int64_value,
            value_size: 1,
            ..Default::default()
        };
        self.values.push(value);
    }
}

fn variable(name: &str) -> String {
    env::var_os(name).unwrap_or_default().to_string_lossy().into_owned()
}

fn cpu_device_count() -> Result<usize> {
    const VARIABLE: &str = "JAX_NUM_CPU_DEVICES";
    const FLAG: &str = "--xla_force_host_platform_device_count";
    let [own, flags] = [VARIABLE, "XLA_FLAGS"].map(variable);
    let flag = flags.split_whitespace().rev().find_map(|x| x.strip_prefix(FLAG)?.strip_prefix('='));
    let (name, text) = match (own.trim(), flag) {
        ("", None) => return Ok(1),
        ("", Some(text)) => (FLAG, text),
        (text, _) => (VARIABLE, text),
    };
    let count = text.parse().ok().filter(|count| (1..=MAX_CPU_DEVICES).contains(count));
    count.ok_or_else(|| error!(Device, "{name} must be from 1 to {MAX_CPU_DEVICES}, got {text:?}"))
}

/// A serialised `xla.CompileOptionsProto` for a program that runs on any one device.
pub(super) fn compile_options(client: &Client, graph: &Graph) -> Vec<u8> {
    let (replicas, partitions) = (number(4, 1), number(5, 1));
    let (build_options, portable) = (nested(3, &[replicas, partitions].concat()), number(4, 1));
    let mut options = [build_options, portable, flags(client.is_cpu)].concat();
    if prefers_older_generator(client, graph) {
        options.extend(flag(NEWER_GENERATOR, &number(2, 0)));
    }
    options
}

/// It compiles in about half the time.
fn prefers_older_generator(client: &Client, graph: &Graph) -> bool {
    let is_left_open = || !variable("XLA_FLAGS").contains(NEWER_GENERATOR);
    client.is_cpu
        && client.plugin.minor_version() == WITH_TWO_GENERATORS
        && graph.largest_size() <= SMALL_ARRAY
        && is_left_open()
}

/// The same for a program with one partition on each of `devices`, made by Shardy. It lays out
/// the results as it likes if they are `open`.
pub(super) fn partitioned_options(devices: &[XlaDevice], open: bool) -> Vec<u8> {
    let (replicas, partitions) = (number(4, 1), number(5, devices.len()));
    let (spmd, shardy, open_results) = (number(6, 1), number(19, 1), number(12, open.into()));
    let ids = devices.iter().flat_map(|device| nested(3, &number(1, device.id))).collect();
    let assignment = nested(9, &[number(1, 1), number(2, devices.len()), ids].concat());
    let build_options = [replicas, partitions, spmd, assignment, open_results, shardy].concat();
    [nested(3, &build_options), flags(devices[0].client.is_cpu)].concat()
}

fn flags(is_cpu: bool) -> Vec<u8> {
    let mut options = Vec::new();
    if is_cpu {
        // The fast maximum and minimum drop NaN.
        options.extend(flag("xla_cpu_enable_fast_min_max", &number(2, 0)));
        // The default of 256 leaves half of an AVX-512 unit idle. Narrower processors ignore it.
        options.extend(flag("xla_cpu_prefer_vector_width", &number(3, 512)));
    }
    options
}

/// An entry of `env_option_overrides`, whose value is an `xla.OptionOverrideProto`.
fn flag(name: &str, value: &[u8]) -> Vec<u8> {
    nested(7, &[nested(1, name.as_bytes()), nested(2, value)].concat())
}
