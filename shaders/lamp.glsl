// Lamps at their brightest, added to the lamp map. FLICKER draws how far each is below that now,
// and CARRIED a lamp as it is now; the gain map is made from those.
// With OCCLUDED, each has a row of ray lengths: a 1D shadow map.
// With FLOORS it draws only the lamps that are near an upper floor, and otherwise only the rest.
#include "lib/light_map.glsl"

const float FLICKER_REACH = 0.6; // of the radius, as in render/lighting/lamps.py

VARYING vec2 offset;      // from the lamp, in radii
flat VARYING vec4 color;  // rgb, then the square of its height in radii
flat VARYING vec2 rays;   // its row of `ray_lengths`, and the number of rays
flat VARYING vec4 source; // x, y, z and radius
flat VARYING vec2 base;   // the height of the ground under it, and its floor

#ifdef VERTEX
in vec4 in_place; // x, y, height, radius
in vec4 in_color; // rgb, then how much it flickers
in vec3 in_rays;  // row, number of rays, random seed
in vec3 in_base;  // as `base`, and then 1 if it is near an upper floor

uniform sampler2D shadowed_light;

void main() {
    // Lamps are dimmed in daylight, where they would hardly show.
    set_floor(int(in_base.y));
    vec4 around = textureLod(shadowed_light, light_uv(in_place.xy), 0.0);
    float day = around.g * MAX_LIGHT + around.a * sunlight().g;
    // Whole cycles in TIME_WRAP, so that the wrap does not show.
    vec3 waves = sin(TAU * fract(time * vec3(0.75, 1.875, 3.625) + in_rays.z * vec3(0.3, 0.7, 0.9)));
    float strength = 1.0 + 0.6 * in_color.a, now = 1.0 + in_color.a * dot(waves, vec3(0.25, 0.2, 0.15));
    offset = quad_corner(gl_VertexID) * 2.0 - 1.0;
#ifdef FLICKER
    strength -= now;
    offset *= FLICKER_REACH;
#elif defined CARRIED
    strength = now;
#endif
#ifdef FLOORS
    strength *= in_base.z;
#else
    strength *= 1.0 - in_base.z;
#endif
    set_floor(drawn_floor);
    gl_Position = strength > 0.0 ? light_position(in_place.xy + offset * in_place.w) : CULLED_POSITION;
    color.rgb = in_color.rgb * strength * clamp(1.45 - 1.3 * day, 0.15, 1.0) * 1.05 / MAX_LIGHT;
    float height = in_place.z * 2.0 / in_place.w;
    color.a = height * height + 0.15;
    rays = in_rays.xy;
    source = vec4(in_place.xy, in_base.x + in_place.z, in_place.w);
    base = in_base.xy;
}
#else
uniform sampler2D ray_lengths;

out vec4 light;

#ifdef FLOORS
// Whether a floor lies between the lamp and the ground of the current floor, or that ground is
// above the lamp.
bool is_behind_a_floor(vec2 place, float ground) {
    bool is_behind = current_floor > int(base.y) && ground > source.z;
    if (source.z <= lowest_floor) return is_behind;
    for (int number = current_floor + 1; number < floor_regions.z; number++) {
        Tile over = upper_tile(place, number), under = upper_tile(source.xy, number);
        Tile slab = is_present(over) ? over : under;
        bool is_between = is_present(slab) && slab.ground > ground + 0.5 && slab.ground < source.z;
        vec2 crossing = mix(place, source.xy, (slab.ground - ground) / max(source.z - ground, 0.01));
        // A lamp's rays know only the walls of its own floor, so it stays out of rooms on another.
        bool is_shut_out = is_present(over) && current_floor != int(base.y);
        is_behind = is_behind || (is_between && (is_shut_out || is_present(upper_tile(crossing, number))));
    }
    return is_behind;
}
#endif

void main() {
    set_floor(drawn_floor);
    float squared = dot(offset, offset), shown = 1.0;
#ifdef OCCLUDED
    // Rays are spread evenly round a diamond, which needs no arctangent.
    float along = offset.x / max(abs(offset.x) + abs(offset.y), 1e-6);
    float ray = (offset.y >= 0.0 ? 1.0 - along : 3.0 + along) * rays.y / 4.0;
    vec2 lengths = texelFetch(ray_lengths, ivec2(min(ray, rays.y - 0.5), rays.x), 0).rg; // this ray's and the next's
    vec2 reaches = clamp((lengths - sqrt(squared)) * 40.0, 0.0, 1.0);
    shown = mix(reaches.x, reaches.y, fract(ray));
#endif
#ifdef FLOORS
    vec2 place = source.xy + offset * source.w;
    float above = nearest_tile(place).ground - base.x;
    if (is_behind_a_floor(place, above + base.x)) shown = 0.0;
    if (current_floor != int(base.y)) squared += above * above / (source.w * source.w);
#endif
    float edge = max(1.0 - squared, 0.0);
    vec3 amount = color.rgb * shown * edge * edge * color.a / (color.a + squared);
#ifdef FLICKER
    // It ends where the cells of the picture that are relit for this lamp do.
    amount *= fade_out(0.12, FLICKER_REACH * FLICKER_REACH, squared);
    vec4 total = texelFetch(light_map, ivec2(gl_FragCoord.xy), 0);
    const vec3 BRIGHTNESS = vec3(0.45, 0.4, 0.15);
    float share = dot(amount * (1.0 - total.rgb) * 1.4, BRIGHTNESS) / max(dot(total.rgb + total.a * 0.15, BRIGHTNESS), 0.1);
    light = vec4(0.0, 0.0, 0.0, min(share, 0.5));
#else
    light = vec4(amount, 0.0);
#endif
}
#endif
