// What the shadows of sprites and of models share. Scenery's go into the light map. With UNITS,
// they go into a map of their own.
#include "lib/light_map.glsl"
#include "lib/sprite.glsl"

#ifdef VERTEX
bool casts_shadow(Sprite sprite) {
    return is_shown(sprite, sprite_fog(sprite)) && sprite.size.z > 0.2 && current_floor == drawn_floor;
}
#else
out vec4 shadow;

// `solid` is how much of the sun is blocked at a spot, by something that stands at height `foot`.
void emit_shadow(float solid, vec2 spot, float foot, vec3 sunshine) {
    set_floor(drawn_floor);
    float above = tile_at(spot).top - foot;
    solid *= step(above, 0.9);
#ifdef UNITS
    // It takes away the sun's share of the light, which is none in another shadow.
    vec4 texel = texelFetch(light_map, min(ivec2(gl_FragCoord.xy), textureSize(light_map, 0) - 1), 0);
    vec3 direct = texel.a * sunshine;
    shadow = vec4(1.0 - solid * step(-1.3, above) * direct / max(texel.rgb * MAX_LIGHT + direct, 0.01), 1.0);
#else
    shadow = vec4(1.0, 1.0, 1.0, 1.0 - solid);
#endif
}
#endif
