// Point sprites: units and scenery only a few pixels large, opaque and ordered by the depth buffer.
// EVERY_ROW draws a whole table's records with no list, and leaves out those that are not points.
#include "lib/sprite_light.glsl"

flat VARYING vec4 light;
flat VARYING vec4 team_shift;
flat VARYING vec4 mapping; // from the square point's coordinates to the picture's; its page; `near`
flat VARYING vec4 texels;  // of its picture, as shares of the page
flat VARYING vec3 pick_id;

#ifdef VERTEX
in int in_entry;

void main() {
#ifdef EVERY_ROW
    Sprite sprite = sprite_at(gl_VertexID, zoom, true);
#else
    Sprite sprite = sprite_at(in_entry, zoom, true);
#endif
    sprite.opacity *= floor_opacity(sprite.place.xy);
    SpriteLight around = light_on(sprite);
    vec4 box = sprite.picture.box;
    // Whole pixels, and at least one, so that nothing flickers or vanishes as it moves.
    vec2 size = max(roundEven(box.zw), 1.0);
    vec2 corner = sprite.pixel.xy + roundEven(box.xy + (box.zw - size) / 2.0);
    float side = max(size.x, size.y);
    float near = sprite.pixel.z + 2.0; // clear of the ground under its lowest pixel
    gl_PointSize = side;
    gl_Position = around.is_shown && has(sprite, IS_POINT) ? clip_position(vec3(corner + side / 2.0, near)) : CULLED_POSITION;

    // The light is not premultiplied, and ends with the least alpha that is drawn.
    light = vec4(light_at_height(sprite, around, 0.0).rgb, min(size.x * size.y * 0.05, 0.4)) / max(sprite.opacity, 0.001);
    team_shift = vec4(team_shift_of(sprite), desaturation_of(sprite, light.rgb));
    mapping = vec4(side / size, sprite.picture.page, near);
    texels = sprite.picture.texels * page_scale.xyxy;
    pick_id = pick_id_of(sprite);
}
#else
void main() {
    vec2 uv = gl_PointCoord * mapping.xy;
    vec4 color = texture(atlas, vec3(texels.xy + uv * texels.zw, mapping.z)); // unfiltered
    if (color.a < light.a || uv.x > 1.0 || uv.y > 1.0) discard;
    emit(vec4(shaded(color / color.a, light, team_shift).rgb, 1.0), pick_id.x, pick_id.yz, mapping.w);
}
#endif
