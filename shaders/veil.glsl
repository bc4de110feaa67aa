// Fog of war. It starts the lamp map: black, with an alpha of 0 where the ground is unexplored, dim
// where it is explored, and 1 where it is visible.
#include "lib/light_map.glsl"

VARYING vec2 place;
VARYING vec2 middle;      // the uv of that place in `fog_levels`
flat VARYING vec4 bounds; // of the floor's layer there
flat VARYING vec2 spread; // of the samples that soften it

#ifdef VERTEX
uniform float softness; // in texels of `fog_levels`

void main() {
    place = cover_layer();
    vec2 scale = 1.0 / vec2(textureSize(fog_levels, 0)), corner = vec2(0, current_floor * fog_size.y);
    middle = (corner + place * fog_placement.z + fog_placement.xy) * scale;
    bounds = vec4(corner + 0.5, corner + vec2(fog_size) - 0.5) * scale.xyxy;
    spread = softness * scale;
}
#else
out vec4 shown;

void main() {
    set_floor(drawn_floor);
    int samples = spread.x > 0.0 ? 4 : 1;
    vec2 level = vec2(0.0);
    for (int vertex = 0; vertex < samples; vertex++) {
        vec2 uv = middle + (quad_corner(vertex) * 2.0 - 1.0) * spread;
        level += textureLod(fog_levels, clamp(uv, bounds.xy, bounds.zw), 0.0).rg;
    }
    // The edge is softened inward, so that it reveals no hidden ground.
    level = smoothstep(vec2(0.5, 0.3), vec2(1.0), level / float(samples));
    shown = vec4(0.0, 0.0, 0.0, fog_brightness(samples > 1 ? level : min(level, fog_level_at(place))));
}
#endif
