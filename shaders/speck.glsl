// Point sprites: units and scenery only a few pixels large, opaque and ordered by the depth buffer.
#include "lib/sprite_light.glsl"

flat VARYING vec2 mapping; // from the square point's coordinates to the picture's
flat VARYING vec4 texels;
flat VARYING vec3 params;  // page, the least alpha that is drawn, `near`

#ifdef VERTEX
void main() {
    Sprite sprite = current_sprite(zoom);
    bool is_hidden = light_sprite(sprite) < 0.0;
    vec4 box = sprite.picture.box;
    // Whole pixels, and at least one, so that nothing flickers or vanishes as it moves.
    vec2 size = max(roundEven(box.zw), 1.0);
    vec2 corner = sprite.pixel.xy + roundEven(box.xy + (box.zw - size) / 2.0);
    float side = max(size.x, size.y);
    float near = sprite.pixel.z + 2.0; // clear of the ground under its lowest pixel
    gl_PointSize = side;
    gl_Position = is_hidden ? CULLED_POSITION : clip_position(vec3(corner + side / 2.0, near));

    mapping = side / size;
    texels = sprite.picture.texels;
    params = vec3(sprite.picture.page, min(size.x * size.y * 0.05, 0.4), near);
}
#else
void main() {
    vec2 uv = gl_PointCoord * mapping;
    vec4 color = texelFetch(atlas, ivec3(texels.xy + min(uv, 1.0) * texels.zw, params.x), 0);
    if (color.a * light.a < params.y || max(uv.x, uv.y) > 1.0) discard;
    color = shaded(color, vec3(0.0));
    emit(color / color.a, pick_id.x, pick_id.yy, params.z);
}
#endif
