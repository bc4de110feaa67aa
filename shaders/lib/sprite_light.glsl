// The light on a sprite, and its team's colour.
#include "lib/output.glsl"
#include "lib/sprite.glsl"

#ifdef VERTEX
uniform vec3 team_colors[16];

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
// Art paints team colour as magenta. `team_shift` ends with how much to desaturate.
vec4 shaded(vec4 color, vec4 light, vec4 team_shift) {
#ifndef NO_TEAM_COLOR
    color.rgb += team_shift.rgb * max(min(color.r, color.b) - color.g, 0.0);
#endif
    return vec4(lit(color.rgb, vec4(light.rgb, team_shift.a)), color.a * light.a);
}
#endif
