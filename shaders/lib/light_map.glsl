// Drawing into the light map.
#include "lib/light.glsl"

uniform sampler2D tiles; // the light setting, the height of the top in two bytes, and if opaque
uniform ivec4 area;      // the first tile that is up to date, and the last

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

float top_of(vec4 tile) {
    return (tile.g * 65280.0 + tile.b * 255.0) / 128.0 - 256.0;
}
