"""Seamless textures, each a function from a random generator to RGB values from 0 to 1."""

from baker.textures import built, natural

TEXTURES = {
    paint.__name__: paint
    for paint in (
        natural.grass,
        natural.meadow,
        natural.heath,
        natural.moss,
        natural.dirt,
        natural.sand,
        natural.basalt,
        natural.snow,
        natural.rock,
        natural.cliff,
        built.cobble,
        built.flagstone,
        built.planks,
        built.brick,
        built.darkbrick,
        built.sandstone,
        built.paving,
        built.stairs,
        built.carpet,
        built.palisade,
        built.slate,
        built.shingles,
        built.plaster,
    )
}
