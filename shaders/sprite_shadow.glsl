// The shadows of units and scenery: each picture, turned to face the sun and laid on the ground.
#include "lib/light_map.glsl"
#include "lib/sprite.glsl"

VARYING vec2 texel;
VARYING vec2 spot;
flat VARYING vec3 params; // page, strength, and the highest ground that it falls on

#ifdef VERTEX
uniform float strength;

void main() {
    Sprite sprite = current_sprite(zoom / light_texel_size);
    vec2 corner = quad_corner(gl_VertexID);
    vec2 offset = sprite.picture.box.xy + sprite.picture.box.zw * corner;
    vec2 away = -sun.xy / sun.z;
    vec2 aside = normalize(vec2(-away.y, away.x)) * length(to_ground[0]);
    // Part of a wide thing's picture is its depth, not its height.
    float depth = (sprite.size.x + sprite.size.y) * abs(to_picture[1].y) / 4.0;
    float height = -offset.y / rise() * max(1.0 + depth / min(sprite.picture.box.y, -1.0), 0.5);
    spot = sprite.place.xy + aside * offset.x + away * height;
    bool casts = is_shown(sprite, sprite_fog(sprite)) && !sprite.is_glow && sprite.size.z > 0.2;
    gl_Position = casts ? light_position(spot) : CULLED_POSITION;

    texel = sprite.picture.texels.xy + sprite.picture.texels.zw * corner;
    params = vec3(sprite.picture.page, strength * sprite.opacity, sprite.place.z + 0.9);
}
#else
out vec4 shadow;

void main() {
    float solid = smoothstep(0.08, 0.6, texture(atlas, vec3(texel * page_scale, params.x)).a);
    float ground = tile_top_height(texelFetch(tiles, tile_index(spot), 0));
    shadow = vec4(1.0, 1.0, 1.0, 1.0 - solid * params.y * step(ground, params.z));
}
#endif
