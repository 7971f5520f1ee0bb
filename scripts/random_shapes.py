"""Checks that the compile-time check of shapes rejects only programs that fail when traced.

    python3 scripts/random_shapes.py [--seed N] [--count N]

Each random annotated function is compiled twice: as it is, to see whether the compiler rejects it,
and with a macro at its start, after which nothing is reported, to trace it. It is traced for
several lengths of its names, with each value of its host arguments and with both default widths,
and it fails if all of those do.

The writer guesses the shapes of what it writes, so that many programs are right, but no verdict
depends on a guess. The sources stay in `random-shapes/` under the target directory, and
`--seed N --count 1` repeats program N.
"""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random

from generated_crates import chosen_seeds, libraries, rustc, target_folder

NAMES = ["n", "m"]
LENGTHS = ["1", "2", "3", "3", "4", *NAMES]
MISTAKES = 0.06

PRELUDE = """\
#![allow(warnings)]
use jax::prelude::*;

macro_rules! unchecked { () => {} }

#[derive(Tree)]
struct Layer { w: Array![f32; 3, 4] }

#[traced]
fn row_sums(x: &Array![_; rows, _]) -> Array![_; rows] { x.sum(1) }

/// Whether any trace of a program succeeds.
fn runs(trace: fn(&Layer, usize, usize, bool, usize) -> Array) -> bool {
    let layer = Layer { w: jnp::ones([3, 4]) };
    let hosts = [(false, 0), (true, 0), (false, 1), (true, 1), (false, 2), (true, 2)];
    let mut lengths = [1, 2, 3, 4].into_iter().flat_map(|n| [1, 2, 3, 4].map(|m| (n, m)));
    lengths.any(|(n, m)| hosts.iter().any(|&(flag, count)| [false, true].iter().any(|&x64| {
        let traced = || make_jaxpr(|layer| trace(layer, n, m, flag, count))(&layer);
        jax::config::X64.with(x64, || jax::catch(traced).is_ok())
    })))
}

/// An argument whose value the trace does not know.
fn input(layer: &Layer, shape: &[usize], dtype: DType) -> Array {
    layer.w.sum(..).broadcast_to(shape).astype(dtype)
}
"""

Shape = list[str]


@dataclass(frozen=True)
class Term:
    code: str
    shape: Shape


def annotation(dtype: str, shape: Shape) -> str:
    return f"Array![{dtype}; {', '.join(shape)}]"


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.arguments: list[tuple[str, Shape]] = []
        self.variables: list[Term] = []

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def length(self) -> str:
        return self.random.choice(LENGTHS)

    def shape(self) -> Shape:
        return [self.length() for _ in range(self.random.choice([0, 1, 2, 2, 2, 3]))]

    def blurred(self, shape: Shape) -> Shape:
        """The same, or now and then with a mistake."""
        if not self.chance(MISTAKES):
            return shape
        mistakes = [shape[::-1], shape[1:], [*shape[:-1], self.length()], self.shape()]
        return self.random.choice(mistakes)

    def declared(self, shape: Shape) -> str:
        lengths = ["_" if self.chance(0.1) else x for x in self.blurred(shape)]
        if self.chance(0.1):
            lengths = ["..", *lengths[1:]]
        dtypes = self.random.choices(["f32", "_", "f64", "i32"], [20, 20, 1, 1])
        return annotation(dtypes[0], lengths)

    def leaf(self, shape: Shape) -> str:
        known = [term.code for term in self.variables if term.shape == shape]
        known += ["layer.w"] if shape == ["3", "4"] else []
        if known and self.chance(0.8):
            return f"{self.random.choice(known)}.clone()"
        if self.chance(0.15):
            lengths = f"[{', '.join(shape)}]" if shape else "()"
            return self.random.choice(
                [f"jnp::ones({lengths})", f"jnp::full({lengths}, 2)"]
            )
        dtypes = self.random.choices(["f32", "f16", "i32"], [30, 1, 1])
        self.arguments.append((dtypes[0], shape))
        return f"a{len(self.arguments) - 1}.clone()"

    def term(self, wanted: Shape, depth: int) -> str:
        """An expression that should have the shape `wanted`."""
        shape = self.blurred(wanted)
        if depth == 0:
            return self.leaf(shape)

        def of(shape: Shape) -> str:
            return self.term(shape, self.random.randrange(depth))

        k, axis = self.length(), self.random.randint(0, len(shape))
        before, after = shape[:axis], shape[axis:]
        longer, spread = [*before, k, *after], [*before, "1", *after]
        narrow = [x if self.chance(0.7) else "1" for x in after]
        forms: list[Callable[[], str]] = [
            lambda: f"({of(narrow)} {self.random.choice('+-*/')} {of(shape)})",
            lambda: f"lax::add({of(shape)}, {of(shape)})",
            lambda: f"jnp::where_({of(narrow)} > 0, {of(shape)}, 0.5)",
            lambda: f"nn::relu({of(shape)}).sqrt()",
            lambda: f"({of(shape)} as f32)",
            lambda: f"{of(longer)}.sum({axis})",
            lambda: f"{of(longer)}.mean({axis - len(longer)})",
            lambda: f"{of(spread)}.squeeze({axis})",
            lambda: f"{of([k, *shape])}[0]",
            lambda: f"{of([*shape, k])}[(Ellipsis, -1)]",
            lambda: f"{of(shape[::-1])}.t()",
            lambda: f"{of([*shape, k])}.dot({of([k])})",
            lambda: f"(if {of([])} > 0 {{ {of(shape)} }} else {{ {of(shape)} }})",
            lambda: f"(if flag {{ {of(shape)} }} else {{ {of(shape)} }})",
            lambda: f"(|x: Array| x)({of(shape)})",
        ]
        if shape:
            first, rest, lengths = shape[0], shape[1:], ", ".join(shape)
            forms += [
                lambda: f"{of(shape[::-1])}.reshape([{lengths}])",
                lambda: f"{of(shape)}.at[0].set({of(rest)})",
                lambda: f"{of([k, *rest])}[jnp::arange({first})]",
                lambda: f"(for x in {of(shape)} {{ x + {of(rest)} }})",
            ]
        if len(shape) == 1:
            forms.append(lambda: f"row_sums(&{of([*shape, k])})")
        if len(shape) > 1:
            left, right = [*shape[:-1], k], [*shape[axis:-2], k, shape[-1]]
            forms += 4 * [lambda: f"{of(left)}.matmul({of(right)})"]
        if after[:1] == ["1"]:
            forms.append(lambda: f"{of([*before, k, *after[1:]])}.max(Keep({axis}))")
        if after[:1] == ["2"]:
            part = before + after[1:]
            forms += 3 * [lambda: f"jnp::stack([{of(part)}, {of(part)}], {axis})"]
        if after[:1] == ["3"]:
            one, two, four = ([*before, x, *after[1:]] for x in "124")
            forms += 2 * [
                lambda: f"jnp::concatenate([{of(one)}, {of(two)}], {axis})",
                lambda: f"{of(four)}[({'.., ' * axis}1..,)]",
            ]
        return self.random.choice(forms)()

    def statement(self, result: Shape) -> str:
        target = self.random.choice(self.variables)
        name, shape = target.code, target.shape

        def assignment() -> str:
            grown = f"{name} = jnp::stack([{name}, {name}], 0);"
            return grown if self.chance(0.1) else f"{name} = {self.term(shape, 1)};"

        def condition() -> str:
            return "flag" if self.chance(0.5) else f"{self.term([], 1)} > 0"

        def body() -> str:
            leave = self.random.choice(["break", "continue"])
            early = f"if {condition()} {{ {assignment()} {leave}; }}"
            return f"{early if self.chance(0.3) else ''} {assignment()}"

        forms: list[Callable[[], str]] = [
            self.declaration,
            lambda: f"if {condition()} {{ {assignment()} }}",
            lambda: f"if {condition()} {{ return {self.term(result, 1)}; }}",
            lambda: f"for _ in 0..2 {{ {body()} }}",
            lambda: f"#[unroll] for _ in 0..count {{ {body()} }}",
            lambda: f"#[unroll] for _ in 0..2 {{ {body()} }}",
            lambda: f"while {name}.sum(..) > 0 {{ {body()} }}",
        ]
        return self.random.choice(forms)()

    def declaration(self) -> str:
        name, shape = f"v{len(self.variables)}", self.shape()
        if self.chance(0.15):
            code = f"let mut {name} = Array::from(0.0) * 1;"
            code += f" for _ in 0..2 {{ {name} += {self.term(shape, 0)}; }}"
        else:
            declared = f": {self.declared(shape)}" if self.chance(0.3) else ""
            code = f"let mut {name}{declared} = {self.term(shape, 2)};"
        self.variables.append(Term(name, shape))
        return code


def program(seed: int, start: str = "") -> tuple[str, str]:
    """A function on one line, and a closure that traces it."""
    writer = Writer(seed)
    writer.arguments.append(("f32", NAMES))
    result = writer.shape()
    body = [writer.declaration(), writer.statement(result), writer.term(result, 2)]
    arguments = list(enumerate(writer.arguments))
    typed = "".join(f", a{i}: &{annotation(*x)}" for i, x in arguments)
    passed = "".join(
        f", &input(layer, &[{', '.join(shape)}], DType::{dtype.upper()})"
        for _, (dtype, shape) in arguments
    )
    signature = f"fn program_{seed}(layer: &Layer, flag: bool, count: usize{typed})"
    return (
        f"{signature} -> {writer.declared(result)} {{ {start} {' '.join(body)} }}",
        f"|layer, n, m, flag, count| program_{seed}(layer, flag, count{passed})",
    )


def rejected(seeds: range, folder: Path, built: dict[str, Path]) -> dict[int, str]:
    """The compiler's message for each program that it rejects."""
    path = folder / "checked.rs"
    path.write_text(PRELUDE + "".join(f"#[jit] {program(x)[0]}\n" for x in seeds))
    command = [*rustc(path, built), "--crate-type=lib", "--emit=metadata"]
    command += ["--error-format=json", f"--out-dir={folder}"]
    output = subprocess.run(command, check=False, capture_output=True, text=True).stderr
    messages = {}
    for error in map(json.loads, output.splitlines()):
        if error["level"] == "error" and error["spans"]:
            span = next(span for span in error["spans"] if span["is_primary"])
            if (error["code"] or {}).get("code") != "E0080" or span["file_name"] != str(
                path
            ):
                sys.exit(error["rendered"])
            line = span["line_start"] - PRELUDE.count("\n") - 1
            messages[seeds[line]] = error["message"]
    return messages


def failing(seeds: range, folder: Path, built: dict[str, Path]) -> set[int]:
    """The programs of which every trace fails."""
    path, binary = folder / "traced.rs", folder / "traced.exe"
    functions = "".join(f"#[jit] {program(x, 'unchecked!();')[0]}\n" for x in seeds)
    calls = "".join(
        f'if !runs({program(x)[1]}) {{ println!("{x}"); }}\n' for x in seeds
    )
    path.write_text(f"{PRELUDE}{functions}fn main() {{\n{calls}}}\n")
    subprocess.run([*rustc(path, built), "-o", str(binary)], check=True)
    output = subprocess.run([binary], check=True, stdout=subprocess.PIPE).stdout
    binary.unlink()
    return set(map(int, output.split()))


def main() -> None:
    seeds = chosen_seeds(
        "Compares the compile-time check of random programs with their traces.",
        count=200,
    )
    built, folder = libraries(), target_folder("random-shapes")
    early, failed = rejected(seeds, folder, built), failing(seeds, folder, built)

    caught = len(early.keys() & failed)
    share = f" ({caught / len(failed):.0%})" if failed else ""
    print(f"{len(failed)} of {len(seeds)} programs fail when traced")
    print(f"{caught} of them{share} are rejected at compile time")
    if wrong := sorted(early.keys() - failed):
        for seed in wrong:
            print(f"program {seed} runs, but is rejected: {early[seed]}")
        sys.exit(f"the sources are in {folder}")


if __name__ == "__main__":
    main()
