// The light on a sprite, and its team's colour.
#include "lib/output.glsl"
#include "lib/sprite.glsl"

#if defined KEPT && defined VARIED_LIGHT
#define LAMPS_BY_PIXEL
#endif
#ifdef LAMPS_BY_PIXEL
flat VARYING vec4 sky;
flat VARYING vec4 shading;    // sunlight, then the brightness that fog leaves
flat VARYING vec2 lamp_coord; // in the lamp map, of the pivot's column where `near` is 0
#endif
#if defined LAMPS_BY_PIXEL && defined LOOKS
flat VARYING vec3 tint;
#else
const vec3 tint = vec3(1.0);
#endif

#ifdef VERTEX
uniform vec3 team_colors[16];
uniform float crowd_fade; // falls from 1 to 0 as a crowd comes into view

struct SpriteLight {
    bool is_shown;
    vec4 sky;   // as a texel of the light map, with no lamps or fog
    vec3 lamps; // at its foot
    float fog;
    vec3 gain;  // from carried lamps and flicker
};

SpriteLight light_on(Sprite sprite) {
    SpriteLight light = SpriteLight(true, texelFetch(base_light, ivec2(0), 0), vec3(0.0), 1.0, vec3(1.0));
#ifndef EVEN_LIGHT
    vec2 uv = sprite_light_uv(sprite.place.xy);
    light.sky = textureLod(base_light, uv, 0.0);
    light.fog = sprite_fog(sprite);
    // A unit is in any shadow on the ground. Scenery would be in its own, so it asks the shadow map.
    float dimmed = fog_at(uv), on_ground = textureLod(light_map, uv, 0.0).a / max(dimmed, 0.01);
    float middle = max(-(sprite.picture.box.y + sprite.picture.box.w / 2.0) / rise(), 0.0);
    light.sky.a = sprite.is_unit && dimmed > 0.2 ? min(on_ground, 1.0) : light.sky.a * sun_at(sprite.place + vec3(0.0, 0.0, middle));
    // Lamps do not reach inside an occluder, so its art is lit from its front.
    float front = (dot(sprite.size.xy, abs(vec2(to_picture[0].z, to_picture[1].z))) / 2.0 + OCCLUDER_CLEARANCE * depth_of_a_tile());
    vec2 lamp_uv = uv + vec2(0.0, has(sprite, OCCLUDES) ? front * light_placement.y : 0.0);
    light.lamps = textureLod(lamp_map, lamp_uv, 0.0).rgb;
    light.gain = gain_at(lamp_uv);
#endif
    light.is_shown = is_shown(sprite, light.fog);
    return light;
}

// A sprite at the edge of the fog is brightened, or it would be a black shape over what is behind it.
float sprite_brightness(SpriteLight light) {
    return max(light.fog, EXPLORED_BRIGHTNESS);
}

// Returns what multiplies a sprite's colours at a height above its foot, premultiplied by opacity.
vec4 light_at_height(Sprite sprite, SpriteLight light, float height) {
    vec4 texel = with_lamps(light.sky, light.lamps, height) * sprite_brightness(light);
    vec4 color = vec4(decode_light(texel, vec4(sunlight(), 1.0)) * mix(vec3(1.0), light.gain, lamp_falloff(height)), 1.0);
    if (sprite.is_glow) {
        float day = light.sky.g * MAX_LIGHT + sunlight().g * light.sky.a;
        float strength = sprite.clip.glows_at_night ? fade_out(0.55, 0.85, day) : max(1.0 - color.g, 0.15);
        color = vec4(vec3(strength * light.fog), 0.0); // with no alpha it adds to what is there
    }
    if (!sprite.is_unit && has(sprite, IS_UNPICKABLE)) color = vec4(1.0); // a building's ghost
    return color * vec4(max(sprite.look.tint, 0.001), 1.0) * sprite.opacity;
}

// How much a light, as `light_at_height` gives it, desaturates. A tint has no part in that.
float desaturation_of(Sprite sprite, vec3 light) {
    return with_desaturation(light / max(sprite.look.tint, 0.001)).a;
}

#ifdef LAMPS_BY_PIXEL
void set_up_pixel_lamps(Sprite sprite, SpriteLight around) {
    sky = around.sky;
    shading = vec4(sunlight(), sprite_brightness(around));
#ifdef LOOKS
    tint = sprite.look.tint;
#endif
    float clearance = has(sprite, OCCLUDES) ? OCCLUDER_CLEARANCE : 0.1;
    lamp_coord = light_uv_under(vec2(sprite.pixel.x, clearance * depth_of_a_tile()));
}
#endif

const vec3 NOON_SUN = vec3(-0.587, 0.809, 0.021); // right, up and toward the viewer

vec3 lamps_at(vec2 place) {
    vec2 uv = light_uv(place);
    return textureLod(lamp_map, uv, 0.0).rgb * 2.5 + gain_at(uv) * NIGHT * 1.5;
}

// Returns what takes a normal to its extra light, compared with one that faces the viewer.
// The direction to lamps is estimated from the gradient of their light.
mat3 normal_response(Sprite sprite, SpriteLight around) {
    vec2 right = normalize(to_ground[0]), toward = normalize(to_ground[1]);
    vec3 to_sun = vec3(dot(sun.xy, right), sun.z, dot(sun.xy, toward));
    if (sprite.clip.has_baked_sun) to_sun = (to_sun - NOON_SUN) * 0.5;
    mat3 response = outerProduct(sunlight() * around.sky.a * sprite_brightness(around) * 1.5, to_sun);
#ifndef EVEN_LIGHT
    vec2 at = sprite.place.xy;
    response[0] += lamps_at(at + right * 0.4) - lamps_at(at - right * 0.4);
    response[2] += lamps_at(at + toward * 0.4) - lamps_at(at - toward * 0.4);
#endif
    response = matrixCompMult(response, mat3(sprite.look.tint, sprite.look.tint, sprite.look.tint));
    if (sprite.clip.is_model && sprite.is_unit) response *= crowd_fade;
    return response * (sprite.clip.normals >= 0 && !sprite.is_glow ? sprite.opacity : 0.0);
}

// From magenta to the team's colour.
vec3 team_shift_of(Sprite sprite) {
    return sprite.clip.has_team_color && !sprite.is_glow ? team_colors[sprite.team] - vec3(1.0, 0.0, 1.0) : vec3(0.0);
}

// What `emit` needs: its kind, and its index in two parts, which floats hold exactly.
vec3 pick_id_of(Sprite sprite) {
    float kind = sprite.is_unit ? UNIT : has(sprite, IS_BUILDING) ? BUILDING : SCENERY;
    return vec3(has(sprite, IS_UNPICKABLE) ? NOTHING : kind, sprite.index & 4095, sprite.index >> 12);
}
#else
#ifdef LAMPS_BY_PIXEL
// Replaces the light from the vertices. `position` is right of the pivot, and the ground's depth.
void light_by_pixel(vec2 position, float near, inout vec4 light, inout vec4 team_shift) {
    vec3 lamps = textureLod(lamp_map, lamp_coord + vec2(position.x, near) * light_placement.xy, 0.0).rgb;
    vec3 total = decode_light(with_lamps(sky, lamps, (near - position.y) / rise()) * shading.a, vec4(shading.rgb, 1.0));
    light.rgb = total * tint * light.a;
    team_shift.a = with_desaturation(total).a;
}
#endif

vec3 with_normal(vec3 light, mat3 response, vec3 normal) {
    return light + max(response * (normal - vec3(0.0, 0.0, 1.0)), -0.6 * light);
}

// Art paints team colour as magenta. `team_shift` ends with how much to desaturate.
vec4 shaded(vec4 color, vec4 light, vec4 team_shift) {
#ifndef NO_TEAM_COLOR
    color.rgb += team_shift.rgb * clamp(min(color.r, color.b) - color.g, 0.0, 1.0);
#endif
    return vec4(lit(color.rgb, vec4(light.rgb, team_shift.a)), color.a * light.a);
}
#endif
