// Draws a model into a row of cells, as the three pictures of a sprite's frames.
// HOLDOUT is for the wearer of gear, who only hides what is behind.
#include "lib/model.glsl"

#ifdef VERTEX
in int in_pose;
in float in_turn;

uniform vec3 sizes;  // pixels for a tile to the right, up and toward the viewer
uniform vec4 cell;   // its width and height, and its pivot
uniform float lowest; // the height in tiles below which it is cut off
uniform vec2 extent; // the width of the row, and the most that anything is nearer than the pivot

void main() {
    vec3 pixel = pixel_offset(skin_vertex(in_pose, in_turn), sizes);
    gl_ClipDistance[0] = model_position.y - lowest;
    pixel.xy += cell.zw + vec2(cell.x * float(gl_InstanceID), 0.0);
    gl_Position = vec4(pixel.x / extent.x * 2.0 - 1.0, 1.0 - pixel.y / cell.y * 2.0, -pixel.z / extent.y, 1.0);
}
#else
layout(location = 0) out vec4 color;
layout(location = 1) out vec4 normal;
layout(location = 2) out vec4 glow;

void main() {
#ifdef HOLDOUT
    base_color();
    color = normal = glow = vec4(0.0);
#else
    Surface here = surface();
    float alpha = here.color.a;
    color = vec4(here.color.rgb, 1.0) * alpha;
    normal = vec4(here.normal * 0.5 + 0.5, 1.0) * alpha;
    glow = vec4(here.glow, 1.0) * alpha;
#endif
}
#endif
