// Gives the kept picture the light that changes in every frame, where surface.glsl says to read it.
// This applies the gain map, for lamps. With SHADOWS, it multiplies by the shadows of units.
#include "lib/cells.glsl"
#include "lib/light.glsl"

VARYING vec4 coords; // the uv in the kept textures, and in the light's maps less 1 down
flat VARYING float tile_down;      // how far down those maps a tile reaches

#ifdef VERTEX
uniform vec4 kept_crop; // the pixels at the (left, top, right, bottom) of the kept textures

void main() {
    vec2 pixel = cell_corner();
    gl_Position = clip_position(vec3(pixel, clip_middle.z));
    coords = vec4((pixel - kept_crop.xw) / (kept_crop.zy - kept_crop.xw), light_uv_under(pixel) - vec2(0.0, 1.0));
    tile_down = depth_of_a_tile() * light_placement.y;
}
#else
uniform sampler2D surfaces;
uniform sampler2D source; // the kept colours, or the shadows of units

out vec4 output_color;

void main() {
    vec4 surface = texture(surfaces, coords.xy);
    vec2 foot = coords.zw + vec2(0.0, dot(surface.rg, vec2(256.0, 1.0) * 2.0 / 257.0));
    float lamp_share = surface.b, above = surface.a;
#ifdef SHADOWS
    float share = clamp((1.0 - above) * (1.0 / CONTACT_HEIGHT), 0.0, 1.0);
    output_color = vec4(mix(vec3(1.0), textureLod(source, foot, 0.0).rgb, share), 1.0);
#else
    // What stands up is lit from just before it, as lamps do not reach inside an occluder.
    foot.y += clamp((above * 2.0 - 0.5) * (1.0 / 0.45), 0.0, 1.0) * 0.45 * tile_down;
    vec4 change = textureLod(gain_map, foot, 0.0), color = texture(source, coords.xy);
    // Give back the colour that moonlight took, which left it toward a grey of the night's hue.
    vec3 chroma = color.rgb - dot(color.rgb, LUMA / NIGHT) * NIGHT;
    chroma -= clamp(chroma, -0.005, 0.005); // which may be only rounding
    color.rgb += chroma * (change.a * MAX_RESATURATION * lamp_share);
    output_color = vec4(color.rgb * mix(vec3(1.0), decode_gain(change.rgb), lamp_share), color.a);
#endif
}
#endif
