//! Installs the `xla-cpu` plugin under `target/`, and prints the value of
//! `PJRT_NAMES_AND_LIBRARY_PATHS` that names it.

fn main() {
    println!("xla-cpu:{}", jax_workspace::xla_plugin().display());
}
