// The shadows of walls and cliffs: the top edge of each face, swept away from the sun.
#include "lib/light_map.glsl"
#include "lib/quad.glsl"

VARYING vec3 shadow_top; // a point on the top surface of the shadow volume
flat VARYING vec2 past_rim;
VARYING vec2 top_uv;     // where the wall that casts it is in the fog map

#ifdef VERTEX
void main() {
    Corner corner = current_corner();
    float top = in_heights[corner.index & 1];
    // The shadow extends below the face's own foot, in case the ground slopes down.
    float drop = corner.index < 2 ? 0.0 : min(top - corner.place.z + 2.0, 12.0);
    shadow_top = vec3(corner.place.xy, top) - sun.xyz / sun.z * drop;
    past_rim = corner.outward * (corner.kind == WALL_FACE ? rim() : 0.0);
    top_uv = light_uv(corner.place.xy - corner.outward * 0.5);
    if (corner.index < 2) shadow_top.xy -= past_rim;
    bool is_in_sun = dot(corner.outward, sun.xy) > 0.0;
    gl_Position = is_in_sun ? CULLED_POSITION : light_position(shadow_top.xy);
}
#else
out vec4 light;

void main() {
    float ground = tile_top_height(texelFetch(tiles, tile_index(shadow_top.xy), 0));
    ground = min(ground, tile_top_height(texelFetch(tiles, tile_index(shadow_top.xy + past_rim), 0)));
    float known = min(textureLod(fog_map, top_uv, 0.0).r / EXPLORED_BRIGHTNESS, 1.0);
    light = vec4(1.0, 1.0, 1.0, 1.0 - known * smoothstep(0.0, 0.2, shadow_top.z - ground));
}
#endif
