// Image layers. COLOR paints tiles in order; DEPTH then marks where upright ones are solid.
#include "lib/art.glsl"
#include "lib/depth.glsl"
#include "lib/light.glsl"
#include "lib/output.glsl"

const float LIFT = 0.02; // tiles above the ground, to show over terrain

VARYING vec2 texel;
VARYING vec2 position;         // pixels right of the tile's position, and the ground's depth
flat VARYING vec4 outline;
flat VARYING vec2 extent;
flat VARYING vec4 filtering;   // page, sharpness, alpha gain, and the tile's position in pixels right
flat VARYING vec4 bounds;
flat VARYING vec4 tint;
flat VARYING vec4 light;
flat VARYING vec2 place;
flat VARYING vec2 light_coord; // where an upright tile samples the light map

#ifdef VERTEX
in vec3 in_place;
in vec2 in_center; // of the picture, in pixels from that place
in vec4 in_matrix;
in uvec4 in_tint;
in uvec2 in_art;   // clip; then 0 if flat, 1 if upright on a cell, 2 if upright on a point

uniform vec2 parallax_shift;

void main() {
    place = in_place.xy - origin;
    vec3 base = project(vec3(place, in_place.z)) + parallax_shift.xyy;
    mat2 matrix = mat2(in_matrix);
    Clip clip = clip_at(int(in_art.x));
    Picture picture = picture_at(clip.first + frame_of(clip, time, front), zoom * sqrt(abs(determinant(matrix))));
    vec2 corner = outline_corner(picture, gl_VertexID);
    vec2 offset = in_center * zoom + matrix * (picture.box.xy + picture.box.zw * corner);
    gl_Position = clip_position(base + vec3(offset, 0.0));

    texel = picture.texels.xy + picture.texels.zw * corner;
    bounds = vec4(picture.texels.xy - 0.02, picture.texels.xy + picture.texels.zw + 0.02);
    position = vec2(offset.x, base.z + offset.y + LIFT * rise());
    bool upright = in_art.y != 0u;
    Box box = box_at(base.z, vec2(float(in_art.y == 1u)), upright ? 250.0 : 0.0);
    outline = box.outline;
    extent = box.extent;
    // Filtering leaves each of two abutting edges half opaque, and four at a corner a quarter,
    // so the background would show in a seam.
    float gain = picture.hard_edged && zoom != 1.0 ? (upright ? 2.0 : 4.0) : 1.0;
    filtering = vec4(picture.page, picture.sharpness, gain, base.x);
    tint = vec4(vec3(in_tint.rgb) / 255.0, 1.0) * float(in_tint.a) / 255.0;
    light_coord = light_uv(place);
#ifdef VARIED_LIGHT
    bool is_shown = textureLod(fog_map, light_coord, 0.0).r > 0.03;
    if (upright && is_shown) light_coord = brighter(light_coord, brightest_in_front(place, vec2(1.0)));
#endif
    light = vertex_light(light_coord, vec4(sunlight(), 1.0));
}
#else
void main() {
    vec2 kept = clamp(texel, bounds.xy, bounds.zw); // an outline may reach over other pictures
    vec4 color = sample_atlas(kept, filtering.x, filtering.y) * float(kept == texel);
    color *= min(filtering.z, 1.0 / max(color.a, 0.001)) * tint;
    float near = box_depth(Box(outline, extent), position.x, position.y);
    gl_FragDepth = depth_of(near);
    vec2 foot = extent.y > 0.0 ? place : foot_of(filtering.w + position.x, near);
#ifdef DEPTH
    if (color.a < 0.5) discard;
#else
    color.rgb = lit(color.rgb, pixel_light(extent.y > 0.0 ? light_coord : light_uv(foot), light));
#endif
    if (extent.y > 0.0) cut_away(near);
    emit(color, TILE, origin + floor(foot), near);
}
#endif
