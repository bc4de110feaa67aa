// Fog of war. It starts the lamp map: black, with an alpha of 0 where the ground is unexplored, dim
// where it is explored, and 1 where it is visible.
#include "lib/light_map.glsl"

VARYING vec2 place;

#ifdef VERTEX
void main() {
    place = cover_layer();
}
#else
uniform float softness; // in texels of `fog_levels`

out vec4 shown;

void main() {
    set_floor(drawn_floor);
    vec2 level = vec2(0.0), middle = place * fog_placement.z + fog_placement.xy;
    for (int vertex = 0; vertex < 4; vertex++) {
        vec2 texel = clamp(middle + (quad_corner(vertex) * 2.0 - 1.0) * softness, vec2(0.5), vec2(fog_size) - 0.5);
        texel.y += float(current_floor * fog_size.y);
        level += texture(fog_levels, texel / vec2(textureSize(fog_levels, 0))).rg / 4.0;
    }
    // The edge is softened inward, so that it reveals no hidden ground.
    level = smoothstep(vec2(0.5, 0.3), vec2(1.0), level);
    shown = vec4(0.0, 0.0, 0.0, fog_brightness(softness > 0.0 ? level : min(level, fog_level_at(place))));
}
#endif
