// Darkens the picture's edges, and reddens them as the hero is hurt.
#include "lib/post.glsl"

uniform float hurt; // from 0 to 1; game.py sets it

vec4 effect(vec2 uv) {
    vec4 color = texture(picture, uv);
    float edge = smoothstep(0.35, 0.8, distance(uv, vec2(0.5)));
    return vec4(mix(color.rgb, vec3(0.7 * hurt, 0.0, 0.0), edge * 0.7), color.a);
}
