//! Measures a workload as JAX lowers it, from the files that `benches/jax/compare_loaded.py` writes.

use std::error::Error;
use std::path::Path;

use jax::Module;

use crate::measure::{Measurement, measure};

pub fn workload(folder: &Path, name: &str) -> Result<Measurement, Box<dyn Error>> {
    let text = std::fs::read_to_string(folder.join(format!("{name}.mlir")))?;
    let start = std::time::Instant::now();
    let module = Module::from_stablehlo(&text)?;
    let reading = start.elapsed();

    let input = |index| jax::io::load_npy(folder.join(format!("{name}.input{index}.npy")));
    let inputs = (0..module.input_types().len()).map(input).collect::<Result<Vec<_>, _>>()?;
    let mut measurement =
        measure(inputs, |x| module.call(x).expect("the inputs are the module's"))?;
    measurement.first_call += reading;
    Ok(measurement)
}
