// Upper floors: their tiles, and how far each has faded. Without FLOORS all of this costs nothing.
#include "lib/view.glsl"

uniform int drawn_floor; // for a pass that draws one floor at a time

struct Tile {
    float present; // 1 or 0; with a bool here, Zink 22 crashes
    float ground;
    float top;     // of its wall, if it has one
    float setting; // from -1, always night, to 1, always day
    float opaque;  // 1 if it has a wall or an occluder
    float covered; // 1 if a floor is above it
    float opacity; // 0 once it has faded for the hero
};

bool is_present(Tile tile) {
    return tile.present > 0.0;
}

#ifdef FLOORS
uniform sampler2D floor_tiles; // as render/floor_tiles.py lays it out
uniform ivec3 floor_regions;   // regions along x and y, and the number of floors
uniform float lowest_floor;    // the height of the lowest tile of any upper floor
uniform int top_floor;         // the highest floor that the camera shows

int current_floor = 0; // the floor whose light, fog and tiles are read

void set_floor(int number) { current_floor = number; }

vec4 floor_texel(int index) {
    return texelFetch(floor_tiles, ivec2(index & 4095, index >> 12), 0);
}

Tile upper_tile(vec2 place, int number) {
    ivec2 tile = ivec2(floor(place)) + ivec2(origin), region = tile >> 4;
    bool is_on_map = region == clamp(region, ivec2(0), floor_regions.xy - 1);
    int entry = is_on_map ? (number * floor_regions.y + region.y) * floor_regions.x + region.x : 0;
    vec4 texel = floor_texel(int(floor_texel(entry >> 2)[entry & 3]) * 256 + (tile.y & 15) * 16 + (tile.x & 15));
    float kind = floor(texel.z / 4.0 + 0.5);
    vec2 traits = vec2(ivec2(kind) >> ivec2(1, 2) & 1);
    return Tile(float(is_on_map && kind > 0.0), texel.x, texel.y, texel.z - 4.0 * kind, traits.x, traits.y, texel.w);
}

// The highest floor whose ground is not above a point.
int floor_under(vec3 place) {
    int found = 0;
    if (place.z < lowest_floor) return found; // as for most pixels, which are spared the search
    for (int number = 1; number < floor_regions.z; number++) {
        Tile tile = upper_tile(place.xy, number);
        if (is_present(tile) && tile.ground <= place.z) found = number;
    }
    return found;
}

// How much is shown of the current floor at a place, and of what stands on it there.
float floor_opacity(vec2 place) {
    Tile tile = upper_tile(place, current_floor);
    return current_floor > top_floor ? 0.0 : is_present(tile) ? tile.opacity : 1.0;
}
#else
const int current_floor = 0;

void set_floor(int number) {}
float floor_opacity(vec2 place) { return 1.0; }
#endif
