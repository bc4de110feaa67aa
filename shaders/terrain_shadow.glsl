// The shadow map: the height of walls, cliffs and upper floors, as the sun sees them.
#include "lib/light.glsl"
#include "lib/quad.glsl"

const float SLAB = 0.2;

#ifdef VERTEX
void main() {
    set_floor(drawn_floor);
    Corner corner = current_corner();
    vec3 place = corner.place;
    float height = place.z;
    if (!corner.is_face) {
        height -= SLAB; // its underside, so that it does not shadow itself
    } else if (corner.index >= 2) {
        // The foot counts as higher than the bias, and reaches under the wall, so no light leaks there.
        height = min(height + 2.0 * shadow_bias, in_heights[corner.index & 1]);
        place.xy -= corner.outward * min(shadow_bias, 0.4);
    }
    vec2 uv = shadow_coord(place).xy;
    // Only faces that are turned from the sun cast, so those in the sun cannot shadow themselves.
    bool casts = dot(corner.outward, sun.xy) <= 0.0 && (current_floor > 0 || fog_level_at(own_tile(corner)).x > 0.5);
    gl_Position = casts ? vec4(uv * 2.0 - 1.0, -height / 512.0, 1.0) : CULLED_POSITION;
}
#else
void main() {}
#endif
