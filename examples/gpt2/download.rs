//! Fetches the model's files from Hugging Face, once.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use indicatif::{ProgressBar, ProgressStyle};
use ureq::tls::{RootCerts, TlsConfig};

use crate::Result;

const REPOSITORY: &str = "openai-community/gpt2";

/// The folder that has each of `files`.
pub fn fetch(files: &[&str]) -> Result<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/gpt2");
    fs::create_dir_all(&folder)?;
    let hub = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    for name in files.iter().filter(|name| !folder.join(name).exists()) {
        let url = format!("{hub}/{REPOSITORY}/resolve/main/{name}");
        download(&url, &folder, name).map_err(|cause| format!("cannot download {url}: {cause}"))?;
    }
    Ok(folder)
}

fn download(url: &str, folder: &Path, name: &str) -> Result<()> {
    // An interrupted download must not pass for the file. The next run writes over it, and one that
    // runs at the same time waits here.
    let (path, partial_path) = (folder.join(name), folder.join(format!("{name}.partial")));
    let mut partial =
        fs::File::options().create(true).write(true).truncate(false).open(&partial_path)?;
    partial.lock()?;
    if path.exists() {
        return Ok(());
    }
    partial.set_len(0)?;

    #[expect(
        deprecated,
        reason = "it builds quickly, and a public file needs no post-quantum secrecy"
    )]
    let cryptography = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(cryptography.into())
        .root_certs(RootCerts::PlatformVerifier);
    let body = ureq::get(url).config().tls_config(tls.build()).build().call()?.into_body();
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left")?;
    let bar = body.content_length().map_or_else(ProgressBar::no_length, ProgressBar::new);
    let bar = bar.with_style(style).with_message(name.to_owned());
    io::copy(&mut bar.wrap_read(body.into_reader()), &mut partial)?;
    fs::rename(partial_path, path)?;
    bar.finish();
    Ok(())
}
