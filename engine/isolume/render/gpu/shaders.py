"""The shader library: compiled on first use, and again when a file is saved."""

import os
import re
from importlib.resources import files
from pathlib import Path
from typing import Any

import moderngl

from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error, report
from isolume.render.gpu.glsl import Source

SAMPLER_TYPES = 0x8B5E, 0x8DC1, 0x8B62, 0x8DCA
"""sampler2D, sampler2DArray, sampler2DShadow and isampler2D."""
Uniforms = dict[str, Any]
Variant = tuple[str, ...]
"""A shader file's name, followed by the names that are defined for it."""


class Program:
    """A linked shader program. Uniforms that it does not use are ignored."""

    def __init__(self, ctx: moderngl.Context, source: Source, defines: Variant) -> None:
        try:
            self.gl = ctx.program(
                vertex_shader=source.text("VERTEX", *defines),
                fragment_shader=source.text("FRAGMENT", *defines),
            )
        except moderngl.Error as error:
            raise Error(source.explain(str(error), len(defines) + 1)) from None
        members: dict[str, Any] = {name: self.gl[name] for name in self.gl}
        self._uniforms: dict[str, Any] = {
            n: m for n, m in members.items() if isinstance(m, moderngl.Uniform)
        }
        self.samplers = {n for n, m in members.items() if getattr(m, "gl_type", 0) in SAMPLER_TYPES}
        self.inputs = {n for n, m in members.items() if isinstance(m, moderngl.Attribute)}
        self.inputs -= {"gl_VertexID", "gl_InstanceID"}
        self._values: Uniforms = {}
        self._source = source

    def uses(self, name: str) -> bool:
        """Return whether it has a uniform of this name, which the compiler has kept."""
        return name in self._uniforms

    def set(self, values: Uniforms) -> None:
        """Set those of these uniforms that it uses, skipping any whose value has not changed."""
        for name in self._uniforms.keys() & values.keys():
            if (value := values[name]) != self._values.get(name):
                uniform = self._uniforms[name]
                if isinstance(value, bytes):
                    # Drivers may trim an array to the part in use.
                    uniform.write(value[: uniform.array_length * uniform.element_size])
                else:
                    uniform.value = value
                self._values[name] = value

    def set_checked(self, name: str, numbers: Array) -> None:
        """Set a uniform from a game's own numbers, and raise if their count or type is wrong."""
        uniform = self._uniforms[name]
        needed, kind = uniform.array_length * uniform.dimension, uniform.fmt[-1]
        is_trimmed = numbers.size > needed and re.search(
            rf"\b{re.escape(name)}\s*\[", self._source.text()
        )
        if numbers.size != needed and not is_trimmed:
            raise Error(f"the uniform {name} takes {needed} numbers, got {numbers.size}")
        if kind != "f" and (numbers % 1).any():
            raise Error(f"the uniform {name} takes whole numbers, got {numbers.tolist()}")
        self.set({name: numbers.astype("f4" if kind == "f" else "i4").tobytes()})


class Shaders:
    """Compiles and caches the variants of each shader file, and reloads files that change."""

    def __init__(self, ctx: moderngl.Context, overrides: str | os.PathLike[str] | None) -> None:
        self._ctx = ctx
        self.folders = [Path(str(files("isolume.shaders")))]
        """Where files are looked for, in order."""
        if overrides is not None:
            if not checks.path(overrides, "shaders").is_dir():
                raise Error(f"there is no shader folder at {overrides}")
            self.folders.insert(0, Path(overrides).resolve())
        self._programs: dict[Variant, Program] = {}
        self._recently_used: set[Variant] = set()
        """The variants that were asked for since the last `reload`."""
        self._latest: dict[str, Source] = {}
        self._good: dict[str, list[Source]] = {}
        """By file: the first source that compiled, and then the latest if it has been reloaded."""
        self.errors: dict[str, str] = {}
        """What is wrong with each file whose last good version is in use."""
        self.version = 0

    def program(self, *variant: str) -> Program:
        """Return the program for a file's name and its defines, compiling it on first use."""
        if variant not in self._programs:
            name = variant[0]
            good = self._good.get(name) or [self._read(name)]
            try:
                self._programs[variant] = Program(self._ctx, good[-1], variant[1:])
            except Error as error:
                if len(good) == 1:
                    raise
                self._report(name, error)  # an edit broke a variant that was not in use then
                self._programs[variant] = Program(self._ctx, good[0], variant[1:])
            self._good[name] = good
        self._recently_used.add(variant)
        return self._programs[variant]

    def reload(self) -> bool:
        """Compile the files saved since the last call, and return whether any program changed."""
        version, recently_used, self._recently_used = self.version, self._recently_used, set()
        for name in [name for name in self._good if self._latest[name].changed()]:
            try:
                source = self._read(name)
                variants = [variant for variant in self._programs if variant[0] == name]
                # The rest wait until they are wanted, so that an edit shows sooner.
                wanted = [variant for variant in variants if variant in recently_used] or variants[
                    :1
                ]
                fresh = {variant: Program(self._ctx, source, variant[1:]) for variant in wanted}
            except Error as error:
                self._report(name, error)
            else:
                self._programs = {v: p for v, p in self._programs.items() if v[0] != name} | fresh
                self._good[name][1:] = [source]
                self.errors.pop(name, None)
                self.version += 1
        return self.version != version

    def report_or_raise(self, name: str, error: Error) -> None:
        """Raise an error about a shader, or only report it if that shader has been hot-reloaded."""
        if len(self._good[name]) == 1:
            raise error
        self._report(name, error)

    def _read(self, name: str) -> Source:
        self._latest[name] = source = Source(self.folders)
        source.include(name)
        return source

    def _report(self, name: str, error: Error) -> None:
        if str(error) not in self.errors.values():  # one broken include fails many files
            report(error)
        self.errors[name] = str(error)
