"""Checks that the compiler rejects each annotated example once a weight of it is transposed.

    python3 scripts/transposed_weights.py

Each weight is transposed where it is declared, and then where it is used.
"""

import os
import subprocess
import sys
from pathlib import Path

from random_programs import ROOT, libraries, rustc

# The lengths in the annotation of a weight, and the text that ends in its use.
WEIGHTS = {
    "digits/model.rs": [
        ("PIXELS, HIDDEN", "matmul(self.hidden_weights"),
        ("HIDDEN, CLASSES", "matmul(self.output_weights"),
    ],
    "control_loop.rs": [("3, 4", "gain.matmul(sensors")],
    "gpt2/model.rs": [
        ("width, 3 * width", "matmul(self.query_key_value"),
        ("width, 4 * width", "matmul(self.expand"),
        ("4 * width, width", "matmul(self.contract"),
    ],
}


def errors(source: str, built: dict[str, Path]) -> str:
    """What `cargo check` would say of a library with this source."""
    folder = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve() / "tmp"
    folder.mkdir(exist_ok=True)
    path = folder / "transposed.rs"
    path.write_text(source)
    command = [*rustc(path, built), "--crate-type=lib", "--emit=metadata"]
    command += ["-Awarnings", "--error-format=short", f"--out-dir={folder}"]
    return subprocess.run(command, check=False, capture_output=True, text=True).stderr


def main() -> None:
    built = libraries()
    for name, weights in WEIGHTS.items():
        source = (ROOT / "examples" / name).read_text()
        if unexpected := errors(source, built):
            sys.exit(unexpected)
        for lengths, use in weights:
            swapped = ", ".join(reversed(lengths.split(", ")))
            for old, new in [(f"; {lengths}]", f"; {swapped}]"), (use, f"{use}.t()")]:
                found = errors(source.replace(old, new, 1), built)
                if "E0080" not in found:
                    sys.exit(f"{name} has no shape error with `{new}`\n{found}")
                print(name, found.splitlines()[0].partition("panicked: ")[2])


if __name__ == "__main__":
    main()
