// The shadows of sprites on their own floor: each picture, turned to face the sun and laid on the
// ground.
#include "lib/sprite_shadow.glsl"

VARYING vec2 texel;
VARYING vec2 spot;
flat VARYING vec3 params;   // page, strength, and the height of its foot
flat VARYING vec3 sunshine;
// For long scenery:
VARYING vec2 from_middle;
flat VARYING vec3 box;      // half its footprint, and its height; 0 for other sprites
flat VARYING vec4 to_texel; // from pixels to texels: a scale and an offset
flat VARYING vec4 bounds;
#ifdef EFFECT
VARYING vec2 effect_at;
flat VARYING vec3 effect_values;
#endif

#ifdef VERTEX
in int in_entry;

uniform float strength;

void main() {
    Sprite sprite = sprite_at(in_entry, zoom / light_texel_size, true);
    Picture picture = sprite.picture;
    vec2 corner = quad_corner(gl_VertexID);
    vec2 offset = picture.box.xy + picture.box.zw * corner;
#ifdef EFFECT
    effect_at = art_point(sprite, offset);
    effect_values = sprite.look.effect;
#endif
    vec2 away = -sun.xy / sun.z;
    vec2 aside = normalize(vec2(-away.y, away.x)) * length(to_ground[0]);
    // Part of a wide thing's picture is its depth, not its height.
    float depth = (sprite.size.x + sprite.size.y) * abs(to_picture[1].y) / 4.0;
    float height = -offset.y / rise() * max(1.0 + depth / min(picture.box.y, -1.0), 0.5);
    from_middle = aside * offset.x + away * height;

    // A flat picture cannot stand for something long. That is a box, which its picture carves.
    box = vec3(sprite.size.xy / 2.0, min(max((-picture.box.y - 2.0 * depth) / rise(), 0.3), sprite.size.z));
    if (abs(sprite.size.x - sprite.size.y) < 1.0) box = vec3(0.0);
    else from_middle = mix(min(away * box.z, 0.0) - box.xy, max(away * box.z, 0.0) + box.xy, corner);
    to_texel.xy = picture.texels.zw / picture.box.zw;
    to_texel.zw = picture.texels.xy - picture.box.xy * to_texel.xy;
    bounds = vec4(picture.texels.xy, picture.texels.xy + picture.texels.zw) + vec4(-0.5, -0.5, 0.5, 0.5);

    spot = sprite.place.xy + from_middle;
    gl_Position = casts_shadow(sprite) ? light_position(spot) : CULLED_POSITION;

    texel = picture.texels.xy + picture.texels.zw * corner;
    params = vec3(picture.page, strength * sprite.opacity, sprite.place.z);
    sunshine = sunlight();
}
#else
// Returns the texel at the middle of where the sun's ray to this spot passes through the box.
vec2 texel_in_box() {
    vec2 toward = sun.xy / sun.z + 1e-6;
    vec2 one = (-box.xy - from_middle) / toward, other = (box.xy - from_middle) / toward;
    vec2 entries = min(one, other), exits = max(one, other);
    float low = max(max(entries.x, entries.y), 0.0), high = min(min(exits.x, exits.y), box.z);
    float z = (low + high) / 2.0;
    vec2 pixel = (to_picture * vec3(from_middle + toward * z, z)).xy;
    return low < high ? clamp(pixel * to_texel.xy + to_texel.zw, bounds.xy, bounds.zw) : bounds.xy;
}

void main() {
#ifdef UNITS
    vec2 at = texel;
#else
    vec2 at = box.z > 0.0 ? texel_in_box() : texel;
#endif
    float solid = smoothstep(0.08, 0.6, textureLod(atlas, vec3(at * page_scale, params.x), 0.0).a) * params.y;
#ifdef EFFECT
    if (effect_values != vec3(0.0)) solid = sprite_effect(vec4(solid), effect_at, effect_values).a;
#endif
    emit_shadow(solid, spot, params.z, sunshine);
}
#endif
