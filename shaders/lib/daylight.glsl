// The colour of the sky's light, through the day.

const vec3 NOON = vec3(1.0);
const vec3 NIGHT = vec3(0.22, 0.28, 0.48);
const vec3 DAWN = vec3(0.96, 0.72, 0.68);
const vec3 DUSK = vec3(1.0, 0.66, 0.46);

// `setting` is -1 for always night, 0 to follow the hour and +1 for always day.
vec3 daylight(float hour, float setting) {
    float sun_height = -cos(radians(hour * 15.0));
    vec3 twilight = hour < 12.0 ? DAWN : DUSK;
    vec3 sky = mix(NIGHT, twilight, smoothstep(-0.35, 0.08, sun_height));
    sky = mix(sky, NOON, smoothstep(0.02, 0.55, sun_height));
    return mix(sky, setting < 0.0 ? NIGHT : NOON, abs(setting));
}
