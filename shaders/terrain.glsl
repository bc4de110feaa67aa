// Ground, cliffs and walls. With PAINTED, the ground from afar, out of one small picture.
#include "lib/art.glsl"
#include "lib/light.glsl"
#include "lib/output.glsl"
#include "lib/quad.glsl"

VARYING vec2 uv;
VARYING vec4 tint;       // light, then height
VARYING vec2 lit_from;   // the place whose light falls here
flat VARYING vec4 texels;
flat VARYING vec2 filtering;
VARYING vec3 picked;     // a place inside the tile, and `near`
flat VARYING float kind;

#ifdef VERTEX
in ivec4 in_slopes_x;
in ivec4 in_slopes_y;

uniform sampler2D textures;
uniform vec4 painted_area;
uniform vec3 key_light;

// Level ground gets exactly 1, so that at noon a texture shows its own colours.
float shade(vec3 normal) {
    return flat_view ? 1.0 : mix(0.56, 1.0, max(dot(normal, key_light), 0.0) / key_light.z);
}

vec2 texture_place(Corner corner, float span) {
    vec2 place = vec2(in_area.xy % int(span)) + corner.offset;
    if (corner.is_face) return vec2(dot(place, sign(vec2(in_area.zw))), -corner.place.z);
    int turns = in_material.y >> 2;
    if ((turns & 1) != 0) place = vec2(place.y, -place.x);
    return (turns & 2) != 0 ? -place : place;
}

void main() {
    Corner corner = this_corner();
    vec3 pixel = project(corner.place);
    gl_Position = clip_position(pixel);

#ifdef PAINTED
    uv = (vec2(in_area.xy) - painted_area.xy + corner.offset) / painted_area.zw;
#else
    vec4 entry = row(textures, in_material.x); // its picture, and how many tiles it spans
    Picture picture = picture_at(int(entry.x), tile_pixels);
    uv = texture_place(corner, entry.y) / entry.y;
    texels = picture.texels;
    filtering = vec2(picture.page, picture.sharpness);
#endif

    vec2 slope = vec2(in_slopes_x[corner.index], in_slopes_y[corner.index]) / 127.0;
    vec3 normal = corner.is_face ? vec3(corner.outward, 0.0) : normalize(vec3(-slope, 1.0));
    lit_from = corner.place.xy + corner.outward * 0.3;
    tint = vec4(vertex_light(lit_from) * shade(normal), corner.place.z);
    picked = vec3(corner.place.xy - corner.outward * 0.01, pixel.z);
    kind = corner.kind >= WALL_TOP ? WALL : TILE;
}
#else
uniform sampler2D painting;

void main() {
#ifdef PAINTED
    vec3 color = texture(painting, uv).rgb;
#else
    vec3 color = sample_atlas(texels.xy + fract(uv) * texels.zw, filtering.x, filtering.y).rgb;
#endif
    color *= tint.rgb * pixel_light(lit_from) * gloom(tint.a);
    emit(vec4(color, 1.0), kind, origin + floor(picked.xy), picked.z);
}
#endif
