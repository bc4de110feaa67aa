// Multiplies the kept picture by the light that changes in every frame: the shadows of units, and
// the flicker of lamps. The kept depth says where each pixel is.
#include "lib/light_map.glsl"

VARYING vec2 pixel;

#ifdef VERTEX
in vec4 in_box; // left, top, right and bottom, in pixels of the kept picture

uniform vec2 kept_corner;

void main() {
    pixel = mix(in_box.xy, in_box.zw, quad_corner(gl_VertexID));
    gl_Position = clip_position(vec3(pixel + kept_corner, clip_middle.z));
}
#else
uniform sampler2D kept_depth;
uniform vec2 kept_corner;
uniform bool has_flat_art; // which has no depth, and lies at height 0

out vec4 factor;

void main() {
    float depth = texelFetch(kept_depth, ivec2(pixel.x, float(textureSize(kept_depth, 0).y) - pixel.y), 0).r;
    vec2 at = pixel + kept_corner;
    float near = near_of(depth, at.y), z = (near - at.y) / rise();
    vec2 foot = vec2(at.x, near + 0.1 * depth_of_a_tile()); // a face belongs to the ground before it
    vec2 place = foot_of(foot.x, foot.y);
#ifdef FLOORS
    set_floor(floor_under(vec3(place, z + 0.5)));
#endif
    float above = z - tile_at(place).ground;
    vec4 dimming = 1.0 - textureLod(dimming_map, light_uv_under(foot), 0.0);
    dimming *= vec4(vec3(fade_out(0.3, 0.3 + CONTACT_HEIGHT, above)), fade_out(1.0, 2.0, above));
    factor = vec4(depth == 1.0 && !has_flat_art ? vec3(1.0) : (1.0 - dimming.rgb) * (1.0 - dimming.a), 1.0);
}
#endif
