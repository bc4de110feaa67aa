// A model's skinned vertices and its materials, which live drawing and baking share.
// Positions and normals here are (right, up, toward the viewer), in tiles from the model's origin.
// MORPHS adds morph targets, MAPS normal and emissive textures, and CUTOUT the alpha test.
#include "lib/art.glsl"

VARYING vec3 model_position;
VARYING vec3 model_normal;
centroid VARYING vec2 color_uv; // or multisampling would read past the edge of its triangle
VARYING vec4 vertex_color;
#ifdef MAPS
VARYING vec4 other_uvs;
#endif

#ifdef VERTEX
in vec3 in_position;
in vec3 in_normal;
in vec2 in_uv;
in vec4 in_other_uvs;
in vec4 in_color;
in ivec4 in_bones;
in vec4 in_weights;
in ivec3 in_morph;

uniform sampler2D poses;  // each pose has three rows for each bone, and then the morph weights
uniform sampler2D morphs;
uniform int bone_count;

mat3x4 bone_at(int pose, int bone) {
    int first = pose + 3 * bone;
    return mat3x4(row(poses, first), row(poses, first + 1), row(poses, first + 2));
}

// Sets the varyings, and returns `model_position`. `pose` is its first row of `poses`, and `turn`
// the model's heading less the one that looks at the viewer.
vec3 skin_vertex(int pose, float turn) {
    vec3 position = in_position, normal = in_normal;
#ifdef MORPHS
    for (int target = 0; target < in_morph.y; target++) {
        int number = in_morph.z + target;
        float weight = row(poses, pose + 3 * bone_count + (number >> 2))[number & 3];
        position += weight * row(morphs, in_morph.x + 2 * target).xyz;
        normal += weight * row(morphs, in_morph.x + 2 * target + 1).xyz;
    }
#endif
    mat3x4 skin = bone_at(pose, in_bones.x) * in_weights.x + bone_at(pose, in_bones.y) * in_weights.y
        + bone_at(pose, in_bones.z) * in_weights.z + bone_at(pose, in_bones.w) * in_weights.w;
    // Cofactors turn a normal as the inverse transpose does, and exist for any matrix.
    mat3 cofactors = mat3(cross(skin[1].xyz, skin[2].xyz), cross(skin[2].xyz, skin[0].xyz), cross(skin[0].xyz, skin[1].xyz));
    normal = normal * cofactors * sign(dot(cofactors[0], skin[0].xyz));

    mat3 turned = mat3(cos(turn), 0.0, sin(turn), 0.0, 1.0, 0.0, -sin(turn), 0.0, cos(turn));
    model_position = turned * (vec4(position, 1.0) * skin);
    model_normal = turned * normal / max(length(normal), 1e-30);
    color_uv = in_uv;
    vertex_color = in_color;
#ifdef MAPS
    other_uvs = in_other_uvs;
#endif
    return model_position;
}

// Returns (right, down, near) from the origin. `sizes` are the pixels for a tile along each axis.
vec3 pixel_offset(vec3 position, vec3 sizes) {
    vec3 scaled = position * sizes;
    return vec3(scaled.x, scaled.z - scaled.y, scaled.z);
}
#else
uniform sampler2D color_map, normal_map, emissive_map;
uniform vec2 alpha_range; // the alpha test's cutoff; then 1 unless the material is blended
uniform vec3 emission;
uniform float normal_scale;
uniform bool is_unlit;
uniform bool is_team_part;
uniform bool has_team_color;

// The light of noon that is painted into the built-in art, from the upper left.
const vec3 TO_NOON_SUN = vec3(-0.55, 0.72, 0.42), NOON_SUNLIGHT = vec3(0.5, 0.46, 0.36);
const vec3 FROM_GROUND = vec3(0.52, 0.49, 0.5), FROM_SKY = vec3(0.7, 0.72, 0.8);

// What a sprite's three pictures hold at a texel. Nothing here is premultiplied.
struct Surface {
    vec4 color;
    vec3 normal;
    vec3 glow;
};

vec4 base_color() {
    vec4 color = texture(color_map, color_uv) * vertex_color;
#ifdef CUTOUT
    if (color.a < alpha_range.x) discard;
#endif
    return vec4(color.rgb, max(color.a, alpha_range.y));
}

vec3 unit(vec3 vector) {
    return vector / max(length(vector), 1e-30);
}

vec3 surface_normal() {
    vec3 along_x = dFdx(model_position), along_y = dFdy(model_position);
    float side = gl_FrontFacing ? 1.0 : -1.0;
    vec3 normal = unit(model_normal == vec3(0.0) ? cross(along_x, along_y) * side : model_normal);
#ifdef MAPS
    // The tangents come from derivatives. A map's green is up, and its v runs down.
    vec2 uv_x = dFdx(other_uvs.xy), uv_y = dFdy(other_uvs.xy);
    float handedness = sign(uv_x.x * uv_y.y - uv_x.y * uv_y.x);
    vec3 right = (along_x * uv_y.y - along_y * uv_x.y) * handedness;
    vec3 up = (along_x * uv_y.x - along_y * uv_x.x) * handedness;
    vec3 bump = texture(normal_map, other_uvs.xy).xyz * 2.0 - 1.0;
    vec3 tilt = unit(right - normal * dot(right, normal)) * bump.x + unit(up - normal * dot(up, normal)) * bump.y;
    normal = unit(normal * max(bump.z, 0.01) + tilt * normal_scale);
#endif
    return is_unlit ? vec3(0.0, 0.0, 1.0) : normal * side;
}

Surface surface() {
    vec3 normal = surface_normal(), glow = emission;
#ifdef MAPS
    glow *= texture(emissive_map, other_uvs.zw).rgb;
#endif
    vec4 color = base_color();
    if (is_team_part) color.rgb = max(color.r, max(color.g, color.b)) * vec3(1.0, 0.0, 1.0);
    vec3 light = mix(FROM_GROUND, FROM_SKY, normal.y * 0.5 + 0.5) + NOON_SUNLIGHT * max(dot(normal, TO_NOON_SUN), 0.0);
    if (is_unlit) light = vec3(1.0);
    // Magenta takes white light, or it would no longer be pure.
    vec3 team = has_team_color ? max(min(color.r, color.b) - color.g, 0.0) * vec3(1.0, 0.0, 1.0) : vec3(0.0);
    return Surface(vec4(min((color.rgb - team) * light + team * light.g + glow, 1.0), color.a), normal, glow);
}
#endif
