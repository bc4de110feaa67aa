// Units and scenery. SOLID draws scenery's opaque texels; BLENDED its soft ones, and units.
#include "lib/depth.glsl"
#include "lib/sprite.glsl"

const float OPAQUE = 0.99;

VARYING vec2 texel;
VARYING vec2 position; // right of the pivot, and the ground's depth
flat VARYING vec4 outline;
flat VARYING vec2 extent;
flat VARYING vec2 filtering;

#ifdef VERTEX
// Tiles above the ground at which feet and shadows lie, to clear gentle slopes and flat art.
float lift(Sprite sprite) {
    return sprite.is_unit ? 0.16 : clamp(sprite.size.z, 0.04, 0.12);
}

void main() {
    Sprite sprite = this_sprite();
    Picture picture = sprite.picture;
    vec2 corner = quad_corner(gl_VertexID);
#ifndef ALIGNED
    // Out into the gutter, as far as filtering carries the edge.
    corner += (corner * 2.0 - 1.0) * 0.49 / picture.sharpness / picture.texels.zw;
#endif
    vec2 offset = picture.box.xy + picture.box.zw * corner;
    gl_Position = clip_position(sprite.pixel + vec3(offset, 0.0));

    texel = picture.texels.xy + picture.texels.zw * corner;
    filtering = vec2(picture.page, picture.sharpness);
    float ground = sprite.pixel.y + offset.y + (sprite.place.z + lift(sprite)) * rise();
    position = vec2(offset.x, ground);
    Box box = box_at(sprite.pixel.z, sprite.size.xy, max(sprite.size.z - lift(sprite), 0.0));
    outline = box.outline;
    extent = box.extent;
}
#else
void main() {
    vec4 color = shaded(sample_atlas(texel, filtering.x, filtering.y));
#ifdef SOLID
    if (color.a < OPAQUE) discard;
    color /= color.a;
#else
    if (identity.x == SCENERY && color.a >= OPAQUE) color = vec4(0.0);
#endif
    float near = near_on(Box(outline, extent), position.x, position.y);
    gl_FragDepth = depth_of(near);
    emit(color, identity.x, identity.yy, near);
}
#endif
