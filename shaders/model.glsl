// Near models, as skinned meshes. They are placed, lit and picked by the records of sprites.
// SOLID is for scenery, and KEPT for scenery in the kept picture. SILHOUETTE draws hidden parts in
// one colour. OUTLINE draws a copy in one colour, a little aside and behind.
#include "lib/depth.glsl"
#include "lib/model.glsl"
#include "lib/sprite_light.glsl"

VARYING vec4 light;      // premultiplied by opacity
VARYING vec4 team_shift; // from magenta to the team's colour, then desaturation
VARYING vec3 position;   // right of the pivot, the depth of the ground there, and its own depth
flat VARYING vec3 glow_light;
flat VARYING mat3 from_normal;
flat VARYING vec4 pick_id; // and then how much of its floor is shown
#ifdef LAMPS_BY_PIXEL
flat VARYING vec4 box_outline;
flat VARYING vec2 box_extent;
#endif
#ifdef EFFECT
VARYING vec2 effect_at;
flat VARYING vec3 effect_values;
#endif

uniform float model_height;

#ifdef VERTEX
in int in_entry;
in int in_pose;

uniform vec2 aside; // the direction in which OUTLINE moves its copy

const float SCENERY_CLEARANCE = 0.04; // in tiles, so that what lies on the ground shows

void main() {
    Sprite sprite = sprite_at(in_entry, zoom, false);
    sprite.picture.box.yw = vec2(-1.0, 1.0) * model_height * sprite.look.scale * rise();
    vec3 sizes = vec3(1.0 / length(to_ground[0]), rise(), 1.0 / length(to_ground[1]));
    vec3 offset = pixel_offset(skin_vertex(in_pose, sprite.heading - front) * sprite.look.scale, sizes);
    offset.y -= floor(sprite.look.lift * rise() + 0.5);
    vec3 pixel = sprite.pixel + offset + vec3(0.0, 0.0, sprite.is_unit ? 0.0 : SCENERY_CLEARANCE * rise());
    float ground = pixel.y + sprite.place.z * rise();

    SpriteLight around = light_on(sprite);
    light = light_at_height(sprite, around, sprite.is_unit ? 0.0 : -offset.y / rise());
    team_shift = vec4(team_shift_of(sprite), desaturation_of(sprite, light.rgb));
    from_normal = normal_response(sprite, around) * float(!flat_view);
    pick_id = vec4(pick_id_of(sprite), floor_opacity(sprite.place.xy));
#ifdef LAMPS_BY_PIXEL
    set_up_pixel_lamps(sprite, around);
    Box box = box_at(sprite.pixel.z, sprite.size.xy, sprite.size.z);
    box_outline = box.outline;
    box_extent = box.extent;
#endif
#ifdef EFFECT
    effect_at = art_point(sprite, offset.xy);
    effect_values = sprite.look.effect;
#endif
#ifdef SILHOUETTE
    light = vec4(mix(team_colors[sprite.team], vec3(1.0), 0.35) * 0.7, 1.0) * sprite.opacity;
    pixel.z = max(pixel.z, ground + 0.5 * rise()); // so that small bumps in the ground cause none
#elif defined OUTLINE
    light = vec4(sprite.look.outline.rgb, 1.0) * sprite.look.outline.a * sprite.opacity / max(sprite.look.opacity, 0.001);
    pixel.xy += aside * outline_pixels();
    pixel.z = min(max(pixel.z - 0.4 * depth_of_a_tile() * sprite.look.scale, ground + outline_pixels()), pixel.z - 0.5);
#endif
    position = vec3(offset.x, ground, pixel.z);
    gl_Position = around.is_shown && pick_id.w > 0.0 ? clip_position(pixel) : CULLED_POSITION;
    sprite.is_glow = true;
    glow_light = light_at_height(sprite, around, 0.0).rgb;
}
#else
void main() {
#if defined SILHOUETTE || defined OUTLINE
    vec4 color = light * base_color().a;
#else
    Surface here = surface();
    vec4 lighting = light, shift = team_shift;
#ifdef LAMPS_BY_PIXEL
    light_by_pixel(position.xy, box_depth(Box(box_outline, box_extent), position.x, position.y), lighting, shift);
#endif
    lighting.rgb = with_normal(lighting.rgb, from_normal, here.normal);
    vec4 color = shaded(vec4(here.color.rgb, 1.0), lighting, shift) + vec4(here.glow * glow_light, 0.0);
    color *= here.color.a;
#endif
#ifdef EFFECT
    if (effect_values != vec3(0.0)) color = sprite_effect(color, effect_at, effect_values);
    if (color.a < 0.004) discard;
#endif
    fade_with_floor(pick_id.w);
    if (pick_id.x >= SCENERY && model_height >= LOW_SCENERY) cut_away(position.z);
    emit(color, pick_id.x, pick_id.yz, position.z);
}
#endif
