// A quad of terrain: a top, or a vertical face. render/passes/terrain_mesh.py makes them.
#include "lib/floors.glsl"

const int GROUND = 0, CLIFF = 1, WALL_TOP = 2, WALL_FACE = 3;

// The height of a fluid's surface over a bed. On an upper floor it is a thin sheet.
float fluid_level(float bed) {
    return current_floor == 0 ? -0.25 : bed + 0.04;
}

// Returns a brightness that falls to 0 as the ground gets deep, so that pits look black.
float pit_darkening(float z) {
    return clamp(z * 1.25 + 1.375, 0.0, 1.0);
}

#ifdef VERTEX
in ivec4 in_area;
in vec4 in_heights;
in ivec2 in_material;

struct Corner {
    int index;
    int kind;
    bool is_face;
    vec2 offset;  // in tiles, from the quad's first corner
    vec3 place;
    vec2 outward; // from a face; zero for a top
};

Corner current_corner() {
    vec2 corner = quad_corner(gl_VertexID);
    int index = int(corner.x + 2.0 * corner.y);
    int kind = in_material.y & 3;
    bool is_face = (kind & 1) == 1;
    vec2 size = vec2(in_area.zw);
    // Merged quads meet in T-junctions, so each grows by a sliver of a pixel to leave no crack.
    vec2 overlap = (corner * 2.0 - 1.0) * 0.03 / tile_pixels;
    vec2 offset = is_face ? size * corner.x + sign(size) * overlap.x : size * corner + overlap;
    float z = in_heights[index] - (is_face ? overlap.y : 0.0);
    vec2 outward = is_face ? sign(vec2(-size.y, size.x)) : vec2(0.0);
    return Corner(index, kind, is_face, offset, vec3(vec2(in_area.xy) - origin + offset, z), outward);
}

// The middle of the first tile that the quad belongs to.
vec2 own_tile(Corner corner) {
    return vec2(in_area.xy) - origin + (sign(vec2(in_area.zw)) - corner.outward) * 0.5;
}
#endif
