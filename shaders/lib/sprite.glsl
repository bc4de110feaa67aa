// A unit or a piece of scenery, from its record. render/passes/sprite_layout.py lays those out.
#include "lib/art.glsl"
#include "lib/light.glsl"
#include "lib/sprite_effect.glsl"

// A unit counts as this many tiles nearer than it is, so that a wall beside it cuts off no arm.
const float UNIT_DEPTH_BIAS = 0.25;
const float FLIER_DEPTH_BIAS = 2.0;    // added for a flier, so that it shows over what it crosses
const float MIN_FOG_BRIGHTNESS = 0.12; // scenery in darker fog is not drawn
const float LOW_SCENERY = 1.0;         // the porthole leaves what is fewer tiles high than this

#ifdef VERTEX
const int IS_SCENERY = 1, IS_UNPICKABLE = 2, OCCLUDES = 4, FLIES = 16, IS_POINT = 32;
const int IS_BUILDING = 8; // a unit, drawn as scenery is
const int IS_STILL = 128;  // scenery that is in the kept picture
const int POSITION_BITS = 18;
const int WHOLE = 1 << 30; // in an entry: scenery that is all blended, with no SOLID pass

uniform isampler2D records;
uniform int tick;
uniform float tick_left; // how much of the last tick's motion is still to be shown

#ifdef GEAR
in int in_gear; // the clip of a piece of gear that is shown in place of the record's own, or -1
#else
const int in_gear = -1;
#endif

struct Look {
    vec3 tint;
    float scale;
    float lift; // in tiles
    float opacity;
    float animation_speed;
    vec4 outline;
    vec3 effect; // the values of the game's own columns
};

#ifdef LOOKS
uniform int to_looks; // from the index of a record to that of its look

// render/passes/sprite_looks.py packs these.
Look look_at(int record) {
    int index = record + to_looks;
    ivec2 texel = ivec2((index & 2047) * 2, index >> 11);
    ivec4 first = texelFetch(records, texel, 0), second = texelFetch(records, texel + ivec2(1, 0), 0);
    vec4 factors = 1.0 + vec4((first.xxyy << ivec4(0, 16, 16, 0)) >> 16) / 2048.0;
    float opacity = 1.0 - float(first.z & 255) / 255.0;
#ifdef PICK
    opacity = float(opacity > 0.0);
#endif
    vec4 outline = vec4(second.xxxx >> ivec4(0, 8, 16, 24) & 255) / 255.0;
    return Look(factors.rgb, factors.a, float(first.z >> 16) / 1024.0, opacity, 1.0 + float(first.w) / 16777216.0, outline, vec3(second.yzw) / 65536.0);
}
#else
Look look_at(int record) {
    return Look(vec3(1.0), 1.0, 0.0, 1.0, 1.0, vec4(0.0), vec3(0.0));
}
#endif

struct Sprite {
    int index;
    int flags;
    int team;
    bool is_unit;
    bool is_glow; // the light that the sprite gives off
    vec3 place;
    vec3 pixel; // of its pivot, on a whole pixel so that art is never resampled as it moves
    vec3 size;  // scenery's footprint and height
    float opacity;
    float age;  // of its animation, in seconds
    float heading;
    int frame;  // counted in rows of `pictures` from the first of its clip
    Clip clip;
    Picture picture; // scaled and lifted by its look
    Look look;
};

bool has(Sprite sprite, int flags) {
    return (sprite.flags & flags) != 0;
}

// Where a place is in the current floor's layer of the light map. Tall art may stand outside it.
vec2 sprite_light_uv(vec2 place) {
    vec2 uv = light_uv(place);
    return vec2(uv.x, clamp(uv.y, (float(current_floor) + 0.002) * light_layer, (float(current_floor) + 0.998) * light_layer));
}

// Returns the fog's brightness on a sprite. One that blocks sight hides its own middle, so it takes
// the most visible tile of its footprint.
float sprite_fog(Sprite sprite) {
    vec2 uv = sprite_light_uv(sprite.place.xy);
    bool is_in_map = uv == light_uv(sprite.place.xy);
    if (sprite.is_unit || (!has(sprite, OCCLUDES | IS_BUILDING) && is_in_map)) return fog_at(uv);
    ivec2 steps = clamp(ivec2(sprite.size.xy + 0.5), 1, 6);
    vec2 level = vec2(0.0);
    for (int n = 0; n < steps.x * steps.y; n++) {
        vec2 aside = (vec2(n % steps.x, n / steps.x) + 0.5) / vec2(steps) - 0.5;
        level = max(level, fog_level_at(sprite.place.xy + aside * sprite.size.xy));
    }
    return fog_brightness(level);
}

// Units are hidden by their opacity, and scenery by the fog.
bool is_shown(Sprite sprite, float fog_level) {
    return sprite.opacity > 0.0 && (sprite.is_unit || has(sprite, IS_BUILDING) || fog_level > MIN_FOG_BRIGHTNESS);
}

// Reads a record, and sets the current floor. An `entry` is its index, or for its glow the
// complement of that. With `is_frozen`, scenery shows its first frame.
Sprite sprite_at(int entry, float scale, bool is_frozen) {
    int index = max(entry, ~entry) & WHOLE - 1;
    ivec2 texel = ivec2((index & 2047) * 2, index >> 11);
    ivec4 first = texelFetch(records, texel, 0), second = texelFetch(records, texel + ivec2(1, 0), 0);
    int flags = second.w >> 16;
    bool is_unit = (flags & IS_SCENERY) == 0, is_glow = entry < 0;
    set_floor(second.y & 15);

    // A unit's record has its velocity, and where it would have been at tick 0. Integers wrap, so
    // this is exact however long the game has run.
    ivec3 shape = second.xyz >> ivec3(8, 8, 10), velocity = is_unit ? shape : ivec3(0);
    ivec3 now = first.xyz + velocity * tick - (ivec3(origin, 0) << POSITION_BITS);
    vec3 place = (vec3(now) - vec3(velocity) * tick_left) / float(1 << POSITION_BITS);
    vec3 pixel = project(place);
    pixel.xy = floor(pixel.xy + 0.52); // not 0.5, where rounding errors would flip it to and fro
    if (is_unit) pixel.z += (UNIT_DEPTH_BIAS + ((flags & FLIES) != 0 ? FLIER_DEPTH_BIAS : 0.0)) * depth_of_a_tile();

    Look look = look_at(index);
    Clip clip = clip_at(in_gear < 0 ? second.w & 0xFFFF : in_gear);
    float age = is_frozen && !is_unit ? 0.0 : time * look.animation_speed - float(first.w) / 65536.0;
    float heading = float(second.z & 1023) * TAU / 1024.0;
    // Scenery that is not turned looks at the viewer. A model must stand square on its tiles instead.
    if (clip.is_model && !is_unit && to_picture[0].x * to_picture[0].y != 0.0) heading += TAU / 8.0;
    int frame = frame_of(clip, age, heading);
    Picture picture = picture_at((is_glow ? clip.glow : clip.first) + frame, scale * max(look.scale, 0.01));
    picture.box *= look.scale;
    picture.box.y -= floor(look.lift * rise() + 0.5);
    vec3 size = is_unit ? vec3(0.0, 0.0, 250.0) : vec3(shape) / 128.0;
    float opacity = float(second.x & 255) / 255.0 * look.opacity;
    return Sprite(index, flags, second.y >> 4 & 15, is_unit, is_glow, place, pixel, size, opacity, age, heading, frame, clip, picture, look);
}

// The width of the line of a look's `outline`.
float outline_pixels() {
    return clamp(floor(zoom * 1.5 + 0.5), 1.0, 4.0);
}

// Where a point of its picture is on the art itself, in tiles right and up from its pivot.
vec2 art_point(Sprite sprite, vec2 offset) {
    return (offset * vec2(1.0, -1.0) / rise() - vec2(0.0, sprite.look.lift)) / max(sprite.look.scale, 0.01);
}
#endif
