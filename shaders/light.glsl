// The light map: the light that falls on each spot of the ground in view.
#include "lib/daylight.glsl"
#include "lib/view.glsl"

#ifdef VERTEX
void main() {
    gl_Position = vec4(quad_corner(gl_VertexID) * 2.0 - 1.0, 0.0, 1.0);
}
#else
uniform sampler2D tiles; // the light setting, and whether there is a wall
uniform ivec4 area;      // its first tile, and its last
uniform float density;   // texels per tile
uniform float hour;

out vec4 light;

vec4 tile_at(vec2 place) {
    return texelFetch(tiles, clamp(ivec2(floor(place)), area.xy, area.zw), 0);
}

// Blended between the four nearest tiles, but never across the foot of a wall.
float setting_at(vec2 place) {
    float is_wall = tile_at(place).g;
    vec2 between = fract(place - 0.5);
    vec2 sum = vec2(0.0);
    for (int vertex = 0; vertex < 4; vertex++) {
        vec2 corner = quad_corner(vertex);
        vec4 tile = tile_at(place - 0.5 + corner);
        vec2 share = mix(1.0 - between, between, corner);
        sum += vec2(tile.r, 1.0) * share.x * share.y * float(tile.g == is_wall);
    }
    return sum.x / sum.y * 255.0 / 127.0 - 1.0;
}

void main() {
    vec2 place = vec2(area.xy) + gl_FragCoord.xy / density;
    light = vec4(flat_view ? NOON : daylight(hour, setting_at(place)), 1.0);
}
#endif
