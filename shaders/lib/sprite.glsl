// A unit or a piece of scenery. render/passes/culling.py makes them.
#include "lib/art.glsl"
#include "lib/light.glsl"

// A unit counts as this many tiles nearer than it is, so that a wall beside it cuts off no arm.
const float UNIT_DEPTH_BIAS = 0.25;
const float FLIER_DEPTH_BIAS = 2.0;    // added for a flier, so that it shows over what it crosses
const float MIN_FOG_BRIGHTNESS = 0.12; // scenery in darker fog is not drawn

#ifdef VERTEX
in vec3 in_position;
in ivec4 in_shape;
in float in_start;
in uvec2 in_look;
in uint in_row;

const uint IS_SCENERY = 0x80000000u, IS_GLOW = 0x40000000u, IS_UNPICKABLE = 0x20000000u;
const uint OCCLUDES = 0x10000000u, IS_BUILDING = 0x08000000u; // a unit, drawn as scenery is
const uint FLIES = 0x04000000u;

uniform float tick_left; // how much of the last tick's motion is still to be shown

struct Sprite {
    bool is_unit;
    bool is_glow; // the light that the sprite before it gives off
    vec3 place;
    vec3 pixel; // of its pivot, on a whole pixel so that art is never resampled as it moves
    vec3 size;  // scenery's footprint and height
    float opacity;
    int frame;  // counted in rows of `pictures` from the first of its clip
    Clip clip;
    Picture picture;
};

// Returns the fog's brightness on a sprite. One that blocks sight hides its own middle, so it takes
// the most visible tile of its footprint.
float sprite_fog(Sprite sprite) {
    vec2 uv = light_uv(sprite.place.xy);
    if (sprite.is_unit || ((in_row & (OCCLUDES | IS_BUILDING)) == 0u && uv.y < 1.0)) return textureLod(fog_map, uv, 0.0).r;
    ivec2 steps = clamp(ivec2(sprite.size.xy + 0.5), 1, 6);
    vec2 level = vec2(0.0);
    for (int n = 0; n < steps.x * steps.y; n++) {
        vec2 aside = (vec2(n % steps.x, n / steps.x) + 0.5) / vec2(steps) - 0.5;
        level = max(level, fog_level_at((sprite.place.xy + aside * sprite.size.xy) * fog_placement.xy + fog_placement.zw));
    }
    return fog_brightness(level);
}

// Units are hidden by their opacity, and scenery by the fog.
bool is_shown(Sprite sprite, float fog_level) {
    return sprite.is_unit || (in_row & IS_BUILDING) != 0u || fog_level > MIN_FOG_BRIGHTNESS;
}

Sprite current_sprite(float scale) {
    bool is_unit = in_row < IS_SCENERY, is_glow = (in_row & IS_GLOW) != 0u;
    vec3 place = in_position - (is_unit ? vec3(in_shape.xyz) / 1024.0 * tick_left : vec3(0.0));
    vec3 pixel = project(place);
    pixel.xy = floor(pixel.xy + 0.52); // not 0.5, where rounding errors would flip it to and fro
    float lead = UNIT_DEPTH_BIAS + ((in_row & FLIES) != 0u ? FLIER_DEPTH_BIAS : 0.0);
    if (is_unit) pixel.z += lead * (abs(to_picture[0].z) + abs(to_picture[1].z));

    Clip clip = clip_at(int(in_look.x));
    int frame = frame_of(clip, time - in_start, float(in_shape.w) * TAU / 65536.0);
    Picture picture = picture_at((is_glow ? clip.glow : clip.first) + frame, scale);
    vec3 size = is_unit ? vec3(0.0, 0.0, 250.0) : vec3(in_shape.xyz) / 128.0;
    float opacity = float(in_look.y >> 8u) / 255.0;
    return Sprite(is_unit, is_glow, place, pixel, size, opacity, frame, clip, picture);
}
#endif
