// Lamps, added to the light map. With OCCLUDED, each has a row of ray lengths: a 1D shadow map.
#include "lib/light_map.glsl"

VARYING vec2 offset;     // from the lamp, in radii
flat VARYING vec4 color; // rgb, then the square of its height in radii
flat VARYING vec2 rays;  // its row of `ray_lengths`, and the number of rays

#ifdef VERTEX
in vec4 in_place; // x, y, height, radius
in vec4 in_color; // rgb, then how much it flickers
in vec3 in_rays;  // row, number of rays, random seed

void main() {
    offset = quad_corner(gl_VertexID) * 2.0 - 1.0;
    gl_Position = light_position(in_place.xy + offset * in_place.w);
    // Whole cycles in TIME_WRAP, so that the wrap does not show.
    vec3 waves = sin(TAU * fract(time * vec3(0.75, 1.875, 3.625) + in_rays.z * vec3(0.3, 0.7, 0.9)));
    float flicker = 1.0 + in_color.a * dot(waves, vec3(0.25, 0.2, 0.15));
    // Lamps are dimmed in daylight, where they would hardly show.
    vec4 around = textureLod(base_light, light_uv(in_place.xy), 0.0);
    float day = around.g * MAX_LIGHT + around.a * sunlight().g;
    color.rgb = in_color.rgb * flicker * clamp(1.45 - 1.3 * day, 0.15, 1.0) * 1.05 / MAX_LIGHT;
    float height = in_place.z * 2.0 / in_place.w;
    color.a = height * height + 0.15;
    rays = in_rays.xy;
}
#else
uniform sampler2D ray_lengths;

out vec4 light;

void main() {
    float squared = dot(offset, offset);
    float edge = max(1.0 - squared, 0.0);
    float amount = edge * edge * color.a / (color.a + squared);
#ifdef OCCLUDED
    // Rays are spread evenly round a diamond, which needs no arctangent.
    float along = offset.x / max(abs(offset.x) + abs(offset.y), 1e-6);
    float ray = (offset.y >= 0.0 ? 1.0 - along : 3.0 + along) * rays.y / 4.0;
    vec2 lengths = texelFetch(ray_lengths, ivec2(min(ray, rays.y - 0.5), rays.x), 0).rg; // this ray's and the next's
    vec2 reaches = clamp((lengths - sqrt(squared)) * 40.0, 0.0, 1.0);
    amount *= mix(reaches.x, reaches.y, fract(ray));
#endif
    light = vec4(color.rgb * amount, 0.0);
}
#endif
