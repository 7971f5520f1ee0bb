"""Checks that random programs mean the same under `#[jit]` as in plain Rust.

    python3 scripts/random_programs.py [--seed N] [--count N]

Each program nests branches, loops, exits and shadowing. It is compiled on `i32` and on `Array`, and
compared by the harness of the language's tests. Every stored value is reduced modulo 97, every
divisor is a constant and every loop is bounded, so plain Rust neither panics nor hangs.

The sources stay in `random-programs/` under the target directory. Program N is the same in every
run that includes it, so `--seed N --count 1` repeats a failure.
"""

from __future__ import annotations

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from generated_crates import ROOT, chosen_seeds, libraries, rustc, target_folder

PROGRAMS_PER_CRATE = 50
CONSTRUCTS_PER_PROGRAM = 8

PRELUDE = """\
#![allow(warnings)]
#[macro_use]
mod harness;

use jax::prelude::*;

const BATCHES_ON_EVERY_BACKEND: bool = false;
const HOST: i32 = 2;

trait Rows {
    type Rows;
    fn rows(a: Self, b: Self) -> Self::Rows;
}

impl Rows for i32 {
    type Rows = std::array::IntoIter<i32, 3>;
    fn rows(a: i32, b: i32) -> Self::Rows { [a, b, a - b].into_iter() }
}

impl Rows for Array {
    type Rows = Array;
    fn rows(a: Array, b: Array) -> Array { jnp::stack([&a, &b, &(&a - &b)], 0) }
}

fn rows<T: Rows>(a: T, b: T) -> T::Rows { T::rows(a, b) }
"""

# The header of a `for`, and the pattern that it binds to the name `{0}`.
HEADERS = (
    ("0..3", "{0}"),
    ("(1..7).step_by(2).rev()", "{0}"),
    ("[1, 2]", "{0}"),
    ("[b, a]", "{0}"),
    ("a % 3..b % 5", "{0}"),
    ("(0..=b % 4).rev()", "{0}"),
    ("(a % 4..6).step_by(3)", "{0}"),
    ("(b % 3..2).enumerate()", "(_, {0})"),
    ("rows(a, b)", "{0}"),
    ("rows(b, a).enumerate().rev()", "(_, {0})"),
    ("rows(a, b).zip(2..4)", "({0}, _)"),
)


@dataclass(frozen=True)
class Target:
    """A loop or a labelled block that an exit can leave."""

    label: str
    is_loop: bool
    has_value: bool


@dataclass(frozen=True)
class Scope:
    """What code at some point can read, assign and leave."""

    readable: tuple[str, ...]
    assignable: tuple[str, ...]
    targets: tuple[Target, ...] = ()

    def declare(self, name: str, *, mutable: bool = False) -> Scope:
        others = tuple(other for other in self.assignable if other != name)
        return Scope((*self.readable, name), others + (name,) * mutable, self.targets)

    def enter(self, target: Target) -> Scope:
        return replace(self, targets=(*self.targets, target))


class Writer:
    """Writes one program. Its budget of branches and loops bounds the time to compile it."""

    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.budget = CONSTRUCTS_PER_PROGRAM
        self.names = 0

    def program(self) -> str:
        scope = Scope(("a", "b", "s", "t"), ("s", "t"))
        body = ""
        while self.budget > 0:
            body += self.construct(scope) + "\n"
        return f"let mut s = 1;\nlet mut t = a + 1;\n{body}t * 1000 + s"

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def spends(self, probability: float) -> bool:
        """Whether to write one more branch or loop here."""
        spent = self.budget > 0 and self.chance(probability)
        self.budget -= spent
        return spent

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def atom(self, scope: Scope) -> str:
        if self.chance(0.8):
            return self.random.choice(scope.readable + scope.readable[-2:])
        return str(self.random.randint(1, 5))

    def number(self, scope: Scope) -> str:
        """An expression that may be on the host."""
        operator = self.random.choice(["+", "-", "*", "* 3 +", "/ 2 -"])
        return f"({self.atom(scope)} {operator} {self.atom(scope)}) % 97"

    def array(self, scope: Scope) -> str:
        """An expression that is an array under `#[jit]`."""
        if not self.spends(0.12):
            return f"({self.random.choice('ab')} + {self.atom(scope)}) % 97"
        form = self.random.choice(["if", "block", "loop", "closure"])
        if form == "if":
            test = self.condition(scope)
            return f"if {test} {{\n{self.valued(scope)}\n}} else {{\n{self.valued(scope)}\n}}"
        if form == "closure":
            # A literal that only a call makes an array needs a hint, so it captures none.
            inner = Scope(("a", "b", "x", "y"), ("y",))
            body = f"let mut y = x + 1;\n{self.construct(inner)}\ny"
            return f"[a, b].map(|x| {{\n{body}\n}})[1].clone()"
        target = Target(self.fresh("'l"), is_loop=form == "loop", has_value=True)
        inner = scope.enter(target)
        if form == "block":
            return f"{target.label}: {{\n{self.guarded_exit(inner)}\n{self.valued(inner)}\n}}"
        count = self.fresh("i")
        last = f"if {count} > b % 3 {{ break a - {count}; }}"
        body = f"{count} += 1;\n{last}\n{self.block(inner.declare(count))}"
        return f"{{\nlet mut {count} = 0;\n{target.label}: loop {{\n{body}\n}}\n}}"

    def valued(self, scope: Scope) -> str:
        code, scope = self.statement(scope)
        return f"{code}\n{self.array(scope)}"

    def condition(self, scope: Scope) -> str:
        if self.chance(0.1):
            return self.random.choice(["HOST > 1", "HOST < 1"])
        operator = self.random.choice(["<", "<=", ">", ">=", "% 2 ==", "!="])
        right = "0" if "==" in operator else self.atom(scope)
        test = f"{self.random.choice(scope.readable)} {operator} {right}"
        logic = self.random.choice(["&&", "||"])
        if self.chance(0.15):
            return f"{test} {logic} !({self.condition(scope)})"
        if self.spends(0.08):
            code, inner = self.statement(scope)
            return f"{test} {logic} {{\n{code}\n{self.condition(inner)}\n}}"
        return test

    def exit(self, scope: Scope) -> str:
        if not scope.targets or self.chance(0.2):
            return f"return {self.array(scope)};"
        target = self.random.choice(scope.targets)
        is_innermost_loop = target.is_loop and target == scope.targets[-1]
        label = "" if is_innermost_loop and self.chance(0.5) else f" {target.label}"
        if target.is_loop and self.chance(0.4):
            return f"continue{label};"
        return (
            f"break{label} ({self.array(scope)});"
            if target.has_value
            else f"break{label};"
        )

    def guarded_exit(self, scope: Scope) -> str:
        test = self.condition(scope)
        code, scope = self.statement(scope) if self.chance(0.4) else ("", scope)
        return f"if {test} {{ {code} {self.exit(scope)} }}"

    def block(self, scope: Scope, exit_chance: float = 0.05) -> str:
        lines = []
        for _ in range(self.random.randint(1, 3)):
            code, scope = self.statement(scope)
            lines.append(code)
        if self.chance(exit_chance):
            lines.append(self.exit(scope))
        return "\n".join(lines)

    def statement(self, scope: Scope) -> tuple[str, Scope]:
        """A statement, and the scope after it."""
        if self.budget > 0 and self.chance(0.5):
            return self.construct(scope), scope
        if len(scope.assignable) > 1 and self.chance(0.1):
            first, second = self.random.sample(scope.assignable, 2)
            return (
                f"({first}, {second}) = ({self.number(scope)}, {self.number(scope)});",
                scope,
            )
        if scope.assignable and self.chance(0.75):
            name = self.random.choice(scope.assignable)
            # Most assignments keep a trace of the old value, so that a wrong path shows.
            if self.chance(0.85):
                term = (
                    self.atom(scope) if self.chance(0.6) else f"({self.array(scope)})"
                )
                return f"{name} = ({name} * 3 + {term}) % 97;", scope
            return f"{name} = {self.array(scope)};", scope
        name, mutable = self.random.choice("stxy"), self.chance(0.8)
        value = self.array(scope) if self.chance(0.6) else self.random.randint(0, 4)
        return f"let {'mut ' * mutable}{name} = {value};", scope.declare(
            name, mutable=mutable
        )

    def construct(self, scope: Scope) -> str:
        self.budget -= 1
        forms = [self.guarded_exit, self.branch, self.match, self.repetition]
        return self.random.choices(forms, [8 if scope.targets else 1, 2, 1, 5])[0](
            scope
        )

    def branch(self, scope: Scope) -> str:
        code = f"if {self.condition(scope)} {{\n{self.block(scope)}\n}}"
        if self.spends(0.2):
            code += f" else if {self.condition(scope)} {{\n{self.block(scope, 0.3)}\n}}"
        return (
            f"{code} else {{\n{self.block(scope, 0.3)}\n}}"
            if self.chance(0.6)
            else code
        )

    def match(self, scope: Scope) -> str:
        self.budget -= 1
        first = self.random.choice(["0 | 2", "..0", "-1..=1"])
        bound = scope.declare("x")
        return (
            f"match {self.random.choice(scope.readable)} % 4 {{\n"
            f"{first} => {{\n{self.block(scope, 0.2)}\n}}\n"
            f"x @ 1.. if x != {self.atom(scope)} => {{\n{self.block(bound, 0.4)}\n}}\n"
            f"_ => {{\n{self.block(scope)}\n}}\n}}"
        )

    def repetition(self, scope: Scope) -> str:
        form = self.random.choices(["for", "while", "loop", "block"], [5, 2, 2, 1])[0]
        label, count = self.fresh("'l"), self.fresh("i")
        scope = scope.enter(Target(label, is_loop=form != "block", has_value=False))
        if form == "block":
            return f"{label}: {{\n{self.block(scope)}\n}}"
        body = self.block(scope.declare(count))
        if form == "for":
            header, pattern = self.random.choice(HEADERS)
            return f"{label}: for {pattern.format(count)} in {header} {{\n{body}\n}}"
        limit = self.random.choice(["a % 4", "b % 3", "2"])
        start = f"let mut {count} = 0;\n{label}:"
        if form == "while":
            return f"{start} while {count} < {limit} {{\n{count} += 1;\n{body}\n}}"
        return f"{start} loop {{\n{count} += 1;\nif {count} > {limit} {{ break; }}\n{body}\n}}"


def source(seeds: range) -> str:
    programs = (
        f"fn program_{seed}(a, b) {{\n{Writer(seed).program()}\n}}\n" for seed in seeds
    )
    return PRELUDE + "\nprograms! {\n" + "\n".join(programs) + "}\n"


def check(seeds: range, folder: Path, built: dict[str, Path]) -> bool:
    """Compiles and runs the programs of one crate."""
    path = folder / f"programs_{seeds.start}.rs"
    path.write_text(source(seeds))
    binary = path.with_suffix(".exe")
    command = [*rustc(path, built), "--test", "-o", str(binary)]
    passed = all(
        subprocess.run(step, cwd=ROOT, check=False).returncode == 0
        for step in (command, [str(binary), "--quiet"])
    )
    binary.unlink(missing_ok=True)
    return passed


def main() -> None:
    seeds = chosen_seeds("Compares random programs with plain Rust.", count=300)
    built, folder = libraries(), target_folder("random-programs")
    (folder / "harness.rs").write_text(
        (ROOT / "tests/suite/language/harness.rs").read_text()
    )
    crates = [
        seeds[i : i + PROGRAMS_PER_CRATE]
        for i in range(0, len(seeds), PROGRAMS_PER_CRATE)
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda seeds: check(seeds, folder, built), crates))
    if not all(passed):
        sys.exit(f"some programs failed; their sources are in {folder}")


if __name__ == "__main__":
    main()
