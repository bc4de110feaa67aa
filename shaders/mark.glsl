// Marks on the ground: rings, discs, lines, boxes and decals. They are not lit.
#include "lib/art.glsl"
#include "lib/floors.glsl"

const float ROUND = -1.0, SQUARE = -2.0; // any other shape is a decal's clip

VARYING vec2 offset;     // from its middle, along its axes, in tiles
VARYING vec2 texel;
flat VARYING vec4 color;
flat VARYING vec4 shape; // half its length and width, the width of its outline, and its shape
flat VARYING float page;

#ifdef VERTEX
in vec4 in_ends;    // the two ends of its centre line
in vec4 in_part;    // the corners of this instance within the whole mark, from 0 to 1
in vec4 in_heights; // the ground's height at each vertex
in vec2 in_size;    // half its width, and the width of its outline or 0
in vec4 in_color;
in float in_shape;
in float in_floor;

void main() {
    vec2 span = in_ends.zw - in_ends.xy, corner = mix(in_part.xy, in_part.zw, quad_corner(gl_VertexID));
    vec2 along = length(span) > 1e-6 ? normalize(span) : vec2(1.0, 0.0);
    shape = vec4(length(span) / 2.0 + (in_shape == ROUND ? in_size.x : 0.0), in_size, in_shape);
    offset = (corner * 2.0 - 1.0) * (shape.xy + (in_shape < 0.0 ? 2.0 / tile_pixels : 0.0));
    vec2 place = (in_ends.xy + in_ends.zw) / 2.0 + along * offset.x + vec2(-along.y, along.x) * offset.y;
    // The heights are those of the corners before they were moved out for the soft edge.
    vec2 within = (offset / max(shape.xy, 0.01) * 0.5 + 0.5 - in_part.xy) / (in_part.zw - in_part.xy);
    vec2 edges = mix(in_heights.xy, in_heights.zw, within.x);
    vec3 pixel = project(vec3(place, mix(edges.x, edges.y, within.y)));
    gl_Position = clip_position(pixel + vec3(0.0, 0.0, 0.3 * rise())); // clear of gentle slopes

    set_floor(int(in_floor));
    color = vec4(in_color.rgb, 1.0) * in_color.a * floor_opacity((in_ends.xy + in_ends.zw) / 2.0);
    Clip clip = clip_at(int(max(in_shape, 0.0)));
    int first = clip.first + frame_of(clip, time, front);
    vec4 box = row(pictures, first);
    Picture picture = picture_at(first, 2.0 * shape.x * tile_pixels / box.z);
    texel = picture.texels.xy + picture.texels.zw * corner;
    page = picture.page;
}
#else
out vec4 output_color;

void main() {
    vec2 beyond = abs(offset) - shape.xy;
    float outside = shape.w == ROUND ? length(max(beyond + shape.y, 0.0)) - shape.y : max(beyond.x, beyond.y);
    outside = shape.z > 0.0 ? abs(outside + shape.z / 2.0) - shape.z / 2.0 : outside;
    float cover = clamp(0.5 - outside * tile_pixels, 0.0, 1.0);
    output_color = color * (shape.w < 0.0 ? vec4(cover) : textureLod(atlas, vec3(texel * page_scale, page), 0.0));
}
#endif
