// Gives the kept picture the light that changes in every frame. Its depth says where each pixel is.
// This applies the gain map, for lamps. With SHADOWS, it multiplies by the shadows of units.
#include "lib/light_map.glsl"

VARYING vec2 pixel;

#ifdef VERTEX
in vec4 in_box; // left, top, right and bottom, in pixels from `cells_corner`

uniform vec2 cells_corner;

void main() {
    pixel = cells_corner + mix(in_box.xy, in_box.zw, quad_corner(gl_VertexID));
    gl_Position = clip_position(vec3(pixel, clip_middle.z));
}
#else
uniform sampler2D kept_depth;
uniform sampler2D source;  // the kept colours, or the shadows of units
uniform vec2 kept_corner;  // the pixel at the bottom left of the kept textures
uniform bool has_flat_art; // which has no depth, and lies at height 0

out vec4 output_color;

void main() {
    ivec2 texel = ivec2(pixel.x - kept_corner.x, kept_corner.y - pixel.y);
    float depth = texelFetch(kept_depth, texel, 0).r;
    float near = near_of(depth, pixel.y), z = (near - pixel.y) / rise();
    vec2 place = foot_of(pixel.x, near + 0.1 * depth_of_a_tile()); // a face belongs to the ground before it
#ifdef FLOORS
    set_floor(floor_under(vec3(place, z + 0.5)));
#endif
    float above = depth == 1.0 && !has_flat_art ? 1e3 : z - tile_at(place).ground;
#ifdef SHADOWS
    vec3 left = textureLod(source, light_uv_under(vec2(pixel.x, near)), 0.0).rgb;
    output_color = vec4(mix(left, vec3(1.0), clamp((above - 0.3) / CONTACT_HEIGHT, 0.0, 1.0)), 1.0);
#else
    // What stands up is lit from just before it, as lamps do not reach inside an occluder.
    near += clamp(above * 2.0 - 0.5, 0.0, 0.45) * depth_of_a_tile();
    vec4 change = textureLod(gain_map, light_uv_under(vec2(pixel.x, near)), 0.0);
    vec4 color = texelFetch(source, texel, 0);
    float share = lamp_falloff(above);
    // Give back the colour that moonlight took, which left it toward a grey of the night's hue.
    vec3 chroma = color.rgb - dot(color.rgb, LUMA / NIGHT) * NIGHT;
    chroma -= clamp(chroma, -0.005, 0.005); // which may be only rounding
    color.rgb += chroma * (change.a * MAX_RESATURATION * share);
    output_color = vec4(color.rgb * mix(vec3(1.0), decode_gain(change.rgb), share), color.a);
#endif
}
#endif
