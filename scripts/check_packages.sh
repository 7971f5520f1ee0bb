#!/usr/bin/env bash
# Packages the three crates, and builds the digits example from the packages alone, as an
# application outside the checkout: cold, optimised and stripped. Prints the build's time and the
# binary's size, and runs it in an empty environment. Arguments go to `cargo package`.
set -euo pipefail
cd "$(dirname "$0")/.."

most_bytes=15000000
least_accuracy=0.96

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
mkdir "$folder/examples"
cp -R examples/digits "$folder/examples"
# The lock file keeps the dependencies at the versions that are tested.
cp Cargo.lock "$folder"

# In a target folder that it has used before, cargo verifies against the old packages of this version.
cargo package --workspace --exclude jax-workspace --target-dir "$folder/packaging" "$@"
version=$(cargo pkgid jax-runtime | sed 's/.*[#@]//')
cat >"$folder/Cargo.toml" <<END
[package]
name = "digits"
edition = "2024"
autoexamples = false

[[bin]]
name = "digits"
path = "examples/digits/main.rs"

[dependencies]
jax-runtime = "$version"
$(grep '^indicatif = ' Cargo.toml)

[profile.release]
strip = true

[patch.crates-io]
END
for crate in jax-kernels jax-macros jax-runtime; do
    tar -xzf "$folder/packaging/package/$crate-$version.crate" -C "$folder"
    echo "$crate = { path = \"$crate-$version\" }" >>"$folder/Cargo.toml"
done

cd "$folder"
cargo fetch
SECONDS=0
RUSTC_WRAPPER= cargo build --release --offline --target-dir target
echo "cold release build: $SECONDS s"
bytes=$(($(wc -c <target/release/digits)))
echo "stripped binary: $bytes bytes"

env -i target/release/digits | tee output
if ! awk -v least=$least_accuracy '/^test accuracy/ { good = $3 >= least } END { exit !good }' output; then
    echo "the accuracy is below $least_accuracy" >&2
    exit 1
fi
# Panic messages name the source files of the crates that are linked.
if grep -aoE -m1 '(rustfft|faer)-[0-9.]+' target/release/digits; then
    echo "the binary links a library that it does not call" >&2
    exit 1
fi
if ((bytes > most_bytes)); then
    echo "the binary is larger than $most_bytes bytes" >&2
    exit 1
fi
