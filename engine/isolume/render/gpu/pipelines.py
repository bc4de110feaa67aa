"""Recording the pipelines that a game draws with, and compiling them in other processes.

A *pipeline* is a program with all the state that a driver may build into its machine code. A
driver keeps that code on disk, so one empty draw in any process spares the game the wait.
This module imports no numpy, so a worker is compiling long before its game has loaded.
"""

import pickle
import time
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import CFUNCTYPE, Array, c_int, c_void_p
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import moderngl

from isolume.core.workers import SPARE_CORES, Worker
from isolume.render.gpu.context import close_driver, is_software, offscreen_context

SWITCHES = 0x0BE2, 0x0B71, 0x0B44, 0x8642
"""GL_BLEND, GL_DEPTH_TEST, GL_CULL_FACE and GL_PROGRAM_POINT_SIZE."""
STATE = {
    "glBlendFuncSeparate": (0x80C9, 0x80C8, 0x80CB, 0x80CA),
    "glBlendEquationSeparate": (0x8009, 0x883D),
    "glDepthFunc": (0x0B74,),
    "glDepthMask": (0x0B72,),
    "glColorMask": (0x0C23,),
}
"""Functions of OpenGL, with what `glGet` calls their arguments."""
SAMPLING = 0x2801, 0x2800, 0x2802, 0x2803, 0x8072, 0x884C, 0x884D
"""A sampler's parameters: two filters, three wrap modes, and its depth comparison."""
GL_TEXTURE_2D, GL_TEXTURE_2D_ARRAY, GL_TEXTURE0, GL_SAMPLER_BINDING = 0x0DE1, 0x8C1A, 0x84C0, 0x8919
GL_TEXTURE_WIDTH, GL_TEXTURE_HEIGHT, GL_TEXTURE_DEPTH = 0x1000, 0x1001, 0x8071
GL_TEXTURE_INTERNAL_FORMAT, GL_TEXTURE_DEPTH_SIZE = 0x1003, 0x884A
GL_DEPTH_COMPONENT, GL_RGBA, GL_RGBA_INTEGER, GL_UNSIGNED_BYTE = 0x1902, 0x1908, 0x8D99, 0x1401
SAMPLERS = {
    0x8B5E: (GL_TEXTURE_2D, GL_RGBA),
    0x8B62: (GL_TEXTURE_2D, GL_RGBA),
    0x8DCA: (GL_TEXTURE_2D, GL_RGBA_INTEGER),
    0x8DC1: (GL_TEXTURE_2D_ARRAY, GL_RGBA),
}
"""The target and the layout of sampler2D, sampler2DShadow, isampler2D and sampler2DArray."""
VERTEX_BYTES = 4096
WRITING_SECONDS = 0.004
"""A pause for the thread that writes Mesa's cache, which runs only if a core is free."""
workers: list[Worker] = []
"""Those that `compile_in_workers` has started."""
_draw = moderngl.VertexArray.render
"""The real one, even in a process that skips its draws."""


class Gl:
    """Calls the functions of OpenGL whose arguments are all integers or pointers."""

    def __init__(self, ctx: moderngl.Context) -> None:
        self._load = ctx.mglo._context.load_opengl_function

    def __call__(self, name: str, *arguments: int | Array[c_int] | None) -> None:
        """Call a function by its name."""
        types = (c_int if isinstance(each, int) else c_void_p for each in arguments)
        CFUNCTYPE(None, *types)(self._load(name))(*arguments)

    def get(self, name: str, *arguments: int) -> tuple[int, ...]:
        """Return the one to four integers that a function writes to its last argument."""
        self(name, *arguments, values := (c_int * 4)(-1, -1, -1, -1))
        return tuple(value for value in values if value != -1)


class BoundTexture(NamedTuple):
    """What a sampler of a program reads, without its texels."""

    sampler: str
    unit: int
    target: int
    internal_format: int
    layout: int
    size: tuple[int, ...]
    """A side is 2 if it is a power of two, and otherwise 3. Only that matters to llvmpipe."""
    sampling: tuple[int, ...]

    @classmethod
    def of(cls, gl: Gl, uniform: Any) -> Self:
        """Return what is bound for a sampler uniform now."""
        target, layout = SAMPLERS[uniform.gl_type]
        gl("glActiveTexture", GL_TEXTURE0 + uniform.value)
        level = partial(gl.get, "glGetTexLevelParameteriv", target, 0)
        sides = *level(GL_TEXTURE_WIDTH), *level(GL_TEXTURE_HEIGHT), *level(GL_TEXTURE_DEPTH)
        (sampler,) = gl.get("glGetIntegerv", GL_SAMPLER_BINDING)
        query = ("glGetSamplerParameteriv", sampler) if sampler else ("glGetTexParameteriv", target)
        return cls(
            uniform.name,
            uniform.value,
            target,
            level(GL_TEXTURE_INTERNAL_FORMAT)[0],
            GL_DEPTH_COMPONENT if level(GL_TEXTURE_DEPTH_SIZE)[0] else layout,
            tuple(2 if side.bit_count() == 1 else 3 for side in sides),
            tuple(gl.get(*query, name)[0] for name in SAMPLING),
        )

    def bind(self, gl: Gl) -> None:
        """Bind a tiny texture like it."""
        dimensions = 2 if self.target == GL_TEXTURE_2D else 3
        gl("glActiveTexture", GL_TEXTURE0 + self.unit)
        gl("glBindTexture", self.target, *gl.get("glGenTextures", 1))
        storage = self.internal_format, *self.size[:dimensions], 0, self.layout, GL_UNSIGNED_BYTE
        gl(f"glTexImage{dimensions}D", self.target, 0, *storage, None)
        for name, value in zip(SAMPLING, self.sampling, strict=True):
            gl("glTexParameteri", self.target, name, value)
        if self.sampling[0] not in (moderngl.NEAREST, moderngl.LINEAR):
            gl("glGenerateMipmap", self.target)


class Pipeline(NamedTuple):
    """A program and the state that it is drawn with. It can be pickled."""

    sources: tuple[str, str]
    """Of the vertex shader and of the fragment shader."""
    primitive: int
    inputs: tuple[tuple[str, ...], ...]
    """The layout of each vertex buffer, followed by the names of what it feeds."""
    textures: tuple[BoundTexture, ...]
    colors: tuple[tuple[int, str], ...]
    """The number of channels and the type of each colour attachment."""
    has_depth: bool
    samples: int
    state: tuple[tuple[Any, ...], ...]
    """Calls of OpenGL, each a name and its arguments."""

    @classmethod
    def of(cls, array: Any, primitive: int) -> Self:
        """Return what a draw of a vertex array would use now."""
        gl, program, target = Gl(array.ctx), array.program, array.ctx.fbo
        get, members = partial(gl.get, "glGetIntegerv"), (program[name] for name in program)
        samplers = (each for each in members if getattr(each, "gl_type", 0) in SAMPLERS)
        switches = (("glEnable" if get(each)[0] else "glDisable", each) for each in SWITCHES)
        calls = ((call, *(x for name in names for x in get(name))) for call, names in STATE.items())
        return cls(
            program.extra,
            primitive,
            tuple(each[1:] for each in array._content),
            tuple(BoundTexture.of(gl, each) for each in samplers),
            tuple((each.components, each.dtype) for each in target.color_attachments),
            target.depth_attachment is not None,
            target.samples,
            (*switches, *calls),
        )

    def compile(self, ctx: moderngl.Context) -> None:
        """Have the driver compile it, by a draw with no area. It frees nothing that it makes."""
        # A game will load the program from the cache, and Mesa 25 then compiles it differently.
        ctx.program(*self.sources)
        time.sleep(WRITING_SECONDS)
        gl, program, size, samples = Gl(ctx), ctx.program(*self.sources), (2, 2), self.samples
        colors = [ctx.renderbuffer(size, n, samples=samples, dtype=x) for n, x in self.colors]
        depth = ctx.depth_renderbuffer(size, samples=samples) if self.has_depth else None
        ctx.framebuffer(colors, depth).use()
        for texture in self.textures:
            if texture.sampler in program:  # another driver may drop more of what is unused
                texture.bind(gl)
                program[texture.sampler] = texture.unit
        for call in self.state:
            gl(*call)
        content: Any = [(ctx.buffer(bytes(VERTEX_BYTES)), *each) for each in self.inputs]
        _draw(ctx.vertex_array(program, content, skip_errors=True), self.primitive, 3)


class Recording(NamedTuple):
    """The pipelines of a game's start, each in the order of their first use."""

    first_frame: list[Pipeline]
    soon_after: list[Pipeline]


@contextmanager
def recording() -> Iterator[dict[Pipeline, None]]:
    """Note, as the keys of a dictionary, the pipelines of the programs that the block links."""

    def link(ctx: moderngl.Context, vertex_shader: str, fragment_shader: str, **more: Any) -> Any:
        program = usual_link(ctx, vertex_shader, fragment_shader, **more)
        program.extra = None if more else (vertex_shader, fragment_shader)
        return program

    def draw(array: Any, mode: int | None = None, *arguments: Any, **options: Any) -> None:
        if array.program.extra:
            pipelines[Pipeline.of(array, array.mode if mode is None else mode)] = None
        usual_draw(array, mode, *arguments, **options)

    pipelines: dict[Pipeline, None] = {}
    contexts, arrays = moderngl.Context, moderngl.VertexArray
    usual_link, usual_draw = contexts.program, arrays.render
    contexts.program, arrays.render = link, draw  # type: ignore[method-assign, assignment]
    try:
        yield pipelines
    finally:
        contexts.program, arrays.render = usual_link, usual_draw  # type: ignore[method-assign]


def compile_in_workers(path: Path) -> None:
    """Start to compile what a file holds: a pickled `Recording` for each value of `is_software`."""
    for share in range(SPARE_CORES):
        workers.append(worker := Worker())
        worker.do(partial(_compile_share, path, slice(share, None, SPARE_CORES)))
        worker.finish()


def _compile_share(path: Path, share: slice) -> None:
    ctx = offscreen_context()
    first_frame, soon_after = pickle.loads(path.read_bytes())[is_software(ctx)]
    # The game compiles from the front, so the two meet in the middle.
    for pipeline in (first_frame[::-1] + soon_after)[share]:
        pipeline.compile(ctx)
    close_driver()
