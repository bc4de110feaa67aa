// The light on a sprite, and its team's colour.
#include "lib/output.glsl"
#include "lib/sprite.glsl"

flat VARYING vec4 light;      // premultiplied by opacity
flat VARYING vec4 team_shift; // from magenta to the team's colour, then desaturation
flat VARYING vec2 pick_id;    // kind and row

#ifdef VERTEX
uniform vec3 team_colors[16];
uniform sampler2D static_light; // with the shadows of scenery, but not of units

vec2 light_coord(Sprite sprite) {
    bool occludes = (in_row & OCCLUDES) != 0u;
    return occludes ? brightest_in_front(sprite.place.xy, sprite.size.xy) : light_uv(sprite.place.xy);
}

// Sets the outputs above. Returns how much sun falls on it, or -1 if it is not to be seen.
float light_sprite(Sprite sprite) {
    vec2 uv = light_coord(sprite);
    float shown = 1.0, sun_share = textureLod(light_map, uv, 0.0).a;
    light = vec4(light_at(uv, vec4(0.0, 0.0, 0.0, 1.0)), 1.0);
#ifndef EVEN_LIGHT
    shown = sprite_fog(sprite);
#endif
#ifdef VARIED_LIGHT
    vec4 base_texel = textureLod(base_light, uv, 0.0);
    // Brighten a sprite at the edge of the fog, or it would be a black shape over what is behind it.
    float dimmed = textureLod(fog_map, uv, 0.0).r, raised = max(max(shown, EXPLORED_BRIGHTNESS) - dimmed, 0.0);
    light.rgb += base_texel.rgb * MAX_LIGHT * raised;
    // Read the sun from an earlier stage, so that a sprite is not in its own shadow.
    sun_share = (sprite.is_unit ? textureLod(static_light, uv, 0.0).a : base_texel.a) * (dimmed + raised);
#endif
    light.rgb += sunlight() * sun_share;
    if (sprite.is_glow) {
        float day = textureLod(base_light, uv, 0.0).g * MAX_LIGHT + sunlight().g * sun_share;
        float strength = sprite.clip.glows_at_night ? fade_out(0.55, 0.85, day) : max(1.0 - light.g, 0.15);
        light = vec4(vec3(strength * shown), 0.0); // with no alpha it adds to what is there
    }
    if (!sprite.is_unit && (in_row & IS_UNPICKABLE) != 0u) light = vec4(1.0); // a building's ghost
    light *= sprite.opacity;
    team_shift.a = with_desaturation(light.rgb).a;
    team_shift.rgb = sprite.clip.has_team_color && !sprite.is_glow ? team_colors[in_look.y & 15u] - vec3(1.0, 0.0, 1.0) : vec3(0.0);
    float kind = sprite.is_unit ? UNIT : (in_row & IS_BUILDING) != 0u ? BUILDING : SCENERY;
    pick_id = vec2((in_row & IS_UNPICKABLE) != 0u ? NOTHING : kind, float(in_row & 0xFFFFFFu));
    return is_shown(sprite, shown) ? sun_share : -1.0;
}
#else
// Art paints team colour as magenta.
vec4 shaded(vec4 color, vec3 more_light) {
    color.rgb += team_shift.rgb * max(min(color.r, color.b) - color.g, 0.0);
    return vec4(lit(color.rgb, vec4(light.rgb + more_light, team_shift.a)), color.a * light.a);
}
#endif
