// The finished light map: daylight with its shadows, and lamps, dimmed by fog of war.
#include "lib/light.glsl"

#ifdef VERTEX
void main() {
    gl_Position = vec4(quad_corner(gl_VertexID) * 2.0 - 1.0, 0.0, 1.0);
}
#else
uniform sampler2D shadowed_light;

out vec4 light;

void main() {
    vec4 lamps = texelFetch(lamp_map, ivec2(gl_FragCoord.xy), 0);
    light = with_lamps(texelFetch(shadowed_light, ivec2(gl_FragCoord.xy), 0), lamps.rgb, 0.0) * lamps.a;
}
#endif
