// Gives the kept picture the light that changes in every frame, where surface.glsl says to read it.
// This applies the gain map, for lamps. With SHADOWS, it multiplies by the shadows of units.
#include "lib/cells.glsl"
#include "lib/light.glsl"

VARYING vec4 coords; // the texel of the kept textures, and the uv in the light's maps less 1 down

#ifdef VERTEX
uniform vec2 kept_corner; // the pixel at the bottom left of the kept textures

void main() {
    vec2 pixel = cell_corner();
    gl_Position = clip_position(vec3(pixel, clip_middle.z));
    coords = vec4(pixel.x - kept_corner.x, kept_corner.y - pixel.y, light_uv_under(pixel) - vec2(0.0, 1.0));
}
#else
uniform sampler2D surfaces;
uniform sampler2D source; // the kept colours, or the shadows of units

out vec4 output_color;

void main() {
    vec4 surface = texelFetch(surfaces, ivec2(coords.xy), 0);
#ifdef SHADOWS
    vec3 left = textureLod(source, coords.zw + vec2(0.0, surface.b * 2.0), 0.0).rgb;
    output_color = vec4(mix(vec3(1.0), left, surface.a), 1.0);
#else
    vec4 change = textureLod(gain_map, coords.zw + vec2(0.0, surface.r * 2.0), 0.0);
    vec4 color = texelFetch(source, ivec2(coords.xy), 0);
    // Give back the colour that moonlight took, which left it toward a grey of the night's hue.
    vec3 chroma = color.rgb - dot(color.rgb, LUMA / NIGHT) * NIGHT;
    chroma -= clamp(chroma, -0.005, 0.005); // which may be only rounding
    color.rgb += chroma * (change.a * MAX_RESATURATION * surface.g);
    output_color = vec4(color.rgb * mix(vec3(1.0), decode_gain(change.rgb), surface.g), color.a);
#endif
}
#endif
