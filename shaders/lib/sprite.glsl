// A unit or a piece of scenery. render/packing.py makes them.
#include "lib/art.glsl"
#include "lib/light.glsl"
#include "lib/output.glsl"

// A unit counts as this many tiles nearer than it is, so that a wall beside it cuts off no arm.
const float UNIT_LEAD = 0.25;

flat VARYING vec4 light;     // times opacity
flat VARYING vec3 team_shift;
flat VARYING vec2 identity;  // kind and row

#ifdef VERTEX
in vec3 in_position;
in ivec4 in_shape;
in float in_start;
in uvec2 in_look;
in uint in_row;

uniform float tick_left; // how much of the last tick's motion is still to be shown
uniform vec3 team_colors[16];

struct Sprite {
    bool is_unit;
    vec3 place;
    vec3 pixel; // of its pivot, on a whole pixel so that art is never resampled as it moves
    vec3 size;  // scenery's footprint and height
    Picture picture;
};

Sprite this_sprite() {
    bool is_unit = in_row < 0x80000000u;
    int clip = int(in_look.x);
    vec3 place = in_position - (is_unit ? vec3(in_shape.xyz) / 1024.0 * tick_left : vec3(0.0));
    vec3 pixel = project(place);
    pixel.xy = floor(pixel.xy + 0.52); // not 0.5, where rounding errors would flip it to and fro
    if (is_unit) pixel.z += UNIT_LEAD * (abs(to_picture[0].z) + abs(to_picture[1].z));

    bool has_team_color = row(clips, 2 * clip + 1).y > 0.0;
    team_shift = has_team_color ? team_colors[in_look.y & 15u] - vec3(1.0, 0.0, 1.0) : vec3(0.0);
    light = vec4(light_at(place.xy), 1.0) * float(in_look.y >> 8u) / 255.0;
    identity = vec2(is_unit ? UNIT : SCENERY, float(in_row & 0xFFFFFFu));

    Picture picture = frame_of(clip, time - in_start, float(in_shape.w) * TAU / 65536.0, zoom);
    vec3 size = is_unit ? vec3(0.0, 0.0, 250.0) : vec3(in_shape.xyz) / 128.0;
    return Sprite(is_unit, place, pixel, size, picture);
}
#else
// Art paints team colour as magenta.
vec4 shaded(vec4 color) {
    color.rgb += team_shift * max(min(color.r, color.b) - color.g, 0.0);
    return color * light;
}
#endif
