"""What the scripts share that write Rust and compile it against this checkout."""

import argparse
import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def chosen_seeds(description: str, count: int) -> range:
    """The seeds that the command line asks for. `count` is the default number."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seed", type=int, default=0, help="that of the first program")
    parser.add_argument("--count", type=int, default=count, help="how many programs")
    arguments = parser.parse_args()
    if arguments.seed < 0 or arguments.count < 1:
        parser.error("the seed must be at least 0, and the count at least 1")
    return range(arguments.seed, arguments.seed + arguments.count)


def target_folder(name: str) -> Path:
    """Makes a folder in the target directory."""
    folder = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve() / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def libraries() -> dict[str, Path]:
    """Builds the libraries for the smallest test, so with the features that `cargo test` uses."""
    command = ["cargo", "build", "--workspace", "--test", "ui"]
    command.append("--message-format=json-render-diagnostics")
    output = subprocess.run(
        command, cwd=ROOT, check=True, stdout=subprocess.PIPE
    ).stdout
    return {
        message["target"]["name"]: Path(name)
        for message in map(json.loads, output.splitlines())
        for name in message.get("filenames", [])
        if name.endswith(".rlib")
    }


def rustc(path: Path, built: dict[str, Path]) -> list[str]:
    """The start of a command that compiles a crate against the libraries."""
    command = ["rustc", "--edition=2024", "-Cstrip=debuginfo", str(path)]
    command += [f"--extern={name}={built[name]}" for name in ("jax", "jax_workspace")]
    folders = {library.parent for library in built.values()}
    return command + [f"-Ldependency={folder}" for folder in folders]
