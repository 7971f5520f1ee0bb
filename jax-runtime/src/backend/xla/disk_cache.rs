//! Keeps compiled programs on disk, for later processes.
//!
//! An entry is machine code that will be run, so it is read only if this user alone could have
//! written it. Its name is a hash of all that the code depends on. It holds a hash of that key and
//! the executable, and then the executable.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fmt};

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::client::XlaDevice;
use crate::config;
use crate::error::{Result, error};

type Hash = [u8; 32];

pub(super) struct Entry {
    folder: PathBuf,
    key: Hash,
}

impl Entry {
    /// `None` if there is no cache.
    pub fn of(device: &XlaDevice, text: &str, options: &[u8]) -> Option<Self> {
        let folder = config::compilation_cache_dir()?;
        let flags = env::var_os("XLA_FLAGS").unwrap_or_default();
        let key = hash(&[
            text.as_bytes(),
            options,
            flags.as_encoded_bytes(),
            device.client.build.as_bytes(),
            device.kind.as_bytes(),
            if device.client.is_cpu { PROCESSOR.as_bytes() } else { &[] },
            &privacy::user().to_le_bytes(),
        ]);
        Some(Self { folder, key })
    }

    fn path(&self) -> PathBuf {
        self.folder.join(hex::encode(self.key)).with_extension("pjrt")
    }

    /// The executable, or `None` if none has been stored.
    pub fn read(&self) -> Result<Option<Vec<u8>>> {
        let mut bytes = match read_private(&self.path()) {
            Ok(bytes) => bytes,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(cause) => return Err(error!(Io, "{cause}")),
        };
        let executable = bytes.split_off(size_of::<Hash>().min(bytes.len()));
        if bytes != hash(&[&self.key, &executable]) {
            return Err(error!(Io, "it is damaged"));
        }
        Ok(Some(executable))
    }

    /// Other processes see the whole entry or none of it.
    pub fn write(&self, executable: &[u8]) -> Result<()> {
        let write = || -> io::Result<()> {
            privacy::restrict(DirBuilder::new().recursive(true)).create(&self.folder)?;
            let mut file = NamedTempFile::new_in(&self.folder)?;
            file.write_all(&hash(&[&self.key, executable]))?;
            file.write_all(executable)?;
            file.persist(self.path())?;
            Ok(())
        };
        write().map_err(|cause| error!(Io, "{cause}"))
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the cached program {}", self.path().display())
    }
}

fn hash(parts: &[&[u8]]) -> Hash {
    let add = |hasher: Sha256, part: &&[u8]| {
        hasher.chain_update(part.len().to_le_bytes()).chain_update(part)
    };
    parts.iter().fold(Sha256::new(), add).finalize().into()
}

fn read_private(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    if !privacy::is_private(&file.metadata()?) {
        return Err(io::Error::other("another user could have written it"));
    }
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The model and instruction sets that XLA's CPU compiler targets. Its plugin exists only for Linux.
static PROCESSOR: LazyLock<String> = LazyLock::new(|| {
    let all = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let first = all.lines().take_while(|line| !line.is_empty());
    let fields = ["model", "flags", "Features", "CPU part"];
    first.filter(|line| fields.iter().any(|field| line.starts_with(field))).collect()
});

#[cfg(unix)]
mod privacy {
    use std::fs::{DirBuilder, Metadata};
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};

    pub fn user() -> u32 {
        rustix::process::geteuid().as_raw()
    }

    pub fn restrict(folder: &mut DirBuilder) -> &mut DirBuilder {
        folder.mode(0o700)
    }

    pub fn is_private(file: &Metadata) -> bool {
        file.uid() == user() && file.mode() & 0o022 == 0
    }
}

/// Elsewhere a file inherits its folder's permissions.
#[cfg(not(unix))]
mod privacy {
    use std::fs::{DirBuilder, Metadata};

    pub fn user() -> u32 {
        0
    }

    pub fn restrict(folder: &mut DirBuilder) -> &mut DirBuilder {
        folder
    }

    pub fn is_private(_: &Metadata) -> bool {
        true
    }
}
