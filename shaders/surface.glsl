// The surface map: where each pixel of the kept picture reads the light that changes in every
// frame. It is found from the picture's depth, and is kept for as long as that is.
// For lamps and then for shadows, it has an offset down their map and the share that applies.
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

// From the texel under the pixel to the one at a depth, as a number from 0 to 1.
float offset_to(float near) {
    return ((near - pixel.y) * light_placement.y + float(current_floor) * light_layer) * 0.5 + 0.5;
}

void main() {
    float depth = texelFetch(kept_depth, ivec2(gl_FragCoord.xy), 0).r;
    float near = near_of(depth, pixel.y), z = (near - pixel.y) / rise();
    vec2 place = foot_of(pixel.x, near + 0.1 * depth_of_a_tile()); // a face belongs to the ground before it
#ifdef FLOORS
    set_floor(floor_under(vec3(place, z + 0.5)));
#endif
    float above = depth == 1.0 && !has_flat_art ? 1e3 : z - tile_at(place).ground;
    // What stands up is lit from just before it, as lamps do not reach inside an occluder.
    float in_front = near + clamp(above * 2.0 - 0.5, 0.0, 0.45) * depth_of_a_tile();
    surface = vec4(offset_to(in_front), lamp_falloff(above), offset_to(near), 1.0 - (above - 0.3) / CONTACT_HEIGHT);
}
#endif
