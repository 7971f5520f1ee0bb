"""Checks that the compiler rejects each annotated example once a weight of it is transposed.

    python3 scripts/transposed_weights.py

A weight is a field, or a variable of a fixed size, whose annotation has two different lengths. Each
is transposed where it is declared, and then at each use in annotated code.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from generated_crates import ROOT, libraries, rustc, target_folder

EXAMPLES = ["digits/model.rs", "control_loop.rs", "gpt2/model.rs"]
WEIGHT = re.compile(
    r"^ +(let )?(\w+): Array!\[\w+; ([^,\]]+), ([^,\]]+)\]", re.MULTILINE
)
ANNOTATED_ITEM = re.compile(r"^#\[(?:jit|traced)\].*?^}", re.MULTILINE | re.DOTALL)
# The medium model is as wide as its context is long, so its transpose is a valid program.
MAY_BE_SQUARE = {"position_embedding"}


def transposed(source: str) -> Iterator[tuple[str, str]]:
    """What is transposed, and the source with that one change."""
    for weight in WEIGHT.finditer(source):
        is_variable, name, rows, columns = weight.groups()
        is_weight = not is_variable or rows.isdigit()
        if not is_weight or rows == columns or name in MAY_BE_SQUARE:
            continue
        swapped = (
            f"{source[: weight.start(3)]}{columns}, {rows}{source[weight.end(4) :]}"
        )
        yield f"`{name}` as declared", swapped
        use = re.compile(rf"\b{name}\b" if is_variable else rf"self\.{name}\b")
        for item in ANNOTATED_ITEM.finditer(source):
            for found in use.finditer(
                source, max(item.start(), weight.end()), item.end()
            ):
                line = source.count("\n", 0, found.end()) + 1
                yield (
                    f"`{name}` on line {line}",
                    f"{source[: found.end()]}.t(){source[found.end() :]}",
                )


def errors(source: str, built: dict[str, Path]) -> str:
    """What `cargo check` would say of a library with this source."""
    folder = target_folder("tmp")
    path = folder / "transposed.rs"
    path.write_text(source)
    command = [*rustc(path, built), "--crate-type=lib", "--emit=metadata"]
    command += ["-Awarnings", "--error-format=short", f"--out-dir={folder}"]
    return subprocess.run(command, check=False, capture_output=True, text=True).stderr


def main() -> None:
    built = libraries()
    for name in EXAMPLES:
        source = (ROOT / "examples" / name).read_text()
        if unexpected := errors(source, built):
            sys.exit(unexpected)
        for change, changed in transposed(source):
            found = errors(changed, built)
            if "E0080" not in found:
                sys.exit(f"{name} has no shape error with {change} transposed\n{found}")
            print(
                f"{name}, {change}:", found.splitlines()[0].partition("panicked: ")[2]
            )


if __name__ == "__main__":
    main()
