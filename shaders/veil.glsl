// Fog of war. It draws the fog map: 0 where unexplored, dim where explored, and 1 where visible.
// APPLY multiplies the light map by the fog map.
#include "lib/light_map.glsl"

VARYING vec2 uv;

#ifdef VERTEX
void main() {
    uv = quad_corner(gl_VertexID);
    gl_Position = vec4(uv * 2.0 - 1.0, 0.0, 1.0);
#ifndef APPLY
    uv = place_at(uv) * fog_placement.xy + fog_placement.zw;
#endif
}
#else
uniform float softness; // in tiles

out vec4 shown;

void main() {
#ifdef APPLY
    shown = texelFetch(fog_map, ivec2(gl_FragCoord.xy), 0).rrrr;
#else
    vec2 level = vec2(0.0);
    for (int vertex = 0; vertex < 4; vertex++) {
        vec2 aside = (quad_corner(vertex) * 2.0 - 1.0) * softness * fog_placement.xy;
        level += texture(fog_levels, uv + aside).rg / 4.0;
    }
    // The edge is softened inward, so that it reveals no hidden ground.
    level = smoothstep(vec2(0.5, 0.3), vec2(1.0), level);
    shown = vec4(fog_brightness(softness > 0.0 ? level : min(level, fog_level_at(uv))));
#endif
}
#endif
