// The depth of ready-drawn art. It is taken to be painted on a box, with its footprint and
// height, that stands on the ground. So a long wall or a house hides just the units behind it.
#include "lib/view.glsl"

struct Box {
    vec4 outline; // its front corner (right, near) from its centre, half its width, its slope
    vec2 extent;  // `near` of its centre, and its height in pixels; 0 lies flat
};

Box box_at(float near, vec2 footprint, float height) {
    vec2 along_x = to_picture[0].xy * footprint.x / 2.0;
    vec2 along_y = to_picture[1].xy * footprint.y / 2.0;
    vec2 front_corner = along_x * sign(along_x.y) + along_y * sign(along_y.y);
    // How fast the front recedes to either side of that corner; rectangular tiles do not.
    float slope = to_picture[0].x * to_picture[0].y == 0.0 ? 0.0 : abs(to_picture[0].y / to_picture[0].x);
    return Box(vec4(front_corner, abs(along_x.x) + abs(along_y.x), slope), vec2(near, height * rise()));
}

// `right` is from the box's centre. `ground` is the depth of the ground under this pixel, on
// which whatever is drawn below the box lies: roots, feet and shadows.
float box_depth(Box box, float right, float ground) {
    right = clamp(right, -box.outline.z, box.outline.z);
    float front = box.extent.x + box.outline.y - abs(right - box.outline.x) * box.outline.w;
    float back = box.extent.x - box.outline.y + abs(right + box.outline.x) * box.outline.w;
    float top = ground + box.extent.y;
    return box.extent.y > 0.0 ? max(min(max(top, back), front), ground) : ground;
}
