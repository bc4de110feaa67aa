// Reading the light map, which lies under the picture: a place is lit by the texel at its foot.
// Its colour is the light of the sky and of lamps, and its alpha how much sun gets there.
#include "lib/daylight.glsl"
#include "lib/view.glsl"

uniform sampler2D light_map;
uniform sampler2D base_light; // the light map without lamps or the shadows of sprites
uniform sampler2D fog_map;    // the brightness that fog of war leaves, laid out like the light map
uniform sampler2D fog_levels; // the fog of each tile, before it is softened: explored, and visible
uniform vec4 fog_placement;   // from a place to the coordinates of `fog_levels`
uniform vec4 light_placement; // from (right, near) to the light map's coordinates

const float MAX_LIGHT = 255.0 / 128.0;
const float EXPLORED_BRIGHTNESS = 0.45; // for explored ground that is out of sight

vec2 light_uv(vec2 place) {
    return project(vec3(place, 0.0)).xy * light_placement.xy + light_placement.zw;
}

float fog_brightness(vec2 level) {
    return level.x * mix(EXPLORED_BRIGHTNESS, 1.0, level.y);
}

vec2 fog_level_at(vec2 uv) {
    ivec2 size = textureSize(fog_levels, 0);
    return texelFetch(fog_levels, clamp(ivec2(uv * vec2(size)), ivec2(0), size - 1), 0).rg;
}

vec2 brighter(vec2 uv, vec2 other) {
    return textureLod(light_map, other, 0.0).r > textureLod(light_map, uv, 0.0).r ? other : uv;
}

// Returns the uv of the brightest point just outside a footprint's front faces and corner. Lamps do
// not reach inside an occluder, so its art is lit from there.
vec2 brightest_in_front(vec2 place, vec2 footprint) {
    vec2 to_front = sign(vec2(to_picture[0].y, to_picture[1].y)) * (footprint / 2.0 + 0.35);
    vec2 face = brighter(light_uv(place + vec2(to_front.x, 0.0)), light_uv(place + vec2(0.0, to_front.y)));
    return brighter(light_uv(place + to_front), face);
}

// Returns the light from a texel of the light map. `shading` is the sunlight that the surface would
// get, then its share of all other light.
vec3 decode_light(vec4 texel, vec4 shading) {
    // Light above daylight is compressed, or overlapping lamps would wash out their surroundings.
    vec3 light = texel.rgb * MAX_LIGHT;
    float excess = max(max(light.r, max(light.g, light.b)) - 1.0, 0.0);
    light -= (light - NIGHT.r) * (0.36 * excess);
    return light * shading.a + texel.a * shading.rgb;
}

vec3 light_at(vec2 uv, vec4 shading) {
    return decode_light(textureLod(light_map, uv, 0.0), shading);
}

// Puts in alpha how much to desaturate, since the eye loses colour in moonlight.
vec4 with_desaturation(vec3 light) {
    return vec4(light, clamp(2.3 - 3.6 * light.r / (light.b + 0.001), 0.0, 0.55));
}

vec3 lit(vec3 color, vec4 light) {
    return mix(color, vec3(dot(color, vec3(0.3, 0.55, 0.15))), light.a) * light.rgb;
}

// Where light is the same all over the view, a vertex reads it and pixels are spared the look-up.
#ifdef VARIED_LIGHT
vec4 vertex_light(vec2 uv, vec4 shading) { return shading; }
vec4 pixel_light(vec2 uv, vec4 from_vertex) { return with_desaturation(light_at(uv, from_vertex)); }
#else
vec4 vertex_light(vec2 uv, vec4 shading) { return with_desaturation(light_at(uv, shading)); }
vec4 pixel_light(vec2 uv, vec4 from_vertex) { return from_vertex; }
#endif
