// The shadows of near models: each mesh, pressed flat on its floor along the rays of the sun.
#include "lib/model.glsl"
#include "lib/sprite_shadow.glsl"

VARYING vec2 spot;
flat VARYING vec2 params; // strength, and the height of its foot
flat VARYING vec3 sunshine;
#ifdef EFFECT
VARYING vec2 effect_at;
flat VARYING vec3 effect_values;
#endif

#ifdef VERTEX
in int in_entry;
in int in_pose;

uniform float strength;

void main() {
    Sprite sprite = sprite_at(in_entry, zoom, true);
    vec3 own = skin_vertex(in_pose, sprite.heading - front), point = own * sprite.look.scale;
    spot = sprite.place.xy + normalize(to_ground[0]) * point.x + normalize(to_ground[1]) * point.z;
    spot -= sun.xy / sun.z * max(point.y + sprite.look.lift, 0.0);
    gl_Position = casts_shadow(sprite) ? light_position(spot) : CULLED_POSITION;
    params = vec2(strength * sprite.opacity, sprite.place.z);
    sunshine = sunlight();
#ifdef EFFECT
    effect_at = own.xy;
    effect_values = sprite.look.effect;
#endif
}
#else
void main() {
    float solid = params.x;
#ifdef CUTOUT
    solid *= base_color().a;
#endif
#ifdef EFFECT
    if (effect_values != vec3(0.0)) solid = sprite_effect(vec4(solid), effect_at, effect_values).a;
#endif
    emit_shadow(solid, spot, params.y, sunshine);
}
#endif
