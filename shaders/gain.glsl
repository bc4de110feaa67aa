// The gain map: how many times brighter the ground is than the light map says, for carried lamps
// and flicker. Its alpha is how much more saturated its colours are.
#include "lib/cells.glsl"
#include "lib/light.glsl"

flat VARYING vec4 shading;

#ifdef VERTEX
void main() {
    set_floor(drawn_floor);
    gl_Position = vec4(light_uv_under(cell_corner()) * 2.0 - 1.0, 0.0, 1.0);
    shading = vec4(sunlight(), 1.0);
}
#else
uniform sampler2D changes; // the light of carried lamps, then the share that flicker takes away

out vec4 gain;

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    vec4 steady = texelFetch(light_map, at, 0), change = texelFetch(changes, at, 0);
    float fog = texelFetch(lamp_map, min(at, textureSize(lamp_map, 0) - 1), 0).a;
    vec3 before = decode_light(steady, shading) + 1e-4;
    vec3 after = decode_light(vec4(steady.rgb + change.rgb * max(fog - steady.rgb, 0.0), steady.a), shading) + 1e-4;
    float saturation = (1.0 - with_desaturation(after).a) / (1.0 - with_desaturation(before).a);
    gain = vec4(encode_gain(after / before * (1.0 - change.a)), (saturation - 1.0) / MAX_RESATURATION);
}
#endif
