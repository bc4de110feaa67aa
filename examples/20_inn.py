"""An inn of two storeys. Click to walk in and up the stairs: what is over the hero fades."""

import numpy as np

import isolume as iso


class Inn(iso.Game):
    def setup(self):
        self.world = world = iso.World(26, 26)
        map, art, units = world.map, world.art, world.units
        upstairs, roof, house = map.add_floor(), map.add_floor(), np.s_[8:17, 7:18]
        for floor, height, walls in (map, 0, "brick"), (upstairs, 2, "plaster"):
            floor.ground[house], floor.height[house] = art.texture("planks"), height
            floor.wall[house], floor.wall_texture[house] = 2, art.texture(walls)
            floor.wall[9:16, 8:17] = 0
        map.cliff[house] = upstairs.cliff[house] = art.texture("brick")  # where a wall is cut
        map.wall[16, 11:13] = 0  # the door
        upstairs.height[9:11, 11:15] = np.arange(1, 5) * 0.4  # the stairs
        upstairs.ground[9:11, 9:11] = iso.NO_GROUND  # and the well over their foot
        ridge = 4.2 + 0.4 * (5 - abs(np.arange(7, 18) - 12))[:, None]
        roof.ground[7:18, 6:19], roof.height[7:18, 6:19] = art.texture("shingles"), ridge - 0.2
        roof.nav[7:18, 6:19] = iso.Nav.IMPASSABLE
        upstairs.wall[house] = (upstairs.wall[house] > 0) * (ridge[1:-1] - 2.4)  # up to the roof
        map.occluder[:], upstairs.occluder[house] = map.wall > 0, upstairs.wall[house] > 0

        map.ground[17:, 11:13], map.ground[20:22] = art.texture("dirt"), art.texture("dirt")
        map.scenery.add("oak", [(3, 5), (22, 4), (3, 17), (23, 24)])
        map.scenery.add("table", [(10, 13), (15, 13)])
        map.scenery.add("barrel", [(16.5, 15.5), (8.5, 15.5), (14, 17.6)])
        map.scenery.add("bed", [(9, 12.5), (9, 14.5)], floor=1)
        for floor in 0, 1:
            world.add(iso.Lamp((12.5, 13), radius=7, floor=floor))
            units.spawn(iso.UnitKind(sprite="villager"), [(11, 12), (14, 12)], team=1, floor=floor)
        world.hero = int(units.spawn(iso.UnitKind(sprite="hero"), (12, 20)))
        world.hour, self.camera = 8.5, iso.Camera((11, 11.5), zoom=0.85)

    def update(self, seconds):
        super().update(seconds)
        units, hero = self.world.units, self.world.hero
        if self.input.pressed("click") and (hit := self.renderer.pick(self.input.cursor)):
            units.move_to(hero, np.clip(hit.point[:2], 0, self.world.map.size), floor=hit.floor)


iso.run(Inn)
