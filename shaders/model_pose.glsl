// Writes the pose of each near model in this frame to a table, as one point for each row.
// The passes that draw the mesh then read three rows for a bone, however the pose came about.
#include "lib/sprite.glsl"

flat VARYING vec4 value;

#ifdef VERTEX
in int in_entry;
in vec4 in_clip;     // the first row of its poses, the number of the last, their rate, and 0 if it steps
in float in_period;  // its length in seconds if it loops, and otherwise 0
in int in_old_pose;  // its first row of `old_poses`
in float in_share;   // how far it goes from that pose to its clip's: 1, unless it is blending

uniform sampler2D poses;
uniform sampler2D old_poses; // this table, as it was in the last frame
uniform int pose_rows;
uniform vec2 size;

void main() {
    float age = max(sprite_at(in_entry, zoom, false).age, 0.0);
    float number = min((in_period > 0.0 ? mod(age, in_period) : age) * in_clip.z + 0.002, in_clip.y);
    int before = int(in_clip.x) + int(number) * pose_rows + gl_VertexID;
    int after = before + (number < in_clip.y ? pose_rows : 0);
    value = mix(row(poses, before), row(poses, after), fract(number) * in_clip.w);
    if (in_share < 1.0) value = mix(row(old_poses, in_old_pose + gl_VertexID), value, in_share);

    int index = gl_InstanceID * pose_rows + gl_VertexID;
    gl_Position = vec4((vec2(index & 1023, index >> 10) + 0.5) / size * 2.0 - 1.0, 0.0, 1.0);
}
#else
out vec4 texel;

void main() {
    texel = value;
}
#endif
