// Thicker the further that what is behind it lies below `top`.
#include "lib/scene.glsl"

#ifdef VERTEX
void main() {
    gl_Position = vec4(quad_corner(gl_VertexID) * 2.0 - 1.0, 0.0, 1.0);
}
#else
uniform float top;
uniform sampler2D clouds;

out vec4 color;

void main() {
    vec3 position = scene_position(scene_uv());
    float drift = texture(clouds, position.xy / 40.0 + time / 128.0).r;
    float thickness = smoothstep(0.0, 1.0, top - position.z) * mix(0.5, 1.0, drift);
    color = vec4(apply_light(vec3(0.9), position.xy), 1.0) * thickness;
}
#endif
