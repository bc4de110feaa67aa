// Drawing into the light map.
#include "lib/light.glsl"

uniform sampler2D tiles;        // the light setting, the height of the top in two bytes, and if opaque
uniform float light_texel_size; // pixels along a texel of the light map
uniform ivec4 area;             // (x, y) of the first and last tiles that are up to date

// The width in tiles of the rim of a wall that takes the light of the ground beside it. The top is
// lit from the wall's middle, so filtering does not mix the two.
float rim() {
    return light_texel_size < 0.16 * tile_pixels ? 0.24 : 0.0; // from afar there is no room for both
}

vec4 light_position(vec2 place) {
    return vec4(light_uv(place) * 2.0 - 1.0, 0.0, 1.0);
}

vec2 place_at(vec2 uv) {
    vec2 pixel = (uv - light_placement.zw) / light_placement.xy;
    return foot_of(pixel.x, pixel.y);
}

ivec2 tile_index(vec2 place) {
    return clamp(ivec2(floor(place)) + ivec2(origin), area.xy, area.zw);
}

float tile_top_height(vec4 tile) {
    return (tile.g * 65280.0 + tile.b * 255.0) / 128.0 - 256.0;
}
