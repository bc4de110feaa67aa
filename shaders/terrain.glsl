// Ground, upper floors, cliffs and walls. BAKED draws distant ground from one baked texture (LOD).
// RAISED is for cliffs and walls.
// BORDER blends a neighbour's texture over a tile, so that the grid does not show.
#include "lib/art.glsl"
#include "lib/light.glsl"
#include "lib/output.glsl"
#include "lib/quad.glsl"

VARYING vec2 uv;
VARYING vec4 light;
VARYING vec3 light_coord; // uv in the light map, then height
flat VARYING vec4 texels;
flat VARYING vec4 filtering;
VARYING vec3 picked;      // a place inside the tile, and `near`
VARYING vec2 fogged;      // the place whose fog decides whether it is drawn
flat VARYING vec4 fogged_bounds; // the middles of the quad's first and last tiles
flat VARYING float kind;
flat VARYING float opacity; // of its floor
#ifdef RAISED
VARYING float above_foot;
VARYING vec4 sky;
VARYING vec3 in_sun;      // where it is in the shadow map
#endif
#ifdef BORDER
VARYING vec4 within;      // uv within the tile, then uv in the noise
flat VARYING mat3 around; // 1 for each neighbour that has this texture
flat VARYING float side;  // the two textures of a border follow the noise in opposite ways
#endif

#ifdef VERTEX
in ivec4 in_slopes_x;
in ivec4 in_slopes_y;

uniform sampler2D textures;
uniform vec4 baked_area;
uniform vec3 key_light;

// Returns sunlight and the ambient factor. Level ground gets exactly all of both, so that at noon a
// texture shows its own colours.
vec4 shading(vec3 normal) {
    float form = mix(0.8, 1.0, max(dot(normal, key_light), 0.0) / key_light.z);
    float facing = clamp(dot(normal, sun.xyz) / sun.z, 0.0, 1.4);
    return vec4(sunlight() * facing, flat_view ? 1.0 : form);
}

vec2 texture_place(Corner corner, float span) {
    vec2 place = vec2(in_area.xy % int(span)) + corner.offset;
    if (corner.is_face) return vec2(dot(place, sign(vec2(in_area.zw))), -corner.place.z);
    int turns = in_material.y >> 2;
    if ((turns & 1) != 0) place = vec2(place.y, -place.x);
    return (turns & 2) != 0 ? -place : place;
}

// A neighbour's texture reaches less than half way in, so the rest of the tile is not drawn.
Corner toward_neighbours(Corner corner) {
    int neighbours = in_material.y >> 4; // 3×3 bits; each mask leaves out the far side
    vec2 low = vec2(equal(ivec2(neighbours) & ivec2(0x0CB, 0x02F), ivec2(0))) * 0.58;
    vec2 high = 1.0 - vec2(equal(ivec2(neighbours) & ivec2(0x1A6, 0x1E8), ivec2(0))) * 0.58;
    vec2 offset = clamp(corner.offset, low - 0.01, high + 0.01);
    vec2 edges = mix(in_heights.xz, in_heights.yw, offset.x);
    corner.place = vec3(corner.place.xy + offset - corner.offset, mix(edges.x, edges.y, offset.y));
    corner.offset = offset;
    return corner;
}

void main() {
    set_floor(drawn_floor);
    Corner corner = current_corner();
#ifdef BORDER
    corner = toward_neighbours(corner);
#endif
    vec3 pixel = project(corner.place);
#ifdef BORDER
    pixel.z += 0.08 * rise() + 0.05;
    within = vec4(corner.offset, corner.place.xy / 8.0);
    for (int n = 0; n < 9; n++) around[n / 3][n % 3] = float(in_material.y >> (4 + n) & 1);
    side = (in_material.y >> 13) == 0 ? -1.0 : 1.0;
#endif
    // An upper floor shows over ground that is level with it, and over a wall that passes through it.
    pixel.z += float(current_floor) * 0.002 * tile_pixels;
    opacity = floor_opacity(own_tile(corner));
    gl_Position = opacity > 0.0 ? clip_position(pixel) : CULLED_POSITION;

#ifdef BAKED
    uv = (vec2(in_area.xy) - baked_area.xy + corner.offset) / baked_area.zw;
#else
    vec4 entry = row(textures, in_material.x); // its picture, and how many tiles it spans
    Picture picture = picture_at(int(entry.x), tile_pixels);
    uv = texture_place(corner, entry.y) / entry.y;
    texels = picture.texels;
    filtering = filtering_of(picture);
#endif

    vec2 slope = vec2(in_slopes_x[corner.index], in_slopes_y[corner.index]) / 127.0;
#ifdef BORDER
    vec4 edges = mix(vec4(in_slopes_x.xz, in_slopes_y.xz), vec4(in_slopes_x.yw, in_slopes_y.yw), corner.offset.x);
    slope = mix(edges.xz, edges.yw, corner.offset.y) / 127.0;
#endif
    vec3 normal = corner.is_face ? vec3(corner.outward, 0.0) : normalize(vec3(-slope, 1.0));
    // A face takes the light of the ground in front of it, so a wall cannot shadow itself.
    vec2 inward = corner.kind == WALL_TOP ? 0.45 - 0.9 * quad_corner(gl_VertexID) : vec2(0.0);
    light_coord = vec3(light_uv(corner.place.xy + corner.outward * 0.4 + inward), corner.place.z);
    light = vertex_light(light_coord.xy, shading(normal));
    picked = vec3(corner.place.xy - corner.outward * 0.01, pixel.z);
    // A pixel across the front edge of a top goes with it, or its samples there would be left out.
    fogged = picked.xy - (corner.is_face ? vec2(0.0) : to_ground[1] * 0.75);
    vec2 first = own_tile(corner), last = first + vec2(in_area.zw) - sign(vec2(in_area.zw));
    fogged_bounds = vec4(min(first, last), max(first, last));
    kind = corner.kind >= WALL_TOP ? WALL : TILE;
#ifdef RAISED
    // A face over unexplored ground is black, or filtering would streak it with the light beside.
    if (corner.is_face && current_floor == 0) light *= sign(fog_level_at(own_tile(corner) + corner.outward).x);
    above_foot = corner.is_face ? corner.place.z - in_heights[corner.index | 2] : 0.0;
    if (current_floor > 0 && corner.kind == CLIFF) above_foot = CONTACT_HEIGHT; // no ground is there
    sky = textureLod(base_light, light_coord.xy, 0.0);
    in_sun = shadow_coord(corner.place + vec3(corner.outward * shadow_bias, 0.0));
#endif
}
#else
uniform sampler2D baked_texture;
uniform sampler2D noise;

bool is_unexplored() {
    return fog_level_at(clamp(fogged, fogged_bounds.xy, fogged_bounds.zw)).x == 0.0;
}

// Returns the texel that lights this fragment. What stands up and is unexplored is not drawn, or
// it would lie as a black shape over the ground behind it.
vec4 light_texel() {
    vec4 texel = textureLod(light_map, light_coord.xy, 0.0);
#ifdef RAISED
    if (light_coord.z > 0.05 && is_unexplored()) discard;
    // A face has the ground's light at its foot, so the shadow of a unit climbs only a little way.
    vec4 lamps = textureLod(lamp_map, light_coord.xy, 0.0);
    vec4 aloft = with_lamps(vec4(sky.rgb, sky.a * texture(shadow_map, in_sun)), lamps.rgb, above_foot);
    return mix(texel, aloft * lamps.a, fade_in(0.0, CONTACT_HEIGHT, above_foot));
#else
    if (light_coord.z > 0.05 && texel.b == 0.0) {
        if (is_unexplored()) discard; // the dark rim of a known tile stays
    }
    return texel;
#endif
}

void main() {
    set_floor(drawn_floor);
    fade_with_floor(opacity);
    cut_away(picked.z);
#ifdef BAKED
    vec3 color = texture(baked_texture, uv).rgb;
#else
    vec3 color = sample_atlas(texels.xy + fract(uv) * texels.zw, filtering).rgb;
#endif
#ifdef EVEN_LIGHT
    color = lit(color, light);
#else
    color = lit(color, with_desaturation(decode_light(light_texel(), light)));
#endif
    color *= pit_darkening(light_coord.z);
    float cover = 1.0;
#ifdef BORDER
    vec2 before = max(0.5 - within.xy, 0.0), after = max(within.xy - 0.5, 0.0);
    vec2 middle = 1.0 - before - after;
    float share = dot(vec3(before.x, middle.x, after.x), around * vec3(before.y, middle.y, after.y));
    float edge_noise = dot(texture(noise, within.zw).rg - 0.5, vec2(0.5, 0.35)) * side;
    cover = fade_in(0.28, 0.72, share + edge_noise * min(share * 4.0, 1.0));
#endif
    emit(vec4(color, 1.0) * cover, kind, origin + floor(picked.xy), picked.z);
}
#endif
