// The surface map: where each pixel of the kept picture reads the light that changes in every
// frame. It is found from the picture's depth, and is kept for as long as that is.
// It has the offset down the light's maps in two bytes, the share of the lamps' light that reaches
// the pixel, and its height above the ground up to one tile.
#include "lib/cells.glsl"
#include "lib/light_map.glsl"

VARYING vec2 pixel;

#ifdef VERTEX
void main() {
    pixel = cell_corner();
    gl_Position = clip_position(vec3(pixel, clip_middle.z));
}
#else
uniform sampler2D kept_depth;
uniform bool has_flat_art; // which has no depth, and lies at height 0

out vec4 surface;

void main() {
    float depth = texelFetch(kept_depth, ivec2(gl_FragCoord.xy), 0).r;
    float near = near_of(depth, pixel.y), z = (near - pixel.y) / rise();
    vec2 place = foot_of(pixel.x, near + 0.1 * depth_of_a_tile()); // a face belongs to the ground before it
#ifdef FLOORS
    set_floor(floor_under(vec3(place, z + 0.5)));
#endif
    float above = depth == 1.0 && !has_flat_art ? 1e3 : z - tile_at(place).ground;
    float offset = (near - pixel.y) * light_placement.y + float(current_floor) * light_layer;
    int steps = int(clamp(offset * 0.5 + 0.5, 0.0, 1.0) * 65535.0 + 0.5);
    surface = vec4(vec2(steps >> 8, steps & 255) / 255.0, lamp_falloff(above), above);
}
#endif
