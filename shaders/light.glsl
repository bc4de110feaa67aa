// The light map before shadows and lamps: each tile's setting, ambient occlusion and fluid glow.
#include "lib/light_map.glsl"

VARYING vec2 place;
flat VARYING vec3 sky;

#ifdef VERTEX
void main() {
    vec2 uv = quad_corner(gl_VertexID);
    gl_Position = vec4(uv * 2.0 - 1.0, 0.0, 1.0);
    place = place_at(uv);
    sky = skylight();
}
#else
uniform sampler2D glow;          // the light of glowing fluids, with a texel for each tile
uniform float ambient_occlusion; // how dark the foot of a wall is

out vec4 light;

void main() {
    vec4 own = texelFetch(tiles, tile_index(place), 0), near[4];
    vec2 between = fract(place - 0.5);
    for (int vertex = 0; vertex < 4; vertex++) {
        vec2 corner = quad_corner(vertex);
        near[vertex] = texelFetch(tiles, tile_index(place - 0.5 + corner), 0);
        bool is_close = all(lessThan(abs(between - corner), vec2(0.5 + rim())));
        if (is_close && near[vertex].a < own.a) own = near[vertex];
    }
    vec2 settings = vec2(0.0);
    float enclosed = 0.0;
    // Blended between the four nearest tiles, but never across the foot of a wall.
    for (int vertex = 0; vertex < 4; vertex++) {
        vec4 tile = near[vertex];
        vec2 shares = mix(1.0 - between, between, quad_corner(vertex)) + 0.001;
        settings += vec2(tile.r, 1.0) * shares.x * shares.y * float(tile.a == own.a);
        enclosed += shares.x * shares.y * clamp(tile_top_height(tile) - tile_top_height(own) - 0.5, 0.0, 1.0);
    }
    float setting = settings.x / settings.y * 255.0 / 127.0 - 1.0;
    light = mix(vec4(sky, 1.0), vec4(setting < 0.0 ? NIGHT : NOON, 0.0), abs(setting));
    light *= 1.0 - ambient_occlusion * min(enclosed * (0.6 + enclosed), 0.8);
#ifdef GLOW
    vec3 fluids = texture(glow, (place + origin) / vec2(textureSize(glow, 0))).rgb;
    light.rgb += fluids * (1.0 - texelFetch(tiles, tile_index(place), 0).a) * max(1.1 - light.g - 0.4 * light.a, 0.2) * 1.5;
#endif
    light = flat_view ? vec4(NOON, 0.0) : light;
    light.rgb /= MAX_LIGHT;
}
#endif
