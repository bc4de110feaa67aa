// Drawing into the light map.
#include "lib/light.glsl"

uniform sampler2D tiles;        // the light setting, the height of the top in two bytes, and traits
uniform float light_texel_size; // pixels along a texel of the light map
uniform ivec4 area;             // (x, y) of the first and last tiles that are up to date

// The width in tiles of the rim of a wall that takes the light of the ground beside it. The top is
// lit from the wall's middle, so filtering does not mix the two.
float rim() {
    return light_texel_size < 0.16 * tile_pixels ? 0.24 : 0.0; // from afar there is no room for both
}

vec4 light_position(vec2 place) {
    return vec4(light_uv(place) * 2.0 - 1.0, 0.0, 1.0);
}

// The place under a texel of the current floor's layer.
vec2 place_at(vec2 uv) {
    vec2 pixel = (uv - light_uv_under(vec2(0.0))) / light_placement.xy;
    return foot_of(pixel.x, pixel.y);
}

#ifdef VERTEX
// Makes this vertex a corner of the quad that covers the drawn floor's layer, and returns its place.
vec2 cover_layer() {
    set_floor(drawn_floor);
    vec2 uv = (quad_corner(gl_VertexID) + vec2(0.0, current_floor)) * vec2(1.0, light_layer);
    gl_Position = vec4(uv * 2.0 - 1.0, 0.0, 1.0);
    return place_at(uv);
}
#endif

// The current floor's tile. On floor 0, `ground` is the top of any wall too.
Tile tile_at(vec2 place) {
#ifdef FLOORS
    if (current_floor > 0) return upper_tile(place, current_floor);
#endif
    vec4 texel = texelFetch(tiles, clamp(ivec2(floor(place)) + ivec2(origin), area.xy, area.zw), 0);
    float top = (texel.g * 65280.0 + texel.b * 255.0) / 128.0 - 256.0;
    float opaque = float(texel.a > 0.5);
    return Tile(1.0, top, top, texel.r * 255.0 / 127.0 - 1.0, opaque, float(texel.a * 3.0 - opaque * 2.0 > 0.5), 1.0);
}

// The same, but up to half a tile past the edge of an upper floor it is the tile at that edge, so
// that filtering and the faces there find that floor's light.
Tile nearest_tile(vec2 place) {
    Tile tile = tile_at(place);
#ifdef FLOORS
    for (int vertex = 0; vertex < 4 && !is_present(tile); vertex++) {
        tile = tile_at(place - 0.5 + quad_corner(vertex));
    }
#endif
    return tile;
}
