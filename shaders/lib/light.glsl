// Reading the light. Its maps lie under the picture, with a layer for each floor: the texel at a
// place's foot has the light on the ground there. What stands up from the ground starts from the
// open sky, and adds the sun by the shadow map and lamps by its height.
#include "lib/daylight.glsl"
#include "lib/floors.glsl"

uniform sampler2D light_map;   // on the ground: the light of the sky and of lamps, then how much sun
uniform sampler2D base_light;  // the same without lamps, shadows or fog
uniform sampler2D lamp_map;    // the light of lamps, then the brightness that fog of war leaves
uniform sampler2D gain_map;    // what carried lamps and flicker multiply `light_map` by in this frame
uniform vec4 light_placement;  // from (right, near) to the coordinates of those maps
uniform float light_layer;     // the height of a layer in those coordinates

uniform sampler2DShadow shadow_map; // the highest wall, cliff or floor along each ray of the sun
uniform vec4 shadow_placement;      // from (right, near), where a ray meets height 0, to its coordinates
uniform float shadow_bias;          // in tiles

uniform sampler2D fog_levels; // the fog of each tile, before it is softened: explored, and visible
uniform vec3 fog_placement;   // from a place to a texel of `fog_levels`: an offset, and a scale
uniform ivec2 fog_size;       // of one floor's layer there

const float MAX_LIGHT = 255.0 / 128.0;
const float EXPLORED_BRIGHTNESS = 0.45; // for explored ground that is out of sight
const float MAX_DESATURATION = 0.55, MAX_RESATURATION = MAX_DESATURATION / (1.0 - MAX_DESATURATION);
const vec3 LUMA = vec3(0.3, 0.55, 0.15);
const float CONTACT_HEIGHT = 0.7;       // how far up the shadows of sprites climb
const float LAMP_CEILING = 6.0;         // how far up lamps reach, as in render/lighting/lamps.py
const float OCCLUDER_CLEARANCE = 0.55;  // how far in front of an occluder its art reads lamps

// `foot` is (right, near).
vec2 light_uv_under(vec2 foot) {
    return foot * light_placement.xy + light_placement.zw + vec2(0.0, float(current_floor) * light_layer);
}

vec2 light_uv(vec2 place) {
    return light_uv_under(project(vec3(place, 0.0)).xy);
}

// How much `near` grows for a step of one tile along both axes, toward the viewer.
float depth_of_a_tile() {
    return abs(to_picture[0].z) + abs(to_picture[1].z);
}

float fog_at(vec2 uv) {
    return textureLod(lamp_map, uv, 0.0).a;
}

float fog_brightness(vec2 level) {
    return level.x * mix(EXPLORED_BRIGHTNESS, 1.0, level.y);
}

vec2 fog_level_at(vec2 place) {
    ivec2 texel = clamp(ivec2(floor(place * fog_placement.z + fog_placement.xy)), ivec2(0), fog_size - 1);
    texel.y = min(texel.y + current_floor * fog_size.y, textureSize(fog_levels, 0).y - 1);
    return texelFetch(fog_levels, texel, 0).rg;
}

// Where a point is in the shadow map, and its depth there.
vec3 shadow_coord(vec3 place) {
    vec2 foot = project(vec3(place.xy - sun.xy / sun.z * place.z, 0.0)).xy;
    return vec3(foot * shadow_placement.xy + shadow_placement.zw, 0.5 - (place.z + shadow_bias) / 1024.0);
}

// 1 where the sun reaches a point, and 0 in the shadow of a wall, a cliff or a floor.
float sun_at(vec3 place) {
    return textureLod(shadow_map, shadow_coord(place), 0.0);
}

// The share of the lamps' light on the ground that reaches this many tiles above it.
float lamp_falloff(float height) {
    float share = fade_out(0.8, LAMP_CEILING, height);
    return share * share;
}

// Adds lamps to a texel by screen blending, so that they do not saturate.
vec4 with_lamps(vec4 texel, vec3 lamps, float height) {
    return vec4(texel.rgb + lamps * lamp_falloff(height) * (1.0 - texel.rgb), texel.a);
}

// Returns the light from a texel of the light map. `shading` is the sunlight that the surface would
// get, then its share of all other light.
vec3 decode_light(vec4 texel, vec4 shading) {
    // Light above daylight is compressed, or overlapping lamps would wash out their surroundings.
    vec3 light = texel.rgb * MAX_LIGHT;
    float excess = clamp(max(light.r, max(light.g, light.b)) - 1.0, 0.0, 1.0);
    light -= (light - NIGHT.r) * (0.36 * excess);
    return light * shading.a + texel.a * shading.rgb;
}

// A gain from 0.42 to 5.3 is kept as its cube root, in which a byte of 64 is exactly 1.
vec3 encode_gain(vec3 gain) {
    return (exp2(log2(max(gain, 0.01)) / 3.0) - 0.75) * 256.0 / 255.0;
}

vec3 decode_gain(vec3 texel) {
    vec3 root = texel * (255.0 / 256.0) + 0.75;
    return root * root * root;
}

vec3 gain_at(vec2 uv) {
    return decode_gain(textureLod(gain_map, uv, 0.0).rgb);
}

// The light on the ground in this frame, for what is not kept.
vec3 light_at(vec2 uv, vec4 shading) {
    return decode_light(textureLod(light_map, uv, 0.0), shading) * gain_at(uv);
}

// Puts in alpha how much to desaturate, since the eye loses colour in moonlight.
vec4 with_desaturation(vec3 light) {
    return vec4(light, clamp(2.3 - 3.6 * light.r / (light.b + 0.001), 0.0, MAX_DESATURATION));
}

vec3 lit(vec3 color, vec4 light) {
    return mix(color, vec3(dot(color, LUMA)), light.a) * light.rgb;
}

// Where light is the same all over the view, a vertex reads it and pixels are spared the look-up.
#ifndef EVEN_LIGHT
vec4 vertex_light(vec2 uv, vec4 shading) { return shading; }
vec4 pixel_light(vec2 uv, vec4 from_vertex) { return with_desaturation(light_at(uv, from_vertex)); }
#else
vec4 vertex_light(vec2 uv, vec4 shading) { return with_desaturation(decode_light(textureLod(light_map, uv, 0.0), shading)); }
vec4 pixel_light(vec2 uv, vec4 from_vertex) { return from_vertex; }
#endif
