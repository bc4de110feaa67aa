// Writes changed records to their places in a texture, as points. A record is two texels.
#include "lib/view.glsl"

flat VARYING ivec4 value;

#ifdef VERTEX
in int in_index;
in ivec4 in_first;
in ivec4 in_second;

uniform int part; // which of the two texels is written
uniform vec2 size;

void main() {
    vec2 texel = vec2((in_index & 2047) * 2 + part, in_index >> 11) + 0.5;
    gl_Position = vec4(texel / size * 2.0 - 1.0, 0.0, 1.0);
    value = part == 0 ? in_first : in_second;
}
#else
out ivec4 texel;

void main() {
    texel = value;
}
#endif
