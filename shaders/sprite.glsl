// Units and scenery. SOLID draws scenery's opaque texels; BLENDED its soft ones, and units.
// UNITS is BLENDED where no scenery is in view. SILHOUETTE draws hidden parts in one colour.
// DEPTH writes only the depth of opaque texels.
// OUTLINE draws the line around each. LOOKS, GEAR and EFFECT are set where a world uses those.
// KEPT is for scenery in the kept picture, which reads lamps for each pixel.
#include "lib/depth.glsl"
#include "lib/sprite_light.glsl"

const float OPAQUE = 0.99;

#if defined UNITS || defined KEPT || defined EVEN_LIGHT
#define LIGHT_VARYING flat VARYING
#else
#define LIGHT_VARYING VARYING // lamps fade from its foot to its top
#endif

VARYING vec2 texel;
VARYING vec2 position; // right of the pivot, and the ground's depth
flat VARYING vec4 outline;
flat VARYING vec2 extent;
flat VARYING vec2 to_depth;
flat VARYING vec4 filtering;
LIGHT_VARYING vec4 light;      // premultiplied by opacity
LIGHT_VARYING vec4 team_shift; // from magenta to the team's colour, then desaturation
flat VARYING vec3 pick_id;
flat VARYING vec2 shares; // how much of its floor is shown; the least alpha that SOLID has drawn
#if defined BLENDED && defined KEPT
flat VARYING vec4 left_out; // the box of `position` that is blended in each frame instead
#endif
#ifdef CUTAWAY
flat VARYING float is_cut;
#endif
#ifdef EFFECT
VARYING vec2 effect_at;
flat VARYING vec3 effect_values;
#endif
#ifdef OUTLINE
flat VARYING vec4 texel_bounds;
flat VARYING float line_texels;
#endif
#ifdef NORMALS
flat VARYING vec3 to_normals;  // from a texel to that of the normal map, and its page
flat VARYING mat3 from_normal;
#endif

#ifdef VERTEX
in int in_entry;

uniform float wind;
uniform sampler2D exposed_parts; // of still scenery: the box, from its pivot, that things move behind

// Tiles above the ground at which feet and shadows lie, to clear gentle slopes and flat art.
float lift(Sprite sprite) {
#ifdef SILHOUETTE
    return 0.5; // so that small bumps in the ground cause no silhouette
#endif
    return (sprite.is_unit ? 0.16 : clamp(sprite.size.z, 0.04, 0.12)) + (sprite.is_glow ? 0.01 : 0.0);
}

// The sideways shear from gusts of wind. Their wavelengths divide the steps of `origin` and their
// periods divide TIME_WRAP, so that neither jump shows.
float wind_shear(Sprite sprite) {
    vec2 phases = vec2(dot(sprite.place.xy, vec2(3.0, 2.0)), dot(sprite.place.xy, vec2(23.0, -17.0))) / 64.0;
    vec2 waves = sin(TAU * fract(phases - time * vec2(0.1875, 0.5)));
    return wind * sprite.clip.sway * (waves.x * 0.055 + waves.y * 0.03);
}

void main() {
    Sprite sprite = sprite_at(in_entry, zoom, false);
    float floor_share = floor_opacity(sprite.place.xy);
    if (sprite.is_unit || sprite.is_glow) sprite.opacity *= floor_share; // scenery is dithered where it is opaque
    SpriteLight around = light_on(sprite);
    Picture picture = sprite.picture;
    vec2 corner = quad_corner(gl_VertexID);
#ifndef ALIGNED
    // Grow the quad into the gutter, as far as filtering spreads the edge.
    corner += (corner * 2.0 - 1.0) * 0.49 / picture.sharpness / picture.texels.zw;
#endif
#ifdef OUTLINE
    float line_pixels = outline_pixels();
    corner += sign(corner - 0.5) * line_pixels / picture.box.zw;
    line_texels = line_pixels * picture.texels.z / picture.box.z;
    texel_bounds = picture.texels.xyxy + vec4(-0.5, -0.5, picture.texels.zw + 0.5);
#endif
    vec2 offset = picture.box.xy + picture.box.zw * corner;
#ifdef BLENDED
    bool is_split = has(sprite, IS_STILL) && !sprite.is_glow;
    vec4 part = is_split ? row(exposed_parts, sprite.index) : vec4(0.0);
#ifdef KEPT
    left_out = part + vec2(0.0, sprite.pixel.y + (sprite.place.z + lift(sprite)) * rise()).xyxy;
#elif !defined PICK
    if (is_split) {
        offset = clamp(offset, part.xy, part.zw);
        corner = (offset - picture.box.xy) / max(picture.box.zw, 0.001);
    }
#endif
#endif
#ifdef EFFECT
    effect_at = art_point(sprite, offset);
    effect_values = sprite.look.effect;
#endif
#ifndef ALIGNED
    offset.x -= offset.y * wind_shear(sprite);
#endif
#ifdef SILHOUETTE
    light = vec4(mix(team_colors[sprite.team], vec3(1.0), 0.35), 1.0) * 0.55 * sprite.opacity;
#else
    light = light_at_height(sprite, around, sprite.is_unit || sprite.is_glow ? 0.0 : -offset.y / rise());
#endif
    bool shows = around.is_shown && floor_share > 0.0 && light != vec4(0.0);
    gl_Position = shows ? clip_position(sprite.pixel + vec3(offset, 0.0)) : CULLED_POSITION;

    team_shift = vec4(team_shift_of(sprite), desaturation_of(sprite, light.rgb));
    pick_id = pick_id_of(sprite);
    bool is_whole = sprite.is_unit || has(sprite, IS_UNPICKABLE) || in_entry >= WHOLE;
    shares = vec2(sprite.is_unit || sprite.is_glow ? 1.0 : floor_share, is_whole ? 2.0 : OPAQUE);
#ifdef LAMPS_BY_PIXEL
    set_up_pixel_lamps(sprite, around);
#endif
    texel = picture.texels.xy + picture.texels.zw * corner;
    filtering = filtering_of(picture);
    to_depth = near_to_depth();
    float ground = sprite.pixel.y + offset.y + (sprite.place.z + lift(sprite)) * rise();
    position = vec2(offset.x, ground);
    float near = sprite.pixel.z + (sprite.is_glow ? 0.02 * rise() : 0.0);
    Box box = box_at(near, sprite.size.xy, max(sprite.size.z - lift(sprite), 0.0));
    outline = box.outline;
    extent = box.extent;
#ifdef CUTAWAY
    float tall = min((-picture.box.y - box.outline.y) / rise(), sprite.size.z);
    is_cut = float(pick_id.x >= SCENERY && tall >= LOW_SCENERY);
#endif
#ifdef NORMALS
    Picture normals = picture_at((sprite.clip.normals < 0 ? sprite.clip.first : sprite.clip.normals) + sprite.frame, zoom * max(sprite.look.scale, 0.01));
    to_normals = vec3(normals.texels.xy - picture.texels.xy, normals.page);
    from_normal = normal_response(sprite, around);
#endif
#ifdef OUTLINE
    light = vec4(sprite.look.outline.rgb, 1.0) * sprite.look.outline.a * sprite.opacity / max(sprite.look.opacity, 0.001);
#endif
}
#else
#ifdef OUTLINE
// How solid the art is at a texel. Its own painted shadow does not count.
float solidity(vec2 at) {
    return smoothstep(0.55, 0.9, sample_atlas(clamp(at, texel_bounds.xy, texel_bounds.zw), filtering).a);
}

float line_coverage() {
    float around = 0.0;
    for (int n = 0; n < 8; n++) {
        float angle = float(n) * TAU / 8.0;
        around = max(around, solidity(texel + vec2(cos(angle), sin(angle)) * line_texels));
    }
    return around * (1.0 - solidity(texel));
}
#endif

void main() {
#if defined SOLID || defined DEPTH
    fade_with_floor(shares.x);
#endif
    vec4 color = sample_atlas(texel, filtering);
#if defined UNITS || defined SILHOUETTE
    float near = max(extent.x, position.y); // `box_depth`, simplified for no footprint
#else
    float near = box_depth(Box(outline, extent), position.x, position.y);
#ifdef CUTAWAY
    if (is_cut > 0.0) cut_away(near);
#endif
#endif
#if defined BLENDED && defined KEPT
    if (all(greaterThan(vec4(position, left_out.zw), vec4(left_out.xy, position)))) discard;
#endif
    vec4 here = light, shift = team_shift;
#ifdef LAMPS_BY_PIXEL
    light_by_pixel(position, near, here, shift);
#endif
#ifdef NORMALS
    vec4 normal = sample_atlas(texel + to_normals.xy, vec4(filtering.xy, to_normals.z, filtering.w));
    here.rgb = with_normal(here.rgb, from_normal, normal.xyz / max(normal.a, 0.01) * 2.0 - 1.0);
#endif
#ifdef SILHOUETTE
    color = light * smoothstep(0.6, 0.9, color.a);
#elif defined OUTLINE
    color = light * line_coverage();
#else
    color = shaded(color, here, shift);
#endif
#ifdef EFFECT
    if (effect_values != vec3(0.0)) color = sprite_effect(color, effect_at, effect_values);
#endif
#if defined SOLID || defined DEPTH
    if (color.a < OPAQUE) discard;
    color /= color.a;
#elif !defined UNITS && !defined OUTLINE && !defined SILHOUETTE
    color *= color.a < shares.y ? shares.x : 0.0;
#endif
    gl_FragDepth = near * to_depth.x + to_depth.y;
#ifndef DEPTH
    emit(color, pick_id.x, pick_id.yz, near);
#endif
}
#endif
