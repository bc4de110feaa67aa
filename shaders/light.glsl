// The light map before lamps and the shadows of sprites: each tile's setting, ambient occlusion,
// roofs and fluid glow. It is written twice, without and with the shadows of the terrain.
#include "lib/light_map.glsl"

const float INDOOR_SHADE = 0.25;     // how much of the sky's light a roof takes away
const float AMBIENT_OCCLUSION = 0.5; // how dark the foot of a wall is

VARYING vec2 place;
flat VARYING vec3 sky;

#ifdef VERTEX
void main() {
    place = cover_layer();
    sky = skylight();
}
#else
uniform sampler2D glow; // the light of glowing fluids, with a texel for each tile
uniform bool has_shadows;

layout(location = 0) out vec4 light;
layout(location = 1) out vec4 shadowed;

void main() {
    set_floor(drawn_floor);
    vec2 between = fract(place - 0.5);
    Tile near[4];
    for (int vertex = 0; vertex < 4; vertex++) near[vertex] = tile_at(floor(place - 0.5) + 0.5 + quad_corner(vertex));
    Tile under = near[0];
    int nearest = int(between.x >= 0.5) * 2 + int(between.y >= 0.5);
    for (int vertex = 1; vertex < 4; vertex++) if (vertex == nearest) under = near[vertex];
    for (int vertex = 0; vertex < 4; vertex++) if (!is_present(under)) under = near[vertex]; // as `nearest_tile`
    Tile own = under;
    for (int vertex = 0; vertex < 4; vertex++) {
        bool is_close = all(lessThan(abs(between - quad_corner(vertex)), vec2(0.5 + rim())));
        if (is_close && is_present(near[vertex]) && near[vertex].opaque < own.opaque) own = near[vertex];
    }
    vec2 settings = vec2(0.0), heights = vec2(0.0);
    float enclosed = 0.0, covered = 0.0;
    // Blended between the four nearest tiles, but never across the foot of a wall.
    for (int vertex = 0; vertex < 4; vertex++) {
        Tile tile = near[vertex];
        vec2 shares = mix(1.0 - between, between, quad_corner(vertex)) + 0.001;
        float share = shares.x * shares.y * tile.present, above = tile.top - own.top;
        settings += vec2(tile.setting, 1.0) * share * float(tile.opaque == own.opaque);
        heights += vec2(above, 1.0) * share * float(abs(above) < 0.51);
        enclosed += share * clamp(above - 0.5, 0.0, 1.0);
        covered += share * tile.covered;
    }
    float setting = settings.x / max(settings.y, 1e-9);
    light = mix(vec4(sky * (1.0 - INDOOR_SHADE * covered), has_shadows ? 1.0 : 1.0 - covered), vec4(setting < 0.0 ? NIGHT : NOON, 0.0), abs(setting));
    light *= 1.0 - AMBIENT_OCCLUSION * float(has_shadows) * min(enclosed * (0.6 + enclosed), 0.8);
#ifdef GLOW
    vec3 fluids = texture(glow, (place + origin) / vec2(textureSize(glow, 0))).rgb * float(current_floor == 0);
    light.rgb += fluids * (1.0 - under.opaque) * max(1.1 - light.g - 0.4 * light.a, 0.2) * 1.5;
#endif
    light = flat_view ? vec4(NOON, 0.0) : light;
    light.rgb /= MAX_LIGHT;
    // The top of a wall that ends at a roof is within the shadow map's bias of that roof.
    float open = 1.0 - own.opaque * own.covered;
    shadowed = vec4(light.rgb, light.a * open * sun_at(vec3(place, own.top + heights.x / max(heights.y, 1e-9))));
}
#endif
