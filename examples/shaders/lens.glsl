// An old sepia print, with a magnifying glass that shows it in colour.
#include "lib/post.glsl"

uniform vec2 center; // pixels from the bottom left
uniform float radius;

vec4 effect(vec2 uv) {
    vec2 size = vec2(textureSize(picture, 0));
    vec2 offset = uv * size - center;
    float reach = length(offset);

    float grey = dot(texture(picture, uv).rgb, vec3(0.3, 0.6, 0.1));
    vec3 sepia = mix(vec3(0.16, 0.1, 0.06), vec3(1.2, 1.05, 0.8), grey);
    float bulge = mix(0.7, 1.0, pow(min(reach / radius, 1.0), 4.0));
    vec3 magnified = texture(picture, (center + offset * bulge) / size).rgb;

    float rim = 1.0 - smoothstep(3.0, 4.5, abs(reach - radius));
    return vec4(mix(reach < radius ? magnified : sepia, vec3(0.9, 0.7, 0.3), rim), 1.0);
}
