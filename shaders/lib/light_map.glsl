// Drawing into the light map.
#include "lib/light.glsl"

uniform sampler2D tiles; // the light setting, the height of the top in two bytes, and if opaque
uniform float light_texel_size; // pixels along a texel of the light map
uniform ivec4 area;      // the first tile that is up to date, and the last

// A wall's top is lit from its middle, and this much of its rim has the light of the ground beside
// it, which filtering would otherwise mix with the top's.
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
