// Units and scenery. SOLID draws scenery's opaque texels; BLENDED its soft ones, and units.
// UNITS is BLENDED where no scenery is in view. SILHOUETTE draws hidden parts in one colour.
#include "lib/depth.glsl"
#include "lib/sprite_light.glsl"

const float OPAQUE = 0.99;

VARYING vec2 texel;
VARYING vec2 position; // right of the pivot, and the ground's depth
flat VARYING vec4 outline;
flat VARYING vec2 extent;
flat VARYING vec2 filtering;
#ifdef NORMALS
flat VARYING vec3 to_normals;  // from a texel to that of the normal map, and its page
flat VARYING mat3 from_normal; // a normal's extra light, compared with one that faces the viewer
#endif

#ifdef VERTEX
uniform float wind;

// Tiles above the ground at which feet and shadows lie, to clear gentle slopes and flat art.
float lift(Sprite sprite) {
#ifdef SILHOUETTE
    return 0.5; // so that small bumps in the ground cause no silhouette
#endif
    return (sprite.is_unit ? 0.16 : clamp(sprite.size.z, 0.04, 0.12)) + (sprite.is_glow ? 0.01 : 0.0);
}

// The sideways shear from gusts of wind. Their wavelengths divide the steps of `origin` and their
// periods divide TIME_WRAP, so that neither jump shows.
float wind_shear(Sprite sprite) {
    vec2 phases = vec2(dot(sprite.place.xy, vec2(3.0, 2.0)), dot(sprite.place.xy, vec2(23.0, -17.0))) / 64.0;
    vec2 waves = sin(TAU * fract(phases - time * vec2(0.1875, 0.5)));
    return wind * sprite.clip.sway * (waves.x * 0.055 + waves.y * 0.03);
}

#ifdef NORMALS
// The direction to lamps is estimated from the gradient of the light map.
void set_up_normal_map(Sprite sprite, float sun_share) {
    Picture normals = picture_at((sprite.clip.normals < 0 ? sprite.clip.first : sprite.clip.normals) + sprite.frame, zoom);
    to_normals = vec3(normals.texels.xy - sprite.picture.texels.xy, normals.page);
    vec2 right = normalize(to_ground[0]), toward = normalize(to_ground[1]);
    vec4 lamps = vec4(0.0, 0.0, 0.0, 1.0);
    vec2 at = sprite.place.xy;
    from_normal = outerProduct(sunlight() * sun_share * 1.5, vec3(dot(sun.xy, right), sun.z, dot(sun.xy, toward)));
    from_normal[0] += 2.0 * (light_at(light_uv(at + right * 0.4), lamps) - light_at(light_uv(at - right * 0.4), lamps));
    from_normal[2] += 2.0 * (light_at(light_uv(at + toward * 0.4), lamps) - light_at(light_uv(at - toward * 0.4), lamps));
    from_normal *= sprite.clip.normals >= 0 && !sprite.is_glow ? sprite.opacity : 0.0;
}
#endif

void main() {
    Sprite sprite = current_sprite(zoom);
    float sun_share = light_sprite(sprite);
    Picture picture = sprite.picture;
    vec2 corner = quad_corner(gl_VertexID);
#ifndef ALIGNED
    // Grow the quad into the gutter, as far as filtering spreads the edge.
    corner += (corner * 2.0 - 1.0) * 0.49 / picture.sharpness / picture.texels.zw;
#endif
    vec2 offset = picture.box.xy + picture.box.zw * corner;
#ifndef ALIGNED
    offset.x -= offset.y * wind_shear(sprite);
#endif
    gl_Position = sun_share < 0.0 ? CULLED_POSITION : clip_position(sprite.pixel + vec3(offset, 0.0));

    texel = picture.texels.xy + picture.texels.zw * corner;
    filtering = vec2(picture.page, picture.sharpness);
    float ground = sprite.pixel.y + offset.y + (sprite.place.z + lift(sprite)) * rise();
    position = vec2(offset.x, ground);
    float near = sprite.pixel.z + (sprite.is_glow ? 0.02 * rise() : 0.0);
    Box box = box_at(near, sprite.size.xy, max(sprite.size.z - lift(sprite), 0.0));
    outline = box.outline;
    extent = box.extent;
#ifdef NORMALS
    set_up_normal_map(sprite, sun_share);
#endif
#ifdef SILHOUETTE
    light = vec4(mix(team_colors[in_look.y & 15u], vec3(1.0), 0.35), 1.0) * 0.55 * light.a;
#endif
}
#else
void main() {
    vec4 color = sample_atlas(texel, filtering.x, filtering.y);
    vec3 more_light = vec3(0.0);
#ifdef NORMALS
    vec4 normal = sample_atlas(texel + to_normals.xy, to_normals.z, filtering.y);
    more_light = from_normal * (normal.xyz / max(normal.a, 0.01) * 2.0 - vec3(1.0, 1.0, 2.0));
    more_light = max(more_light, -0.6 * light.rgb);
#endif
#ifdef SILHOUETTE
    color = light * smoothstep(0.6, 0.9, color.a);
#else
    color = shaded(color, more_light);
#endif
#ifdef SOLID
    if (color.a < OPAQUE) discard;
    color /= color.a;
#elif !defined UNITS
    if (pick_id.x >= SCENERY && color.a >= OPAQUE) color = vec4(0.0);
#endif
#if defined UNITS || defined SILHOUETTE
    float near = max(extent.x, position.y); // `box_depth`, simplified for no footprint
#else
    float near = box_depth(Box(outline, extent), position.x, position.y);
    if (pick_id.x >= SCENERY) cut_away(near);
#endif
    gl_FragDepth = depth_of(near);
    emit(color, pick_id.x, pick_id.yy, near);
}
#endif
