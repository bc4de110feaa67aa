// Image layers. COLOR paints tiles in order; DEPTH then marks where they are solid.
// UPRIGHT is for a batch that has upright tiles.
#include "lib/art.glsl"
#include "lib/depth.glsl"
#include "lib/light.glsl"
#include "lib/output.glsl"

const float LIFT = 0.02; // tiles above the ground, to show over terrain

VARYING vec2 texel;
VARYING vec2 position;         // pixels right of the tile's position, and the ground's depth
flat VARYING vec4 outline;
flat VARYING vec2 extent;
flat VARYING vec4 filtering;
flat VARYING vec2 to_depth;
flat VARYING float gain;       // of alpha
flat VARYING float right;      // the tile's position, in pixels
flat VARYING vec4 bounds;
flat VARYING vec4 tint;
flat VARYING vec4 light;
flat VARYING vec2 place;
flat VARYING vec4 sky;         // on an upright tile, as a texel of the light map
flat VARYING vec4 params;      // the texel row from which `gain` holds, height, floor opacity, fog
#ifdef PICK
flat VARYING vec2 feature;     // the low and high bits of the id of the feature that it is the art of
#endif

#ifdef VERTEX
in vec3 in_place;
in vec2 in_center; // of the picture, in pixels from that place
in vec4 in_matrix;
in uvec4 in_tint;
in uvec2 in_art;   // clip; then 0 if flat, 1 if upright on a cell, 2 if upright on a point, 3 if flat and raised
in float in_feature;

uniform vec2 parallax_shift;

void main() {
    set_floor(drawn_floor);
    place = in_place.xy - origin;
    vec3 base = project(vec3(place, in_place.z)) + parallax_shift.xyy;
    mat2 matrix = mat2(in_matrix);
    Clip clip = clip_at(int(in_art.x));
    Picture picture = picture_at(clip.first + frame_of(clip, time, front), zoom * sqrt(abs(determinant(matrix))));
    vec2 corner = outline_corner(picture, gl_VertexID);
    vec2 offset = in_center * zoom + matrix * (picture.box.xy + picture.box.zw * corner);

    texel = picture.texels.xy + picture.texels.zw * corner;
    bounds = vec4(picture.texels.xy - 0.02, picture.texels.xy + picture.texels.zw + 0.02);
    position = vec2(offset.x, base.z + offset.y + LIFT * rise());
    bool upright = in_art.y == 1u || in_art.y == 2u;
    Box box = box_at(base.z, vec2(float(in_art.y != 2u)), upright ? 250.0 : 0.0);
    outline = box.outline;
    extent = box.extent;
    // Filtering leaves each of two abutting edges half opaque, and four at a corner a quarter,
    // so the background would show in a seam.
    gain = zoom != 1.0 ? (upright ? 2.0 : 4.0) : 1.0;
    filtering = filtering_of(picture);
    to_depth = near_to_depth();
    right = base.x;
    tint = vec4(vec3(in_tint.rgb) / 255.0, 1.0) * float(in_tint.a) / 255.0;
    light = vertex_light(light_uv(place), vec4(sunlight(), 1.0));
    float hard_from = picture.hard_from > 0.0 ? picture.texels.y + picture.texels.w * picture.hard_from - 1.0 : -1e4;
    params = vec4(hard_from, in_place.z, floor_opacity(place), 1.0);
    bool is_shown = params.z > 0.0;
#ifndef EVEN_LIGHT
    params.w = fog_brightness(fog_level_at(place));
    is_shown = is_shown && !(upright && params.w == 0.0);
    float middle = -(in_center * zoom + matrix * (picture.box.xy + picture.box.zw / 2.0)).y / rise();
    sky = textureLod(base_light, light_uv(place), 0.0);
    sky.a *= sun_at(vec3(place, in_place.z + max(middle, 0.0)));
    params.w = min(params.w, max(fog_at(light_uv(place)), fog_at(light_uv(place + 0.8))));
#endif
#ifdef PICK
    feature = vec2(int(in_feature) & 4095, int(in_feature) >> 12);
#endif
    gl_Position = is_shown ? clip_position(base + vec3(offset, 0.0)) : CULLED_POSITION;
}
#else
void main() {
    set_floor(drawn_floor);
    fade_with_floor(params.z);
    vec2 kept = clamp(texel, bounds.xy, bounds.zw); // an outline may reach over other pictures
    vec4 color = sample_atlas(kept, filtering) * float(kept == texel);
    color *= min(texel.y < params.x ? 1.0 : gain, 1.0 / max(color.a, 0.001)) * tint;
    float near = box_depth(Box(outline, extent), position.x, position.y);
    bool upright = extent.y > 0.0;
#if defined DEPTH || defined FLOORS
    // What a raised tile draws below its cell is its side, which is no nearer than the cell's front.
    float side = box_depth(Box(outline, vec2(extent.x, 1e5)), position.x, extent.x - 1e3) + LIFT * rise();
    if (!upright && params.y != 0.0) near = min(near, side + 1.0);
#endif
    gl_FragDepth = near * to_depth.x + to_depth.y;
    vec2 pixel = vec2(right + position.x, near);
#ifdef EVEN_LIGHT
    color.rgb = lit(color.rgb, light);
#else
    vec4 around = textureLod(light_map, light_uv_under(pixel), 0.0);
    if (!upright && params.y > 0.05 && around.b == 0.0) discard; // unexplored, over what may not be
#ifdef UPRIGHT
    // Lamps do not reach inside an occluder, so upright art is lit from just in front of its box.
    vec2 in_front = light_uv_under(pixel + vec2(0.0, OCCLUDER_CLEARANCE * depth_of_a_tile()));
    vec3 lamps = textureLod(lamp_map, in_front, 0.0).rgb;
    if (upright) around = with_lamps(sky, lamps, (near - position.y) / rise()) * params.w;
#endif
    color.rgb = lit(color.rgb, with_desaturation(decode_light(around, light)));
#endif
#ifdef DEPTH
    if (color.a < 0.5) discard;
#endif
    cut_away(near);
    emit(color, TILE, origin + floor(upright ? place : foot_of(pixel.x, pixel.y)), near);
#ifdef PICK
    if (feature != vec2(0.0)) emit(color, FEATURE, feature, near);
#endif
}
#endif
