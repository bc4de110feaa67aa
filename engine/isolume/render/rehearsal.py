"""Draws a tiny world in each of the usual ways, so that no shader compiles during play."""

from isolume.render.camera import Camera
from isolume.render.renderer import Renderer
from isolume.sim.rehearsal import small_world


def rehearse(renderer: Renderer) -> None:
    size, post, renderer.post = renderer.size, renderer.post, {}
    renderer.resize((64, 64))
    world, kind = small_world()
    world.hero = int(world.units.spawn(kind, (11.5, 11.5)))
    for world.eyes, zoom in (0, 1), (None, 0.1):
        renderer.marks.circle((12, 12), 1)
        renderer.draw(world, Camera((11.5, 11.5), zoom / renderer.pixel_ratio))
        renderer.pick((32, 32))
    world.map.scenery.remove(world.map.scenery.ids)
    renderer.draw(world, Camera((11.5, 11.5)))
    renderer.resize(size)
    renderer.post = post
