//! Finds the plugin of a platform for which the user has named none.
//!
//! Loading a library runs its code, so only absolute paths are searched: nothing here depends on
//! the working directory.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The folder beside the executable. It holds the libraries, or their wheels unpacked.
const BESIDE_EXECUTABLE: &str = "pjrt-plugins";

/// Where each platform's wheel puts its library, under `site-packages`.
const WHEELS: [(&str, &str); 4] = [
    ("tpu", "libtpu/libtpu.so"),
    ("cuda", "jax_plugins/xla_cuda*/xla_cuda_plugin.so"),
    ("rocm", "jax_plugins/xla_rocm*/xla_rocm_plugin.so"),
    ("xla-cpu", "xla_plugins/xla_cpu_pjrt/xla_cpu_pjrt.so"),
];

pub(super) fn find(platform: &str) -> Option<PathBuf> {
    static SITE_PACKAGES: LazyLock<Vec<PathBuf>> = LazyLock::new(site_packages);
    let &(_, in_wheel) = WHEELS.iter().find(|(name, _)| *name == platform)?;
    let (_, library) = in_wheel.rsplit_once('/')?;
    let beside = env::current_exe().ok().map(|path| path.with_file_name(BESIDE_EXECUTABLE));
    let shipped =
        beside.iter().flat_map(|folder| [library, in_wheel].map(|path| matching(folder, path)));
    let installed = SITE_PACKAGES.iter().map(|folder| matching(folder, in_wheel));
    shipped.chain(installed).flatten().next()
}

/// Where `pip install` puts packages: in the activated environment, or else in that of the
/// `python3` on the path. Asking Python would add its start-up time to every application's.
fn site_packages() -> Vec<PathBuf> {
    let absolute =
        |variable| env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let prefixes = match absolute("VIRTUAL_ENV").or_else(|| absolute("CONDA_PREFIX")) {
        Some(prefix) => vec![prefix],
        None => match python_prefix() {
            Some(prefix) if prefix.join("pyvenv.cfg").exists() => vec![prefix],
            // Beside a system's Python, pip installs for the user or, on Debian, under `local`.
            Some(prefix) => {
                let user = absolute("HOME").map(|home| home.join(".local"));
                user.into_iter().chain([prefix.join("local"), prefix]).collect()
            }
            None => Vec::new(),
        },
    };
    // Debian has the second, and Fedora puts wheels with libraries in the third.
    let layouts = [
        "lib/python3*/site-packages",
        "lib/python3*/dist-packages",
        "lib64/python3*/site-packages",
    ];
    prefixes
        .iter()
        .flat_map(|prefix| layouts.map(|layout| matching(prefix, layout)))
        .flatten()
        .collect()
}

fn python_prefix() -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let bin =
        env::split_paths(&path).find(|bin| bin.is_absolute() && bin.join("python3").is_file())?;
    Some(bin.parent()?.into())
}

/// The existing paths under `root` that fit `pattern`, a part of which may end in `*`.
/// Higher versions come first.
fn matching(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let children = |folder: &Path, part: &str| {
        let Some(prefix) = part.strip_suffix('*') else { return vec![folder.join(part)] };
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let mut names: Vec<_> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.retain(|name| name.starts_with(prefix));
        names.sort_by(|a, b| (b.len(), b).cmp(&(a.len(), a)));
        names.iter().map(|name| folder.join(name)).collect()
    };
    let mut paths = vec![root.to_owned()];
    for part in pattern.split('/') {
        paths = paths.iter().flat_map(|folder| children(folder, part)).collect();
    }
    paths.retain(|path| path.exists());
    paths
}
